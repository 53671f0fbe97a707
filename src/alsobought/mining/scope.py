"""What a search covers: the level of the hierarchy, the segments, and the excluded products."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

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
from alsobought.kernels.jit import Codes, Flags
from alsobought.mining.families import TooMany
from alsobought.mining.pool import InMemory, Pool
from alsobought.mining.search import Baskets
from alsobought.mining.variants import family_names
from alsobought.orders import Orders
from alsobought.orders.columns import pick
from alsobought.orders.core import LEVELS, split_scope
from alsobought.orders.ids import as_list
from alsobought.reading import ReadOptions, read_orders
from alsobought.reading.coded import Coded, encode
from alsobought.reading.vocabulary import plain
from alsobought.runtime.feedback import log

Known = TypeVar("Known", bound=Orders)

_FROM_DATE = {
    "weekday": "%A",
    "month": "%Y-%m",
    "quarter": "%Y-Q%q",
    "year": "%Y",
    "hour": "%H",
    "day": "%Y-%m-%d",
    "date": "%Y-%m-%d",
}


@dataclass(frozen=True)
class Scope:
    """The products at the level that is mined, the baskets, and the segments' values if any."""

    orders: Orders
    pool: Pool
    by: str | None
    segments: pl.Series | None

    def tables(
        self, mine: Callable[[Pool, Callable[..., None]], pl.DataFrame], limit: int
    ) -> pl.DataFrame:
        """Mine all the baskets, or each segment's against its own totals.

        `mine` is also given a function to explain itself with, which is silent for segments.
        """
        if self.segments is None or not len(self.segments):
            return mine(self.pool, log.info)
        found = self.pool.by_segment(lambda pool: mine(pool, log.debug), limit)
        tables, rows = [], 0
        try:
            for segment, table in enumerate(found):
                name = "segment" if self.by in table.columns else str(self.by)
                values = self.segments.new_from_index(segment, table.height)
                tables.append(table.with_columns(values.alias(name)))
                rows += table.height
                if rows > limit:
                    raise TooMany(limit)
        except TooMany:
            raise LimitError(
                f"The segments have more than {limit:,} results together, which is the limit. "
                f"Raise {option('min_count')}, or keep each segment's best with {option('top')}."
            ) from None
        empty = sum(table.is_empty() for table in tables)
        log.info(
            "Mined %s, each against its own totals.%s",
            counted(len(tables), "segment"),
            f" In {empty:,} of them nothing meets the thresholds." * bool(empty),
        )
        return pl.concat(tables)


class Elsewhere(ABC):
    """Orders that are not on this machine, and so work out their own scope."""

    @abstractmethod
    def scope(self, options: ReadOptions, level: str, by: str | None, exclude: Any) -> Scope: ...


def scope_of(data: Any, options: ReadOptions, level: str, by: str | None, exclude: Any) -> Scope:
    check_choice("level", level, LEVELS)
    if by is not None:
        options = options | {"keep_columns": [*as_list(options.get("keep_columns")), by]}
    if isinstance(data, Elsewhere):
        return data.scope(options, level, by, exclude)
    read = read_orders(data, **options)

    def regroup(products: pl.DataFrame, groups: Codes) -> Orders:
        return replace(read, baskets=read.baskets.united(None, products.height, groups))

    orders, allowed = at_level(read, level, exclude, regroup)
    pool = InMemory(Baskets(orders.baskets, allowed), orders.customer_of)
    if by is None:
        return Scope(orders, pool, None, None)
    segments = encode(segments_of(orders, by)).pruned().sorted()
    report_left_out(int((segments.codes < 0).sum()), "order", by)
    return Scope(orders, replace(pool, segments=segments.codes), by, segments.values)


def at_level(
    orders: Known, level: str, exclude: Any, regroup: Callable[[pl.DataFrame, Codes], Known]
) -> tuple[Known, Flags]:
    """Return the orders with the level's groups for products, and mark those not excluded.

    `regroup` makes such orders, from a table of the groups and each product's row in it. An
    exclusion that names no group is taken out of the groups: a department can be part of an aisle.
    """
    excluded = as_list(exclude)
    if level != "product" and len(orders):
        products, groups = _rolled_up(orders, level)
        named = replace(orders, products=products)

        def is_of_products(wanted: Any) -> bool:
            if named.match_products(wanted):
                return False
            scope = split_scope(wanted)
            return scope[0] != level if scope else bool(orders.match_products(wanted))

        of_products = list(filter(is_of_products, excluded))
        groups = groups.copy()
        groups[orders.find_products(of_products, "exclude")] = -1
        orders = replace(regroup(products, groups), products=products, level=level)
        excluded = [each for each in excluded if each not in of_products]
    allowed = np.ones(orders.width, bool)
    allowed[orders.find_products(excluded, "exclude")] = False
    return orders, allowed


def report_left_out(number: int, noun: str, lacking: str) -> None:
    if number:
        log.info("Left out %s with no %s.", counted(number, noun), lacking)


def groups_of(orders: Orders, level: str, job: str) -> Coded:
    """Return each product's family, aisle or department."""
    if level == "family":
        return encode(family_names(orders, job)).sorted()
    if level not in orders.products.columns:
        raise InputError(
            f"{job} needs each product's {level}, and {orders.summary.source} has none. Give a "
            f"catalogue with {option('products')}, or name the column with "
            f"{option(level + '_column')}."
        )
    key = f"{level}_id" if f"{level}_id" in orders.products.columns else level
    return encode(orders.products[key]).pruned().sorted()


def _rolled_up(orders: Orders, level: str) -> tuple[pl.DataFrame, Codes]:
    """Return the groups as products, and each product's. An order with none still counts in N."""
    groups = groups_of(orders, level, option("level", level))
    unknown = int((groups.codes < 0).sum())
    report_left_out(unknown, "product", level)
    firsts = np.unique(groups.codes, return_index=True)[1][bool(unknown) :]
    above = [
        name
        for higher in LEVELS[LEVELS.index(level) + 1 :]
        for name in (higher, f"{higher}_id")
        if name in orders.products.columns
    ]
    ids = groups.values.cast(pl.String)
    names = ids if level == "family" else pl.col(level).cast(pl.String).fill_null(ids)
    products = orders.products[firsts].select(
        groups.values.alias("product"), names.alias("name"), *above
    )
    return products, groups.codes


def segments_of(orders: Orders, by: str) -> pl.Series:
    """Return each order's segment."""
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
        known - {"order"}
        | ({"weekday", "month", "quarter", "year", "hour"} if "date" in known else set())
    )
    raise OptionError(
        f"{job}: {orders.summary.source} has no such column. Name a column with one value for each "
        "order"
        + (f", or one of {listed(choices)}." if choices else ".")
        + ("" if on_command_line.get() else " To have read_orders keep it, give keep_columns.")
    )
