"""Ragged tables of small integers: baskets, histories, buyers and itemsets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.kernels import grouping
from alsobought.kernels.jit import Codes, Flags, Longs, Ranks
from alsobought.orders.columns import list_column
from alsobought.runtime.lazy import lazy
from alsobought.runtime.parallel import even_spans, run, thread_count, weighted_spans

NO_CODES: Codes = np.empty(0, np.int32)


def codes(values: Any) -> Codes:
    """Return the values as the kind of array that kernels take."""
    return np.ascontiguousarray(values, np.int32)


def running_total(sizes: NDArray[Any]) -> Longs:
    """Return where each row starts, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    starts[1:] = sizes  # widening first is twice as fast as widening on the way
    return starts.cumsum(out=starts)


def descending(counts: Codes) -> Codes:
    """Return the positions from the highest count down, and in sequence where counts are equal."""
    keys = np.arange(len(counts)) - (counts.astype(np.int64) << 32)
    keys.sort()  # a plain sort has vector code, and a stable one has not
    return keys.astype(np.int32)


def renumbering(kept: Flags) -> Codes:
    """Map old codes to new ones that skip what is not kept. Dropped codes, and -1, map to -1."""
    mapping = np.full(len(kept) + 1, -1, np.int32)
    mapping[:-1][kept] = np.arange(np.count_nonzero(kept), dtype=np.int32)
    return mapping


def _partial_counts(keys: Ranks, width: int) -> tuple[list[tuple[int, int]], NDArray[np.int32]]:
    # Each part has counters of its own, so there are no more parts than the keys can pay for.
    parts = max(1, min(thread_count(), len(keys) // max(2 * width, 1 << 17)))
    size = len(keys) // parts + 1
    spans = even_spans(len(keys), size)
    counts = np.zeros((len(spans), width + 1), np.int32)
    run(lambda lo, hi: grouping.count_keys(keys[lo:hi], counts[lo // size]), spans)
    return spans, counts[:, 1:]


def count(keys: Codes, width: int) -> Codes:
    """Count how often each key in `range(width)` occurs. A key of -1 is ignored."""
    return codes(_partial_counts(keys, width)[1].sum(axis=0, dtype=np.int32))


@dataclass(frozen=True, eq=False)
class Rows:
    """Row `r` is `items[starts[r]:starts[r + 1]]`."""

    starts: Longs
    items: Codes

    def __post_init__(self) -> None:
        self.starts.flags.writeable = self.items.flags.writeable = False

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> Codes:
        return self.items[self.starts[row] : self.starts[row + 1]]

    @lazy
    def sizes(self) -> Codes:
        return codes(
            np.subtract(self.starts[1:], self.starts[:-1], dtype=np.int32, casting="unsafe")
        )

    @staticmethod
    def from_sizes(sizes: NDArray[Any], items: NDArray[Any]) -> "Rows":
        return Rows(running_total(sizes), codes(items))

    @staticmethod
    def one(row: Codes) -> "Rows":
        return Rows(np.array([0, len(row)]), row)

    @staticmethod
    def joined(tables: "list[Rows]") -> "Rows":
        """Put the tables side by side: each row gets the items of that row in each."""
        items = np.concatenate([table.items for table in tables])
        if len(tables[0]) == 1:
            return Rows.one(items)
        owners = np.concatenate([table.owners() for table in tables])
        return Rows.grouped(owners, len(tables[0]), items)

    @staticmethod
    def singles(items: NDArray[Any]) -> "Rows":
        """Make a row of each item."""
        return Rows(np.arange(len(items) + 1), codes(items))

    @staticmethod
    def pairs(items: NDArray[Any]) -> "Rows":
        """Make a row of each row of an array with two columns."""
        return Rows(np.arange(len(items) + 1) * 2, codes(items.ravel()))

    @staticmethod
    def repeated(row: NDArray[Any], times: int) -> "Rows":
        return Rows(np.arange(times + 1) * len(row), codes(np.tile(row, times)))

    @staticmethod
    def stacked(tables: "list[Rows]") -> "Rows":
        """Put the tables one below the other."""
        sizes = np.concatenate([table.sizes for table in tables])
        return Rows.from_sizes(sizes, np.concatenate([table.items for table in tables]))

    @staticmethod
    def grouped(keys: Ranks, width: int, values: Codes = NO_CODES) -> "Rows":
        """Make row `k` of the values, or else the positions, whose key is `k`, in sequence."""
        spans, counts = _partial_counts(keys, width)
        starts = running_total(counts.sum(axis=0, dtype=np.int32))
        cursors = {}
        cursor = codes(starts[:-1])
        for (lo, _), part in zip(spans, counts, strict=True):
            cursors[lo], cursor = cursor, cursor + part
        items = np.empty(starts[-1], np.int32)
        if len(items):
            run(lambda lo, hi: grouping.scatter(keys, values, lo, hi, cursors[lo], items), spans)
        return Rows(starts, items)

    def owners(self) -> Codes:
        """Return the row of each item."""
        return np.arange(len(self), dtype=np.int32).repeat(self.sizes)

    def places(self) -> Longs:
        """Return each item's place in its row."""
        return np.arange(len(self.items)) - self.starts[:-1].repeat(self.sizes)

    def running(self, values: NDArray[Any]) -> Longs:
        """Return the running total, at each row's start, of values that are given item by item."""
        return running_total(values)[self.starts]

    def sums(self, values: NDArray[Any]) -> Longs:
        """Add up, row by row, values that are given item by item."""
        return np.diff(self.running(values))

    def where(self, keep: Flags) -> "Rows":
        """Return the marked items, each still in its row."""
        return Rows(self.running(keep), self.items[keep])

    def placed(self, rows: NDArray[Any], height: int) -> "Rows":
        """Return a taller table that has these rows at ascending places, and is empty elsewhere."""
        sizes = np.zeros(height, np.int32)
        sizes[rows] = self.sizes
        return Rows.from_sizes(sizes, self.items)

    def having(self, wanted: Codes, width: int) -> "Rows":
        """Return, for each of some distinct items, the rows that have it, ascending."""
        slots = np.full(width, -1, np.int32)
        slots[wanted] = np.arange(len(wanted))

        def search(lo: int, hi: int) -> tuple[Codes, Codes]:
            keys = slots.take(self.items[self.starts[lo] : self.starts[hi]])
            hits = np.flatnonzero(keys >= 0)
            owners = np.repeat(np.arange(lo, hi, dtype=np.int32), self.sizes[lo:hi])
            return keys[hits], owners[hits]

        keys, owners = zip(*run(search, weighted_spans(self.starts, 1 << 18)), strict=True)
        return Rows.grouped(np.concatenate(keys), len(wanted), np.concatenate(owners))

    def united(self, members: "Rows | None", width: int, recode: Codes | None = None) -> "Rows":
        """Return the distinct items of each group of rows that `members` lists, or of each row.

        Items are mapped through `recode` into `range(width)`, or dropped if they map to -1.
        """
        mapping = np.arange(width, dtype=np.int32) if recode is None else recode
        room = self.starts if members is None else members.running(self.sizes[members.items])
        items, sizes = np.empty(room[-1], np.int32), np.empty(len(room) - 1, np.int32)

        def unite(lo: int, hi: int) -> Codes:
            part = Rows.singles(np.arange(lo, hi)) if members is None else members
            groups = part.starts if members is None else part.starts[lo : hi + 1]
            args = (groups, part.items, self.starts, self.items, mapping, width)
            out = items[room[lo] : room[hi]]
            return out[: grouping.unite_rows(*args, out, sizes[lo:hi])]

        parts = run(unite, weighted_spans(room, max(1 << 19, width)))
        if sum(map(len, parts)) == len(items):
            return Rows(room, items)
        return Rows.from_sizes(sizes, np.concatenate(parts))

    def ascending(self, recode: Codes, width: int) -> "Rows":
        """Return each row sorted, in linear time, with its items mapped as in `united`."""
        holders = Rows.grouped(recode[self.items], width, self.owners())
        return Rows.grouped(holders.items, len(self), holders.owners())

    def take(self, rows: NDArray[Any], width: int, recode: Codes | None = None) -> "Rows":
        """Return these rows, with their items mapped as in `united`."""
        return self.united(Rows.singles(rows), width, recode)

    def at(self, rows: NDArray[Any]) -> "Rows":
        """Return these rows as they are, at a cost that follows them alone. Row -1 is empty."""
        if len(rows) == 1:
            return Rows.one(self[rows[0]] if rows[0] >= 0 else NO_CODES)
        first = self.starts[rows]
        sizes = (self.starts[rows + 1] - first) * (rows >= 0)
        starts = running_total(sizes)
        return Rows(
            starts, self.items[np.arange(starts[-1]) + np.repeat(first - starts[:-1], sizes)]
        )

    def first(self, n: int) -> "Rows":
        """Return the first n items of each row."""
        return Rows.one(self.items[:n]) if len(self) == 1 else self.where(self.places() < n)

    def positions_in(self, other: "Rows") -> Codes:
        """Return where each item is in `other.items`, within the same row, or -1."""
        out = np.empty(len(self.items), np.int32)
        grouping.locate(self.starts, self.items, other.starts, other.items, out)
        return out

    def within(self, other: "Rows") -> Flags:
        """Mark the items that the same row of the other table has."""
        return self.positions_in(other) >= 0

    def distinct(self, width: int) -> "Rows":
        """Return each row without its repeats."""
        return self.united(None, width)

    def beside(self, other: "Rows", width: int) -> "Rows":
        """Return the union of each row with the same row of the other table."""
        return Rows.joined([self, other]).distinct(width)

    def as_lists(self, values: pl.Series) -> pl.Series:
        """Return a list column that has `values[item]` for each item."""
        return list_column(self.starts, self.items, values)
