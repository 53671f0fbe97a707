"""Links from each product to those like it: by orders, by buyers, by sequence and by name."""

import numpy as np
import polars as pl

from alsobought.kernels.jit import Singles
from alsobought.orders import Orders, Rows
from alsobought.orders.rows import codes, count
from alsobought.recommender.links import Links, singles
from alsobought.recommender.timeline import followed

_DEPTH = 64
# A row costs its length squared, and one this long says little about any pair in it.
_LONGEST = 1000


def _similar(left: Rows, right: Rows, weights: Singles, width: int, damping: float) -> Links:
    """Link the products in each row of `left` to those in the same row of `right`.

    A link is the weight of the rows that have both products, over the geometric mean of each one's
    own weight: a cosine. `damping` is added to those, so that one chance meeting counts for little.
    """
    useful = (weights > 0) & (np.maximum(left.sizes, right.sizes) <= _LONGEST)
    left = left.where(np.repeat(useful, left.sizes))
    holders = Rows.grouped(left.items, width, left.owners())
    own_left, own_right = (
        np.bincount(side.items, np.repeat(weights * useful, side.sizes), width)
        for side in (left, right)
    )
    floor = damping * float(weights[useful].mean()) if useful.any() else 1
    found = Links(right).best(
        Links(holders, weights[holders.items]),
        Rows.singles(np.arange(width)),
        singles((own_right + floor) ** -0.5),
        _DEPTH,
    )
    return Links(
        found.rows, found.weights * singles((own_left + floor) ** -0.5)[found.rows.owners()]
    )


def by_orders(orders: Orders, ages: Singles) -> Links:
    """Link products that share orders, above all small and recent ones."""
    weights = singles(np.exp(-ages) / np.sqrt(orders.baskets.sizes))
    return _similar(orders.baskets, orders.baskets, weights, orders.width, 10)


def by_buyers(orders: Orders) -> Links:
    """Link products that share buyers, above all those who buy little else."""
    histories = orders.histories
    return _similar(histories, histories, singles(histories.sizes**-0.5), orders.width, 10)


def by_sequence(orders: Orders) -> Links:
    """Link products to those in the same customer's next order."""
    before = followed(orders)
    first, then = (orders.baskets.take(rows, orders.width) for rows in (before, before + 1))
    weights = singles((first.sizes.astype(np.float64) * then.sizes) ** -0.25)
    return _similar(first, then, weights, orders.width, 10)


def by_name(orders: Orders) -> Links:
    """Link products whose names share words, above all rare words."""
    words = (
        orders.products.select(word=pl.col("name").str.to_lowercase().str.extract_all(r"\p{L}{2,}"))
        .with_row_index("product")
        .explode("word")
        .drop_nulls()
        .unique(maintain_order=True)
    )
    keys = codes(words["word"].rank("dense").to_numpy()) - 1
    named = Rows.grouped(keys, int(keys.max(initial=0)) + 1, codes(words["product"].to_numpy()))
    rarity = np.log((orders.width + 1) / np.maximum(count(keys, len(named)), 1)) ** 2
    return _similar(named, named, singles(rarity), orders.width, 0.1)
