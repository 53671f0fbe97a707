"""Turn codes back into Polars columns of the user's values."""

from typing import Any

import nanoarrow
import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.kernels.coding import look_up
from alsobought.kernels.jit import Codes, Longs
from alsobought.runtime.parallel import even_spans, run

# An Arrow string is a view of two words, which points into shared buffers if the text is long.
_WORDS = {pl.Int64: 1, pl.UInt64: 1, pl.String: 2}
_WORTH_THREADS = 1 << 16


def pick(values: pl.Series, positions: NDArray[Any]) -> pl.Series:
    """Return `values[positions]`, with a null for each negative position."""
    if len(positions) and positions.min() < 0:
        positions = np.where(positions < 0, len(values), positions)
        values = values.extend_constant(None, 1)
    if _suits_kernel(values, positions):
        return pl.Series(_arrow_pick(values, positions)).alias(values.name)
    return values.gather(positions.astype(np.uint32))


def list_column(starts: Longs, items: Codes, values: pl.Series) -> pl.Series:
    """Make a list of `values[item]` from each row of a ragged table."""
    flat = (
        _arrow_pick(values, items) if _suits_kernel(values, items) else _arrow(pick(values, items))
    )
    lists = _assemble(nanoarrow.large_list(flat.schema), len(starts) - 1, [None, starts], [flat])
    return pl.Series(lists).alias(values.name)


def _suits_kernel(values: pl.Series, positions: NDArray[Any]) -> bool:
    return (
        len(positions) >= _WORTH_THREADS and type(values.dtype) in _WORDS and not values.has_nulls()
    )


def _arrow(column: pl.Series) -> Any:
    return next(iter(nanoarrow.c_array_stream(column.rechunk())))


def _assemble(kind: Any, length: int, buffers: list[Any], children: list[Any]) -> Any:
    return nanoarrow.c_array_from_buffers(
        kind, length, buffers, null_count=0, children=children, validation_level="none", move=True
    )


def _arrow_pick(values: pl.Series, positions: NDArray[Any]) -> Any:
    """Gather on all cores, which Polars does not. This is most of the time of a long result."""
    source, words = _arrow(values), _WORDS[type(values.dtype)]
    _, entries, *texts = (np.frombuffer(each, np.uint8) for each in source.view().buffers)
    table = entries.view(np.uint64)[words * source.offset :]
    codes, out = (
        np.ascontiguousarray(positions, np.int32),
        np.empty(words * len(positions), np.uint64),
    )
    run(
        lambda lo, hi: look_up(table, words, codes[lo:hi], out[words * lo : words * hi]),
        even_spans(len(codes), 1 << 18),
    )
    return _assemble(source.schema, len(codes), [None, out, *(text.copy() for text in texts)], [])
