"""Take tables and baskets that are already in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from alsobought.errors import InputError
from alsobought.orders.columns import list_column, pick
from alsobought.orders.rows import running_total
from alsobought.reading.table import SAMPLE_ROWS, Batch, Table, bare_baskets
from alsobought.reading.vocabulary import HEADERS, ROLE_OF, plain
from alsobought.runtime.parallel import even_spans

_BATCH_ROWS = 1 << 19
_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray, pl.Series)


def memory_table(data: Any) -> Table:
    """Take a Polars, pandas or Arrow table, a dict of columns, records, or baskets."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return frame_table(
            "the table", data.lazy().collect() if isinstance(data, pl.LazyFrame) else data
        )
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _pandas_table(data)
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
        return frame_table("the table", pl.DataFrame(data))
    if isinstance(data, Mapping):
        if (
            len(
                {len(cells) if isinstance(cells, _COLLECTIONS) else -1 for cells in data.values()}
                | {-1}
            )
            != 2
        ):
            raise InputError("Expected a dict of columns of one length. Give baskets as a list.")
        columns = [_column(list(cells)).alias(str(name)) for name, cells in data.items()]
        return frame_table("the table", pl.DataFrame(columns))
    if isinstance(data, bytes) or not isinstance(data, Iterable):
        raise InputError(
            f"Cannot read orders from {type(data).__name__}. Give a path, a table or a list of "
            "baskets."
        )
    rows = list(data)
    kinds = set(map(type, rows))
    if rows and all(issubclass(kind, Mapping) for kind in kinds):
        return memory_table(
            {name: [row.get(name) for row in rows] for name in dict.fromkeys(chain(*rows))}
        )
    if odd := [
        kind for kind in kinds if issubclass(kind, str | bytes) or not issubclass(kind, Iterable)
    ]:
        raise InputError(
            f"Expected each basket to be a list of products, and found {odd[0].__name__}."
        )
    return bare_baskets("the baskets", lambda: iter([partial(flattened, rows)]))


def flattened(baskets: Sequence[Any]) -> list[pl.Series]:
    """Return the baskets' sizes, and all their cells."""
    sizes = np.fromiter(map(len, baskets), np.int32, len(baskets))
    cells: list[Any] = []
    deque(map(cells.extend, baskets), maxlen=0)
    return [pl.Series(sizes), _column(cells)]


def _column(cells: list[Any]) -> pl.Series:
    """Make a column of Python values. If their types differ it is text, so no digit is lost."""
    if cells and type(cells[0]) is int:
        with suppress(OverflowError, TypeError):
            return pl.Series(cells, dtype=pl.Int64)
    kinds = set(map(type, cells)) - {type(None)}
    if any(issubclass(kind, _COLLECTIONS) for kind in kinds):
        rows = [list(cell) if isinstance(cell, _COLLECTIONS) else [cell] for cell in cells]
        if any(isinstance(cell, Mapping) for row in rows for cell in row):
            return pl.Series(rows, strict=False)
        sizes, flat = flattened(rows)
        return list_column(
            running_total(sizes.to_numpy()), np.arange(len(flat), dtype=np.int32), flat
        )
    if len(kinds) == 1:
        with suppress(OverflowError, TypeError, ValueError):
            if (column := pl.Series(cells)).dtype != pl.Object:
                return column
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def frame_table(name: str, frame: pl.DataFrame) -> Table:
    frame = _with_nested_lines(frame)
    return _sliced(name, frame.columns, frame.height, lambda i, rows: frame.to_series(i)[rows])


def _with_nested_lines(frame: pl.DataFrame) -> pl.DataFrame:
    """Give each record in a list of products its own row. Its `id` and `name` are the product's."""
    for name, kind in frame.schema.items():
        if isinstance(kind, pl.Struct):
            fields = [f"{name} {field.name}" for field in kind.fields]
            frame = frame.with_columns(pl.col(name).struct.rename_fields(fields)).unnest(name)
        elif (
            isinstance(kind, pl.List)
            and isinstance(kind.inner, pl.Struct)
            and plain(name) in HEADERS["list"]
        ):
            inner = [field.name for field in kind.inner.fields]
            own = ["name", "title"] + ["id"] * (
                not any(ROLE_OF.get(plain(f)) == "product" for f in inner)
            )
            fields = [
                f"item {f}" if f in own else f"line {f}" if f in frame.columns else f for f in inner
            ]
            frame = (
                frame.explode(name)
                .with_columns(pl.col(name).struct.rename_fields(fields))
                .unnest(name)
            )
    return frame


def _sliced(
    name: str, header: list[str], height: int, part: Callable[[int, slice], pl.Series]
) -> Table:
    def batch(wanted: Sequence[int], rows: slice) -> list[pl.Series]:
        return [part(column, rows) for column in wanted]

    def batches(wanted: Sequence[int]) -> Iterator[Batch]:
        return (partial(batch, wanted, slice(*span)) for span in even_spans(height, _BATCH_ROWS))

    return Table(
        name, header, lambda column: part(column, slice(SAMPLE_ROWS)), batches, in_memory=True
    )


def _pandas_table(frame: Any) -> Table:
    """Convert only the columns that are used. A named index counts as a column."""
    levels = [
        i
        for i, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]
    columns = [frame.index.get_level_values(i).to_series() for i in levels] + [
        each for _, each in frame.items()
    ]
    header = [str(each.name[-1] if isinstance(each.name, tuple) else each.name) for each in columns]
    return _sliced(
        "the table", header, len(frame), lambda i, rows: _from_pandas(columns[i].iloc[rows])
    )


def _from_pandas(column: Any) -> pl.Series:
    kind = getattr(column.dtype, "subtype", column.dtype)  # sparse columns have a subtype
    if getattr(kind, "tz", None):
        return _from_pandas(column.dt.tz_localize(None))
    if isinstance(kind, np.dtype) and kind.kind in "biufM":
        values = column.to_numpy()
        return pl.Series(values.astype("datetime64[us]") if kind.kind == "M" else values)
    if getattr(kind, "storage", None) == "pyarrow":
        return pl.Series(column.array.__arrow_array__())
    try:
        positions, distinct = column.factorize()
    except TypeError:  # cells that hold lists
        return _column(column.tolist())
    return pick(_column(distinct.tolist()), positions)
