"""The steps of mining that touch baskets, as Spark jobs. The rest is the local code."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from time import monotonic
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.errors import LimitError, OptionError, option
from alsobought.kernels.jit import Codes, Flags, Longs
from alsobought.mining.families import Families
from alsobought.mining.pool import InMemory, Pool
from alsobought.mining.scope import (
    Elsewhere,
    Scope,
    allowed_products,
    report_left_out,
    rolled_up,
)
from alsobought.mining.search import Baskets, Search, TooMany
from alsobought.orders import Rows
from alsobought.orders.rows import codes, count, running_total
from alsobought.reading import ReadOptions
from alsobought.reading.coded import Coded
from alsobought.reading.vocabulary import plain
from alsobought.runtime.parallel import weighted_spans
from alsobought.spark import sizes
from alsobought.spark.buckets import Bucket
from alsobought.spark.itemsets import spread_families
from alsobought.spark.keys import settled
from alsobought.spark.mail import Letters, Mail, task_slots
from alsobought.spark.shop import Codebook, Shop, opened

Found = TypeVar("Found")
_MOST_ORDERS = np.iinfo(np.int32).max


@dataclass(frozen=True)
class OnCluster(Elsewhere):
    """A DataFrame, as the local mining functions take it. `stack` ends its use."""

    data: Any
    stack: ExitStack

    def scope(self, options: ReadOptions, level: str, by: str | None, exclude: Any) -> Scope:
        shop = self.stack.enter_context(opened(self.data, options, by=by))
        outline, codebook = shop.outline, shop.codebook
        if level != "product" and len(outline):
            products, groups = rolled_up(outline, level)
            counts = Coded(groups, products["product"]).counts(outline.counts)
            outline = replace(
                outline, products=products, level=level, counts=codes(counts.clip(0, _MOST_ORDERS))
            )
            codebook = codebook.through(groups, products.height)
        pool = ClusterPool(shop, _View(codebook), allowed_products(outline, exclude))
        if by is None or not len(outline):
            return Scope(outline, pool, None, None)
        spellings, orders = shop.survey.segments[0]
        if not len(spellings):
            raise OptionError(f"{option('by', by)}: no order has a value there.")
        report_left_out(len(outline) - int(orders.sum()), "order", by)
        segments = settled(
            spellings, orders.to_numpy(), spellings.clear().alias(""), names=plain(by) != "customer"
        )
        view = _View(codebook, Coded(segments.codes, spellings))
        pool = replace(pool, view=view, segment_sizes=segments.counts(orders.to_numpy()))
        return Scope(outline, pool, by, segments.values)


@dataclass(frozen=True)
class _View:
    """How an executor turns a bucket into the baskets of one pool."""

    codebook: Codebook
    segment_of: Coded | None = None  # for each spelling
    segment: int | None = None
    anchor: int | None = None

    def segments(self, bucket: Bucket) -> Codes:
        assert self.segment_of is not None
        known = self.segment_of.values, pl.Series(self.segment_of.codes)
        return codes(bucket.facts["segment"].replace_strict(*known, default=-1).to_numpy())

    def baskets(self, bucket: Bucket) -> Rows:
        chosen, width = np.arange(len(bucket.baskets)), self.codebook.width
        if self.segment is not None:
            chosen = chosen[self.segments(bucket) == self.segment]
        rows = bucket.baskets.take(chosen, width, self.codebook.recode(bucket))
        if self.anchor is None:
            return rows
        return rows.take(rows.having(codes([self.anchor]), width).items, width)


@dataclass(frozen=True)
class _Figures:
    orders: int
    longest: int
    counts: Longs

    def merged(self, other: "_Figures") -> "_Figures":
        longest = max(self.longest, other.longest)
        return _Figures(self.orders + other.orders, longest, self.counts + other.counts)


@dataclass(frozen=True)
class ClusterPool:
    """A `Pool` whose every step is a Spark job."""

    shop: Shop
    view: _View
    allowed: Flags
    segment_sizes: NDArray[Any] | None = None

    @staticmethod
    def of(shop: Shop) -> "ClusterPool":
        return ClusterPool(shop, _View(shop.codebook), np.ones(shop.codebook.width, bool))

    def each(self, reply: Callable[[Rows], Letters[Found]], addresses: int = 1) -> Mail[Found]:
        """Answer each bucket's baskets."""
        view = self.view
        return self.shop.buckets.each(lambda bucket: reply(view.baskets(bucket)), addresses)

    @cached_property
    def _figures(self) -> _Figures:
        width = len(self.allowed)

        def measure(rows: Rows) -> Letters[_Figures]:
            counts = count(rows.items, width).astype(np.int64)
            yield 0, _Figures(len(rows), int(rows.sizes.max(initial=0)), counts)

        found = self.each(measure).fold(_Figures.merged, self.shop.bucket_count)
        if found and found.counts.max(initial=0) >= _MOST_ORDERS:
            raise LimitError(
                f"One product or group is in {found.counts.max():,} orders, and the limit is "
                f"{_MOST_ORDERS - 1:,}. Select a period with {option('since')}."
            )
        return found or _Figures(0, 0, np.zeros(width, np.int64))

    @property
    def total(self) -> int:
        return self._figures.orders

    @property
    def longest(self) -> int:
        return self._figures.longest

    @cached_property
    def counts(self) -> Codes:
        return codes(self._figures.counts * self.allowed)

    def families(self, search: Search) -> Families:
        return spread_families(
            self.each, self.counts, self.total, search, task_slots(self.shop.session)
        )

    def count_sets(self, sets: Rows) -> Codes:
        allowed = self.allowed
        counts = self.each(lambda rows: [(0, InMemory(Baskets(rows, allowed)).count_sets(sets))])
        total = counts.fold(np.add, self.shop.bucket_count)
        assert total is not None
        return total

    def around(self, anchors: Codes, search: Search) -> list[Families]:
        allowed, width = self.allowed, len(self.allowed)
        seconds = search.deadline and search.deadline - monotonic()

        def without(i: int) -> Flags:
            return allowed & ~np.isin(np.arange(width), anchors[: i + 1])

        def size(found: Families) -> int:
            return found.set_count(1, search.max_size)

        def alone(i: int, rows: Rows) -> Families:
            timed = replace(search, deadline=seconds and monotonic() + seconds)
            return InMemory(Baskets(rows, without(i))).families(timed)

        def spread(i: int) -> Families:
            view = replace(self.view, anchor=int(anchors[i]))
            return ClusterPool(self.shop, view, without(i)).families(search)

        # The orders that hold a given product are about twice the usual size.
        shares = 2 * (self.counts[anchors] / max(len(self.shop.outline), 1))
        found = self._in_parts(
            shares, lambda _, rows: rows.having(anchors, width), alone, spread, search.limit, size
        )
        return list(found)

    def by_segment(
        self, mine: Callable[[Pool], pl.DataFrame], limit: int
    ) -> Iterator[pl.DataFrame]:
        assert self.segment_sizes is not None
        allowed, view, number = self.allowed, self.view, len(self.segment_sizes)
        return self._in_parts(
            self.segment_sizes / len(self.shop.outline),
            lambda bucket, _: Rows.grouped(view.segments(bucket), number),
            lambda _, rows: mine(InMemory(Baskets(rows, allowed))),
            lambda i: mine(ClusterPool(self.shop, replace(view, segment=i), allowed)),
            limit,
            len,
        )

    def _in_parts(
        self,
        shares: NDArray[Any],
        members: Callable[[Bucket, Rows], Rows],
        alone: Callable[[int, Rows], Found],
        spread: Callable[[int], Found],
        limit: int,
        size: Callable[[Found], int],
    ) -> Iterator[Found]:
        """Yield a result for each of some parts of the baskets, given their shares of the shop.

        One job does all the parts that are small enough for a task `alone`, and each of the
        others is `spread` over the cluster in turn. `members` lists each part's baskets.
        """
        view, width, items = self.view, len(self.allowed), self.shop.survey.totals["items"]
        room = min(sizes.SEARCH_ITEMS / 2, items / (2 * task_slots(self.shop.session)))
        small = np.flatnonzero(shares * items <= room)
        spans = weighted_spans(running_total(shares[small] * items + 1), max(room, 1))

        def scatter(bucket: Bucket) -> Letters[tuple[Codes, Rows]]:
            rows = view.baskets(bucket)
            of_parts = members(bucket, rows)
            for address, (lo, hi) in enumerate(spans):
                chosen = of_parts.take(small[lo:hi], len(rows))
                yield address, (chosen.owners(), rows.take(chosen.items, width))

        def work(address: int, letters: Iterator[tuple[Codes, Rows]]) -> Letters[tuple[int, Found]]:
            (lo, hi), (owners, tables) = spans[address], zip(*letters, strict=True)
            rows, of_parts = (
                Rows.stacked(list(tables)),
                Rows.grouped(np.concatenate(owners), hi - lo),
            )
            for place, part in enumerate(small[lo:hi].tolist()):
                yield 0, (part, alone(part, rows.take(of_parts[place], width)))

        done: dict[int, Found] = {}
        if len(small):
            results = self.shop.buckets.each(scatter, len(spans)).then(work)
            done = dict(results.collect_within(limit, lambda each: size(each[1])))
        total = 0
        for part in range(len(shares)):
            found = done.pop(part) if part in done else spread(part)
            total += size(found)
            if total > limit:
                raise TooMany(limit)
            yield found
