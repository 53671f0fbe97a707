"""Itemsets of any size, and rules from them, from the same input to a finished table."""

from functools import partial
from math import ceil

import fim
import pandas as pd
import polars as pl
import rusket
from mlxtend import frequent_patterns

import alsobought as ab
from benchmarks.harness import Bench, agree, command, peak_gb, race, row, versus

FIMI = {"retail": 9, "mushroom": 813, "chess": 1918}  # 9 orders, 10% and 60%


def run(bench: Bench) -> None:
    for name, count in FIMI.items():
        if path := bench.public(f"fimi/{name}.dat"):
            baskets = [list(map(int, line.split())) for line in path.read_text().splitlines()]
            for kind in ("all", "closed", "maximal"):
                small(name, baskets, count, kind)
            if name == "chess":
                rules(baskets, count)
    full_size(bench)


def same_sets(table: pl.DataFrame, theirs: list, orders: int) -> bool:
    """Compare with pyfim, which leaves out the set of products that are in every basket."""
    ours = {
        (tuple(items), count)
        for items, count in table.select("products", "count").rows()
        if count < orders
    }
    return ours == {(tuple(sorted(items)), count) for items, count in theirs if count < orders}


def small(name: str, baskets: list[list[int]], count: int, kind: str) -> None:
    target = "s" if kind == "all" else kind[0]
    peers = {
        f"pyfim {mine.__name__}": partial(mine, baskets, target=target, supp=-count)
        for mine in (fim.eclat, fim.fpgrowth)
    }
    if kind == "all":
        share = (count - 0.5) / len(baskets)
        peers["rusket"] = lambda: rusket.fpgrowth(
            rusket.from_transactions(baskets), min_support=share
        )
    (ours, table), *others = race(
        lambda: ab.frequent_itemsets(baskets, min_count=count, kind=kind), *peers.values(), rounds=7
    )
    agree(
        name,
        same_sets(table, others[0][1], len(baskets))
        and (kind != "all" or len(others[2][1]) == table.height),
    )
    theirs, peer = min(zip((seconds for seconds, _ in others), peers, strict=True))
    versus(f"{name}: {table.height:,} itemsets ({kind})", ours, peer, theirs)


def rules(baskets: list[list[int]], count: int) -> None:
    """Time mlxtend's rules from ready-made itemsets against ours from the baskets.

    mlxtend tries every split of each set, so the confidence is high to keep the result in memory.
    """
    sets = ab.frequent_itemsets(baskets, min_count=count)
    ready = pd.DataFrame(
        {"support": sets["support"], "itemsets": list(map(frozenset, sets["products"].to_list()))}
    )
    [(ours, table)] = race(
        lambda: ab.association_rules(
            baskets, min_count=count, min_confidence=0.99, max_size=None, max_consequents=99
        )
    )
    [(theirs, peer)] = race(
        lambda: frequent_patterns.association_rules(ready, min_threshold=0.99 - 1e-12), rounds=1
    )
    found = {
        (frozenset(a), frozenset(b)) for a, b in table.select("antecedents", "consequents").rows()
    }
    agree("rules", found == set(zip(peer.antecedents, peer.consequents, strict=True)))
    versus(f"chess: {table.height:,} rules from {sets.height:,} itemsets", ours, "mlxtend", theirs)


def full_size(bench: Bench) -> None:
    lines = bench.lines
    orders = lines["order_id"].n_unique()
    count = ceil(orders / 10_000)
    [(ours, table)] = race(lambda: ab.frequent_itemsets(lines, min_count=count))
    [(theirs, peer)] = race(
        lambda: fim.eclat(
            lines.group_by("order_id").agg("product_id")["product_id"].to_list(), supp=-count
        ),
        rounds=1,
    )
    agree("itemsets", same_sets(table, peer, orders))
    versus(f"{table.height:,} itemsets of any size at 0.01%", ours, "pyfim eclat", theirs)
    peak = peak_gb(
        command("itemsets", bench.csv, "--min-count", count, "-o", bench.scratch / "sets.parquet")
    )
    row("The same from the CSV, whole process", f"{peak:.2f} GB")
