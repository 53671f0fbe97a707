"""Group integers by key: counts, extremes, a counting sort, and the union of rows."""

import numpy as np

from alsobought.kernels.intrinsics import prefetch
from alsobought.kernels.jit import Codes, Longs, OutCodes, Ranks, at, kernel


@kernel
def count_keys(keys: Ranks, counts: OutCodes) -> None:
    """Add one to `counts[key + 1]` for each key, which may be -1. Linear."""
    for key in keys:
        counts[at(key + 1)] += 1


@kernel
def extremes(keys: Codes, values: Codes, bounds: OutCodes) -> None:
    """Keep each key's lowest and highest value side by side in `bounds`. Negatives are ignored."""
    for i in range(len(keys)):
        if i + 16 < len(keys):
            prefetch(bounds, 2 * keys[at(i + 16)])
        key, value = keys[at(i)], values[at(i)]
        if key >= 0 and value >= 0:
            bounds[at(2 * key)] = min(np.uint32(bounds[at(2 * key)]), np.uint32(value))
            bounds[at(2 * key + 1)] = max(bounds[at(2 * key + 1)], value)


@kernel
def scatter(keys: Ranks, values: Codes, lo: int, hi: int, cursors: OutCodes, out: OutCodes) -> None:
    """Append each value, or its position if there are no values, to its key's row. Linear.

    With many keys every write misses the cache, so cursors and slots are fetched ahead.
    """
    for i in range(lo, hi):
        if i + 32 < hi:
            prefetch(cursors, keys[at(i + 32)])
            prefetch(out, cursors[at(max(keys[at(i + 16)], 0))])
        key = keys[at(i)]
        if key >= 0:
            out[at(cursors[at(key)])] = values[at(i)] if len(values) else i
            cursors[at(key)] += 1


@kernel
def unite_rows(
    member_starts: Longs,
    members: Codes,
    starts: Longs,
    items: Codes,
    recode: Codes,
    width: int,
    out: OutCodes,
    sizes: OutCodes,
) -> int:
    """Write the distinct recoded items of each group of rows, and return how many there were.

    A negative item, or one that is recoded as negative, is dropped. Each item remembers the last
    group that had it, so the cost is linear and no row is sorted.
    """
    last_group = np.full(width + 1, -1, np.int32)
    filled = 0
    for group in range(len(sizes)):
        before = filled
        last_group[0] = group
        for m in range(member_starts[group], member_starts[group + 1]):
            if m + 16 < len(members):
                prefetch(starts, members[at(m + 16)])
                prefetch(items, starts[at(members[at(m + 8)])])
            row = members[at(m)]
            for i in range(starts[at(row)], starts[at(row + 1)]):
                item = recode[at(items[at(i)])] if items[at(i)] >= 0 else -1
                if last_group[at(item + 1)] != group:
                    last_group[at(item + 1)] = group
                    out[at(filled)] = item
                    filled += 1
        sizes[group] = filled - before
    return filled


@kernel
def locate(starts: Longs, items: Codes, other_starts: Longs, others: Codes, out: OutCodes) -> None:
    """Write each item's position in `others`, within the same row, or -1. Linear."""
    width = 0
    for item in others:
        width = max(width, item + 1)
    places = np.zeros(width + 1, np.int32)
    for row in range(len(starts) - 1):
        for i in range(other_starts[row], other_starts[row + 1]):
            places[at(others[at(i)])] = i + 1
        for i in range(starts[row], starts[row + 1]):
            place = places[at(min(items[at(i)], width))] - 1
            out[at(i)] = place if place >= other_starts[row] else -1
