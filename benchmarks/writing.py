"""Write long results in each format, beside Polars writing the same rows with no care for cells."""

import polars as pl

import alsobought as ab
from benchmarks.harness import Bench, race, versus


def run(bench: Bench) -> None:
    rules = ab.association_rules(bench.lines, min_count=50)
    flat = rules.with_columns(pl.col(pl.List).list.first())
    for suffix, rows, bare in (
        ("csv", rules.height, flat.write_csv),
        ("jsonl", rules.height, rules.write_ndjson),
        ("parquet", rules.height, rules.write_parquet),
        ("xlsx", 50_000, flat.head(50_000).drop("conviction").write_excel),
    ):
        path, table = bench.scratch / f"written.{suffix}", rules.head(rows)
        (ours, _), (theirs, _) = race(
            lambda table=table, path=path: ab.write_table(table, path),
            lambda bare=bare, path=path: bare(path),
        )
        versus(f"Write {table.height:,} rules as .{suffix}", ours, "Polars alone", theirs)
