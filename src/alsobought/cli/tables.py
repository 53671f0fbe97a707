"""Tables for a person at a terminal: a few columns, names before ids, and rounded numbers."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from alsobought.cli.printable import printable

# A longer result shows only its first rows, unless its length was asked for.
_WHOLE, _FIRST, _ASKED = 100, 25, 2000
_HEADINGS = {
    "antecedent_names": "orders with",
    "consequent_names": "also have",
    "count": "orders",
    "names": "products",
    "lift_lower": "at least",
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


def show_result(table: pl.DataFrame, options: dict[str, Any]) -> None:
    if table.is_empty():
        return
    asked = "top" in options or len(options.get("customers") or ()) or "cart" in options
    shown = table if table.height <= (_ASKED if asked else _WHOLE) else table.head(_FIRST)
    if "by" in options and shown.height < table.height:
        shown = (
            table.group_by(table.columns[-1], maintain_order=True)
            .head(3)
            .select(table.columns)
            .head(_WHOLE)
        )
    terminal = console()
    terminal.print(result_grid(shown, options))
    if shown.height < table.height:
        terminal.print(
            f"Showing {shown.height} of {table.height:,} rows. -o FILE writes them all.",
            style="dim",
        )


def _narrow(table: pl.DataFrame, options: dict[str, Any]) -> list[str]:
    segment = table.columns[-1:] * ("by" in options)
    if "antecedents" in table.columns:
        usual = ["antecedent_names", "consequent_names", "count", "support", "confidence", "lift"]
        return list(dict.fromkeys([*segment, *usual, options.get("sort", "lift_lower")]))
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
        return "" if value is None else f"{value:,}" if name.endswith("count") else str(value)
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
    if name.startswith("lift") or value >= 10:
        return (
            f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
        )
    return f"{value:.3f}" if abs(value) >= 0.001 or not value else f"{value:.1e}"
