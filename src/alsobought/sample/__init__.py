"""A seeded, synthetic grocer to try things on."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta

import polars as pl

from alsobought.errors import check_whole
from alsobought.runtime.entry import public
from alsobought.sample.grocer import ERRANDS, HOUSEHOLDS, SHELVES

_OPENING, _DAYS = datetime(2026, 1, 5), 182
_HOURS = {8: 2, 9: 5, 10: 8, 11: 8, 12: 7, 13: 6, 14: 5, 15: 5, 16: 6, 17: 9, 18: 9, 19: 6, 20: 3}
_STORES = ("High Street", "Riverside", "Online")
_STOCK = [
    (name, aisle, department, 1 / (place + 2))
    for department, aisles in SHELVES.items()
    for aisle, names in aisles.items()
    for place, name in enumerate(names.split(", "))
]


@public
def sample_shop(*, customers: int = 800, seed: int = 0) -> pl.DataFrame:
    """Return half a year of a synthetic grocer's order lines. The same seed gives the same shop.

    >>> sample_shop(customers=3).columns[:5]
    ['order_id', 'customer_id', 'date', 'store', 'product_id']
    """
    check_whole("customers", customers)
    rng = random.Random(seed)
    orders = sorted(
        (when, 1001 + i, store, basket)
        for i in range(customers)
        for when, store, basket in _visits(rng)
    )
    lines = pl.DataFrame(
        orders, schema=["date", "customer_id", "store", "product_name"], orient="row"
    )
    catalogue = pl.DataFrame(
        [each[:3] for each in _STOCK], schema=["product_name", "aisle", "department"], orient="row"
    )
    return (
        lines.with_row_index("order_id", 50_001)
        .explode("product_name")
        .join(catalogue.with_row_index("product_id", 101), on="product_name", maintain_order="left")
        .select("order_id", "customer_id", "date", "store", "product_id", *catalogue.columns)
    )


def _visits(rng: random.Random) -> Iterator[tuple[datetime, str, list[str]]]:
    """Yield one customer's orders: staples as they run out, an errand or two, and a whim."""
    names, appeal = [each[0] for each in _STOCK], [each[3] for each in _STOCK]
    staples, errands = (each.split(", ") for each in rng.choice(HOUSEHOLDS))
    lasts = {
        name: rng.uniform(6, 24)
        for name in rng.sample(staples, 3) + rng.choices(names, appeal, k=2)
    }
    errands = [*rng.sample(errands, 3), rng.choice(list(ERRANDS))]
    bought: dict[str, int] = {}
    gap, store, day = rng.uniform(6, 30), rng.choice(_STORES), rng.randrange(_DAYS // 2)
    while day < _DAYS:
        basket = [
            name
            for name, days in lasts.items()
            if day - bought.get(name, -99) >= days and rng.random() < 0.85
        ]
        bought |= dict.fromkeys(basket, day)
        for errand in rng.sample(errands, rng.choice((0, 1, 1, 2))):
            basket += [
                name
                for i, name in enumerate(ERRANDS[errand].split(", "))
                if rng.random() < 0.9 - 0.09 * i
            ]
        basket += rng.choices(names, appeal, k=rng.choice((0, 0, 1, 1, 2)) or int(not basket))
        hour = rng.choices(list(_HOURS), list(_HOURS.values()))[0]
        yield (
            _OPENING + timedelta(days=day, hours=hour, minutes=rng.randrange(60)),
            store,
            list(dict.fromkeys(basket)),
        )
        day += max(1, round(rng.gauss(gap, gap / 4)))
        day += day % 7 in (3, 4) and rng.random() < 0.4  # shopping drifts toward the weekend
