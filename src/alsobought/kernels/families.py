"""Write out the sets that families stand for, and put them in one fixed sequence."""

import numpy as np

from alsobought.kernels.jit import Codes, Longs, OutCodes, at, helper, kernel


@helper
def _insert_sorted(out: OutCodes, lo: int, hi: int, item: int) -> None:
    while hi > lo and out[at(hi - 1)] > item:
        out[at(hi)] = out[at(hi - 1)]
        hi -= 1
    out[at(hi)] = item


@kernel
def expand(
    families: Codes,
    starts: Longs,
    items: Codes,
    fixed: Codes,
    min_size: int,
    max_size: int,
    sizes: OutCodes,
    out: OutCodes,
) -> None:
    """Write each family's sets with their items ascending. Linear in what is written."""
    largest = 0
    for family in families:
        largest = max(largest, starts[family + 1] - starts[family])
    members, picks = np.empty(largest + 1, np.int32), np.empty(largest + 1, np.int32)
    sets = filled = 0
    for family in families:
        size, base = starts[family + 1] - starts[family], np.int64(fixed[family])
        for i in range(size):
            _insert_sorted(members, 0 if i < base else base, i, items[at(starts[family] + i)])
        for picked in range(max(min_size - base, 0), min(max_size, size) - base + 1):
            for i in range(picked):
                picks[i] = base + i
            while True:
                for i in range(base):
                    out[at(filled + i)] = members[at(i)]
                for i in range(picked):
                    _insert_sorted(out, filled, filled + base + i, members[at(picks[at(i)])])
                sizes[sets] = base + picked
                sets, filled = sets + 1, filled + base + picked
                moving = picked - 1
                while moving >= 0 and picks[at(moving)] == size - picked + moving:
                    moving -= 1
                if moving < 0:
                    break
                picks[at(moving)] += 1
                for i in range(moving + 1, picked):
                    picks[at(i)] = picks[at(i - 1)] + 1


@helper
def _stable_sort(
    sequence: OutCodes, lo: int, keys: OutCodes, buckets: OutCodes, spare: OutCodes
) -> None:
    """Sort `sequence[lo:]` by the keys that stand at the same places."""
    highest = 0
    for i in range(lo, len(sequence)):
        highest = max(highest, keys[at(i)])
    for key in range(highest + 2):
        buckets[at(key)] = 0
    for i in range(lo, len(sequence)):
        buckets[at(keys[at(i)] + 1)] += 1
        spare[at(i)] = sequence[at(i)]
    for key in range(highest):
        buckets[at(key + 1)] += buckets[at(key)]
    for i in range(lo, len(sequence)):
        sequence[at(lo + buckets[at(keys[at(i)])])] = spare[at(i)]
        buckets[at(keys[at(i)])] += 1


@kernel
def sort_sets(
    starts: Longs, items: Codes, groups: Codes, width: int, sizes: OutCodes, out: OutCodes
) -> None:
    """Write the sets by group, then by size, then by their items. A radix sort, so linear."""
    sets = len(groups)
    sequence, keys, spare = (
        np.empty(sets, np.int32),
        np.empty(sets, np.int32),
        np.empty(sets, np.int32),
    )
    buckets = np.empty(max(width, sets) + 2, np.int32)
    largest = 0
    for i in range(sets):
        sequence[i], sizes[i] = i, starts[i + 1] - starts[i]
        largest = max(largest, sizes[i])
    lo = sets
    for place in range(largest, -3, -1):  # by size, by each place from the last, by size, by group
        by_item = 0 <= place < largest
        while by_item and lo and sizes[sequence[lo - 1]] > place:
            lo -= 1
        for i in range(lo if by_item else 0, sets):
            each = at(sequence[at(i)])
            keys[at(i)] = (
                items[at(starts[each] + place)]
                if by_item
                else groups[each]
                if place == -2
                else sizes[each]
            )
        _stable_sort(sequence, lo if by_item else 0, keys, buckets, spare)
    filled = 0
    for i in range(sets):
        first, last = starts[at(sequence[i])], starts[at(sequence[i] + 1)]
        sizes[i] = last - first
        for j in range(first, last):
            out[at(filled)] = items[at(j)]
            filled += 1
