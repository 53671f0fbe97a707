"""Every feature on shapes that nothing was tuned to, beside the cost of reading the input.

`python -m benchmarks.shapes SHAPE...` runs some of them.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

import alsobought as ab
from benchmarks import shop
from benchmarks.harness import Bench, race

LINES = 3_300_000


def usual() -> pl.DataFrame:
    return shop.generate(shop.CUSTOMERS // 10)


def drawn(orders: int, customers: int, products: int) -> pl.DataFrame:
    """Return baskets of one size, with products drawn by Zipf's law."""
    order = np.arange(LINES) * orders // LINES
    product = (products ** np.random.default_rng(0).random(LINES)).astype(np.int64)
    return pl.DataFrame({"order_id": order, "user_id": order % customers, "product_id": product})


def million_products() -> pl.DataFrame:
    rare = pl.int_range(pl.len()) // 3 + shop.PRODUCTS + 1
    kept = pl.int_range(pl.len()) % 3 > 0
    return usual().with_columns(product_id=pl.when(kept).then("product_id").otherwise(rare))


def one_heavy_customer() -> pl.DataFrame:
    light = pl.col("order_id") > 50_000
    return usual().with_columns(user_id=pl.when(light).then("user_id").otherwise(1))


SHAPES: dict[str, Callable[[], pl.DataFrame]] = {
    "tiny": ab.sample_shop,
    "usual": usual,
    "text ids, shuffled": lambda: (
        usual()
        .select(("N-" + pl.all().cast(pl.String)).name.keep())
        .sample(fraction=1, shuffle=True, seed=0)
    ),
    "a million products": million_products,
    "baskets of 1,000 lines": lambda: drawn(LINES // 1000, 300, 50_000),
    "a customer with 50,000 orders": one_heavy_customer,
    "2,000,000 customers": lambda: drawn(2_000_000, 2_000_000, 50_000),
}


def measure(lines: pl.DataFrame, scratch: Path) -> dict[str, float]:
    lines.write_csv(path := scratch / "shape.csv")
    times = {}

    def timed(name: str, job: Callable[[], object]) -> object:
        [(times[name], result)] = race(job, rounds=1)
        print(f"{name}: {times[name]:.3g} s", file=sys.stderr)
        return result

    timed("`polars.read_csv`", lambda: pl.read_csv(path))
    orders = timed("read", lambda: ab.read_orders(path))
    timed("rules", lambda: ab.association_rules(orders))
    timed("itemsets of up to 3", lambda: ab.frequent_itemsets(orders, max_size=3))
    timed("neighbours", lambda: ab.similar_customers(orders))
    timed("recommend, everyone", lambda: ab.collaborative_filtering(orders))
    timed("report", lambda: ab.web.report(orders, scratch / "shape.html"))
    model = timed("fit", lambda: ab.fit(orders))
    timed("save and load", lambda: (model.save(scratch / "m"), ab.load(scratch / "m")))
    model.warm()
    customer, cart = orders.customers[0], orders.products["product"].sample(5, seed=0).to_list()
    timed("1,000 calls", lambda: [model.recommend(customer, cart) for _ in range(1000)])
    timed("model, everyone", model.recommend_all)
    return times


def table(names: list[str], scratch: Path) -> None:
    measure(ab.sample_shop(), scratch)  # loads the kernels
    found = {name: measure(SHAPES[name](), scratch) for name in names}
    print("\n| Seconds | " + " | ".join(found) + " |\n" + "| --- " * (1 + len(found)) + "|")
    for job in found[names[0]]:
        print(f"| {job} | " + " | ".join(f"{each[job]:.2g}" for each in found.values()) + " |")


def run(bench: Bench) -> None:
    table(list(SHAPES), bench.scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        table([name for name in SHAPES if any(word in name for word in sys.argv[1:])], Path(folder))
