"""A seeded synthetic shop with the size and skew of the full Instacart data set.

Customers have a number of orders, a usual basket size and a taste. Each line is a repeat of
something the customer bought before, a companion of the line above it, or a fresh draw by
popularity. `python -m benchmarks.shop` prints the shop's figures beside Instacart's.
"""

import numba
import numpy as np
import polars as pl

CUSTOMERS = 206_209
PRODUCTS = 49_688
INSTACART = {
    "lines": 32_434_489,
    "orders": 3_214_874,
    "customers": CUSTOMERS,
    "products sold": 49_677,
    "customer-product pairs": 13_307_953,
    "products at 0.01%": 10_906,
    "sum of squared buyers": 8.9e10,
}
# Distinct buyers of Instacart's products at these ranks of popularity.
RANKS = (1, 3, 10, 30, 100, 300, 1_000, 3_000, 10_000, 20_000, 30_000, 40_000, PRODUCTS)
BUYERS = (74_000, 59_000, 37_000, 23_500, 11_500, 5_700, 2_300, 850, 190, 57, 22, 9, 2)
TASTES = 24


def generate(customers: int = CUSTOMERS, seed: int = 0) -> pl.DataFrame:
    """Return order lines (order_id, user_id, product_id), an order's lines side by side."""
    rng = np.random.default_rng(seed)
    order_counts = np.clip(2.5 + rng.lognormal(1.93, 1.25, customers), 3, 99).astype(np.int64)
    usual_size = np.repeat(rng.gamma(2.6, 9.1 / 2.6, customers), order_counts)
    sizes = np.minimum(1 + rng.poisson(usual_size * rng.gamma(7, 1 / 7, len(usual_size))), 145)

    ranks = np.log(np.arange(1, PRODUCTS + 1))
    weights = np.exp(np.interp(ranks, np.log(RANKS), np.log(BUYERS)))
    weights **= 1.02  # a draw of something already owned adds no buyer
    liking = np.cumsum(weights * rng.gamma(2, 0.5, (TASTES, PRODUCTS)), axis=1)
    products = _fill_baskets(order_counts, sizes, liking / liking[:, -1:], seed)

    users = np.repeat(np.arange(1, customers + 1), order_counts)
    return pl.DataFrame(
        {
            "order_id": np.repeat(rng.permutation(len(sizes)) + 1, sizes),
            "user_id": np.repeat(users, sizes),
            "product_id": (rng.permutation(PRODUCTS) + 1)[products],
        }
    ).sort("order_id", maintain_order=True)


@numba.njit
def _fill_baskets(
    order_counts: np.ndarray, sizes: np.ndarray, liking: np.ndarray, seed: int
) -> np.ndarray:
    np.random.seed(seed)
    products = np.empty(sizes.sum(), np.int32)
    last_order = np.full(PRODUCTS, -1)
    line = order = 0
    for count in order_counts:
        taste = liking[np.random.randint(TASTES)]
        first = line
        for nth in range(count):
            start = line
            repeats = 0.81 * nth / (nth + 2.0)
            while line < start + sizes[order]:
                chance, draw = np.random.random(), np.random.random()
                if chance < repeats:
                    product = products[first + int(draw * (start - first))]
                elif chance > 0.96 and line > start:
                    product = products[line - 1] ^ (1 + int(draw * 3))
                else:
                    product = np.searchsorted(taste, draw)
                if last_order[product] != order:
                    last_order[product] = order
                    products[line] = product
                    line += 1
            order += 1
    return products


def figures(lines: pl.DataFrame) -> dict[str, float]:
    """Measure the figures that `INSTACART` lists."""
    orders = lines["order_id"].n_unique()
    products = lines.group_by("product_id").agg(pl.len(), buyers=pl.col("user_id").n_unique())
    buyers = products["buyers"].cast(pl.Int64)
    values = (
        lines.height,
        orders,
        lines["user_id"].n_unique(),
        products.height,
        buyers.sum(),
        (products["len"] >= orders / 10_000).sum(),
        (buyers**2).sum(),
    )
    return dict(zip(INSTACART, values, strict=True))


if __name__ == "__main__":
    for name, value in figures(generate()).items():
        print(f"{name:24}{value:18,.0f}{INSTACART[name]:18,.0f}{value / INSTACART[name]:7.2f}")
