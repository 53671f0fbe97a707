"""Turn codes back into Polars columns of the user's values."""

from typing import Any

import nanoarrow
import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.kernels.jit import Codes, Longs


def pick(values: pl.Series, positions: NDArray[Any]) -> pl.Series:
    """Return `values[positions]`, with a null for each negative position."""
    if len(positions) and positions.min() < 0:
        positions = np.where(positions < 0, len(values), positions)
        values = values.extend_constant(None, 1)
    return values.gather(positions.astype(np.uint32))


def list_column(starts: Longs, items: Codes, values: pl.Series) -> pl.Series:
    """Make a list of `values[item]` from each row of a ragged table."""
    flat = next(iter(nanoarrow.c_array_stream(pick(values, items).rechunk())))
    kind = nanoarrow.large_list(flat.schema)
    lists = nanoarrow.c_array_from_buffers(
        kind, len(starts) - 1, [None, starts], children=[flat], validation_level="none", move=True
    )
    return pl.Series(lists).alias(values.name)
