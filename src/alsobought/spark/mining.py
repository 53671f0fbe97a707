"""The steps of mining that touch baskets, as Spark jobs. The rest is the local code."""

from collections.abc import Callable, Iterable, Iterator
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
from alsobought.mining.families import Families, TooMany
from alsobought.mining.pool import InMemory, Pool
from alsobought.mining.scope import Elsewhere, Scope, at_level, report_left_out
from alsobought.mining.search import Baskets, Search, find_families
from alsobought.mining.tallies import PrefixTree, Repeats, size_classes
from alsobought.orders import Rows
from alsobought.orders.rows import NO_CODES, codes, count, running_total
from alsobought.reading import ReadOptions
from alsobought.reading.coded import Coded, encode, join, lookup
from alsobought.reading.vocabulary import plain
from alsobought.runtime.parallel import weighted_spans
from alsobought.spark import sizes
from alsobought.spark.buckets import Bucket
from alsobought.spark.codebook import Codebook
from alsobought.spark.itemsets import spread_families
from alsobought.spark.keys import by_home, homes, keys_of, settled
from alsobought.spark.mail import Letters, Mail, task_number, task_slots
from alsobought.spark.shop import Outline, Shop, opened

Found = TypeVar("Found")
_MOST_ORDERS = np.iinfo(np.int32).max


@dataclass(frozen=True)
class OnCluster(Elsewhere):
    """A DataFrame, as the local mining functions take it. `stack` ends its use."""

    data: Any
    stack: ExitStack

    def scope(self, options: ReadOptions, level: str, by: str | None, exclude: Any) -> Scope:
        shop = self.stack.enter_context(opened(self.data, options, by=by))
        codebook = shop.codebook

        def regroup(products: pl.DataFrame, groups: Codes) -> Outline:
            nonlocal codebook
            codebook = codebook.through(groups, products.height)
            counts = Coded(groups, products["product"]).counts(shop.outline.counts)
            return replace(shop.outline, counts=codes(counts.clip(0, _MOST_ORDERS)))

        outline, allowed = at_level(shop.outline, level, exclude, regroup)
        pool = ClusterPool(shop, _View(codebook), allowed)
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

    def _chosen(self, bucket: Bucket) -> NDArray[np.intp]:
        if self.segment is None:
            return np.arange(len(bucket.baskets))
        return np.flatnonzero(self.segments(bucket) == self.segment)

    def baskets(self, bucket: Bucket) -> Rows:
        width = self.codebook.width
        rows = bucket.baskets.take(
            self._chosen(bucket), width, self.codebook.recode(bucket.entries)
        )
        if self.anchor is None:
            return rows
        return rows.take(rows.having(codes([self.anchor]), width).items, width)

    def with_customers(self, bucket: Bucket) -> "Placed":
        assert self.anchor is None
        customers = encode(bucket.facts["customer"].gather(self._chosen(bucket)))
        return Placed(self.baskets(bucket), customers.mapped(keys_of(customers.values)))


@dataclass(frozen=True)
class Placed:
    """Some baskets, and the customer who placed each."""

    baskets: Rows
    customers: Coded

    def take(self, rows: Codes, width: int) -> "Placed":
        customers = Coded(self.customers.codes[rows], self.customers.values).pruned()
        return Placed(self.baskets.take(rows, width), customers)

    @staticmethod
    def stacked(parts: "Iterable[Placed]") -> "Placed":
        baskets, customers = zip(*((each.baskets, each.customers) for each in parts), strict=True)
        return Placed(Rows.stacked(list(baskets)), join(customers))


@dataclass(frozen=True)
class _Figures:
    sizes: Longs
    sales: Longs

    def merged(self, other: "_Figures") -> "_Figures":
        shorter, longer = sorted((self.sizes, other.sizes), key=len)
        sizes = longer + np.pad(shorter, (0, len(longer) - len(shorter)))
        return _Figures(sizes, self.sales + other.sales)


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
            sales = count(rows.items, width).astype(np.int64)
            yield 0, _Figures(np.bincount(rows.sizes, minlength=1), sales)

        found = self.each(measure).fold(_Figures.merged, self.shop.bucket_count)
        if found and found.sales.max(initial=0) >= _MOST_ORDERS:
            raise LimitError(
                f"One product or group is in {found.sales.max():,} orders, and the limit is "
                f"{_MOST_ORDERS - 1:,}. Select a period with {option('since')}."
            )
        return found or _Figures(np.zeros(1, np.int64), np.zeros(width, np.int64))

    @property
    def total(self) -> int:
        return int(self.sizes.sum())

    @property
    def sizes(self) -> Longs:
        return self._figures.sizes

    @cached_property
    def sales(self) -> Codes:
        return codes(self._figures.sales)

    @cached_property
    def counts(self) -> Codes:
        return codes(self.sales * self.allowed)

    def families(self, search: Search) -> Families:
        return spread_families(
            self.each, self.counts, self.total, search, task_slots(self.shop.session)
        )

    def count_sets(self, sets: Rows, *, by_size: bool = False) -> NDArray[np.int32]:
        tree = PrefixTree.of(sets, self.sales)
        classes = size_classes(self.sizes) if by_size else None
        counts = self.each(lambda rows: [(0, tree.counts(rows, classes))])
        total = counts.fold(np.add, self.shop.bucket_count)
        assert total is not None
        return total

    def repeats(self, sets: Rows) -> Repeats:
        tree, tasks = PrefixTree.of(sets, self.sales), self.shop.bucket_count

        def count_repeats(_: int, parts: Iterator[Placed]) -> Letters[Repeats]:
            placed = Placed.stacked(parts)
            yield 0, tree.repeats(placed.baskets, placed.customers.codes)

        none = tree.repeats(Rows.singles(NO_CODES), NO_CODES)
        if not self.shop.survey.customer_count:
            return none
        return self.by_customer(tasks).then(count_repeats).fold(Repeats.__add__, tasks) or none

    def by_customer(self, addresses: int, *, guests: bool = False) -> Mail[Placed]:
        """Send all of a customer's baskets to one address. Guests' go to any, if wanted."""
        view, width = self.view, len(self.allowed)

        def scatter(bucket: Bucket) -> Letters[Placed]:
            placed = view.with_customers(bucket)
            of_guests = task_number() % addresses if guests else -1
            home_of = homes(placed.customers.values.hash(), addresses)
            for home, rows in by_home(
                lookup(home_of, placed.customers.codes, of_guests), addresses
            ):
                yield home, placed.take(rows, width)

        return self.shop.buckets.each(scatter, addresses)

    def around(self, anchors: Codes, search: Search) -> list[Families]:
        allowed, width = self.allowed, len(self.allowed)
        seconds = search.deadline and search.deadline - monotonic()

        def without(i: int) -> Flags:
            return allowed & ~np.isin(np.arange(width), anchors[: i + 1])

        def size(found: Families) -> int:
            return found.set_count(1, search.max_size)

        def alone(i: int, placed: Placed) -> Families:
            timed = replace(search, deadline=seconds and monotonic() + seconds)
            return find_families(Baskets(placed.baskets, without(i)), timed)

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
            lambda _, own: mine(InMemory(Baskets(own.baskets, allowed), own.customers.codes)),
            lambda i: mine(ClusterPool(self.shop, replace(view, segment=i), allowed)),
            limit,
            len,
        )

    def _in_parts(
        self,
        shares: NDArray[Any],
        members: Callable[[Bucket, Rows], Rows],
        alone: Callable[[int, Placed], Found],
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

        def scatter(bucket: Bucket) -> Letters[tuple[Codes, Placed]]:
            placed = view.with_customers(bucket)
            of_parts = members(bucket, placed.baskets)
            for address, (lo, hi) in enumerate(spans):
                chosen = of_parts.take(small[lo:hi], len(placed.baskets))
                yield address, (chosen.owners(), placed.take(chosen.items, width))

        def work(
            address: int, letters: Iterator[tuple[Codes, Placed]]
        ) -> Letters[tuple[int, Found]]:
            (lo, hi), (owners, parts) = spans[address], zip(*letters, strict=True)
            placed, of_parts = Placed.stacked(parts), Rows.grouped(np.concatenate(owners), hi - lo)
            for place, part in enumerate(small[lo:hi].tolist()):
                yield 0, (part, alone(part, placed.take(of_parts[place], width)))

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
