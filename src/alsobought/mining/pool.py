"""What mining asks of the baskets, wherever they are, and the answers for those in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from threading import Lock
from typing import Protocol

import numpy as np
import polars as pl

from alsobought.kernels import rules as kernels
from alsobought.kernels.jit import Codes
from alsobought.mining.families import Families
from alsobought.mining.search import Baskets, Search, find_families
from alsobought.orders import Rows
from alsobought.orders.rows import count, renumbering
from alsobought.runtime.parallel import even_spans, run


class Pool(Protocol):
    """Only these steps touch baskets. Thresholds, rules and measures work on what they return."""

    @property
    def total(self) -> int:
        """The number of orders."""

    @property
    def longest(self) -> int:
        """The size of the largest basket."""

    @property
    def counts(self) -> Codes:
        """The number of orders that hold each product, or zero if it is excluded."""

    def families(self, search: Search) -> Families:
        """Return every itemset that the search asks for, or raise `TooMany`."""

    def around(self, anchors: Codes, search: Search) -> list[Families]:
        """Search each anchor's own orders, without it and the anchors before it."""

    def count_sets(self, sets: Rows) -> Codes:
        """Return the number of orders that hold each set."""

    def by_segment(
        self, mine: "Callable[[Pool], pl.DataFrame]", limit: int
    ) -> Iterator[pl.DataFrame]:
        """Yield each segment's table. May raise `TooMany` if they pass the limit together."""


@dataclass(frozen=True)
class InMemory:
    """Baskets on this machine, with each one's segment if there are segments."""

    baskets: Baskets
    segments: Codes | None = None

    @property
    def total(self) -> int:
        return len(self.baskets.rows)

    @property
    def longest(self) -> int:
        return int(self.baskets.rows.sizes.max(initial=0))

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

    def count_sets(self, sets: Rows) -> Codes:
        used = count(sets.items, self.baskets.width) > 0
        width, recode = int(used.sum()), renumbering(used)
        wanted = sets.united(None, width, recode)
        totals, lock = np.zeros(len(sets), np.int32), Lock()

        def count_block(lo: int, hi: int) -> None:
            block = self.baskets.rows.take(np.arange(lo, hi), width, recode)
            found = np.zeros_like(totals)
            kernels.count_sets(block.starts, block.items, wanted.starts, wanted.items, width, found)
            with lock:
                np.add(totals, found, out=totals)

        run(count_block, even_spans(self.total, 1 << 13), "Counting the other sides")
        return totals

    def by_segment(
        self, mine: Callable[[Pool], pl.DataFrame], limit: int
    ) -> Iterator[pl.DataFrame]:
        assert self.segments is not None
        members = Rows.grouped(self.segments, int(self.segments.max()) + 1)
        for segment in range(len(members)):
            rows = self.baskets.rows.take(members[segment], self.baskets.width)
            yield mine(InMemory(Baskets(rows, self.baskets.allowed)))
