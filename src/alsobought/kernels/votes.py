"""Pick the best few products for each query: by votes, or from ready-made lists."""

import numpy as np

from alsobought.kernels.intrinsics import prefetch
from alsobought.kernels.jit import Codes, Longs, OutCodes, at, helper, kernel, wide


@helper
def _strike_habits(
    voters: Codes, customers: Codes, starts: Longs, items: Codes, votes: OutCodes, own: OutCodes
) -> None:
    """Zero the votes of each item if one customer cast two or more, and half of them or more."""
    first = 0
    for last in range(1, len(voters) + 1):
        customer = customers[at(voters[at(first)])]
        if last < len(voters) and customers[at(voters[at(last)])] == customer:
            continue
        if customer >= 0 and last - first > 1:
            for v in range(first, last):
                for i in range(starts[at(voters[at(v)])], starts[at(voters[at(v)] + 1)]):
                    own[at(items[at(i)])] += 1
            for v in range(first, last):
                for i in range(starts[at(voters[at(v)])], starts[at(voters[at(v)] + 1)]):
                    item = at(items[at(i)])
                    if 2 * own[item] >= max(votes[item], 4):
                        votes[item] = 0
                    own[item] = 0
        first = last


@kernel
def tally(
    voter_starts: Longs,
    voters: Codes,
    customers: Codes,
    starts: Longs,
    items: Codes,
    barred_starts: Longs,
    barred: Codes,
    ranks: Codes,
    n: int,
    out: OutCodes,
) -> None:
    """Write the n items that most of a query's voters have, as (item, votes) pairs.

    A voter is a row of `items`. Barred items, and those with a negative rank, are left out, and
    ties go to the lower rank. Costs the voters' items, in one reused accumulator.

    If `customers` has each row's customer, items that are one customer's habit are left out too.
    A customer's rows must then be side by side among the voters.
    """
    votes, own = (
        np.zeros(len(ranks), np.int32),
        np.zeros(len(ranks) if len(customers) else 0, np.int32),
    )
    touched = np.empty(len(ranks) + 1, np.int32)
    keys = np.empty(n + 1, np.int64)
    for query in range(len(voter_starts) - 1):
        found = 0
        for v in range(voter_starts[query], voter_starts[query + 1]):
            if v + 8 < len(voters):
                prefetch(starts, voters[at(v + 8)])
                for line in range(0, 64, 16):
                    prefetch(items, starts[at(voters[at(v + 4)])] + line)
            for i in range(starts[at(voters[at(v)])], starts[at(voters[at(v)] + 1)]):
                item = items[at(i)]
                touched[at(found)] = item
                found += votes[at(item)] == 0
                votes[at(item)] += 1
        if len(customers):
            theirs = voters[voter_starts[query] : voter_starts[query + 1]]
            _strike_habits(theirs, customers, starts, items, votes, own)
        for i in range(barred_starts[query], barred_starts[query + 1]):
            votes[at(barred[at(i)])] = 0
        kept, floor, top = 0, 1, 2 * n * query
        for j in range(found):
            item = touched[at(j)]
            count = votes[at(item)]
            votes[at(item)] = 0
            if count < floor or ranks[at(item)] < 0:
                continue
            key = (wide(count) << 32) - ranks[at(item)]
            if kept == n and key < keys[at(n - 1)]:
                continue
            place = min(kept, n - 1)
            while place and keys[at(place - 1)] < key:
                keys[at(place)] = keys[at(place - 1)]
                out[at(top + 2 * place)] = out[at(top + 2 * place - 2)]
                out[at(top + 2 * place + 1)] = out[at(top + 2 * place - 1)]
                place -= 1
            keys[at(place)], out[at(top + 2 * place)], out[at(top + 2 * place + 1)] = (
                key,
                item,
                count,
            )
            kept = min(kept + 1, n)
            floor = out[at(top + 2 * n - 1)] if kept == n else 1


@kernel
def first_offers(
    list_starts: Longs,
    lists: Codes,
    starts: Longs,
    items: Codes,
    merit: Codes,
    barred_starts: Longs,
    barred: Codes,
    ranks: Codes,
    wanted: Codes,
    n: int,
    out: OutCodes,
) -> None:
    """Merge each query's lists by merit, and write the positions of its first wanted items.

    A list is a row of `items` in ascending `merit`. Barred and repeated items, and those with a
    negative rank, are passed over. Costs a query's lists times the items that it takes.
    """
    passed = np.full(len(ranks), -1, np.int32)
    cursors = np.empty(len(starts), np.int64)
    for query in range(len(wanted)):
        for i in range(barred_starts[query], barred_starts[query + 1]):
            passed[barred[i]] = query
        for i in range(list_starts[query], list_starts[query + 1]):
            cursors[lists[i]] = starts[lists[i]]
        for place in range(wanted[query]):
            chosen = -1
            for i in range(list_starts[query], list_starts[query + 1]):
                cursor, end = cursors[lists[i]], starts[lists[i] + 1]
                while cursor < end and (passed[items[cursor]] == query or ranks[items[cursor]] < 0):
                    cursor += 1
                cursors[lists[i]] = cursor
                if cursor < end and (chosen < 0 or merit[cursor] < merit[chosen]):
                    chosen = cursor
            if chosen < 0:
                break
            passed[items[chosen]] = query
            out[n * query + place] = chosen
