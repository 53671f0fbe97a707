"""Count the orders that hold each pair of products.

Products are numbered by popularity, and each basket is sorted from rare to popular. A product's
companions are then counted by visiting its occurrences and walking to the end of each basket.
One row of counters is in use at a time, so it stays in the cache, and memory follows the lines.
"""

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels.intrinsics import codes_above, popcount, prefetch
from alsobought.kernels.jit import Codes, Longs, OutCodes, at, kernel


@kernel
def rank_baskets(starts: Longs, items: Codes, ranks: Codes, largest: int, out: OutCodes) -> None:
    """Write each basket as descending ranks followed by -1, and fill the rest of `out` with -1.

    Products with a negative rank are dropped, and so are baskets left with fewer than two. A
    rank's place is the number of ranks above it, which vectors count 16 at a time with no branch.
    """
    basket = np.empty(largest + 16, np.int32)
    filled = 0
    for order in range(len(starts) - 1):
        size = 0
        for i in range(starts[order], starts[order + 1]):
            rank = ranks[at(items[at(i)])]
            basket[at(size)] = rank
            size += rank >= 0
        if size < 2:
            continue
        last = (size - 1) & -16
        live = (1 << (size - last)) - 1
        for i in range(size):
            rank = basket[at(i)]
            place = popcount(codes_above(basket, last, rank) & live)
            for block in range(0, last, 16):
                place += popcount(codes_above(basket, block, rank))
            out[at(filled + place)] = rank
        out[filled + size] = -1
        filled += size + 1
    for i in range(filled, len(out)):
        out[at(i)] = -1


@kernel
def count_pairs(
    ranked: Codes, starts: Longs, occurrences: Codes, lo: int, hi: int, min_count: int, room: int
) -> NDArray[np.int32]:
    """Return rows of (product, more popular companion, count), flattened, up to `room` of them.

    The cost is one increment for each pair in each basket.
    """
    out = np.empty(3 * room, np.int32)
    counts = np.zeros(hi, np.int32)
    filled = 0
    for product in range(lo, hi):
        first, last = starts[product], starts[product + 1]
        for k in range(first, last):
            if k + 12 < len(occurrences):
                prefetch(ranked, occurrences[at(k + 12)])
                prefetch(ranked, occurrences[at(k + 12)] + 10)
            i = occurrences[at(k)] + 1
            while ranked[at(i)] >= 0:
                counts[at(ranked[at(i)])] += 1
                i += 1
        # Collect by whichever is shorter: all the counters, or the same walk again.
        walk = 64 * (last - first) < product
        for k in range(first, last if walk else first + 1):
            i = occurrences[at(k)] + 1 if walk else 0
            while ranked[at(i)] >= 0 if walk else i < product:
                other = ranked[at(i)] if walk else i
                if counts[at(other)] >= min_count:
                    if filled == len(out):
                        return out
                    out[filled], out[filled + 1], out[filled + 2] = product, other, counts[other]
                    filled += 3
                counts[at(other)] = 0
                i += 1
    return out[:filled]
