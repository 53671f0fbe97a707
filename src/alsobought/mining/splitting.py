"""Find the rules that pass every filter, as rows of one table of itemsets."""

from dataclasses import dataclass, replace
from math import comb
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels import rules as kernels
from alsobought.kernels.jit import Codes, Flags
from alsobought.mining.families import Families, Itemsets
from alsobought.mining.measures import MEASURES, Counts
from alsobought.mining.search import Baskets, Search, TooMany, find_families
from alsobought.orders import Rows
from alsobought.orders.rows import codes, count, renumbering, running_total
from alsobought.runtime.parallel import even_spans, run, weighted_spans

# Filters may turn down most splits, but trying them all must still end soon.
_SPLITS_PER_ITEMSET = 10


@dataclass(frozen=True)
class Filters:
    """`antecedent` and `consequent` list products of which that side must have one."""

    max_consequents: int = 1
    min_confidence: float | None = None
    min_lift: float | None = None
    max_lift: float | None = None
    antecedent: Codes | None = None
    consequent: Codes | None = None
    groups: Codes | None = None
    non_redundant: bool = False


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

    def only(self, chosen: NDArray[Any] | slice) -> "Splits":
        return replace(self, rules=self.rules[chosen])


def split_count(size: int, max_consequents: int) -> int:
    """Return the number of rules that a set of this size gives."""
    return sum(comb(size, right) for right in range(1, min(max_consequents, size - 1) + 1))


def find_splits(baskets: Baskets, search: Search, filters: Filters, max_rules: int) -> Splits:
    """Return the rules, most frequent first, or raise `TooMany`. `search.limit` is on itemsets."""
    sides = [side for side in (filters.antecedent, filters.consequent) if side is not None]
    if sides:
        anchors = min(sides, key=lambda side: int(baskets.counts[side].sum()))
        table, sources = _itemsets_around(baskets, search, anchors)
    else:
        table = find_families(baskets, search).expanded(1, search.max_size)
        sources = len(table)
    sets, sizes = table.sets, table.sets.sizes[:sources]
    per_size = [
        split_count(size, filters.max_consequents) for size in range(sizes.max(initial=0) + 1)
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
        len(baskets.rows),
        int((sizes > 1).sum()),
        int(offsets[-1]),
    )
    kept = []

    def split(lo: int, hi: int) -> NDArray[np.int32]:
        rules = np.empty(3 * (offsets[hi] - offsets[lo]), np.int32)
        kernels.split_sets(sets.starts, sets.items, index, lo, hi, filters.max_consequents, rules)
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


def _itemsets_around(baskets: Baskets, search: Search, anchors: Codes) -> tuple[Itemsets, int]:
    """Return the itemsets with an anchor followed by their other subsets, and how many have one.

    Only an anchor's own orders are searched, and it is left out of the later anchors' searches.
    """
    anchors = anchors[baskets.counts[anchors] >= search.min_count]
    orders_of, allowed = baskets.rows.having(anchors, baskets.width), baskets.allowed.copy()
    alone = Families.plain(Rows.singles(anchors), baskets.counts[anchors])
    around, whole = [Families.plain(Rows.singles(codes([])), codes([]))], [alone]
    inner = replace(search, max_size=search.max_size - 1)
    for i, anchor in enumerate(anchors.tolist()):
        allowed[anchor] = False
        own = Baskets(baskets.rows.take(orders_of[i], baskets.width), allowed.copy())
        around.append(find_families(own, inner))
        whole.append(around[-1].with_product(anchor, baskets.width))
        inner = replace(inner, limit=inner.limit - around[-1].set_count(1, inner.max_size))
    sources = Families.stacked(whole).expanded(1, search.max_size)
    subsets = Families.stacked(around).expanded(1, inner.max_size).sets
    sets = Rows.stacked([sources.sets, subsets])
    return Itemsets(sets, np.append(sources.counts, _count_sets(baskets, subsets))), len(sources)


def _count_sets(baskets: Baskets, sets: Rows) -> Codes:
    counts = baskets.counts[sets.items[sets.starts[:-1]]]
    larger = np.flatnonzero(sets.sizes > 1)
    if len(larger):
        used = count(sets.take(larger, baskets.width).items, baskets.width) > 0
        width, recode = int(used.sum()), renumbering(used)
        wanted, totals, lock = (
            sets.take(larger, width, recode),
            np.zeros(len(larger), np.int32),
            Lock(),
        )

        def count_block(lo: int, hi: int) -> None:
            block, found = (
                baskets.rows.take(np.arange(lo, hi), width, recode),
                np.zeros_like(totals),
            )
            kernels.count_sets(block.starts, block.items, wanted.starts, wanted.items, width, found)
            with lock:
                np.add(totals, found, out=totals)

        run(count_block, even_spans(len(baskets.rows), 1 << 13), "Counting the other sides")
        counts[larger] = totals
    return counts
