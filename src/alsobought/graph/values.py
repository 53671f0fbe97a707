"""Turn a query's rows, which may hold anything, into a table that every format can write."""

import json
from collections.abc import Callable
from datetime import date, time
from decimal import Decimal
from typing import Any

import polars as pl

_SIMPLE = {type(None), bool, int, float, str}


def element(label: str, properties: dict[str, Any]) -> dict[str, Any]:
    """Return a node or a relationship as it looks from either database."""
    return {"_label": label} | {key: each for key, each in properties.items() if each is not None}


def as_frame(names: list[str], rows: list[list[Any]], plain: Callable[[Any], Any]) -> pl.DataFrame:
    def convert(value: Any) -> Any:
        value = plain(value)
        if isinstance(value, dict):
            return {str(key): convert(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [convert(each) for each in value]
        if isinstance(value, Decimal):  # the embedded database sums integers in 128 bits
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        if isinstance(value, bytes | bytearray):
            return value.hex()
        return value if type(value) in _SIMPLE or isinstance(value, date | time) else str(value)

    columns: dict[str, pl.Series] = {}
    for place, name in enumerate(names):
        values = [row[place] for row in rows]
        if not set(map(type, values)) <= _SIMPLE:
            values = [convert(value) for value in values]
        while name in columns:
            name += "_"
        columns[name] = _column(values)
    return pl.DataFrame(columns)


def _column(values: list[Any]) -> pl.Series:
    """Make a column of one type, or else of JSON text: Cypher lets every row have its own type."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds <= {int, float}:
            return pl.Series(values, dtype=pl.Float64 if float in kinds else None)
        if len(kinds) == 1:
            column = pl.Series(values)
            # Polars takes the fields of a map from the first, and would drop those of the rest.
            if not column.dtype.is_nested() or (
                column.to_list() == values and "Struct({})" not in str(column.dtype)
            ):
                return column
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    texts = [
        each if isinstance(each, str | None) else json.dumps(each, default=str, ensure_ascii=False)
        for each in values
    ]
    return pl.Series(texts, dtype=pl.String)
