"""Count given itemsets in groups of orders: by basket size, or customer by customer.

The sets form a prefix tree, rarest product first. Node `p` is product `p` alone, and a node's
children are the nodes from `children[node]` to `children[node + 1]`, each adding `products[child]`.
Orders are taken 64 at a time, as one bit each in a word for each product. A set's orders are the
AND of its parent's word and its last product's, and a branch ends where too few bits are left.
"""

import numpy as np

from alsobought.kernels.intrinsics import popcount, prefetch
from alsobought.kernels.jit import Codes, Longs, OutCodes, OutLongs, at, helper, kernel


@helper
def _find_sets(
    orders: Codes,
    lo: int,
    hi: int,
    starts: Longs,
    items: Codes,
    recode: Codes,
    children: Codes,
    products: Codes,
    twice: int,
    words: OutLongs,
    nodes: OutCodes,
    masks: OutLongs,
) -> int:
    """List the nodes that are in one of up to 64 orders, or in two if `twice` is 1.

    Returns how many there are. `masks` gets each one's orders. `words` starts and ends as zeros,
    but for its first word, which takes the products that are in no set.
    """
    present, words[0] = 0, 1
    for k in range(lo, hi):
        if k + 32 < len(orders):
            prefetch(starts, orders[at(k + 32)])
            prefetch(items, starts[at(orders[at(k + 16)])])
            prefetch(items, starts[at(orders[at(k + 16)])] + 15)
        for i in range(starts[at(orders[at(k)])], starts[at(orders[at(k)] + 1)]):
            product = recode[at(items[at(i)])]
            word = words[at(product + 1)]
            words[at(product + 1)] = word | (1 << (k - lo))
            nodes[at(present)] = product
            present += word == 0
    found = 0
    for i in range(present):
        product = nodes[at(i)]
        mask = words[at(product + 1)]
        nodes[at(found)], masks[at(found)] = product, mask
        kept = mask & (mask - twice) != 0
        words[at(product + 1)] = mask if kept else 0
        found += kept
    singles, visited = found, 0
    while visited < found:
        node, parent_mask = nodes[at(visited)], masks[at(visited)]
        visited += 1
        for child in range(children[at(node)], children[at(node + 1)]):
            mask = parent_mask & words[at(products[at(child)] + 1)]
            if mask & (mask - twice):
                nodes[at(found)], masks[at(found)] = child, mask
                found += 1
    for i in range(singles):
        words[at(nodes[at(i)] + 1)] = 0
    return found


@kernel
def count_products(
    starts: Longs, items: Codes, recode: Codes, class_of_size: Codes, width: int, counts: OutCodes
) -> None:
    """Add each line to `counts[class, product + 1]`, with no tree to walk. Linear."""
    for order in range(len(starts) - 1):
        lo, hi = starts[at(order)], starts[at(order + 1)]
        row = class_of_size[at(hi - lo)] * np.int64(width + 1) + 1
        for i in range(lo, hi):
            counts[at(row + recode[at(items[at(i)])])] += 1


@kernel
def count_sets(
    orders: Codes,
    starts: Longs,
    items: Codes,
    recode: Codes,
    children: Codes,
    products: Codes,
    counts: OutCodes,
) -> None:
    """Add to each node's count those of these orders that hold it.

    Costs the orders' lines, and the children of each node that 64 orders have.
    """
    words = np.zeros(children[0] + 1, np.int64)
    nodes, masks = np.empty(len(products) + 1, np.int32), np.empty(len(products) + 1, np.int64)
    for lo in range(0, len(orders), 64):
        hi = min(lo + 64, len(orders))
        found = _find_sets(
            orders, lo, hi, starts, items, recode, children, products, 0, words, nodes, masks
        )
        for i in range(found):
            counts[at(nodes[at(i)])] += popcount(masks[at(i)])


@kernel
def count_repeats(
    customer_starts: Longs,
    orders: Codes,
    starts: Longs,
    items: Codes,
    recode: Codes,
    children: Codes,
    products: Codes,
    out: OutLongs,
) -> None:
    """For each customer with n > 0 orders that hold a node, add n - 1 and n (n - 1) to its row.

    Costs the orders' lines, and the children of each node that a customer bought twice.
    """
    words = np.zeros(children[0] + 1, np.int64)
    nodes, masks = np.empty(len(products) + 1, np.int32), np.empty(len(products) + 1, np.int64)
    times, bought = np.zeros(len(products), np.int32), np.empty(len(products) + 1, np.int32)
    for customer in range(len(customer_starts) - 1):
        first, last = customer_starts[customer], customer_starts[customer + 1]
        if last - first < 2:
            continue
        twice, distinct = 1 if last - first <= 64 else 0, 0
        for lo in range(first, last, 64):
            hi = min(lo + 64, last)
            found = _find_sets(
                orders,
                lo,
                hi,
                starts,
                items,
                recode,
                children,
                products,
                twice,
                words,
                nodes,
                masks,
            )
            for i in range(found):
                node = nodes[at(i)]
                bought[at(distinct)] = node
                distinct += times[at(node)] == 0
                times[at(node)] += popcount(masks[at(i)])
        for i in range(distinct):
            node = bought[at(i)]
            n = np.int64(times[at(node)])
            out[at(2 * node)] += n - 1
            out[at(2 * node + 1)] += n * (n - 1)
            times[at(node)] = 0
