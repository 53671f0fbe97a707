"""Pair rules at 0.01%, from a table in memory to the finished rules."""

import fastapriori
import polars as pl

import alsobought as ab
from benchmarks import bounds
from benchmarks.harness import Bench, agree, command, peak_gb, race, row, versus

SUPPORT = 0.0001


def run(bench: Bench) -> None:
    lines = bench.lines
    ours, theirs = compare("Pair rules", lines)
    bounds.pair_floor(lines, SUPPORT * lines["order_id"].n_unique(), ours)
    call = f"ab.association_rules(frame, min_support={SUPPORT})"
    bounds.without_avx512(bench, "Pair rules", call, "fastapriori", theirs)
    compare("Pair rules, shuffled lines", lines.sample(fraction=1, shuffle=True, seed=0))
    compare(
        "Pair rules, text ids",
        lines.select(
            (name[0].upper() + "-" + pl.col(name).cast(pl.String)).alias(name)
            for name in lines.columns
        ),
    )
    whole = command("rules", bench.csv, "--min-support", SUPPORT, "-o", bench.scratch / "rules.csv")
    [(seconds, peak)] = race(lambda: peak_gb(whole))
    row(
        f"{bench.csv.stat().st_size / 1e6:.0f} MB of CSV to a rules file, whole process",
        f"{seconds:.3g} s, {peak:.2f} GB",
    )


def compare(job: str, lines: pl.DataFrame) -> tuple[float, float]:
    frame = lines.to_pandas()  # both sides start from this one table
    (ours, rules), (theirs, peer) = race(
        lambda: ab.association_rules(frame, min_support=SUPPORT),
        lambda: fastapriori.find_associations(
            frame, "order_id", "product_id", min_support=SUPPORT, low_memory=False, sorted_by=None
        ),
    )
    found = rules.select(pl.col("antecedents", "consequents").list.first(), "count").rows()
    agree(job, set(found) == set(zip(peer.item_A, peer.item_B, peer.instances, strict=True)))
    versus(job, ours, "fastapriori", theirs)
    return ours, theirs
