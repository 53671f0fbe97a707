"""Check the rules' evidence on public data: among other customers, and with products shuffled."""

from dataclasses import replace

import numpy as np
import polars as pl

import alsobought as ab
from alsobought.orders import Orders, Rows
from benchmarks.harness import Bench, row

DATA = ("instacart_1689", "tafeng.csv.gz", "online_retail.csv.gz", "journey", "instacart_100")
SEEDS = range(10)


def run(bench: Bench) -> None:
    for name in DATA:
        if not (path := bench.public(name)):
            continue
        orders = ab.read_orders(path)
        reached, recurred = zip(*(among_other_customers(orders, s) for s in SEEDS), strict=True)
        row(f"{name}: top 100 pairs that reach lift_lower", _span(reached))
        row(f"{name}: top 100 pairs that recur", _span(recurred))
        for level in ("product", "aisle")[: 1 + ("aisle" in orders.products.columns)]:
            tables = [ab.association_rules(shuffled(orders, s), level=level) for s in SEEDS]
            medians = [round(each["adjusted_lift"].median(), 3) for each in tables]
            row(f"{name}: significant {level} pairs, shuffled", _span(list(map(passing, tables))))
            row(f"{name}: median adjusted_lift of {level}s, shuffled", _span(medians))
            real = ab.association_rules(orders, level=level)
            row(f"{name}: significant {level} pairs", f"{passing(real):,} of {real.height // 2:,}")


def _span(values: list[float] | tuple[float, ...]) -> str:
    return f"{min(values)} to {max(values)}, mean {np.mean(values):.4g}"


def passing(rules: pl.DataFrame) -> int:
    return rules.filter(pl.col("q_value") <= 0.05).height // 2


def among_other_customers(orders: Orders, seed: int) -> tuple[int, int]:
    """Mine half of the customers, and look for their top 100 pairs among the other half.

    Returns how many reach their `lift_lower`, and how many are in five orders at a lift above 2.
    """
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(len(orders.customers)) % 2 == 0
    guests = rng.random(len(orders)) < 0.5
    first = np.where(orders.customer_of >= 0, chosen[orders.customer_of], guests)
    top = ab.association_rules(orders.subset(first), top=200)
    pairs = top.select(pl.col("antecedents", "consequents").list.first(), "lift_lower").filter(
        pl.col("antecedents") < pl.col("consequents")
    )
    others = orders.baskets.at(np.flatnonzero(~first))
    holders = Rows.grouped(others.items, orders.width, others.owners())
    reached = recurred = 0
    for left, right, bound in pairs.rows():
        a, b = (holders[orders.match_products(each)[0]] for each in (left, right))
        both = len(np.intersect1d(a, b))
        lift = both * len(others) / max(len(a) * len(b), 1)
        reached += lift >= bound
        recurred += both >= 5 and lift > 2
    return reached, recurred


def shuffled(orders: Orders, seed: int) -> Orders:
    """Deal the products out again over the same lines, so that nothing goes with anything."""
    products = np.random.default_rng(seed).permutation(orders.baskets.items)
    return replace(orders, baskets=Rows(orders.baskets.starts, products).distinct(orders.width))
