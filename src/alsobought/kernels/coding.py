"""Go from a column's values to codes, and back."""

import numpy as np

from alsobought.kernels.intrinsics import prefetch
from alsobought.kernels.jit import Codes, OutCodes, OutWords, Words, at, kernel, wide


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
            prefetch(table, 2 * wide((keys[at(i + 16)] * golden) >> shift))
        key = keys[at(i)]
        slot = wide((key * golden) >> shift)
        while table[at(2 * slot + 1)] and table[at(2 * slot)] != key:
            slot = (slot + 1) & mask
        if not table[at(2 * slot + 1)]:
            if 2 * found > mask:
                return -1
            firsts[found] = i
            found += 1
            table[at(2 * slot)], table[at(2 * slot + 1)] = key, found
        codes[at(i)] = wide(table[at(2 * slot + 1)]) - 1
    return found


@kernel
def look_up(table: Words, words: int, codes: Codes, out: OutWords) -> None:
    """Copy each code's entry, of one word or two, from the table. Linear."""
    if words == 1:
        for i in range(len(codes)):
            out[at(i)] = table[at(codes[at(i)])]
    else:
        for i in range(len(codes)):
            entry = 2 * codes[at(i)]
            out[at(2 * i)], out[at(2 * i + 1)] = table[at(entry)], table[at(entry + 1)]
