"""What a customer's neighbours bought and the customer never did."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import polars as pl

from alsobought.errors import OptionError, check_whole, option
from alsobought.kernels.jit import Codes
from alsobought.neighbours.fallback import RuleOffers, Sales, filled, mining_on_demand
from alsobought.neighbours.offers import Offers, from_neighbours
from alsobought.neighbours.search import check_rows, nearest
from alsobought.orders import Orders, Rows, ids
from alsobought.orders.labels import customer_labels
from alsobought.orders.rows import codes
from alsobought.reading import ReadOptions, read_orders
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log


@public
def collaborative_filtering(
    data: Any,
    *,
    k: int = 10,
    n: int = 10,
    customers: Any = None,
    cart: Any = None,
    exclude: Any = None,
    min_neighbours: int = 1,
    **options: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Return n products for each customer, scored by how many of their k neighbours bought each.

    A short list is filled from rules on the cart or the history, and then from top sellers; the
    `source` column says which. An unknown customer, or a cart with no customer, gets that fallback
    alone. `cart` and `exclude` take ids or names, and their products are never offered. `data` and
    any further options are those of `read_orders`.

    >>> lines = {"order": [1, 1, 2, 3], "customer": ["ann", "ann", "bo", "cy"],
    ...          "product": ["tea", "jam", "tea", "egg"]}
    >>> collaborative_filtering(lines, customers="bo").select("product", "source").rows()
    [('jam', 'neighbours'), ('egg', 'top_sellers')]
    """
    check_list_options(k, n, min_neighbours)
    orders = read_orders(data, **options)
    labels, queries = lists_for(orders, customers, has_cart=cart is not None)
    request = Request.of(orders, cart, exclude, n)
    check_rows(len(queries), request.n, "n")

    found = nearest(orders.histories, orders.width, queries[queries >= 0], k).rows
    neighbours = voters(found, queries, min_neighbours)
    table = request.table(
        orders.histories, labels, queries, neighbours, mining_on_demand(orders, request.ranks)
    )
    if table.is_empty() and len(orders):
        log.info(
            "There is nothing to offer: every product is already bought, in the cart or excluded."
        )
    return table


def check_list_options(k: int, n: int, min_neighbours: int) -> None:
    for name, value in (("k", k), ("n", n), ("min_neighbours", min_neighbours)):
        check_whole(name, value, int(name != "min_neighbours"))
    if min_neighbours > k:
        raise OptionError(
            f"{option('min_neighbours', min_neighbours)} is above {option('k', k)}; nobody would "
            "have that many."
        )


def lists_for(orders: Orders, customers: Any, *, has_cart: bool) -> tuple[pl.Series, Codes]:
    """Return each list's customer as the user would write them, and their code or -1."""
    if customers is None and has_cart:
        return orders.customers.clear(1), codes([-1])
    if customers is None:
        orders.need_customers(f"Recommending with no {option('cart')}")
        return orders.customers, codes(np.arange(len(orders.customers)))
    labels, queries = customer_labels(orders.customers, ids.as_list(customers))
    once = labels.is_first_distinct()
    return labels.filter(once), queries[once.to_numpy()]


def voters(found: Rows, queries: Codes, min_neighbours: int) -> Rows:
    """Return who votes on each list, given the neighbours of the queries that are known."""
    enough = np.repeat(found.sizes >= min_neighbours, found.sizes)
    return found.where(enough).placed(np.flatnonzero(queries >= 0), len(queries))


@dataclass(frozen=True)
class Request:
    """What all the lists have in common. A product that is ranked -1 is never offered."""

    catalogue: pl.DataFrame
    sales: Sales
    ranks: Codes
    cart: Codes
    n: int

    @staticmethod
    def of(orders: Orders, cart: Any, exclude: Any, n: int) -> "Request":
        in_cart = orders.find_products(cart, "cart", strict=False)
        excluded = orders.find_products(exclude, "exclude", strict=False)
        ranks = orders.ranks.copy()
        ranks[in_cart] = ranks[excluded] = -1
        n = max(min(n, orders.width), 1)
        return Request(orders.products, Sales.of(orders), ranks, in_cart, n)

    def offers(
        self, histories: Rows, queries: Codes, neighbours: Rows, by_rules: RuleOffers
    ) -> Offers:
        """Make each query's list, given its neighbours. A query of -1 has no history."""
        known = np.flatnonzero(queries >= 0)
        own = histories.take(queries[known], len(self.ranks)).placed(known, len(queries))
        seeds = Rows.repeated(self.cart, len(queries)) if len(self.cart) else own
        offers = from_neighbours(histories, neighbours, own, self.ranks, self.n)
        return filled(offers, self.n, seeds, own, self.ranks, self.sales, by_rules)

    def table(
        self,
        histories: Rows,
        labels: pl.Series,
        queries: Codes,
        neighbours: Rows,
        by_rules: RuleOffers,
    ) -> pl.DataFrame:
        unknown = (queries < 0) & labels.is_not_null().to_numpy()
        offers = self.offers(histories, queries, neighbours, by_rules)
        return offers.table(self.catalogue, labels, unknown)
