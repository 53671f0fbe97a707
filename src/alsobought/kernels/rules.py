"""Split itemsets into rules. A rule is three rows of one table of sets: the whole, left and right.

A set's hash is the sum of a scrambled word for each product, and every match is checked item
by item.
"""

from alsobought.kernels.intrinsics import lowest_bit, popcount
from alsobought.kernels.jit import Codes, Longs, OutCodes, OutFlags, at, helper, kernel, wide


@helper
def _word(item: int) -> int:
    mixed = (wide(item) + 1) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ (mixed >> 29)) * 0x5851F42D4C957F2D
    return int(mixed ^ (mixed >> 32))


@kernel
def index_sets(starts: Longs, items: Codes, table: OutCodes) -> None:
    """Enter each set in an open hash table that starts full of -1. Linear."""
    mask = len(table) - 1
    for row in range(len(starts) - 1):
        slot = 0
        for i in range(starts[row], starts[row + 1]):
            slot += _word(items[at(i)])
        while table[at(slot & mask)] >= 0:
            slot += 1
        table[at(slot & mask)] = row


@helper
def _find(starts: Longs, items: Codes, table: Codes, first: int, chosen: int) -> int:
    """Return the row of the subset that the bits of `chosen` pick from the set at `first`."""
    slot, rest = 0, chosen
    while rest:
        slot += _word(items[at(first + lowest_bit(rest))])
        rest &= rest - 1
    while True:
        row = wide(table[at(slot & (len(table) - 1))])
        if row < 0:
            return -1
        i, rest = starts[at(row)], chosen
        if starts[at(row + 1)] - i == popcount(chosen):
            while rest and items[at(i)] == items[at(first + lowest_bit(rest))]:
                i, rest = i + 1, rest & (rest - 1)
            if not rest:
                return int(row)
        slot += 1


@kernel
def split_sets(
    starts: Longs,
    items: Codes,
    table: Codes,
    lo: int,
    hi: int,
    min_size: int,
    max_right: int,
    out: OutCodes,
) -> None:
    """Write (whole, left, right) for every way to put up to `max_right` products on the right.

    Sets below `min_size` are skipped. The table must hold every subset. Costs two look-ups a rule.
    """
    filled = 0
    for whole in range(lo, hi):
        size = starts[whole + 1] - starts[whole]
        if size < min_size:
            continue
        everything = (1 << size) - 1
        for on_right in range(1, min(max_right, size - 1) + 1):
            left = (1 << (size - on_right)) - 1
            while left <= everything:
                out[filled] = whole
                for side in range(2):
                    chosen = everything ^ left if side else left
                    out[filled + 1 + side] = _find(starts, items, table, starts[whole], chosen)
                filled += 3
                carried = left + (left & -left)  # the next number with as many bits set
                left = carried | ((left ^ carried) >> (2 + lowest_bit(left)))


@kernel
def mark_redundant(
    starts: Longs, items: Codes, table: Codes, counts: Codes, rules: Codes, out: OutFlags
) -> None:
    """Mark each rule that is no more confident than one with only part of its left side.

    Costs up to two look-ups for each part, but stops at the first that is as good.
    """
    for rule in range(len(out)):
        whole, left = rules[3 * rule], rules[3 * rule + 1]
        first, on_left, i = starts[whole], 0, starts[left]
        size = starts[whole + 1] - first
        for place in range(size):
            if i < starts[left + 1] and items[i] == items[first + place]:
                on_left, i = on_left | (1 << place), i + 1
        on_right = ((1 << size) - 1) ^ on_left
        part, redundant = (on_left - 1) & on_left, False
        while part and not redundant:
            both = wide(counts[_find(starts, items, table, first, part | on_right)])
            alone = wide(counts[_find(starts, items, table, first, part)])
            redundant = both * counts[left] >= alone * counts[whole]
            part = (part - 1) & on_left
        out[rule] = redundant


@kernel
def mark_crossing(starts: Longs, items: Codes, groups: Codes, rules: Codes, out: OutFlags) -> None:
    """Mark each rule whose products all have a group, with no group on both sides."""
    for rule in range(len(out)):
        left, right, crosses = rules[3 * rule + 1], rules[3 * rule + 2], True
        for i in range(starts[left], starts[left + 1]):
            for j in range(starts[right], starts[right + 1]):
                a, b = groups[items[i]], groups[items[j]]
                crosses &= a != b and a >= 0 and b >= 0
        out[rule] = crosses
