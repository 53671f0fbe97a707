"""What mining asks of the baskets, wherever they are, and the answers for those in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.kernels.jit import Codes, Longs
from alsobought.mining.families import Families
from alsobought.mining.search import Baskets, Search, find_families
from alsobought.mining.tallies import PrefixTree, Repeats, size_classes
from alsobought.orders import Rows
from alsobought.orders.rows import count
from alsobought.reading.coded import encode
from alsobought.runtime.lazy import lazy


class Pool(Protocol):
    """Only these steps touch baskets. Thresholds, rules and measures work on what they return."""

    @property
    def total(self) -> int:
        """The number of orders."""

    @property
    def sizes(self) -> Longs:
        """The number of orders of each size, from zero up to the largest."""

    @property
    def sales(self) -> Codes:
        """The number of orders that hold each product."""

    @property
    def counts(self) -> Codes:
        """As `sales`, but zero for a product that is excluded."""

    def families(self, search: Search) -> Families:
        """Return every itemset that the search asks for, or raise `TooMany`."""

    def around(self, anchors: Codes, search: Search) -> list[Families]:
        """Search each anchor's own orders, without it and the anchors before it."""

    def count_sets(self, sets: Rows, *, by_size: bool = False) -> NDArray[np.int32]:
        """Return the orders that hold each set: one row, or a row for each class of sizes."""

    def repeats(self, sets: Rows) -> Repeats:
        """Return how often the same customer bought each set again."""

    def by_segment(
        self, mine: "Callable[[Pool], pl.DataFrame]", limit: int
    ) -> Iterator[pl.DataFrame]:
        """Yield each segment's table. May raise `TooMany` if they pass the limit together."""


@dataclass(frozen=True)
class InMemory:
    """Baskets on this machine, with each one's customer or -1, and perhaps its segment."""

    baskets: Baskets
    customer_of: Codes
    segments: Codes | None = None

    @property
    def total(self) -> int:
        return len(self.baskets.rows)

    @lazy
    def sizes(self) -> Longs:
        sizes = self.baskets.rows.sizes
        return count(sizes, int(sizes.max(initial=0)) + 1).astype(np.int64)

    @property
    def sales(self) -> Codes:
        return self.baskets.sales

    @property
    def counts(self) -> Codes:
        return self.baskets.counts

    def families(self, search: Search) -> Families:
        return find_families(self.baskets, search)

    def around(self, anchors: Codes, search: Search) -> list[Families]:
        rows, width = self.baskets.rows, self.baskets.width
        orders_of, allowed = rows.having(anchors, width), self.baskets.allowed.copy()
        found = []
        for i, anchor in enumerate(anchors.tolist()):
            allowed[anchor] = False
            own = Baskets(rows.take(orders_of[i], width), allowed.copy())
            found.append(find_families(own, search))
            search = replace(search, limit=search.limit - found[-1].set_count(1, search.max_size))
        return found

    def count_sets(self, sets: Rows, *, by_size: bool = False) -> NDArray[np.int32]:
        classes = size_classes(self.sizes) if by_size else None
        return PrefixTree.of(sets, self.sales).counts(self.baskets.rows, classes)

    def repeats(self, sets: Rows) -> Repeats:
        return PrefixTree.of(sets, self.sales).repeats(self.baskets.rows, self.customer_of)

    def by_segment(
        self, mine: Callable[[Pool], pl.DataFrame], limit: int
    ) -> Iterator[pl.DataFrame]:
        assert self.segments is not None
        members = Rows.grouped(self.segments, int(self.segments.max()) + 1)
        for segment in range(len(members)):
            rows = self.baskets.rows.take(members[segment], self.baskets.width)
            # Numbered afresh, so that a segment's cost does not grow with the whole shop's.
            customers = encode(pl.Series(self.customer_of[members[segment]]).replace(-1, None))
            yield mine(InMemory(Baskets(rows, self.baskets.allowed), customers.codes))
