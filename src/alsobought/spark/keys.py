"""Send every spelling of an id to the same task, and settle there what the id is."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.kernels.jit import Codes
from alsobought.orders import Rows
from alsobought.orders.ids import WHOLE_NUMBER, id_keys
from alsobought.orders.rows import codes
from alsobought.reading.cells import as_text, id_of_each
from alsobought.reading.coded import Coded, encode

_NO_NUMBER = pl.Series(["\0"])


def keys_of(values: pl.Series) -> pl.Series:
    """Return text that is equal for any two values that could be one id."""
    return id_keys(as_text(values).str.replace(WHOLE_NUMBER, "$1"), names=False)


def homes(hashes: pl.Series, addresses: int) -> Codes:
    return codes((hashes.to_numpy() >> 32) % addresses)  # the low bits of a hash are its worst


def by_home(home_of: Codes, addresses: int) -> Iterator[tuple[int, Codes]]:
    """Yield each address that has any rows, with those rows."""
    members = Rows.grouped(home_of, addresses)
    return ((home, members[home]) for home in np.flatnonzero(members.sizes).tolist())


def witnesses(ids: pl.Series) -> pl.Series:
    """Return text that, beside that of the other buckets, shows the type of all the ids."""
    if not len(ids):
        return _NO_NUMBER.clear()
    return _NO_NUMBER if ids.dtype == pl.String else ids.sort()[[0, -1]].cast(pl.String).alias("")


def settled(
    spellings: pl.Series, weights: NDArray[Any], others: pl.Series, *, names: bool = False
) -> Coded:
    """Return each spelling's id, sorted. `others` are the witnesses of the whole column."""
    column = encode(pl.concat([spellings.cast(pl.String).alias(""), others]))
    counts = column.counts(np.append(weights, np.full(len(others), 1e-9)))
    found = column.through(id_of_each(column.values, counts, "", names=names))
    own = Coded(found.codes[: len(spellings)], found.values).pruned().sorted()
    return own if len(found.values) else Coded(own.codes, own.values.cast(pl.Int64))
