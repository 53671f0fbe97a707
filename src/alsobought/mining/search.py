"""Find the frequent itemsets of some baskets: products, then pairs, then larger sets."""

import threading
from dataclasses import dataclass
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels import itemsets, pairs
from alsobought.kernels.jit import Codes, Flags, Ranks
from alsobought.mining.families import Families, TooMany
from alsobought.orders import Rows
from alsobought.orders.rows import codes, count, descending, running_total
from alsobought.runtime.lazy import lazy
from alsobought.runtime.parallel import run, thread_count, weighted_spans

KINDS = {"all": itemsets.ALL, "closed": itemsets.CLOSED, "maximal": itemsets.MAXIMAL}
ANY_SIZE = 1 << 30
# Pairs that are only a step toward other results may exceed the limit on results, up to this.
_STEPPING_PAIRS = 40_000_000
_PASSING_SETS = 10_000_000
_LONG_BASKET = 150


@dataclass(frozen=True)
class Baskets:
    """The baskets of one search. Products that are not `allowed` are ignored."""

    rows: Rows
    allowed: Flags

    @property
    def width(self) -> int:
        return len(self.allowed)

    @lazy
    def sales(self) -> Codes:
        return count(self.rows.items, self.width)

    @lazy
    def counts(self) -> Codes:
        return codes(self.sales * self.allowed)


@dataclass(frozen=True)
class Search:
    min_count: int
    limit: int
    min_size: int = 1
    max_size: int = ANY_SIZE
    kind: str = "all"
    deadline: float | None = None
    # For one share of a search that is spread over machines: only products from this rank on are
    # grown, and each is judged closed or maximal among the more popular products alone.
    first_rank: int | None = None


def find_families(baskets: Baskets, search: Search) -> Families:
    """Return every itemset that the search asks for, or raise `TooMany`."""
    frequent = np.flatnonzero(baskets.counts >= search.min_count)
    products = codes(frequent[descending(baskets.counts[frequent])])
    _refuse_early(baskets, products, search)
    counts = baskets.counts[products]
    parts = [Families.plain(Rows.singles(products), counts)]
    if len(products) > 1 and (search.max_size > 1 or search.kind != "all"):
        ranked = _ranked(baskets, products)
        own = np.where(ranked < search.first_rank, -1, ranked) if search.first_rank else ranked
        occurrences = Rows.grouped(own, len(products))
        found = _frequent_pairs(ranked, occurrences, int(baskets.rows.sizes.max(initial=0)), search)
        if search.max_size > 2 or search.kind != "all":
            return _larger_sets(ranked, occurrences, found, products, counts, search)
        parts.append(Families.plain(Rows.pairs(products[found[:, :2]]), found[:, 2]))
    if sum(part.set_count(search.min_size, search.max_size) for part in parts) > search.limit:
        raise TooMany(search.limit)
    return Families.stacked(parts)


def _refuse_early(baskets: Baskets, products: Codes, search: Search) -> None:
    """Count closed or maximal sets among the top products alone, if baskets are long.

    Each set that is checked costs a look at every companion, so a runaway search among thousands
    of them takes minutes to reach the limit. Fewer products never have more of these sets.
    """
    if search.kind == "all" or search.max_size < ANY_SIZE or search.first_rank is not None:
        return
    few = len(products) // 3
    if few >= 40 and np.count_nonzero(baskets.rows.sizes >= _LONG_BASKET) >= min(
        search.min_count, 20
    ):
        allowed = np.zeros(baskets.width, bool)
        allowed[products[:few]] = True
        find_families(Baskets(baskets.rows, allowed), search)


def _ranked(baskets: Baskets, products: Codes) -> Ranks:
    rows, ranks = baskets.rows, np.full(baskets.width, -1, np.int32)
    ranks[products] = np.arange(len(products))
    ranked: Ranks = np.empty(
        len(rows.items) + len(rows) + pairs.PADDING,
        np.int16 if len(products) < 1 << 15 else np.int32,
    )
    ranked[-pairs.PADDING :] = -1

    def write(lo: int, hi: int) -> None:
        out = ranked[rows.starts[lo] + lo : rows.starts[hi] + hi]
        pairs.rank_baskets(out, rows.starts[lo : hi + 1], rows.items, ranks)

    run(write, weighted_spans(rows.starts, 1 << 17))
    return ranked


def _frequent_pairs(
    ranked: Ranks, occurrences: Rows, longest: int, search: Search
) -> NDArray[np.int32]:
    """Return rows of (rank, more popular rank, count)."""
    are_results = search.kind == "all" and search.min_size <= 2
    limit = search.limit if are_results else max(search.limit, _STEPPING_PAIRS)
    found: list[int] = []

    def count_span(lo: int, hi: int) -> NDArray[np.int32]:
        room = (
            min((hi - lo) * hi, int(work[hi] - work[lo]) * longest // search.min_count, limit) + 1
        )
        rows = pairs.count_pairs(
            ranked, occurrences.starts, occurrences.items, lo, hi, search.min_count, room
        )
        found.append(len(rows) // 3)
        if sum(found) > limit:
            raise TooMany(limit, "frequent pairs")
        # The kernel's sequence follows the input's, which must not show in the result.
        rows = rows.reshape(-1, 3)
        return rows[np.argsort((rows[:, 0].astype(np.int64) << 32) | rows[:, 1])]

    work = occurrences.starts
    spans = weighted_spans(work, min(max(work[-1] // 64, 1 << 16), 1 << 18))
    return np.concatenate(run(count_span, spans, "Counting pairs"))


def _larger_sets(
    ranked: Ranks,
    occurrences: Rows,
    found: NDArray[np.int32],
    products: Codes,
    counts: Codes,
    search: Search,
) -> Families:
    rarer, commoner = codes(found[:, 0]), codes(found[:, 1])
    if search.kind != "all" and search.first_rank is None:
        rarer, commoner = np.append(commoner, rarer), np.append(rarer, commoner)
    companions = Rows.grouped(rarer, len(products), commoner)
    passing = 2 * max(search.limit, _PASSING_SETS)
    budget = np.array([search.limit, passing])
    tables = (
        ranked,
        occurrences.starts,
        occurrences.items,
        companions.starts,
        companions.items,
        counts,
    )
    settings = (KINDS[search.kind], search.min_count, search.min_size, search.max_size, budget)

    def grow(lo: int, hi: int) -> Families:
        heads, members = itemsets.grow(*tables, lo, hi, *settings)
        if budget[0] < 0:
            raise TooMany(search.limit)
        if budget[1] < 0:
            raise TooMany(passing, "closed itemsets on the way to the maximal ones")
        heads = heads.reshape(-1, 3)
        return Families(
            Rows.from_sizes(heads[:, 2], products.take(members)),
            codes(heads[:, 1]),
            codes(heads[:, 0]),
        )

    def stop() -> None:
        budget[0] = -(1 << 60)

    work = running_total((companions.sizes + 1.0).astype(np.int64) ** 2)
    spans = weighted_spans(
        work, max(work[-1] / (thread_count() * (64 if len(ranked) > 1 << 21 else 4)), 1)
    )
    timer = (
        threading.Timer(max(search.deadline - monotonic(), 0), stop) if search.deadline else None
    )
    try:
        if timer:
            timer.start()
        # Rare products go first: that is where a low threshold runs away, and so shows soonest.
        return Families.stacked(run(grow, spans[::-1], "Growing itemsets", stop=stop)[::-1])
    finally:
        if timer:
            timer.cancel()
