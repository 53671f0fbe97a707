"""Keep long ids exact in JSON, whose readers often hold every number as a 64-bit float."""

from collections.abc import Iterable

import polars as pl

from alsobought.orders import Orders
from alsobought.orders.ids import exceeds_json

# The columns of results that hold one kind of id, and so have one type.
_PRODUCTS = ("product", "products", "antecedents", "consequents")
_CUSTOMERS = ("customer", "neighbour")


def with_long_ids_as_text(table: pl.DataFrame) -> pl.DataFrame:
    """Turn each kind of id into text if the table has one above 2^53.

    >>> table = pl.DataFrame({"customer": [2**60], "neighbour": [7], "rank": [1]})
    >>> with_long_ids_as_text(table).rows()
    [('1152921504606846976', '7', 1)]
    """
    long = {column.name for column in table if _has_long_id(column)}
    for kind in (_PRODUCTS, _CUSTOMERS):
        if long.intersection(kind):
            long.update(kind)
    return _as_text(table, long)


def with_shops_long_ids_as_text(table: pl.DataFrame, shop: Orders) -> pl.DataFrame:
    """Turn each kind of id into text if the shop has one above 2^53, in this table or not."""
    for kind, ids in ((_PRODUCTS, shop.products["product"]), (_CUSTOMERS, shop.customers)):
        if exceeds_json(ids):
            table = _as_text(table, kind)
    return table


def _has_long_id(column: pl.Series) -> bool:
    if column.dtype == pl.List:
        return column.dtype != pl.List(pl.String) and _has_long_id(column.explode())
    if column.dtype == pl.Struct:
        return any(map(_has_long_id, column.struct.unnest()))
    return exceeds_json(column)


def _as_text(table: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    return table.cast({name: _text_type(table[name]) for name in names if name in table})


def _text_type(column: pl.Series) -> pl.DataType:
    """Return the column's type, with text in place of its ids, however deep they lie."""
    if column.dtype == pl.List:
        return pl.List(_text_type(column.explode()))
    if column.dtype == pl.Struct:
        return pl.Struct(with_long_ids_as_text(column.struct.unnest()).schema)
    return pl.String()
