"""How often, how lately and how regularly a customer bought each of their products."""

import numpy as np

from alsobought.kernels.jit import Codes, Longs, OutSingles, Singles, at, kernel

# The columns. A span is counted back from the customer's last order, or the shop's last day.
TIMES, SLOW, FAST, PORTION, FIRST, LAST, FIRST_DAY, LAST_DAY, DAYS, LATELY = range(10)
HABITS = 10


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
    slots = np.empty(width, np.int32)
    for query, customer in enumerate(customers):
        if customer < 0:
            continue
        for i in range(own_starts[query], own_starts[query + 1]):
            slots[at(own[at(i)])] = i
        last, slow, fast = visits[customer + 1] - 1, 1.0, 1.0
        for order in range(last, visits[customer] - 1, -1):
            day, portion = days[order], slow / (starts[order + 1] - starts[order])
            lately = max(0.5 ** ((day - days[last]) / 30), 1e-6)
            for i in range(starts[order], starts[order + 1]):
                row = HABITS * slots[at(items[at(i)])]
                if out[at(row + TIMES)] == 0:
                    out[at(row + LAST)], out[at(row + LAST_DAY)] = last - order, day
                out[at(row + DAYS)] += out[at(row + TIMES)] == 0 or out[at(row + FIRST_DAY)] != day
                out[at(row + FIRST)], out[at(row + FIRST_DAY)] = last - order, day
                out[at(row + TIMES)] += 1
                out[at(row + SLOW)] += slow
                out[at(row + FAST)] += fast
                out[at(row + PORTION)] += portion
                out[at(row + LATELY)] += lately
            slow, fast = max(0.9 * slow, 1e-6), max(0.6 * fast, 1e-6)
