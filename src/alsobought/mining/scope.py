"""What a search covers: the level of the hierarchy, the segments, and the excluded products."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from alsobought.errors import (
    InputError,
    LimitError,
    OptionError,
    check_choice,
    counted,
    listed,
    on_command_line,
    option,
)
from alsobought.mining.search import Baskets
from alsobought.orders import Orders, Rows
from alsobought.orders.columns import pick
from alsobought.orders.ids import as_list
from alsobought.reading import ReadOptions, read_orders
from alsobought.reading.coded import Coded, encode
from alsobought.reading.vocabulary import plain
from alsobought.runtime.feedback import log

LEVELS = ("product", "aisle", "department")
_FROM_DATE = {
    "weekday": "%A",
    "month": "%Y-%m",
    "year": "%Y",
    "hour": "%H",
    "day": "%Y-%m-%d",
    "date": "%Y-%m-%d",
}


@dataclass(frozen=True)
class Scope:
    """The orders at the level that is mined, and each order's segment if there are segments."""

    orders: Orders
    baskets: Baskets
    by: str | None
    segments: Coded | None

    def tables(
        self, mine: Callable[[Baskets, Callable[..., None]], pl.DataFrame], limit: int
    ) -> pl.DataFrame:
        """Mine all the baskets, or each segment's against its own totals.

        `mine` is also given a function to explain itself with, which is silent for segments.
        """
        if self.segments is None or not len(self.segments.values):
            return mine(self.baskets, log.info)
        members = Rows.grouped(self.segments.codes, len(self.segments.values))
        tables, rows = [], 0
        for segment in range(len(members)):
            baskets = Baskets(
                self.baskets.rows.take(members[segment], self.orders.width), self.baskets.allowed
            )
            table = mine(baskets, log.debug)
            name = "segment" if self.by in table.columns else str(self.by)
            tables.append(
                table.with_columns(
                    self.segments.values.new_from_index(segment, table.height).alias(name)
                )
            )
            rows += table.height
            if rows > limit:
                raise LimitError(
                    f"The segments have more than {limit:,} results together, which is the limit. "
                    f"Raise {option('min_count')}, or keep each segment's best with "
                    f"{option('top')}."
                )
        empty = sum(table.is_empty() for table in tables)
        log.info(
            "Mined %s, each against its own totals; in %d nothing meets the thresholds.",
            counted(len(tables), "segment"),
            empty,
        )
        return pl.concat(tables)


def scope_of(data: Any, options: ReadOptions, level: str, by: str | None, exclude: Any) -> Scope:
    check_choice("level", level, LEVELS)
    if by is not None:
        options = options | {"keep_columns": [*as_list(options.get("keep_columns")), by]}
    orders = read_orders(data, **options)
    orders = orders if level == "product" or not len(orders) else _rolled_up(orders, level)
    allowed = np.ones(orders.width, bool)
    allowed[orders.find_products(exclude, "exclude")] = False
    segments = None if by is None else encode(_segments(orders, by)).pruned().sorted()
    if segments and (missing := int((segments.codes < 0).sum())):
        log.info("Left out %s with no %s.", counted(missing, "order"), by)
    return Scope(orders, Baskets(orders.baskets, allowed), by, segments)


def groups_of(orders: Orders, level: str, job: str) -> Coded:
    """Return each product's aisle or department."""
    if level not in orders.products.columns:
        raise InputError(
            f"{job} needs each product's {level}, and {orders.summary.source} has none. Give a "
            f"catalogue with {option('products')}, or name the column with "
            f"{option(level + '_column')}."
        )
    key = f"{level}_id" if f"{level}_id" in orders.products.columns else level
    return encode(orders.products[key]).pruned().sorted()


def _rolled_up(orders: Orders, level: str) -> Orders:
    """Put each product's group in its place. An order with no known group still counts in N."""
    groups = groups_of(orders, level, option("level", level))
    if unknown := int((groups.codes < 0).sum()):
        log.info("Left out %s with no %s.", counted(unknown, "product"), level)
    firsts = np.unique(groups.codes, return_index=True)[1][bool(unknown) :]
    above = [
        name
        for name in ("department", "department_id")
        if level == "aisle" and name in orders.products.columns
    ]
    products = orders.products[firsts].select(
        groups.values.alias("product"),
        pl.col(level).cast(pl.String).fill_null(groups.values.cast(pl.String)).alias("name"),
        *above,
    )
    baskets = orders.baskets.take(np.arange(len(orders)), len(groups.values), groups.codes)
    return replace(orders, baskets=baskets, products=products)


def _segments(orders: Orders, by: str) -> pl.Series:
    job, name = option("by", by), plain(by)
    known = {*orders.details.columns, *orders.summary.problems}
    if name in _FROM_DATE and (name == "date" or name not in known):
        parts = orders.detail("date", job).dt.strftime(_FROM_DATE[name])
        return parts.cast(pl.Int64) if name in ("year", "hour") else parts
    if name == "customer" and name not in known:
        return pick(orders.customers, orders.customer_of)
    roles = [role for role, header in orders.summary.columns.items() if plain(header) == name]
    for role in (name, *roles):
        if role in known:
            return orders.detail(role, job)
    choices = sorted(
        known - {"order"} | ({"weekday", "month", "year", "hour"} if "date" in known else set())
    )
    raise OptionError(
        f"{job}: {orders.summary.source} has no such column. Name a column with one value for each "
        "order"
        + (f", or one of {listed(choices)}." if choices else ".")
        + ("" if on_command_line.get() else " To have read_orders keep it, give keep_columns.")
    )
