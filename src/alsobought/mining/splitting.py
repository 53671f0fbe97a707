"""Find the rules that pass every filter, as rows of one table of itemsets."""

from dataclasses import dataclass, replace
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels import rules as kernels
from alsobought.kernels.jit import Codes, Flags
from alsobought.mining.families import Families, Itemsets, TooMany
from alsobought.mining.measures import MEASURES, Counts
from alsobought.mining.pool import Pool
from alsobought.mining.search import Search
from alsobought.orders import Rows
from alsobought.orders.rows import codes, descending, running_total
from alsobought.runtime.parallel import run, weighted_spans

# Filters may turn down most splits, but trying them all must still end soon.
_SPLITS_PER_ITEMSET = 10


@dataclass(frozen=True)
class Filters:
    """`antecedent` and `consequent` list products of which that side must have one.

    With `or_expected`, a pair also meets the threshold if the count expected of it does.
    """

    min_size: int = 2
    max_consequents: int = 1
    min_confidence: float | None = None
    min_lift: float | None = None
    max_lift: float | None = None
    antecedent: Codes | None = None
    consequent: Codes | None = None
    groups: Codes | None = None
    non_redundant: bool = False
    or_expected: bool = False


@dataclass(frozen=True)
class Splits:
    """Rules as rows of (whole, left, right) in `table`, with what they were chosen from."""

    table: Itemsets
    rules: NDArray[np.int32]
    total: int
    itemsets: int
    candidates: int

    def __len__(self) -> int:
        return len(self.rules)

    def counts(self) -> Counts:
        both, left, right = (self.table.counts[side].astype(np.float64) for side in self.rules.T)
        return Counts(both, left, right, float(max(self.total, 1)))

    def only(self, chosen: NDArray[Any]) -> "Splits":
        """Keep the rules that are marked, or those at these positions."""
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return replace(self, rules=self.rules.take(rows, axis=0))


def split_count(size: int, max_consequents: int) -> int:
    """Return the number of rules that a set of this size gives."""
    return sum(comb(size, right) for right in range(1, min(max_consequents, size - 1) + 1))


def find_splits(pool: Pool, search: Search, filters: Filters, max_rules: int) -> Splits:
    """Return the rules, or raise `TooMany`. `search.limit` is on itemsets."""
    sides = [side for side in (filters.antecedent, filters.consequent) if side is not None]
    anchors = min(sides, key=lambda side: int(pool.counts[side].sum()), default=None)
    if anchors is not None:
        table, sources = _itemsets_around(pool, search, anchors)
    else:
        table = pool.families(search).expanded(1, search.max_size)
        sources = len(table)
    if filters.or_expected and filters.min_size == 2 and pool.sizes[2:].any():
        table, sources = _with_pairs_that_fall_short(pool, search, anchors, table, sources)
    sets, sizes = table.sets, table.sets.sizes[:sources]
    per_size = [
        split_count(size, filters.max_consequents) if size >= filters.min_size else 0
        for size in range(sizes.max(initial=0) + 1)
    ]
    offsets = running_total(np.array(per_size)[sizes])
    if offsets[-1] > _SPLITS_PER_ITEMSET * search.limit:
        raise TooMany(_SPLITS_PER_ITEMSET * search.limit, "rules to try")
    index = np.full(2 << len(table).bit_length(), -1, np.int32)
    kernels.index_sets(sets.starts, sets.items, index)
    hits = [
        None if side is None else sets.sums(np.isin(sets.items, side)) > 0
        for side in (filters.antecedent, filters.consequent)
    ]
    splits = Splits(
        table,
        np.empty((0, 3), np.int32),
        pool.total,
        int((sizes >= filters.min_size).sum()),
        int(offsets[-1]),
    )
    kept = []

    def split(lo: int, hi: int) -> NDArray[np.int32]:
        rules = np.empty(3 * (offsets[hi] - offsets[lo]), np.int32)
        shape = (filters.min_size, filters.max_consequents)
        kernels.split_sets(sets.starts, sets.items, index, lo, hi, *shape, rules)
        rules = _passing(replace(splits, rules=rules.reshape(-1, 3)), filters, hits, index).rules
        kept.append(len(rules))
        if sum(kept) > max_rules:
            raise TooMany(max_rules, "rules")
        return rules

    return replace(
        splits, rules=np.concatenate(run(split, weighted_spans(offsets, 1 << 16), "Making rules"))
    )


def _passing(splits: Splits, filters: Filters, hits: list[Flags | None], index: Codes) -> Splits:
    for side, hit in enumerate(hits, 1):
        if hit is not None:
            splits = splits.only(hit[splits.rules[:, side]])
    if filters.min_confidence:
        splits = splits.only(MEASURES["confidence"](splits.counts()) >= filters.min_confidence)
    if filters.min_lift or filters.max_lift is not None:
        lift, highest = (
            MEASURES["lift"](splits.counts()),
            np.inf if filters.max_lift is None else filters.max_lift,
        )
        splits = splits.only((lift >= (filters.min_lift or 0)) & (lift <= highest))
    sets = splits.table.sets
    if filters.groups is not None:
        crossing = np.empty(len(splits), bool)
        kernels.mark_crossing(
            sets.starts, sets.items, filters.groups, splits.rules.ravel(), crossing
        )
        splits = splits.only(crossing)
    if filters.non_redundant:
        redundant = np.empty(len(splits), bool)
        kernels.mark_redundant(
            sets.starts, sets.items, index, splits.table.counts, splits.rules.ravel(), redundant
        )
        splits = splits.only(~redundant)
    return splits


def _itemsets_around(pool: Pool, search: Search, anchors: Codes) -> tuple[Itemsets, int]:
    """Return the itemsets with an anchor followed by their other subsets, and how many have one.

    Only an anchor's own orders are searched, and it is left out of the later anchors' searches.
    """
    width, anchors = len(pool.counts), anchors[pool.counts[anchors] >= search.min_count]
    inner = replace(search, max_size=search.max_size - 1)
    around = pool.around(anchors, inner)
    whole = [Families.plain(Rows.singles(anchors), pool.counts[anchors])] + [
        found.with_product(anchor, width)
        for anchor, found in zip(anchors.tolist(), around, strict=True)
    ]
    sources = Families.stacked(whole).expanded(1, search.max_size)
    nothing = Families.plain(Rows.singles(codes([])), codes([]))
    subsets = Families.stacked([nothing, *around]).expanded(1, inner.max_size).sets
    counts = pool.counts[subsets.items[subsets.starts[:-1]]]
    larger = np.flatnonzero(subsets.sizes > 1)
    if len(larger):
        counts[larger] = pool.count_sets(subsets.take(larger, width))[0]
    sets = Rows.stacked([sources.sets, subsets])
    return Itemsets(sets, np.append(sources.counts, counts)), len(sources)


def _with_pairs_that_fall_short(
    pool: Pool, search: Search, anchors: Codes | None, table: Itemsets, sources: int
) -> tuple[Itemsets, int]:
    """Add the pairs that would be frequent if their products were independent, and are not.

    The table's first `sources` rows are the sets to split. Returns the same two things.
    """
    products = descending(pool.counts)[: np.count_nonzero(pool.counts >= search.min_count)]
    counts = pool.counts[products].astype(np.int64)
    # A product's partners are the best sellers, down to the last that is popular enough.
    needed = -(-search.min_count * pool.total // counts)
    partners = np.searchsorted(-counts, -needed, side="right")
    is_anchor = np.ones(len(products), bool) if anchors is None else np.isin(products, anchors)
    if (partners * is_anchor).sum() > 2 * search.limit + len(products):
        raise TooMany(search.limit, "pairs")
    starts = running_total(partners * is_anchor)
    first = np.repeat(np.arange(len(products)), np.diff(starts))
    second = np.arange(starts[-1]) - starts[first]
    once = (second < first) | ~is_anchor[second]
    pairs = np.sort(products[np.column_stack([first[once], second[once]])], axis=1)
    if not len(pairs):
        return table, sources
    found = pool.count_sets(Rows.pairs(pairs))[0]
    short = found < search.min_count
    pairs, singles = pairs[short], np.unique(pairs[short])
    sets = Rows.stacked([Rows.pairs(pairs), table.sets, Rows.singles(singles)])
    all_counts = np.concatenate([found[short], table.counts, pool.counts[singles]])
    return Itemsets(sets, all_counts), len(pairs) + sources
