"""Find the nearest neighbours of customers who bought only a few products, exactly.

Such a customer shares a best seller with a great many others, nearly all of them tied, and the
other two kernels would look at each. This is prefix filtering, which passes over them.
"""

import numpy as np

from alsobought.kernels.intrinsics import prefetch
from alsobought.kernels.jit import Codes, Longs, OutCodes, at, kernel, wide
from alsobought.kernels.neighbours import beats, replace_worst


@kernel
def probe_buyers(
    queries: Codes,
    starts: Longs,
    items: Codes,
    ids: Codes,
    buyer_starts: Longs,
    buyers: Codes,
    k: int,
    best: OutCodes,
) -> None:
    """Go through a query's products from the rarest, and check each buyer who could still win.

    Customers are sorted by history size and then id, and products by popularity. A buyer who is
    first met at a product can share only the products from there on. If that is too few, it is too
    few for the rest of their size. Costs at most the buyers of all but the most popular product.
    """
    marks = np.zeros(len(buyer_starts), np.int32)
    for query, customer in enumerate(queries):
        lo, hi, top = starts[customer], starts[customer + 1], 3 * k * query
        for i in range(lo, hi):
            marks[items[i]] = 1
        product = len(marks)
        for left in range(hi - lo, 0, -1):
            done, product = product, -1
            for i in range(lo, hi):
                product = max(product, items[i]) if items[i] < done else product
            j, end = buyer_starts[product], buyer_starts[product + 1]
            while j < end:
                if j + 8 < end:
                    prefetch(starts, buyers[at(j + 8)])
                    prefetch(ids, buyers[at(j + 8)])
                    prefetch(items, starts[at(buyers[at(j + 4)])])
                other = buyers[at(j)]
                first, last, them = starts[at(other)], starts[at(other + 1)], wide(ids[at(other)])
                j, both, most = j + 1, hi - lo + last - first, min(left, last - first)
                if beats(them, most, both - most, best, top):
                    shared, met = 0, other == customer
                    for i in range(first, last):
                        shared += marks[at(items[at(i)])]
                        met |= (marks[at(items[at(i)])] > 0) & (items[at(i)] > product)
                    if not met and beats(them, shared, both - shared, best, top):
                        replace_worst(best, top, k, them, shared, both - shared)
                    continue
                beyond = end if last - first < left else j
                while j < beyond:  # bisect to the next size
                    middle = (j + beyond) // 2
                    if starts[buyers[middle] + 1] - starts[buyers[middle]] > last - first:
                        beyond = middle
                    else:
                        j = middle + 1
                j = j if last - first < left else end
        for i in range(lo, hi):
            marks[items[i]] = 0
