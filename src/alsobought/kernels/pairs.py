"""Count the orders that hold each pair of products.

Products are numbered by popularity, and each basket is sorted from rare to popular. A product's
companions are then counted by visiting its occurrences and walking to the end of each basket.
One row of counters is in use at a time, so it stays in the cache, and memory follows the lines.
"""

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels.intrinsics import codes_above, copy_codes, popcount, prefetch
from alsobought.kernels.jit import Codes, Longs, OutRanks, Ranks, at, kernel

PADDING = 32  # spare codes at the end of an array that is read a vector at a time
_QUEUE = 1024


@kernel
def rank_baskets(out: OutRanks, starts: Longs, items: Codes, ranks: Codes) -> None:
    """Write each basket as descending ranks followed by -1, and fill the rest of `out` with -1.

    Products with a rank of -1 are dropped, and so are baskets left with fewer than two. A rank's
    place is the number of ranks above it, which vectors count 32 at a time with no branch.
    """
    lines = starts[-1] - starts[0]
    mapped, places = np.empty(lines + PADDING, out.dtype), np.zeros(lines, np.int32)
    for i in range(lines):
        mapped[at(i)] = ranks[at(items[at(starts[0] + i)])]
    filled = 0
    for order in range(len(starts) - 1):
        lo, hi, kept = starts[order] - starts[0], starts[order + 1] - starts[0], 0
        for block in range(lo, hi, 32):
            live, final = (1 << min(hi - block, 32)) - 1, block + 32 >= hi
            kept += popcount(codes_above(mapped, block, -1) & live)
            for i in range(lo, hi):
                rank = mapped[at(i)]
                place = places[at(i)] + popcount(codes_above(mapped, block, rank) & live)
                if final:
                    out[at(filled + place)] = rank
                else:
                    places[at(i)] = place
        out[at(filled + kept)] = -1
        filled += (kept + 1) * (kept > 1)
    for i in range(filled, len(out)):
        out[at(i)] = -1


@kernel
def count_pairs(
    ranked: Ranks, starts: Longs, occurrences: Codes, lo: int, hi: int, min_count: int, room: int
) -> NDArray[np.int32]:
    """Return rows of (product, more popular companion, count), flattened, up to `room` of them.

    The cost is one increment for each pair in each basket.
    """
    out = np.empty(3 * room, np.int32)
    counts, queue = np.zeros(hi, np.int32), np.empty(_QUEUE + hi + PADDING, ranked.dtype)
    filled = 0
    for product in range(lo, hi):
        first, last = starts[product], starts[product + 1]
        k = first
        while k < last:
            # Queueing the walks a vector at a time spares a mispredicted branch for each one.
            queued = 0
            while k < last and queued < _QUEUE:
                if k + 24 < len(occurrences):
                    prefetch(ranked, occurrences[at(k + 24)] + 1)
                    prefetch(ranked, occurrences[at(k + 24)] + 16)
                i, length = occurrences[at(k)] + 1, 16
                while length == 16:
                    length = copy_codes(ranked, i, queue, queued)
                    i, queued = i + 16, queued + length
                k += 1
            for i in range(queued):
                counts[at(queue[at(i)])] += 1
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
