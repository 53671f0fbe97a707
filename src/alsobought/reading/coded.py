"""A column held as small integers and its distinct values.

Every column is coded first and cleaned afterwards. Cleaning then costs by the distinct value, not
by the line, which is why tolerance does not slow the reading of a clean file.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count as count_from
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.kernels import coding, grouping
from alsobought.kernels.jit import Codes, Flags
from alsobought.orders.columns import pick
from alsobought.orders.rows import codes, count, renumbering, running_total
from alsobought.runtime.parallel import even_spans, run, weighted_spans

# The number of lines that each row stands for, where that is not one.
Weights = NDArray[Any] | None


def lookup(table: NDArray[Any], keys: Codes, missing: object) -> NDArray[Any]:
    """Return `table[key]` for each key, and `missing` for -1."""
    padded = np.append(table, np.array(missing, table.dtype))
    out = np.empty(len(keys), table.dtype)
    run(
        lambda lo, hi: padded.take(keys[lo:hi], out=out[lo:hi], mode="wrap"),
        even_spans(len(keys), 1 << 18),
    )
    return out


@dataclass(frozen=True, eq=False)
class Coded:
    """Row `i` holds `values[codes[i]]`, or nothing if its code is -1. Some values may be unused."""

    codes: Codes
    values: pl.Series

    def counts(self, weights: Weights = None) -> NDArray[Any]:
        if weights is None:
            return count(self.codes, len(self.values))
        return np.bincount(self.codes + 1, weights, len(self.values) + 1)[1:]

    def column(self, rows: NDArray[Any] | slice = slice(None)) -> pl.Series:
        return pick(self.values, self.codes[rows])

    def where(self, marked: pl.Series) -> Flags:
        """Mark the rows whose value is marked."""
        return lookup(marked.fill_null(False).to_numpy(), self.codes, False)

    def without(self, rows: Flags) -> "Coded":
        """Blank the marked rows."""
        return Coded(np.where(rows, np.int32(-1), self.codes), self.values) if rows.any() else self

    def through(self, mapping: "Coded") -> "Coded":
        """Replace each value by the same row of `mapping`."""
        if np.array_equal(mapping.codes, np.arange(len(mapping.codes), dtype=np.int32)):
            return Coded(self.codes, mapping.values)
        return Coded(lookup(mapping.codes, self.codes, -1), mapping.values)

    def mapped(self, values: pl.Series) -> "Coded":
        """Replace the values by others, which may repeat or be null."""
        return (
            self if values.equals(self.values, check_dtypes=True) else self.through(encode(values))
        )

    def sorted(self) -> "Coded":
        """Number the values in ascending order."""
        if self.values.is_sorted():
            return self
        sequence = self.values.arg_sort().to_numpy()
        places = np.empty(len(sequence), np.int32)
        places[sequence] = np.arange(len(sequence))
        return self.through(Coded(places, self.values.gather(sequence)))

    def pruned(self) -> "Coded":
        """Drop the values that no row has."""
        used = self.counts() > 0
        return self.through(Coded(renumbering(used)[:-1], self.values.filter(pl.Series(used))))

    def extremes(self, keys: Codes, width: int) -> tuple[Codes, Codes]:
        """Return the lowest and the highest code among the rows of each key, or -1."""
        bounds = np.full(2 * width, -1, np.int32)
        grouping.extremes(keys, self.codes, bounds)
        return codes(bounds[::2]), codes(bounds[1::2])


# Small whole numbers need no table: until pieces are joined, they stand for themselves.
Piece = Coded | NDArray[np.signedinteger[Any]]


def compact(column: pl.Series, *, lasting: bool = False) -> Piece:
    """Code one batch of a column. One that stays in memory anyway need not be copied yet."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if column.dtype.is_float() or (column.dtype.is_integer() and column.dtype != pl.Int128):
        numbers = (column.fill_null(0) if column.has_nulls() else column).to_numpy()
        if numbers.min(initial=0) == 0 and numbers.max(initial=0) < 1 << 31:
            whole = numbers if lasting and column.dtype == pl.Int64 else codes(numbers)
            if column.dtype.is_integer() or np.array_equal(whole, numbers):
                return (
                    np.where(column.is_null().to_numpy(), np.int32(-1), whole)
                    if column.has_nulls()
                    else whole
                )
    return _hashed(column)


def encode(column: pl.Series) -> Coded:
    return join([compact(column)])


def join(pieces: Sequence[Piece]) -> Coded:
    """Put the pieces of a column end to end, under one set of codes."""
    numbers = [piece for piece in pieces if not isinstance(piece, Coded)]
    if len(numbers) == len(pieces):
        return _numbered(_end_to_end(numbers))
    coded = [
        piece if isinstance(piece, Coded) else _numbered(codes(piece)).pruned() for piece in pieces
    ]
    if len(coded) == 1:
        return coded[0]
    tables = [piece.values for piece in coded]
    kinds = {table.dtype for table in tables if len(table)}
    kind = (
        kinds.pop()
        if len(kinds) == 1
        else pl.Int128
        if all(k.is_integer() for k in kinds)
        else pl.String
    )
    merged = _hashed(
        pl.concat(
            [
                table.cast(kind) if len(table) else pl.Series(table.name, [], kind)
                for table in tables
            ],
            rechunk=True,
        )
    )
    starts = running_total(np.array([len(table) for table in tables]))
    mappings = [merged.codes[lo:hi] for lo, hi in pairwise(starts)]
    return Coded(_end_to_end([piece.codes for piece in coded], mappings), merged.values)


def _end_to_end(parts: Sequence[NDArray[Any]], mappings: Sequence[Codes] = ()) -> Codes:
    if len(parts) == 1 and not mappings:
        return codes(parts[0])
    starts = running_total(np.array([len(part) for part in parts]))
    out = np.empty(starts[-1], np.int32)

    def copy(lo: int, hi: int) -> None:
        for i in range(lo, hi):
            out[starts[i] : starts[i + 1]] = (
                lookup(mappings[i], parts[i], -1) if mappings else parts[i]
            )

    run(copy, weighted_spans(starts))
    return out


def _numbered(numbers: Codes) -> Coded:
    high = int(numbers.max(initial=-1))
    if high <= 4 * len(numbers) + 1024:
        return Coded(numbers, pl.Series(np.arange(high + 1)))
    coded, firsts = number(numbers)
    return Coded(coded, pl.Series(numbers[firsts].astype(np.int64))).without(numbers < 0).pruned()


def number(keys: NDArray[Any]) -> tuple[Codes, Codes]:
    """Return a code for each key, and the position where each code first appears."""
    words = keys.view(np.uint64) if keys.itemsize == 8 else keys.astype(np.uint64)
    coded, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    enough = (2 * len(keys) + 1).bit_length()
    # A small table stays in the cache, and a try that overflows it ends early.
    for slot_bits in count_from(17, 3):
        found = coding.number_keys(words, min(slot_bits, enough), coded, firsts)
        if found >= 0:
            break
    return coded, firsts[:found].copy()


def _hashed(column: pl.Series) -> Coded:
    for seed in count_from():
        coded, firsts = number(column.hash(seed).to_numpy())
        values = pick(column, firsts).alias("")
        if len(values) == len(column) or pick(values, coded).eq_missing(column).all():
            break  # else two values share a hash, and another seed parts them
    if values.dtype in (pl.Categorical, pl.Enum, pl.Binary, pl.Null):
        values = values.cast(pl.String)
    present = values.is_not_null().to_numpy()
    return Coded(coded, values).through(Coded(renumbering(present)[:-1], values.drop_nulls()))


def pairs(first: Coded, second: Coded) -> tuple[Codes, Coded, Coded]:
    """Code each row's pair of values. Returns the codes, and each pair's two halves."""
    coded, firsts = number((first.codes.astype(np.int64) << 32) + second.codes)
    return (
        coded,
        Coded(first.codes[firsts], first.values),
        Coded(second.codes[firsts], second.values),
    )
