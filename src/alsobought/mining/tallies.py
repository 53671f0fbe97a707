"""Count given itemsets in some baskets: in all, by the size of the basket, and by customer.

Each result adds up over parts of the baskets, provided that no customer is in two parts.
"""

from dataclasses import dataclass
from functools import reduce
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels import tallies as kernels
from alsobought.kernels.jit import Codes, Longs
from alsobought.orders import Rows
from alsobought.orders.rows import codes, count, descending, running_total
from alsobought.runtime.parallel import even_spans, run, thread_count, weighted_spans

# The least basket size of each class: every size up to 8, and then four classes to each doubling.
SIZE_CLASSES = np.unique(np.append(np.arange(9), np.rint(2 ** np.arange(3, 31, 0.25)))).astype(int)
_ORDERS_A_TASK = 1 << 16


def size_classes(sizes: Longs) -> Codes:
    """Return the class of each basket size, given the number of orders of each size.

    Only classes that have an order get a number.
    """
    classes = np.searchsorted(SIZE_CLASSES, np.arange(len(sizes)), side="right") - 1
    return codes(np.searchsorted(np.unique(classes[sizes > 0]), classes))


@dataclass(frozen=True)
class Repeats:
    """With n a customer's orders that hold a set: the sums of n - 1, and of n (n - 1), by set.

    `order_pairs` is the second sum for all of each customer's orders.
    """

    extra_orders: Longs
    pairs: Longs
    order_pairs: int

    def __add__(self, other: "Repeats") -> "Repeats":
        return Repeats(
            self.extra_orders + other.extra_orders,
            self.pairs + other.pairs,
            self.order_pairs + other.order_pairs,
        )


@dataclass(frozen=True)
class PrefixTree:
    """Itemsets as `kernels.tallies` takes them. `nodes` has each set's node."""

    recode: Codes
    children: Codes
    products: Codes
    nodes: Codes

    @staticmethod
    def of(sets: Rows, sales: Codes) -> "PrefixTree":
        """Arrange sets of one product or more. `sales` has the orders of each product."""
        used = np.flatnonzero(count(sets.items, len(sales)))
        recode = np.full(len(sales), -1, np.int32)
        recode[used[descending(sales[used])[::-1]]] = np.arange(len(used))
        paths = sets.ascending(recode, len(used))  # from rare to popular
        nodes, longer = paths.items[paths.starts[:-1]], np.arange(len(sets))
        keys, made = [np.arange(len(used)) - (1 << 32)], len(used)
        for depth in range(1, paths.sizes.max(initial=0)):
            longer = longer[paths.sizes[longer] > depth]
            steps = nodes[longer].astype(np.int64) << 32 | paths.items[paths.starts[longer] + depth]
            level, places = np.unique(steps, return_inverse=True)
            nodes[longer], made = made + places, made + len(level)
            keys.append(level)
        parents, products = map(codes, np.divmod(np.concatenate(keys), 1 << 32))
        children = codes(len(used) + running_total(count(parents, made)))
        return PrefixTree(recode, children, products, nodes)

    def counts(self, baskets: Rows, class_of_size: Codes | None = None) -> NDArray[np.int32]:
        """Return the orders that hold each set, with a row for each class of sizes, or one row."""
        if class_of_size is None:
            members = Rows.one(np.arange(len(baskets), dtype=np.int32))
        elif len(self.products) == self.children[0]:
            return self._product_counts(baskets, class_of_size)
        else:
            members = Rows.grouped(class_of_size.take(baskets.sizes), int(class_of_size[-1]) + 1)
        totals, lock = np.zeros((len(members), len(self.nodes)), np.int32), Lock()
        tasks = [
            (row, members[row][lo:hi])
            for row in np.flatnonzero(members.sizes).tolist()
            for lo, hi in even_spans(members.sizes[row], _ORDERS_A_TASK)
        ]

        def count_tasks(lo: int, hi: int) -> None:
            for row, orders in tasks[lo:hi]:
                found = np.zeros(len(self.products), np.int32)
                kernels.count_sets(orders, *self._arrays(baskets), found)
                with lock:
                    totals[row] += found.take(self.nodes)

        work = running_total(np.array([len(orders) + len(self.nodes) // 8 for _, orders in tasks]))
        run(count_tasks, weighted_spans(work, _ORDERS_A_TASK), "Counting sets")
        return totals

    def _product_counts(self, baskets: Rows, class_of_size: Codes) -> NDArray[np.int32]:
        shape = (int(class_of_size[-1]) + 1, len(self.products) + 1)

        def count_span(lo: int, hi: int) -> NDArray[np.int32]:
            found, starts = np.zeros(shape, np.int32), baskets.starts[lo : hi + 1]
            kernels.count_products(
                starts, baskets.items, self.recode, class_of_size, len(self.products), found.ravel()
            )
            return found

        # Each span has counters of its own, so there are no more spans than the lines can pay for.
        lines = max(len(baskets.items) // thread_count() + 1, shape[0] * shape[1], 1 << 17)
        totals = reduce(np.add, run(count_span, weighted_spans(baskets.starts, lines)))
        return totals.take(self.nodes + 1, axis=1)

    def repeats(self, baskets: Rows, customer_of: Codes) -> Repeats:
        """Count the same customer's repeats of each set. An order of customer -1 repeats none."""
        orders_of = Rows.grouped(customer_of, int(customer_of.max(initial=-1)) + 1)
        placed = orders_of.sizes.astype(np.int64)
        order_pairs = int((placed * (placed - 1)).sum())
        totals, lock = np.zeros((len(self.products), 2), np.int64), Lock()

        def count_span(lo: int, hi: int) -> None:
            found = np.zeros_like(totals)
            starts = orders_of.starts[lo : hi + 1]
            kernels.count_repeats(starts, orders_of.items, *self._arrays(baskets), found.ravel())
            with lock:
                np.add(totals, found, out=totals)

        if order_pairs:
            share = len(orders_of.items) // (2 * thread_count())
            spans = weighted_spans(orders_of.starts, min(max(share, 1 << 12), _ORDERS_A_TASK))
            run(count_span, spans, "Counting customers")
        return Repeats(totals[self.nodes, 0], totals[self.nodes, 1], order_pairs)

    def _arrays(self, baskets: Rows) -> tuple[Longs, Codes, Codes, Codes, Codes]:
        return baskets.starts, baskets.items, self.recode, self.children, self.products
