"""Grow frequent itemsets depth first, from each product and its more popular companions.

A product's orders become columns of bits, with a row for each frequent companion, so a count is
an AND and a popcount. A companion that is in all of a set's orders is *perfect*: it changes no
count, so it is noted and never branched on. For closed and maximal sets, companions that another
branch owns are carried along as well. If one of those is perfect, the whole branch is dropped, so
the sets that are not closed are never visited.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels.families import family_extent
from alsobought.kernels.intrinsics import lowest_bit, popcount, prefetch, spend
from alsobought.kernels.jit import (
    Codes,
    Longs,
    OutCodes,
    OutLongs,
    OutWords,
    Ranks,
    at,
    helper,
    kernel,
    wide,
)

ALL, CLOSED, MAXIMAL = range(3)


@helper
def _intersect(bits: OutWords, a: int, b: int, out: int, words: int) -> int:
    count = 0
    for w in range(words):
        both = bits[at(a + w)] & bits[at(b + w)]
        bits[at(out + w)] = both
        count += popcount(both)
    return count


@helper
def _squeeze(bits: OutWords, row: int, mask: int, words: int, out: int, narrow: int) -> None:
    """Copy a row with only the columns that `mask` has, which include all of the row's."""
    for w in range(narrow):
        bits[at(out + w)] = 0
    before = 0
    for w in range(words):
        word, columns = wide(bits[at(row + w)]), wide(bits[at(mask + w)])
        while word:
            column = before + popcount(columns & ((1 << lowest_bit(word)) - 1))
            bits[at(out + (column >> 6))] |= np.uint64(1 << (column & 63))
            word &= word - 1
        before += popcount(columns)


@helper
def _sort_by_count(entries: OutLongs, lo: int, hi: int) -> None:
    """Put the rarest first, so that the widest branches are the shallowest."""
    for i in range(lo + 3, hi, 3):
        while i > lo and entries[at(i - 2)] > entries[at(i + 1)]:
            for f in range(i, i + 3):
                entries[at(f)], entries[at(f - 3)] = entries[at(f - 3)], entries[at(f)]
            i -= 3


@helper
def _roomy(array: NDArray[Any], size: int) -> NDArray[Any]:
    larger = np.empty(size + size // 2, array.dtype)
    for i in range(len(array)):
        larger[at(i)] = array[at(i)]
    return larger


@helper
def _load(
    ranked: Ranks, occurrences: Codes, slots: OutCodes, backwards: bool, bits: OutWords, words: int
) -> None:
    """Set a bit for each companion in each of a product's orders. Row 0 takes the rest."""
    for column in range(len(occurrences)):
        if column + 12 < len(occurrences):
            prefetch(ranked, occurrences[at(column + 12)])
        i = wide(occurrences[at(column)])
        while backwards and i and ranked[at(i - 1)] >= 0:
            i -= 1
        word, bit = column >> 6, np.uint64(1 << (column & 63))
        while ranked[at(i)] >= 0:
            bits[at(slots[at(ranked[at(i)])] * words + word)] |= bit
            i += 1


@kernel
def grow(
    ranked: Ranks,
    starts: Longs,
    occurrences: Codes,
    companion_starts: Longs,
    companions: Codes,
    counts: Codes,
    lo: int,
    hi: int,
    kind: int,
    min_count: int,
    min_size: int,
    max_size: int,
    budget: OutLongs,
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return families of sets: heads of (count, fixed products, all products), and the products.

    A family stands for its fixed products with any choice of the others. Sets are charged to
    `budget[0]`, and the closed sets on the way to maximal ones to `budget[1]`. The search ends
    early once either is negative. A product's `companions` list the rarer ones first, and those
    only for closed and maximal sets.
    """
    heads, found = np.empty(1024, np.int32), np.empty(1024, np.int32)
    n_heads = n_found = owed = visited = steps = 0
    slots = np.zeros(len(counts), np.int32)
    path, perfect = np.empty(len(counts), np.int32), np.empty(len(counts), np.int32)
    bits = np.empty(1024, np.uint64)
    entries = np.empty(1024, np.int64)  # product, count, and where its row of bits starts
    levels = np.empty((len(counts) + 1, 7), np.int64)
    for product in range(lo, hi):
        mine = companions[companion_starts[product] : companion_starts[product + 1]]
        words = (starts[product + 1] - starts[product] + 63) // 64 if len(mine) else 0
        first, last, top = 0, 3 * len(mine) + 3, (len(mine) + 2) * words
        bits = _roomy(bits, top) if top > len(bits) else bits
        entries = _roomy(entries, last) if last > len(entries) else entries
        own = 0
        for i in range(len(mine)):
            own += mine[i] > product
        for i in range(len(mine) + 1):
            member = product if i == own else mine[i - (i > own)]
            entries[3 * i], entries[3 * i + 1], entries[3 * i + 2] = (
                member,
                counts[member],
                (i + 1) * words,
            )
            slots[member] = i + 1
        for w in range(top):
            bits[at(w)] = 0
        if words:
            _load(
                ranked,
                occurrences[starts[product] : starts[product + 1]],
                slots,
                kind != ALL,
                bits,
                words,
            )
        for i in range(0, last, 3):
            slots[entries[i]] = 0

        depth, cursor, end, n_perfect = 0, 3 * own, 3 * own + 3, 0
        while depth or cursor < end:
            if cursor == end:
                depth -= 1
                first, last, cursor, end = (
                    levels[depth, 0],
                    levels[depth, 1],
                    levels[depth, 2],
                    levels[depth, 3],
                )
                top, words, n_perfect = levels[depth, 4], levels[depth, 5], levels[depth, 6]
                continue
            steps += 1
            if owed > 4096 or not steps & 63:
                if min(spend(budget, owed), spend(budget[1:], visited)) < 0:
                    return heads[:0], found[:0]
                owed = visited = 0
            branch, cursor = cursor, cursor + 3
            path[depth], count, row = entries[branch], entries[branch + 1], entries[branch + 2]
            if top + (last - first) * words > len(bits):
                bits = _roomy(bits, top + (last - first) * words)
            if 2 * last - first > len(entries):
                entries = _roomy(entries, 2 * last - first)

            # The child's entries: first those that other branches own, then its candidates.
            free, child, candidates, extras, covered = top, last, last, n_perfect, False
            for j in range(
                first if kind != ALL else cursor if depth + 1 < max_size else last, last, 3
            ):
                if j == branch:
                    continue
                shared = _intersect(bits, row, entries[at(j + 2)], free, words)
                if shared == count:
                    covered = j < branch
                    if covered:
                        break
                    perfect[extras] = entries[at(j)]
                    extras += 1
                elif shared >= min_count:
                    entries[at(child)], entries[at(child + 1)], entries[at(child + 2)] = (
                        entries[at(j)],
                        shared,
                        free,
                    )
                    child, free = child + 3, free + words
                    candidates = child if j < branch else candidates
            if covered:
                continue
            _sort_by_count(entries, candidates, child)
            visited += kind == MAXIMAL

            wanted = kind != MAXIMAL or child == last
            if kind == MAXIMAL and candidates < child:
                # If all the candidates are frequent together, nothing smaller is maximal.
                together, common, spare = count, row, free
                for j in range(candidates, child, 3):
                    if together >= min_count:
                        together = _intersect(bits, common, entries[j + 2], spare, words)
                        common, spare = spare, 2 * free + words - spare
                if together >= min_count:
                    wanted, count = True, together
                    for j in range(last, candidates, 3):
                        wanted = (
                            wanted
                            and _intersect(bits, common, entries[j + 2], spare, words) < min_count
                        )
                    for j in range(candidates, child, 3):
                        perfect[extras] = entries[j]
                        extras += 1
                    child = candidates

            size = depth + 1 + extras
            fixed = depth + 1 if kind == ALL else size
            sets = family_extent(fixed, size, min_size, max_size)[0] if wanted else 0
            if sets:
                owed += sets
                heads = _roomy(heads, n_heads + 3) if n_heads + 3 > len(heads) else heads
                found = _roomy(found, n_found + size) if n_found + size > len(found) else found
                heads[n_heads], heads[n_heads + 1], heads[n_heads + 2] = count, fixed, size
                for i in range(size):
                    found[at(n_found + i)] = (
                        path[at(i)] if i <= depth else perfect[at(i - depth - 1)]
                    )
                n_heads, n_found = n_heads + 3, n_found + size
            if candidates == child or fixed >= max_size:
                continue

            levels[depth, 0], levels[depth, 1], levels[depth, 2], levels[depth, 3] = (
                first,
                last,
                cursor,
                end,
            )
            levels[depth, 4], levels[depth, 5], levels[depth, 6] = top, words, n_perfect
            narrow = (count + 63) // 64
            if 4 * narrow <= words and (child - candidates) * words > 24 * narrow + 8 * words:
                for j in range(last, child, 3):
                    _squeeze(bits, entries[j + 2], row, words, free, narrow)
                    entries[j + 2], free = free, free + narrow
                words = narrow
            depth, first, last, cursor, end = depth + 1, last, child, candidates, child
            top, n_perfect = free, extras
    spend(budget, owed)
    return heads[:n_heads], found[:n_found]
