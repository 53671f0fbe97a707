"""A batch of requests for lists. One request is a batch of one."""

from dataclasses import dataclass, replace

import numpy as np

from alsobought.kernels.jit import Codes, Singles
from alsobought.orders import Rows
from alsobought.orders.rows import running_total
from alsobought.recommender.statistics import Statistics
from alsobought.runtime.lazy import lazy
from alsobought.runtime.parallel import weighted_spans

KINDS = ("new", "again", "any")


@dataclass(frozen=True, eq=False)
class Queries:
    """A customer, or -1, and a cart for each list.

    `ranks` break ties, and are -1 for a product that is excluded or not in stock. `stocked` is 1
    for a product in stock and else 0, if the caller named them. `passed` holds further products
    that a list must not get.
    """

    known: Statistics
    customers: Codes
    carts: Rows
    kind: str
    ranks: Codes
    stocked: Singles | None = None
    passed: Rows | None = None

    def __len__(self) -> int:
        return len(self.customers)

    def batches(self) -> list[Codes]:
        """Cut the queries into parts whose signals stay in the cache."""
        starts, customers = self.known.histories.starts, self.customers
        sizes = (starts[customers + 1] - starts[customers]) * (customers >= 0)
        spans = weighted_spans(running_total(sizes + 300), 1 << 16)
        return [np.arange(lo, hi, dtype=np.int32) for lo, hi in spans]

    def part(self, rows: Codes, passed: Rows | None = None) -> "Queries":
        return replace(
            self, customers=self.customers[rows], carts=self.carts.at(rows), passed=passed
        )

    @lazy
    def own(self) -> Rows:
        """Each customer's history."""
        return self.known.histories.at(self.customers)

    @lazy
    def familiar(self) -> Rows:
        """The history, and then the cart. A product in both is there twice."""
        return Rows.joined([self.own, self.carts])

    @lazy
    def barred(self) -> Rows:
        """The products that each list must not get, some of them perhaps twice."""
        barred = self.familiar if self.kind == "new" else self.carts
        return barred if self.passed is None else Rows.joined([barred, self.passed])

    @lazy
    def seeds(self) -> Rows:
        """The products that rules start from: the cart or, if that is empty, the history."""
        no_cart = np.repeat(self.carts.sizes == 0, self.own.sizes)
        return Rows.joined([self.carts, self.own.where(no_cart)])

    @lazy
    def neighbours(self) -> Rows:
        return self.known.neighbours.at(self.customers)

    @lazy
    def habits(self) -> Singles:
        return self.known.habits(self.customers, self.own)
