"""What `inspect` prints."""

import numpy as np
import polars as pl
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from alsobought.cli.printable import printable
from alsobought.cli.tables import console, grid
from alsobought.errors import counted
from alsobought.orders import Orders


def show_orders(orders: Orders) -> None:
    terminal, summary = console(), orders.summary
    terminal.print(printable(f"{summary.source}: {summary.shape}"), style="bold")
    for note in summary.notes:
        terminal.print(printable(note))
    for name, problem in summary.problems.items():
        terminal.print(printable(f"The {name} cannot be used: {problem}"), style="yellow")
    if summary.columns:
        _section(terminal, "Columns", grid(["", ""], summary.columns.items()))
    _section(terminal, "Totals", grid(["", ""], _totals(orders)))
    if len(orders):
        spread = orders.spread()
        rows = (
            [name, *(f"{value:,.4g}" if value < 1000 else f"{value:,.0f}" for value in values)]
            for name, *values in spread.rows()
        )
        _section(
            terminal,
            "Spread",
            grid(["", *spread.columns[1:]], rows, [False] + [True] * (spread.width - 1)),
        )
        best = [
            (orders.products["name"][code], f"{orders.order_counts[code]:,}")
            for code in orders.by_popularity[:5].tolist()
        ]
        _section(terminal, "Top sellers", grid(["product", "orders"], best, [False, True]))
    for each in summary.set_aside:
        examples = grid(list(each.examples[0]), (list(row.values()) for row in each.examples))
        _section(
            terminal,
            f"Set aside: {counted(each.lines, 'line')}, {each.reason}. For example:",
            examples,
        )


def _section(terminal: Console, title: str, table: Table) -> None:
    terminal.print(f"\n{title}", style="bold")
    terminal.print(Padding(table, (0, 0, 0, 2), expand=False))


def _totals(orders: Orders) -> list[tuple[str, str]]:
    counts = {
        "lines read": orders.summary.lines,
        "lines set aside": sum(each.lines for each in orders.summary.set_aside),
        "orders": len(orders),
        "products": orders.width,
        "customers": len(orders.customers),
    }
    if len(orders.customers):
        counts["orders with no customer"] = int(np.count_nonzero(orders.customer_of < 0))
    for level in ("aisle", "department"):
        if level in orders.products.columns:
            counts[f"{level}s"] = orders.products[level].drop_nulls().n_unique()
    totals = [(name, f"{value:,}") for name, value in counts.items()]
    if orders.has_usable_date.any():
        days = orders.usable_dates.cast(pl.Date)
        totals.append(("dates", f"{days.min()!s} to {days.max()!s}"))
    return totals
