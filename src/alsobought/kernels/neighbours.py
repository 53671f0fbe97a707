"""Find each customer's nearest neighbours by the Jaccard index, exactly.

Each customer takes the cheapest of two ways here and one in `short_histories`. `walk_buyers` visits
every buyer of each of the customer's products. `scan_tiles` covers 512 other customers at a time
with bit operations, which wins once best sellers have thousands of buyers.

Both keep a customer's best so far as a heap in `best[3 * k * query:]`, worst first. An entry is
(neighbour, shared, union), and indexes are compared as fractions, never rounded.
"""

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels.intrinsics import (
    LANE_WORDS,
    LANES,
    add_lanes,
    any_lane,
    either,
    fill_lanes,
    load_lanes,
    lowest_bit,
    prefetch,
    store_lanes,
)
from alsobought.kernels.jit import Codes, Longs, OutCodes, OutWords, Words, at, helper, kernel, wide


@helper
def beats(other: int, shared: int, union: int, best: OutCodes, entry: int) -> bool:
    lead = shared * best[at(entry + 2)] - best[at(entry + 1)] * union
    return bool((lead > 0) | ((lead == 0) & (other < best[at(entry)])))


@helper
def replace_worst(best: OutCodes, top: int, k: int, other: int, shared: int, union: int) -> None:
    entry, child = top, top + 3
    while child < top + 3 * k:
        if child + 3 < top + 3 * k and beats(
            wide(best[child]),
            wide(best[child + 1]),
            wide(best[child + 2]),
            best,
            child + 3,
        ):
            child += 3
        if not beats(other, shared, union, best, child):
            break
        for field in range(3):
            best[at(entry + field)] = best[at(child + field)]
        entry, child = child, 2 * child - top + 3
    best[at(entry)], best[at(entry + 1)], best[at(entry + 2)] = other, shared, union


@kernel
def sort_best(best: OutCodes, k: int) -> None:
    """Turn each heap into a list, best first. Costs k log k a customer."""
    for top in range(0, len(best), 3 * k):
        for size in range(k - 1, 0, -1):
            end = top + 3 * size
            other, shared, union = (
                wide(best[end]),
                wide(best[end + 1]),
                wide(best[end + 2]),
            )
            for field in range(3):
                best[end + field] = best[top + field]
            replace_worst(best, top, size, other, shared, union)


@kernel
def merge_best(entries: Codes, k: int, best: OutCodes) -> None:
    """Offer each heap its entries of (query, neighbour, shared, union). Costs log k an entry."""
    for i in range(0, len(entries), 4):
        other, shared, union = wide(entries[i + 1]), wide(entries[i + 2]), wide(entries[i + 3])
        if beats(other, shared, union, best, 3 * k * entries[i]):
            replace_worst(best, 3 * k * entries[i], k, other, shared, union)


@kernel
def walk_buyers(
    queries: Codes,
    starts: Longs,
    items: Codes,
    buyer_starts: Longs,
    buyers: Codes,
    k: int,
    best: OutCodes,
) -> None:
    """Count shared products in one reused accumulator. Costs the buyers of the query's products."""
    counts = np.zeros(len(starts) - 1, np.int32)
    touched = np.empty(len(starts), np.int32)
    for query, customer in enumerate(queries):
        found = 0
        for i in range(starts[customer], starts[customer + 1]):
            for j in range(buyer_starts[items[i]], buyer_starts[items[i] + 1]):
                buyer = buyers[at(j)]
                touched[at(found)] = buyer
                found += counts[at(buyer)] == 0
                counts[at(buyer)] += 1
        size = starts[customer + 1] - starts[customer]
        for j in range(found):
            other = wide(touched[at(j)])
            shared = wide(counts[at(other)])
            counts[at(other)] = 0
            union = size + starts[at(other + 1)] - starts[at(other)] - shared
            if beats(other, shared, union, best, 3 * k * query) and other != customer:
                replace_worst(best, 3 * k * query, k, other, shared, union)


@kernel
def fill_tiles(starts: Longs, rows: Codes, lo: int, hi: int, height: int, bits: OutWords) -> None:
    """Set each customer's bit in the row of each of their products. Linear."""
    for customer in range(lo, hi):
        word = (customer // LANES) * height * LANE_WORDS + (customer % LANES) // 64
        for i in range(starts[customer], starts[customer + 1]):
            bits[at(word + rows[at(i)])] |= np.uint64(1) << np.uint64(customer % 64)


@helper
def _reach(
    bits: Words, tile: int, rows: Codes, lo: int, hi: int, need: int, planes: OutWords
) -> bool:
    """Mark in the first plane the tile's customers who have at least `need` of the rows.

    Each customer's counter is one bit in each of several planes. Counters start `need` short of
    overflowing, so the answer is the carry that falls off the top.
    """
    depth = 4
    while (1 << depth) < need:
        depth += 1
    start = (1 << depth) - need
    ones, twos = fill_lanes(start), fill_lanes(start >> 1)
    fours, eights = fill_lanes(start >> 2), fill_lanes(start >> 3)
    reached = none = fill_lanes(0)
    for plane in range(4, depth):
        store_lanes(planes, plane * LANE_WORDS, fill_lanes(start >> plane))
    for i in range(lo, hi, 8):
        ones, a = add_lanes(
            ones, load_lanes(bits, tile + rows[at(i)]), load_lanes(bits, tile + rows[at(i + 1)])
        )
        ones, b = add_lanes(
            ones, load_lanes(bits, tile + rows[at(i + 2)]), load_lanes(bits, tile + rows[at(i + 3)])
        )
        twos, c = add_lanes(twos, a, b)
        ones, a = add_lanes(
            ones, load_lanes(bits, tile + rows[at(i + 4)]), load_lanes(bits, tile + rows[at(i + 5)])
        )
        ones, b = add_lanes(
            ones, load_lanes(bits, tile + rows[at(i + 6)]), load_lanes(bits, tile + rows[at(i + 7)])
        )
        twos, d = add_lanes(twos, a, b)
        fours, carry = add_lanes(fours, c, d)
        eights, carry = add_lanes(eights, carry, none)
        for plane in range(4, depth):
            total, carry = add_lanes(load_lanes(planes, plane * LANE_WORDS), carry, none)
            store_lanes(planes, plane * LANE_WORDS, total)
        reached = either(reached, carry)
    store_lanes(planes, 0, reached)
    return bool(any_lane(reached))


@helper
def _need(total_size: int, lowest_id: int, best: OutCodes, top: int) -> int:
    """Return the fewest shared products that would beat the worst entry."""
    shared, union = wide(best[at(top + 1)]), wide(best[at(top + 2)])
    loses_ties = lowest_id > best[at(top)]
    return max(1, (shared * total_size + shared + union - 1 + loses_ties) // (shared + union))


@helper
def _next_lane(planes: OutWords, lane: int) -> int:
    """Return the first marked lane from this one on, or `LANES`."""
    word, ahead = lane >> 6, np.uint64(-1 << (lane & 63))
    while word < LANE_WORDS and not planes[at(word)] & ahead:
        word, ahead = word + 1, np.uint64(-1)
    return 64 * word + lowest_bit(planes[at(word)] & ahead) if word < LANE_WORDS else LANES


@helper
def _mark(marks: NDArray[np.uint8], items: Codes, lo: int, hi: int, mark: int) -> None:
    for i in range(lo, hi):
        marks[at(items[at(i)])] = mark


@kernel
def scan_tiles(
    queries: Codes,
    row_starts: Longs,
    rows: Codes,
    starts: Longs,
    items: Codes,
    ids: Codes,
    bits: Words,
    tiles: Codes,
    lowest_ids: Codes,
    width: int,
    k: int,
    best: OutCodes,
) -> None:
    """Bound the shared products for a tile at a time, and count exactly where the bound allows.

    Customers are sorted by history size and cut into tiles of 512. A tile has a row of bits for
    each popular product; rarer products share rows, so adding a query's rows gives
    an upper bound. A tile stays in the cache while all the queries pass over it. `rows` has the
    row of each of a query's products, padded with an empty one to a multiple of eight. Costs a
    query's products times the tiles.
    """
    planes = np.zeros(64 * LANE_WORDS, np.uint64)
    marks = np.zeros(width, np.uint8)
    for tile in tiles:
        first, last = tile * LANES, min((tile + 1) * LANES, len(ids))
        smallest, largest = starts[first + 1] - starts[first], starts[last] - starts[last - 1]
        base = tile * (len(bits) // len(tiles))
        for query in range(len(queries)):
            top, lo, hi = 3 * k * query, row_starts[at(query)], row_starts[at(query + 1)]
            mine = starts[at(queries[query])]
            size, other, need, marked = starts[at(queries[query] + 1)] - mine, first, 0, False
            while other < last:
                bar = _need(size + smallest, lowest_ids[tile], best, top)
                if bar > need:  # a higher bar thins out the rest of the tile
                    need = bar
                    if need > min(size, largest) or not _reach(
                        bits, base, rows, lo, hi, need, planes
                    ):
                        break
                found = _next_lane(planes, other - first) + first
                if found >= last:
                    break
                if not marked:
                    prefetch(items, starts[at(found)])
                    _mark(marks, items, mine, mine + size, 1)
                other, shared, marked = found + 1, 0, True
                for i in range(starts[at(found)], starts[at(other)]):
                    shared += marks[at(items[at(i)])]
                union, them = (
                    size + starts[at(other)] - starts[at(found)] - shared,
                    wide(ids[at(found)]),
                )
                if found != queries[query] and beats(them, shared, union, best, top):
                    replace_worst(best, top, k, them, shared, union)
            if marked:
                _mark(marks, items, mine, mine + size, 0)
