"""Find frequent itemsets in baskets that are spread over a cluster, with one shuffle.

Products are ranked by popularity, and an itemset belongs to its rarest product. So a product's
task needs only the more popular part of each of its baskets. For the best seller that is nothing
at all, which is why it makes no straggler.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.kernels.jit import Codes
from alsobought.mining.families import Families, TooMany
from alsobought.mining.search import Baskets, Search, find_families
from alsobought.orders import Rows
from alsobought.orders.rows import NO_CODES, codes, descending, running_total
from alsobought.runtime.parallel import Span, weighted_spans
from alsobought.spark import sizes
from alsobought.spark.mail import Letters, Mail

# The sizes of some cut-down baskets, and their ranks, each in the fewest bytes that will do.
Parcel = tuple[NDArray[Any], NDArray[Any]]
# Sets that only another task can rule out may pass the limit by this factor, or up to a million.
_CANDIDATES = 8


@dataclass(frozen=True)
class _Share(Baskets):
    """Some of the baskets, with the counts of them all."""

    totals: Codes

    @property
    def counts(self) -> Codes:
        return self.totals


def spread_families(
    each: Callable[[Callable[[Rows], Letters[Parcel]], int], Mail[Parcel]],
    counts: Codes,
    orders: int,
    search: Search,
    slots: int,
) -> Families:
    """Return what `find_families` would, in the same sequence. `each` visits all the baskets."""
    frequent = np.flatnonzero(counts >= search.min_count)
    plain = search.kind == "all"
    if len(frequent) < 2 or (plain and search.max_size < 2):
        return find_families(_Share(Rows.singles(NO_CODES), counts > 0, counts), search)
    products = codes(frequent[descending(counts[frequent])])
    ranks, totals = np.full(len(counts), -1, np.int32), counts[products]
    ranks[products] = np.arange(len(products))
    spans = task_spans(totals, orders, slots)
    wanted = search
    if not plain:
        limit = max(_CANDIDATES * search.limit, 1_000_000)
        wanted = replace(search, max_size=search.max_size + 1, limit=limit)
    seconds = search.deadline and search.deadline - monotonic()

    def grow(address: int, received: Iterator[Parcel]) -> Letters[tuple[int, Families]]:
        lo, hi = spans[address]
        rows = Rows.from_sizes(
            *(np.concatenate(each, dtype=np.int32) for each in zip(*received, strict=True))
        )
        # The products before `lo` turn up on their own too, and are another task's to report.
        share = replace(
            wanted,
            first_rank=lo,
            limit=wanted.limit + lo,
            deadline=seconds and monotonic() + seconds,
        )
        found = find_families(_Share(rows, np.ones(hi, bool), totals[:hi]), share)
        yield (
            0,
            (lo, _taken(found, np.flatnonzero(found.members.sums(found.members.items >= lo)), hi)),
        )

    grown = each(lambda rows: parcels(rows, ranks, spans), len(spans)).then(grow)
    try:
        parts = grown.collect_within(
            wanted.limit, lambda part: part[1].set_count(wanted.min_size, wanted.max_size)
        )
    except TooMany:
        raise TooMany(search.limit) from None
    found = Families.stacked([part for _, part in sorted(parts, key=lambda part: part[0])])
    if not plain:
        found = _taken(found, _uncovered(found, search.kind, len(products)), len(products))
        if found.set_count(search.min_size, search.max_size) > search.limit:
            raise TooMany(search.limit)
    elif search.max_size == 2:  # a search for pairs lists all the products before any pair
        found = _taken(found, np.argsort(found.fixed, kind="stable"), len(products))
    return replace(found, members=Rows(found.members.starts, products[found.members.items]))


def task_spans(counts: Codes, orders: int, slots: int) -> list[Span]:
    """Cut the ranks into tasks by the products that their cut-down baskets are likely to hold."""
    before = running_total(counts)[:-1] / orders
    work = running_total(counts * (before + np.minimum(before, 1)) + 1)
    return weighted_spans(work, work[-1] / sizes.parts(work[-1], sizes.SEARCH_ITEMS, 2 * slots) + 1)


def parcels(rows: Rows, ranks: Codes, spans: list[Span]) -> Letters[Parcel]:
    """Send each basket once to each task that has one of its products, up to the last of those."""
    ranked = rows.ascending(ranks, spans[-1][1])  # each from popular to rare
    task_of = np.repeat(codes(range(len(spans))), [hi - lo for lo, hi in spans])[ranked.items]
    owners = ranked.owners()
    is_last = np.ones(len(owners), bool)
    is_last[:-1] = (task_of[1:] != task_of[:-1]) | (owners[1:] != owners[:-1])
    lasts = np.flatnonzero(is_last)
    firsts = ranked.starts[owners[lasts]]
    by_task = Rows.grouped(np.where(lasts > firsts, task_of[lasts], np.int32(-1)), len(spans))
    items = ranked.items.astype(np.min_scalar_type(spans[-1][1]))
    for task in range(len(spans)):
        starts = firsts[by_task[task]]
        lengths = lasts[by_task[task]] + 1 - starts
        offsets = running_total(lengths)
        places = np.repeat(codes(starts - offsets[:-1]), lengths)
        places += np.arange(len(places), dtype=np.int32)
        yield task, (lengths.astype(np.min_scalar_type(lengths.max(initial=0))), items.take(places))


def _taken(found: Families, rows: NDArray[Any], width: int) -> Families:
    return Families(found.members.take(rows, width), found.fixed[rows], found.counts[rows])


def _uncovered(found: Families, kind: str, width: int) -> NDArray[Any]:
    """Return the rows of the sets that are closed or maximal among the rarer products too.

    If a rarer product covers a set, then the set with the most popular such product was found as
    well. So it is enough to strike out each set less its rarest product.
    """
    sets = pl.DataFrame(
        {
            "set": found.members.as_lists(pl.Series(np.arange(width))).list.sort(),
            "count": found.counts * (kind == "closed"),
        }
    )
    covered = sets.with_columns(pl.col("set").list.head(pl.col("set").list.len() - 1))
    kept = sets.with_row_index().join(covered, ["set", "count"], "anti")
    return kept["index"].sort().to_numpy()
