"""What a customer's neighbours bought and the customer never did."""

from typing import Any, Unpack

import numpy as np
import polars as pl

from alsobought.errors import OptionError, check_whole, option
from alsobought.kernels.jit import Codes
from alsobought.neighbours.fallback import Sales, filled, rule_finder
from alsobought.neighbours.offers import from_neighbours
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
    for name, value in (("k", k), ("n", n), ("min_neighbours", min_neighbours)):
        check_whole(name, value, int(name != "min_neighbours"))
    if min_neighbours > k:
        raise OptionError(
            f"{option('min_neighbours', min_neighbours)} is above {option('k', k)}; nobody would "
            "have that many."
        )
    orders = read_orders(data, **options)
    labels, queries = _lists_for(orders, customers, has_cart=cart is not None)
    in_cart = orders.find_products(cart, "cart", strict=False)
    excluded = orders.find_products(exclude, "exclude", strict=False)
    n = max(min(n, orders.width), 1)
    check_rows(len(queries), n, "n")

    known = np.flatnonzero(queries >= 0)
    found = nearest(orders.histories, orders.width, queries[known], k).rows
    enough = np.repeat(found.sizes >= min_neighbours, found.sizes)
    neighbours = found.where(enough).placed(known, len(queries))
    table = recommend_from(orders, labels, queries, neighbours, in_cart, excluded, n)
    if table.is_empty() and len(orders):
        log.info(
            "There is nothing to offer: every product is already bought, in the cart or excluded."
        )
    return table


def _lists_for(orders: Orders, customers: Any, *, has_cart: bool) -> tuple[pl.Series, Codes]:
    """Return each list's customer as the user would write them, and their code or -1."""
    if customers is None and has_cart:
        return orders.customers.clear(1), codes([-1])
    if customers is None:
        orders.need_customers(f"Recommending with no {option('cart')}")
        return orders.customers, codes(np.arange(len(orders.customers)))
    labels, queries = customer_labels(orders.customers, ids.as_list(customers))
    once = labels.is_first_distinct()
    return labels.filter(once), queries[once.to_numpy()]


def recommend_from(
    orders: Orders,
    labels: pl.Series,
    queries: Codes,
    neighbours: Rows,
    cart: Codes,
    excluded: Codes,
    n: int,
) -> pl.DataFrame:
    """Make each query's list, given its neighbours. A query of -1 has no history."""
    known = np.flatnonzero(queries >= 0)
    ranks = orders.ranks.copy()
    ranks[cart] = ranks[excluded] = -1
    own = orders.histories.take(queries[known], orders.width).placed(known, len(queries))
    seeds = Rows.repeated(cart, len(queries)) if len(cart) else own
    offers = from_neighbours(orders.histories, neighbours, own, ranks, n)
    offers = filled(offers, n, seeds, own, ranks, Sales.of(orders), rule_finder(orders, ranks))
    return offers.table(orders.products, labels, (queries < 0) & labels.is_not_null().to_numpy())
