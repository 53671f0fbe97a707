"""Reading a CSV into orders, beside Polars parsing the same columns and doing no more."""

import polars as pl

import alsobought as ab
from benchmarks.harness import Bench, agree, command, peak_gb, race, row, versus


def run(bench: Bench) -> None:
    path, tenth = bench.csv, bench.scratch / "tenth.csv"
    bench.lines.head(bench.lines.height // 10).write_csv(tenth)
    (ours, orders), (theirs, table) = race(
        lambda: ab.read_orders(path), lambda: pl.read_csv(path), rounds=7
    )
    agree(
        "reading",
        (len(orders.baskets.items), len(orders)) == (table.height, table["order_id"].n_unique()),
    )
    versus("Reading the CSV into orders", ours, "`polars.read_csv` alone", theirs)
    [(small, _)] = race(lambda: ab.read_orders(tenth), rounds=7)
    peaks = [peak_gb(command("inspect", each)) for each in (tenth, path)]
    row(
        "Reading a tenth of it, then all",
        f"{small:.3g} s, {peaks[0]:.2f} GB; {ours:.3g} s, {peaks[1]:.2f} GB",
    )
