"""Notice order ids that start again in each file or sheet."""

import re

import numpy as np
import polars as pl

from alsobought.errors import InputError, counted, option
from alsobought.kernels.jit import Flags
from alsobought.orders.rows import codes, count
from alsobought.reading.cells import tidied
from alsobought.reading.coded import Coded, lookup, pairs
from alsobought.reading.details import without_guests
from alsobought.reading.lines import Lines
from alsobought.reading.plan import Plan

_SHARD = re.compile(r"\bpart[-.]\d")  # one table as Spark and Dask write it


def refuse_restarts(plan: Plan, lines: Lines, order: Coded, product: Coded) -> None:
    """Refuse ids that have other products in another file, with nothing to say they are one."""
    names = [layout.table.name for layout in plan.purchases]
    if len(names) == 1 or plan.order_tables or all(map(_SHARD.search, names)):
        return
    file = Coded(np.repeat(codes(np.arange(len(names))), lines.tables), pl.Series(names))
    first, last = file.extremes(order.codes, len(order.values))
    shared = first != last
    # Files may be cut in the middle of an order, and may repeat whole orders where they overlap.
    most = min(2 * (len(names) - 1), max(1, len(order.values) / 2))
    if shared.sum() <= most or _vouched(lines.columns, order)[shared].mean() > 0.25:
        return
    runs = lookup(shared, order.codes, False)
    sizes = lines.sizes[runs]
    pair, orders, products = pairs(
        Coded(np.repeat(order.codes[runs], sizes), order.values),
        Coded(product.codes[np.repeat(runs, lines.sizes)], product.values),
    )
    files = Coded(np.repeat(file.codes[runs], sizes), file.values)
    in_one_file = np.equal(*files.extremes(pair, len(orders.codes))) & (products.codes >= 0)
    differing = np.unique(orders.codes[in_one_file])
    if len(differing) > most:
        one, header = int(differing[0]), plan.headers()["order"]
        raise InputError(
            f"{counted(len(differing), 'order id')} have different products in different files or "
            f"sheets, such as {order.values[one]} in {names[first[one]]} and {names[last[one]]}. "
            f"If ids start again in each, give {option('order_column', header, 'file')}; if they "
            f"are the same orders, give {option('order_column', header)}."
        )


def _vouched(columns: dict[str, Coded], order: Coded) -> Flags:
    """Mark the orders whose lines all have one customer, or one time of day."""
    vouched = np.zeros(len(order.values), bool)
    for role in columns.keys() & {"customer", "date", "time"}:
        column = without_guests(tidied(columns[role]))
        if role != "customer":
            timed = column.values.cast(pl.String).str.replace("00:00:00", "").str.contains(":")
            column = column.without(~column.where(timed))
        blanks = count(order.codes[column.codes < 0], len(vouched))
        vouched |= np.equal(*column.extremes(order.codes, len(vouched))) & (blanks == 0)
    return vouched
