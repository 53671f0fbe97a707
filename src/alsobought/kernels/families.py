"""Write out the sets that families stand for."""

import numpy as np

from alsobought.kernels.jit import Codes, Longs, OutCodes, OutLongs, at, helper, kernel, wide

_END = (1 << 31) - 1
# Sets are numbered with 32 bits, so no table has this many. Counts are exact below it.
TOO_MANY_SETS = 1 << 31


@helper
def _binomial(n: int, k: int) -> int:
    """Return n choose k, or `TOO_MANY_SETS` if that is less."""
    ways = 1
    for i in range(min(k, n - k)):
        ways = ways * (n - i) // (i + 1)
        if ways >= TOO_MANY_SETS:
            return TOO_MANY_SETS
    return ways


@helper
def family_extent(fixed: int, size: int, min_size: int, max_size: int) -> tuple[int, int]:
    """Count a family's sets of the wanted sizes, up to `TOO_MANY_SETS`, and the items in them."""
    sets = items = 0
    for n in range(max(fixed, min_size), min(size, max_size) + 1):
        ways = _binomial(size - fixed, n - fixed)
        sets, items = sets + ways, items + ways * n
        if sets >= TOO_MANY_SETS:
            return TOO_MANY_SETS, 0
    return sets, items


@kernel
def measure(
    families: Codes,
    starts: Longs,
    fixed: Codes,
    min_size: int,
    max_size: int,
    sets: OutLongs,
    items: OutLongs,
) -> None:
    """Write the running totals of the sets, and of the items, that these families stand for."""
    sets[0] = items[0] = 0
    for i, family in enumerate(families):
        size = starts[at(family + 1)] - starts[at(family)]
        more = family_extent(wide(fixed[at(family)]), size, min_size, max_size)
        sets[i + 1], items[i + 1] = sets[i] + more[0], items[i] + more[1]


@helper
def _sort_into(out: OutCodes, items: Codes, lo: int, hi: int) -> None:
    """Place each item by the number below it, which takes no branch. `_END` follows them."""
    for i in range(lo, hi):
        place = 0
        for j in range(lo, hi):
            place += items[at(j)] < items[at(i)]
        out[at(place)] = items[at(i)]
    out[at(hi - lo)] = _END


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
    """Write each family's sets, smaller first, with their items ascending.

    A set is the fixed items merged with a choice of the others. Linear in what is written.
    """
    room = 1
    for family in families:
        room = max(room, starts[family + 1] - starts[family] + 1)
    base, others = np.empty(room, np.int32), np.empty(room, np.int32)
    picks, picked = np.empty(room, np.int32), np.empty(room, np.int32)
    sets = filled = 0
    for family in families:
        first, last, n_base = (
            starts[at(family)],
            starts[at(family + 1)],
            wide(fixed[at(family)]),
        )
        n_others = last - first - n_base
        _sort_into(base, items, first, first + n_base)
        _sort_into(others, items, first + n_base, last)
        for n in range(max(min_size - n_base, 0), min(max_size - n_base, n_others) + 1):
            moving, picks[0], picked[at(n)] = 0, -1, _END
            while moving >= 0:
                choice = picks[at(moving)]
                for i in range(moving, n):
                    choice += 1
                    picks[at(i)], picked[at(i)] = choice, others[at(choice)]
                i = 0
                for place in range(n_base + n):
                    a, b = base[at(i)], picked[at(place - i)]
                    out[at(filled + place)] = min(a, b)
                    i += a < b
                sizes[at(sets)] = n_base + n
                sets, filled = sets + 1, filled + n_base + n
                moving = n - 1
                while moving >= 0 and picks[at(moving)] == n_others - n + moving:
                    moving -= 1
