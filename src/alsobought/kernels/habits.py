"""How often, how lately and how regularly a customer bought each of their products."""

import numpy as np

from alsobought.kernels.jit import Codes, Longs, OutSingles, Singles, at, kernel

# A span is counted back from the customer's last order, or in days from the shop's last day.
COLUMNS = (
    "times",  # orders that hold the product
    "slow",  # the same, with each order worth 0.9 of the next
    "medium",  # and 0.8
    "fast",  # and 0.6
    "portion",  # as slow, with each order divided by its size
    "runs",  # as slow, for orders whose next one holds it too
    "lately",  # the same as times, with orders losing half their worth in 30 days
    *("first", "before", "last"),  # orders since the first, the last but one, and the last purchase
    *("first_day", "last_day"),
    "days",  # days on which it was bought
)
HABITS = len(COLUMNS)
TIMES, SLOW, MEDIUM, FAST, PORTION, RUNS, LATELY = range(7)
FIRST, BEFORE, LAST, FIRST_DAY, LAST_DAY, DAYS = range(7, HABITS)
DECAYS = (0.9, 0.8, 0.6)


@kernel
def habits(
    customers: Codes,
    visits: Longs,
    starts: Longs,
    items: Codes,
    days: Singles,
    own_starts: Longs,
    own: Codes,
    width: int,
    out: OutSingles,
) -> None:
    """Write a row of the columns above for each product in each customer's history.

    A customer's orders are side by side, oldest first. Costs their lines.
    """
    slots = np.zeros(width, np.int32)
    for query, customer in enumerate(customers):
        if customer < 0:
            continue
        for i in range(own_starts[query], own_starts[query + 1]):
            slots[at(own[at(i)])] = i
        last, slow, medium, fast = visits[customer + 1] - 1, 1.0, 1.0, 1.0
        for order in range(last, visits[customer] - 1, -1):
            day, portion = days[order], slow / (starts[order + 1] - starts[order])
            lately = max(0.5 ** ((day - days[last]) / 30), 1e-6)
            for i in range(starts[order], starts[order + 1]):
                row = HABITS * slots[at(items[at(i)])]
                if out[at(row + TIMES)] == 0:
                    out[at(row + LAST)], out[at(row + LAST_DAY)] = last - order, day
                    out[at(row + BEFORE)] = 999
                else:
                    out[at(row + BEFORE)] = min(out[at(row + BEFORE)], last - order)
                    out[at(row + RUNS)] += slow * (out[at(row + FIRST)] == last - order - 1)
                out[at(row + MEDIUM)] += medium
                out[at(row + DAYS)] += out[at(row + TIMES)] == 0 or out[at(row + FIRST_DAY)] != day
                out[at(row + FIRST)], out[at(row + FIRST_DAY)] = last - order, day
                out[at(row + TIMES)] += 1
                out[at(row + SLOW)] += slow
                out[at(row + FAST)] += fast
                out[at(row + PORTION)] += portion
                out[at(row + LATELY)] += lately
            medium = max(DECAYS[1] * medium, 1e-6)
            slow, fast = max(DECAYS[0] * slow, 1e-6), max(DECAYS[2] * fast, 1e-6)
