"""One customer: what they buy, who shops like them, and what those neighbours vote for."""

from typing import Any

import numpy as np
import polars as pl

from alsobought.neighbours import collaborative_filtering, similar_customers
from alsobought.orders import Orders, ids
from alsobought.orders.rows import count, descending
from alsobought.web.views.catalogue import Catalogue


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


def _order_counts(orders: Orders) -> Any:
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
    label = orders.customers[code]
    theirs = np.flatnonzero(orders.customer_of == code)
    times = count(orders.baskets.take(theirs, orders.width).items, orders.width)
    history = np.flatnonzero(times)
    history = history[np.lexsort((orders.ranks[history], -times[history]))]

    neighbours = similar_customers(orders, customers=label)
    others = ids.find(orders.customers, neighbours["neighbour"].to_list())
    offers = collaborative_filtering(orders, customers=label)
    products = catalogue.find(offers["product"].to_list())
    histories = [set(orders.histories[other].tolist()) for other in others]
    buyers = [
        [place for place, bought in enumerate(histories) if product in bought]
        for product in products.tolist()
    ]
    return {
        "customer": str(label),
        "orders": len(theirs),
        "history": catalogue.cards(history, times=times[history]),
        "neighbours": neighbours.select(
            pl.col("neighbour").cast(pl.String), "jaccard", "shared", "union"
        ).to_dicts(),
        "recommendations": catalogue.cards(
            products, buyers=buyers, **offers.select("score", "source", "reason").to_dict()
        ),
    }
