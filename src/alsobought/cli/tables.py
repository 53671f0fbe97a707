"""Tables for a person at a terminal: a few columns, names before ids, and rounded numbers."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from alsobought.cli.excerpts import WHOLE, each_pair_once, excerpt, with_ids_after_shared_names
from alsobought.cli.printable import printable
from alsobought.mining.ranking import default_sort

# A result whose length was asked for is shown whole, up to so many rows.
_ASKED = 2000
_HEADINGS = {
    "antecedent_names": "orders with",
    "consequent_names": "also have",
    "count": "orders",
    "names": "products",
}
_SHARES = ("support", "confidence")


def console() -> Console:
    return Console(
        highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else 120
    )


def grid(
    headings: Sequence[str], rows: Iterable[Sequence[object]], right: Sequence[bool] = ()
) -> Table:
    """Lay out cells. Text wraps where the terminal is narrow, and numbers never do."""
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        show_header=any(headings),
    )
    for heading, numeric in zip(headings, right or [False] * len(headings), strict=True):
        table.add_column(
            Text(printable(heading)),
            justify="right" if numeric else "left",
            no_wrap=numeric,
            overflow="fold",
        )
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    return table


def result_grid(table: pl.DataFrame, options: dict[str, Any]) -> Table:
    if table.columns[:2] == ["task", "method"]:
        return _quality_grid(table)
    names = _narrow(table, options)
    rows = (
        [_cell(name, value) for name, value in zip(names, row, strict=True)]
        for row in table.select(names).iter_rows()
    )
    return grid(
        [_HEADINGS.get(name, name) for name in names],
        rows,
        [table[name].dtype.is_numeric() for name in names],
    )


def _quality_grid(table: pl.DataFrame) -> Table:
    rows, task = [], None
    for row in table.iter_rows(named=True):
        rows += [[""] * 9] * (task not in (None, row["task"]))
        gain = f"{row['gain']:+.3f} ±{(row['gain_high'] - row['gain_low']) / 2:.3f}"
        is_baseline = row["method"] == row["baseline"] and not row["gain"]
        rows.append(
            [
                row["task"] * (row["task"] != task),
                row["method"] + f" {row['k']}" * (row["k"] is not None),
                f"{row['precision']:.3f}",
                f"{row['recall']:.3f}",
                f"±{(row['recall_high'] - row['recall_low']) / 2:.3f}",
                f"{row['ndcg']:.3f}",
                *(f"{row[name]:.0%}" for name in ("hit_rate", "coverage")),
                "baseline" if is_baseline else gain,
            ]
        )
        task = row["task"]
    headings = [
        "task",
        "method",
        "precision",
        "recall",
        "",
        "ndcg",
        "hits",
        "coverage",
        "recall gain",
    ]
    return grid(headings, rows, [False, False, *[True] * 7])


def show_result(
    table: pl.DataFrame, options: dict[str, Any], products: pl.DataFrame | None
) -> None:
    if table.is_empty():
        return
    segment = table.columns[-1:] if "by" in options else []
    rows, remarks = table, []
    if "antecedents" in table.columns:
        rows = each_pair_once(table, segment)
        if rows.height < table.height:
            remarks.append(
                "Each pair is shown once, in its more confident direction; files have both."
            )
        if "top" in options:
            place = pl.row_index().rank()
            rows = rows.filter((place.over(segment) if segment else place) <= options["top"])
    asked = "top" in options or len(options.get("customers") or ()) or "cart" in options
    shown = rows if rows.height <= (_ASKED if asked else WHOLE) else excerpt(rows, segment)
    terminal = console()
    if products is not None and options.get("level", "product") == "product":
        shown = with_ids_after_shared_names(shown, products)
    terminal.print(result_grid(shown, options))
    if shown.height < rows.height:
        remarks.append(f"Showing {shown.height} of {rows.height:,} rows. -o FILE writes them all.")
    for remark in remarks:
        terminal.print(remark, style="dim")


def _narrow(table: pl.DataFrame, options: dict[str, Any]) -> list[str]:
    segment = table.columns[-1:] * ("by" in options)
    if "antecedents" in table.columns:
        sides, measures = ["antecedent_names", "consequent_names"], ["confidence", "lift"]
        key = options.get("sort") or default_sort(options.get("max_lift"))[0]
        return list(dict.fromkeys([*segment, *sides, "count", "customers", *measures, key]))
    if "names" in table.columns:
        return [*segment, "names", "count", "support"]
    if table.columns[:2] != ["customer", "rank"]:
        return table.columns
    needless = {"customer": table["customer"].n_unique() == 1}
    if "name" in table.columns:
        needless["product"] = table["product"].cast(pl.String).equals(table["name"])
    return [name for name in table.columns if not needless.get(name)]


def _cell(name: str, value: Any) -> str:
    if isinstance(value, list):
        return " + ".join(map(str, value))
    if not isinstance(value, float):
        return (
            ""
            if value is None
            else f"{value:,}"
            if name.endswith(("count", "customers"))
            else str(value)
        )
    if name in _SHARES:
        return (
            f"{value:.1%}"
            if value >= 0.01
            else f"{value:.2%}"
            if value >= 0.001
            else f"{100 * value:.2g}%"
        )
    if name == "score" and value.is_integer():
        return f"{value:.0f}"
    if "lift" in name or name == "strength" or value >= 10:
        return (
            f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
        )
    return f"{value:.3f}" if abs(value) >= 0.001 or not value else f"{value:.1e}"
