"""One customer: what they buy, who shops like them, and what those neighbours vote for."""

from typing import Any

import numpy as np
import polars as pl

from alsobought.kernels.jit import Codes
from alsobought.neighbours.fallback import mining_on_demand
from alsobought.neighbours.recommendations import Request
from alsobought.neighbours.search import nearest
from alsobought.orders import Orders, ids
from alsobought.orders.rows import codes, count, descending
from alsobought.web.views.catalogue import Catalogue

_NEIGHBOURS, _OFFERS = 10, 10


def search_customers(orders: Orders, text: str, n: int) -> list[dict[str, Any]]:
    """Return the customers whose id has this text: the exact one, then by number of orders."""
    labels, placed = orders.customers.cast(pl.String), _order_counts(orders)
    sought = ids.folded(pl.Series([text.strip()])).item()
    keys = ids.folded(labels)
    merit = keys.str.contains(sought, literal=True).to_numpy().astype(np.int8)
    merit += keys.str.starts_with(sought).to_numpy()
    merit += (keys == sought).to_numpy()
    found = np.flatnonzero(merit)
    best = found[np.lexsort((-placed[found], -merit[found]))[:n]]
    return [{"customer": labels[code], "orders": int(placed[code])} for code in best.tolist()]


def _order_counts(orders: Orders) -> Codes:
    return count(orders.customer_of, len(orders.customers))


def customer(catalogue: Catalogue, wanted: int | str | None) -> dict[str, Any] | None:
    """Describe a customer, or a typical regular if none is named. An unknown one gives None."""
    orders = catalogue.orders
    if not len(orders.customers):
        return None
    code = int(
        descending(_order_counts(orders))[len(orders.customers) // 5]
        if wanted is None
        else ids.find(orders.customers, [wanted])[0]
    )
    if code < 0:
        return None
    theirs = np.flatnonzero(orders.customer_of == code)
    times = count(orders.baskets.take(theirs, orders.width).items, orders.width)
    history = np.flatnonzero(times)
    history = history[np.lexsort((orders.ranks[history], -times[history]))]

    query = codes([code])
    near = nearest(orders.histories, orders.width, query, _NEIGHBOURS)
    others = near.rows.items.tolist()
    request = Request.of(orders, None, catalogue.excluded, _OFFERS)
    by_rules = mining_on_demand(orders, request.ranks)
    offers = request.table(orders.histories, orders.customers[query], query, near.rows, by_rules)
    products = catalogue.find(offers["product"].to_list())
    histories = [set(orders.histories[other].tolist()) for other in others]
    buyers = [
        [place for place, bought in enumerate(histories) if product in bought]
        for product in products.tolist()
    ]
    return {
        "customer": str(orders.customers[code]),
        "orders": len(theirs),
        "history": catalogue.cards(history, times=times[history]),
        "neighbours": [
            {
                "neighbour": str(orders.customers[other]),
                "shared": shared,
                "union": union,
                "jaccard": shared / union,
            }
            for other, shared, union in zip(
                others, near.shared.tolist(), near.union.tolist(), strict=True
            )
        ],
        "recommendations": catalogue.cards(
            products, buyers=buyers, **offers.select("score", "source", "reason").to_dict()
        ),
    }
