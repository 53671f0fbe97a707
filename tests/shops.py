"""Ways to write small shops, and to look at what was read."""

import numpy as np
import polars as pl

FIVE = ["apple egg milk", "carrot milk", "apple carrot egg", "apple egg", "apple carrot"]


def letters(text):
    """`"ab, c"` is two baskets: a with b, and c."""
    return [list(basket.strip()) for basket in text.split(",")]


def lines(orders):
    """Make a table of (customer, basket) pairs."""
    rows = [(i, customer, p) for i, (customer, basket) in enumerate(orders, 1) for p in basket]
    schema = ["order_id", "customer_id", "product_id"]
    return pl.DataFrame(rows, schema=schema, orient="row", infer_schema_length=None)


def baskets_of(orders, column="product"):
    values = orders.products[column].to_list()
    return sorted(sorted(values[code] for code in orders.baskets[i]) for i in range(len(orders)))


def is_the_five(orders):
    return baskets_of(orders, "name") == sorted(basket.split() for basket in FIVE)


def rule_counts(table):
    columns = ("antecedents", "consequents", "count", "antecedent_count", "consequent_count")
    found = {(tuple(a), tuple(b)): tuple(counts) for a, b, *counts in table.select(columns).rows()}
    assert len(found) == table.height
    return found


def skewed(seed, orders, products, mean_size):
    """Return baskets in which a few products are far more popular than the rest."""
    rng = np.random.default_rng(seed)
    sizes = 1 + rng.geometric(1 / mean_size, orders)
    draws = (products ** rng.random(sizes.sum())).astype(int)
    return [sorted(set(part.tolist())) for part in np.split(draws, np.cumsum(sizes)[:-1])]
