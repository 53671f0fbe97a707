"""Number the distinct values of a column."""

import numpy as np

from alsobought.kernels.intrinsics import prefetch
from alsobought.kernels.jit import OutCodes, Words, at, kernel


@kernel
def number_keys(keys: Words, slot_bits: int, codes: OutCodes, firsts: OutCodes) -> int:
    """Give equal keys one code, in order of appearance, and note where each first appears.

    An open hash table, fetched ahead, makes it linear. Returns the number of codes, or -1 once
    the table is half full.
    """
    table = np.zeros(2 << slot_bits, np.uint64)  # a key, then its code plus one
    golden, shift = np.uint64(0x9E3779B97F4A7C15), np.uint64(64 - slot_bits)
    mask = (1 << slot_bits) - 1
    found = 0
    for i in range(len(keys)):
        if i + 16 < len(keys):
            prefetch(table, 2 * np.int64((keys[at(i + 16)] * golden) >> shift))
        key = keys[at(i)]
        slot = np.int64((key * golden) >> shift)
        while table[at(2 * slot + 1)] and table[at(2 * slot)] != key:
            slot = (slot + 1) & mask
        if not table[at(2 * slot + 1)]:
            if 2 * found > mask:
                return -1
            firsts[found] = i
            found += 1
            table[at(2 * slot)], table[at(2 * slot + 1)] = key, found
        codes[at(i)] = np.int64(table[at(2 * slot + 1)]) - 1
    return found
