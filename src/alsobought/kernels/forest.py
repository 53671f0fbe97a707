"""Score rows with a forest of small trees, 64 rows at a time and with no branch."""

import numpy as np

from alsobought.kernels.intrinsics import (
    clear_where_above,
    fill_lanes,
    lowest_bit,
    store_lanes,
)
from alsobought.kernels.jit import Codes, Longs, OutSingles, Singles, at, kernel

LEAVES = 32
_BLOCK = 64


@kernel
def predict(
    columns: Singles,
    rows: Longs,
    starts: Longs,
    features: Codes,
    thresholds: Singles,
    left_leaves: Codes,
    leaf_values: Singles,
    out: OutSingles,
) -> None:
    """Write the forest's sum for each of `rows`. `columns` has one `len(out)` after another.

    This is the QuickScorer idea. A row has a bit for each leaf, from left to right. Every split
    that sends it right clears the leaves on that split's left, and the first bit that stays is
    its leaf. Costs the splits times the rows, sixteen rows to an instruction.
    """
    height = len(out)
    block = np.zeros(len(columns) // height * _BLOCK, np.float32)
    leaves, sums = np.empty(_BLOCK, np.int32), np.empty(_BLOCK, np.float32)
    for first in range(0, len(rows), _BLOCK):
        filled = min(_BLOCK, len(rows) - first)
        for feature in range(len(block) // _BLOCK):
            for i in range(filled):
                block[at(feature * _BLOCK + i)] = columns[
                    at(feature * height + rows[at(first + i)])
                ]
        for i in range(_BLOCK):
            sums[at(i)] = 0
        for tree in range(len(starts) - 1):
            a = b = c = d = fill_lanes(1)
            for split in range(starts[tree], starts[tree + 1]):
                place = _BLOCK * features[at(split)]
                limit, left = thresholds[at(split)], left_leaves[at(split)]
                a = clear_where_above(a, block, place, limit, left)
                b = clear_where_above(b, block, place + 16, limit, left)
                c = clear_where_above(c, block, place + 32, limit, left)
                d = clear_where_above(d, block, place + 48, limit, left)
            store_lanes(leaves, 0, a)
            store_lanes(leaves, 16, b)
            store_lanes(leaves, 32, c)
            store_lanes(leaves, 48, d)
            for i in range(filled):
                sums[at(i)] += leaf_values[at(LEAVES * tree + lowest_bit(leaves[at(i)]))]
        for i in range(filled):
            out[at(rows[at(first + i)])] = sums[at(i)]
