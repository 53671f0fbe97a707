"""Hold orders out, for the ranker to learn from and for `evaluate` to judge by."""

from dataclasses import dataclass

import numpy as np

from alsobought.kernels.jit import Codes, Flags
from alsobought.orders import Orders, Rows, ids
from alsobought.orders.rows import codes


@dataclass(frozen=True)
class Trial:
    """What is known, and the orders that came next, coded as in `known`.

    A customer whom `known` lacks is -1, and the products that it lacks count up from its width.
    """

    known: Orders
    customers: Codes
    baskets: Rows

    @staticmethod
    def between(known: Orders, later: Orders) -> "Trial":
        """Hold out each customer's first order in `later`, and every order with no customer."""
        products = ids.positions(known.products["product"], later.products["product"]).copy()
        unseen = np.flatnonzero(products < 0)
        products[unseen] = known.width + np.arange(len(unseen))
        customers = np.append(ids.positions(known.customers, later.customers), -1)
        first = np.flatnonzero(np.diff(later.customer_of, prepend=-1) | (later.customer_of < 0))
        baskets = later.baskets.at(first)
        coded = Rows(baskets.starts, products[baskets.items])
        return Trial(known, codes(customers[later.customer_of[first]]), coded)

    @staticmethod
    def holding_out(orders: Orders, later: Flags) -> "Trial":
        return Trial.between(orders.subset(~later), orders.subset(later))

    def __len__(self) -> int:
        return len(self.customers)

    def part(self, rows: Codes) -> "Trial":
        return Trial(self.known, self.customers[rows], self.baskets.at(rows))

    def shown(self, sizes: Codes, seed: int) -> Flags:
        """Mark so many products of each order, at random, as being in the cart already."""
        chance = np.random.default_rng(seed).random(len(self.baskets.items))
        shuffled = np.argsort(self.baskets.owners() + chance)
        marked = np.empty(len(chance), bool)
        marked[shuffled] = self.baskets.places() < np.repeat(sizes, self.baskets.sizes)
        return marked

    def carts(self, shown: Flags) -> Rows:
        """Return the shown products that a model of `known` can know."""
        return self.baskets.where(shown & (self.baskets.items < self.known.width))


def last_orders(orders: Orders) -> Flags:
    """Mark the last order of each customer who has two or more. `orders` are in sequence."""
    who = orders.customer_of
    last: Flags = (who >= 0) & (np.diff(who, prepend=-1) == 0) & (np.diff(who, append=-1) != 0)
    return last
