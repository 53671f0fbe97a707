"""Spread weight from a query's seeds to products, along sparse links or dense rows."""

import numpy as np

from alsobought.kernels.intrinsics import prefetch
from alsobought.kernels.jit import (
    Codes,
    Longs,
    OutCodes,
    OutSingles,
    Shorts,
    Singles,
    at,
    helper,
    kernel,
)


@helper
def _fetch(starts: Longs, items: Codes, weights: Singles, seeds: Codes, s: int) -> None:
    if s + 6 < len(seeds):
        prefetch(starts, seeds[at(s + 6)])
        for line in range(0, 64, 16):
            prefetch(items, starts[at(seeds[at(s + 3)])] + line)
            prefetch(weights, starts[at(seeds[at(s + 3)])] + line)


@helper
def _keep(items: OutCodes, values: OutSingles, item: int, value: float) -> None:
    """Put an item in place of the worst one in a heap. Of two equals, the higher item is worse."""
    place = 0
    while 2 * place + 1 < len(items):
        left = 2 * place + 1
        right = min(left + 1, len(items) - 1)
        a, b = values[at(left)], values[at(right)]
        worse = left + ((b < a) | ((b == a) & (items[at(right)] > items[at(left)])))
        if values[at(worse)] > value or (values[at(worse)] == value and items[at(worse)] < item):
            break
        items[at(place)], values[at(place)] = items[at(worse)], values[at(worse)]
        place = worse
    items[at(place)], values[at(place)] = item, value


@kernel
def best_linked(
    seed_starts: Longs,
    seeds: Codes,
    seed_weights: Singles,
    starts: Longs,
    items: Codes,
    weights: Singles,
    barred_starts: Longs,
    barred: Codes,
    scale: Singles,
    out: OutCodes,
    out_values: OutSingles,
) -> None:
    """Fill each query's part of `out` with the items that get most weight, in no sequence.

    Weights are positive, and an empty `weights` means ones. Each sum is multiplied by the item's
    `scale`. Costs the seeds' links, in one reused accumulator.
    """
    sums = np.zeros(len(scale), np.float32)
    touched = np.empty(len(scale) + 1, np.int32)
    n = len(out) // max(len(seed_starts) - 1, 1)
    for query in range(len(seed_starts) - 1):
        found = 0
        for s in range(seed_starts[query], seed_starts[query + 1]):
            _fetch(starts, items, weights, seeds, s)
            weight = seed_weights[at(s)]
            for i in range(starts[at(seeds[at(s)])], starts[at(seeds[at(s)] + 1)]):
                item = items[at(i)]
                touched[at(min(found, len(scale)))] = item
                found += sums[at(item)] == 0
                sums[at(item)] += weight * weights[at(i)] if len(weights) else weight
        for i in range(barred_starts[query], barred_starts[query + 1]):
            sums[at(barred[at(i)])] = 0
        heap, values = out[n * query : n * query + n], out_values[n * query : n * query + n]
        for j in range(min(found, len(scale))):
            item = touched[at(j)]
            value = sums[at(item)] * scale[at(item)]
            sums[at(item)] = 0
            if value >= values[0] and (value > values[0] or item < heap[0]):
                _keep(heap, values, item, value)


@kernel
def linked_sums(
    seed_starts: Longs,
    seeds: Codes,
    seed_weights: Singles,
    starts: Longs,
    items: Codes,
    weights: Singles,
    asked_starts: Longs,
    asked: Codes,
    sums: OutSingles,
    out: OutSingles,
) -> None:
    """Write the weight that each asked item gets from its query's seeds. Costs their links.

    Only the asked cells of `sums` are cleared and read, so the loop has no branch.
    """
    for query in range(len(seed_starts) - 1):
        for i in range(asked_starts[query], asked_starts[query + 1]):
            sums[at(asked[at(i)])] = 0
        for s in range(seed_starts[query], seed_starts[query + 1]):
            _fetch(starts, items, weights, seeds, s)
            weight = seed_weights[at(s)]
            for i in range(starts[at(seeds[at(s)])], starts[at(seeds[at(s)] + 1)]):
                sums[at(items[at(i)])] += weight * weights[at(i)] if len(weights) else weight
        for i in range(asked_starts[query], asked_starts[query + 1]):
            out[at(i)] = sums[at(asked[at(i)])]


@kernel
def strongest_links(
    seed_starts: Longs,
    seeds: Codes,
    starts: Longs,
    items: Codes,
    weights: Singles,
    asked_starts: Longs,
    asked: Codes,
    width: int,
    out: OutCodes,
) -> None:
    """Write the position of the heaviest link from a seed to each asked item. Costs their links.

    `out` starts at -1. Of two equal links, the earlier one in the table wins.
    """
    slots = np.zeros(width, np.int32)
    for query in range(len(seed_starts) - 1):
        for i in range(asked_starts[query], asked_starts[query + 1]):
            slots[at(asked[at(i)])] = i + 1
        for s in range(seed_starts[query], seed_starts[query + 1]):
            _fetch(starts, items, weights, seeds, s)
            for i in range(starts[at(seeds[at(s)])], starts[at(seeds[at(s)] + 1)]):
                slot = slots[at(items[at(i)])] - 1
                if slot >= asked_starts[query]:
                    best = out[at(slot)]
                    if best < 0 or (weights[at(i)], -i) > (weights[at(best)], -best):
                        out[at(slot)] = i


@kernel
def add_rows(
    seed_starts: Longs,
    seeds: Codes,
    seed_weights: Singles,
    matrix: Shorts,
    side: int,
    out: OutSingles,
) -> None:
    """Add up each query's rows of a square matrix, by weight. A seed past its side has no row.

    Costs the seeds times the side, in vector instructions.
    """
    for query in range(len(seed_starts) - 1):
        sums = out[query * side : (query + 1) * side]
        for s in range(seed_starts[query], seed_starts[query + 1]):
            if seeds[s] < side:
                row, weight = matrix[seeds[s] * side : (seeds[s] + 1) * side], seed_weights[s]
                for i in range(side):
                    sums[at(i)] += weight * np.float32(row[at(i)])


@kernel
def best_dense(
    sums: Singles,
    items: Codes,
    barred_starts: Longs,
    barred: Codes,
    scale: Singles,
    out: OutCodes,
    out_values: OutSingles,
) -> None:
    """As `best_linked`, for sums that are given: a row for each query, or one row for all."""
    passed = np.zeros(len(scale), np.int32)
    n, side = len(out) // max(len(barred_starts) - 1, 1), len(items)
    for query in range(len(barred_starts) - 1):
        for i in range(barred_starts[query], barred_starts[query + 1]):
            passed[at(barred[at(i)])] = query + 1
        heap, values = out[n * query : n * query + n], out_values[n * query : n * query + n]
        first = query * side if len(sums) > side else 0
        for i in range(side):
            value, item = sums[at(first + i)], items[at(i)]
            better = value >= values[0] and (value > values[0] or item < heap[0])
            if better and scale[at(item)] > 0 and passed[at(item)] <= query:
                _keep(heap, values, item, value)


@kernel
def scale_to_peak(starts: Longs, counted: Longs, values: OutSingles, out: OutSingles) -> None:
    """Divide each query's values by the highest one from `counted[query]` on. Linear.

    `values` is several columns, one after another.
    """
    height = starts[-1]
    for first in range(0, len(values), max(height, 1)):
        for query in range(len(starts) - 1):
            peak = np.float32(1e-12)
            for i in range(first + counted[query], first + starts[query + 1]):
                peak = max(peak, values[at(i)])
            for i in range(first + starts[query], first + starts[query + 1]):
                out[at(i)] = values[at(i)] / peak
