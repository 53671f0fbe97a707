"""The graph's model: one table for each kind of node and each kind of relationship."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from alsobought.errors import InputError, check_whole
from alsobought.mining import association_rules
from alsobought.mining.scope import groups_of
from alsobought.neighbours import similar_customers
from alsobought.orders import Orders
from alsobought.orders.columns import pick
from alsobought.reading import ReadOptions

KEYS = {
    "User": "user_id",
    "Order": "order_id",
    "Product": "product_id",
    "Aisle": "aisle_id",
    "Department": "department_id",
}
ENDS = {
    "ORDERED": ("User", "Order"),
    "CONTAINS": ("Order", "Product"),
    "IN_AISLE": ("Product", "Aisle"),
    "IN_DEPARTMENT": ("Product", "Department"),
    "BOUGHT": ("User", "Product"),
    "SIMILAR_TO": ("User", "User"),
    "BOUGHT_WITH": ("Product", "Product"),
}
RESULTS = ("SIMILAR_TO", "BOUGHT_WITH")
# What the Jaccard queries need and would otherwise have to count on every run.
COUNTED = ("history_size", "id_rank", "basket_size", "basket_count", "sales_rank")
# On a server, this property tells what was loaded from what the user keeps there.
MARK = "alsobought"

_ORDER_DETAILS = {
    "number": "order_number",
    "weekday": "order_day_of_week",
    "hour": "order_hour_of_day",
    "date": "order_date",
    "store": "store",
    "country": "country",
}
OPTIONAL = {
    "Order": tuple(_ORDER_DETAILS.values()),
    "Aisle": ("aisle_name",),
    "Department": ("department_name",),
}
_MEASURES = (
    *("count", "support", "confidence", "lift", "leverage"),
    *("customers", "adjusted_lift", "strength", "lift_lower", "lift_upper", "q_value"),
)
_THRESHOLDS = ("min_support", "min_count", "min_customers", "min_confidence", "min_lift")


class GraphOptions(ReadOptions, total=False):
    """Which of the kernels' results to add. `k` implies `similar`, and a threshold `rules`."""

    exclude: Any
    similar: bool
    k: int | None
    rules: bool
    min_support: float | str | None
    min_count: int | None
    min_customers: int | None
    min_confidence: float | str | None
    min_lift: float | None


@dataclass(frozen=True)
class Table:
    """Nodes, led by their key, or relationships, led by the keys of their two ends."""

    name: str
    rows: pl.DataFrame

    @property
    def is_nodes(self) -> bool:
        return self.name in KEYS

    @property
    def keys(self) -> list[str]:
        return self.rows.columns[: 1 if self.is_nodes else 2]

    @property
    def properties(self) -> list[str]:
        return self.rows.columns[len(self.keys) :]


def take_results(options: Any) -> dict[str, dict[str, Any]]:
    """Remove the options that ask for results, and return each wanted result's own."""
    wanted = {}
    for name, flag, settings in (
        ("SIMILAR_TO", "similar", ("k",)),
        ("BOUGHT_WITH", "rules", _THRESHOLDS),
    ):
        given = {each: value for each in settings if (value := options.pop(each, None)) is not None}
        if options.pop(flag, False) or given:
            wanted[name] = given
    check_whole("k", wanted.get("SIMILAR_TO", {}).get("k"))
    return wanted


def tables_of(orders: Orders, results: dict[str, dict[str, Any]]) -> list[Table]:
    """Return the part of the model that the orders have, with the nodes first."""
    if not len(orders):
        raise InputError(
            f"The selection leaves no order of {orders.summary.source} for a graph. Widen it."
        )
    extra = list(_results(orders, results))  # first, since their options may yet be refused
    tables = [*_customers(orders), *_baskets(orders), *_hierarchy(orders), *extra]
    return sorted(tables, key=lambda table: [*KEYS, *ENDS].index(table.name))


def totals(tables: list[Table]) -> pl.DataFrame:
    rows = [
        ("node" if table.is_nodes else "relationship", table.name, table.rows.height)
        for table in tables
    ]
    return pl.DataFrame(rows, schema=["kind", "label", "count"], orient="row")


def _storable(column: pl.Series) -> pl.Series:
    """Return the column in a type that both databases have. Integers past 64 bits become text."""
    if column.dtype.is_integer() or column.dtype.is_decimal():
        narrow = column.cast(pl.Int64, strict=False)
        return narrow if narrow.null_count() == column.null_count() else column.cast(pl.String)
    return column


def _table(name: str, **columns: Any) -> Table:
    rows = pl.DataFrame(
        [_storable(pl.Series(values).alias(key)) for key, values in columns.items()]
    )
    return Table(name, rows)


def _links(name: str, start: pl.Series, end: pl.Series, **properties: Any) -> Table:
    rows = _table(name, start=start, end=end, **properties).rows
    return Table(name, rows.drop_nulls() if start.has_nulls() or end.has_nulls() else rows)


def _customers(orders: Orders) -> Iterator[Table]:
    if not len(orders.customers):
        return
    users, products = _storable(orders.customers), _storable(orders.products["product"])
    yield _table(
        "User",
        user_id=users,
        history_size=orders.histories.sizes,
        id_rank=np.arange(1, len(users) + 1),
    )
    yield _links("ORDERED", pick(users, orders.customer_of), orders.details["order"])
    pairs = np.repeat(orders.customer_of.astype(np.int64) << 32, orders.baskets.sizes)
    pairs |= orders.baskets.items
    pairs, times = np.unique(pairs[pairs >= 0], return_counts=True)
    yield _links(
        "BOUGHT", pick(users, pairs >> 32), pick(products, pairs & 0xFFFFFFFF), times=times
    )


def _baskets(orders: Orders) -> Iterator[Table]:
    ids, products = _storable(orders.details["order"]), _storable(orders.products["product"])
    details = orders.details.to_dict()
    if (dates := details.get("date")) is not None:
        details["date"] = dates = dates.dt.replace_time_zone(None).dt.cast_time_unit("us")
        details.setdefault("weekday", dates.dt.weekday())
        if (dates != dates.dt.truncate("1d")).any():
            details.setdefault("hour", dates.dt.hour())
    known = {name: details[role] for role, name in _ORDER_DETAILS.items() if role in details}
    yield _table("Order", order_id=ids, **known, basket_size=orders.baskets.sizes)
    yield _table(
        "Product",
        product_id=products,
        product_name=orders.products["name"],
        basket_count=orders.order_counts,
        sales_rank=orders.ranks + 1,
    )
    yield _links(
        "CONTAINS", pick(ids, orders.baskets.owners()), pick(products, orders.baskets.items)
    )


def _hierarchy(orders: Orders) -> Iterator[Table]:
    catalogue = orders.products
    for level in ("aisle", "department"):
        if level not in catalogue.columns:
            continue
        groups = groups_of(orders, level, "A graph")
        ids = _storable(groups.values)
        names = (
            pl.DataFrame({"group": groups.codes, "name": catalogue[level].cast(pl.String)})
            .filter(pl.col("group") >= 0)
            .group_by("group")
            .agg(pl.col("name").min())
            .sort("group")["name"]
        )
        only_ids = f"{level}_id" in catalogue.columns and names.equals(ids.cast(pl.String))
        columns = {f"{level}_id": ids} | ({} if only_ids else {f"{level}_name": names})
        yield _table(level.title(), **columns)
        yield _links(f"IN_{level.upper()}", catalogue["product"], pick(ids, groups.codes))


def _results(orders: Orders, wanted: dict[str, dict[str, Any]]) -> Iterator[Table]:
    # An end takes its type from all the nodes' keys, not from those that happen to be linked.
    if "SIMILAR_TO" in wanted:
        found, kind = similar_customers(orders, **wanted["SIMILAR_TO"]), _storable(orders.customers)
        start, end = (found[side].cast(kind.dtype) for side in ("customer", "neighbour"))
        yield _links("SIMILAR_TO", start, end, **found["jaccard", "shared", "rank"].to_dict())
    if "BOUGHT_WITH" in wanted:
        found = association_rules(orders, **wanted["BOUGHT_WITH"])
        kind = _storable(orders.products["product"])
        start, end = (
            found[side].list.first().cast(kind.dtype) for side in ("antecedents", "consequents")
        )
        yield _links("BOUGHT_WITH", start, end, **found.select(_MEASURES).to_dict())
