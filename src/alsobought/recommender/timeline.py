"""Put each customer's orders in the sequence in which they were placed."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from alsobought.kernels.jit import Codes, Longs, Singles
from alsobought.orders import Orders, Rows
from alsobought.orders.rows import codes, count, running_total
from alsobought.runtime.feedback import log


def in_sequence(orders: Orders) -> Orders:
    """Return the orders by customer and then oldest first, with guests' orders at the end.

    Time is the date, then the order's number, then its id; an order with no usable date follows
    the one before it by those. Each basket's products are sorted too, so that no sum of floats
    depends on the sequence of the input lines.
    """
    keys = [pl.col(name) for name in ("date", "number") if name in orders.details.columns]
    if orders.details["order"].dtype == pl.String:
        keys.append(pl.col("order").str.len_bytes())  # "#999" comes before "#1000"
    customer = pl.Series(orders.customer_of.astype(np.uint32))
    details = orders.details
    if "date" in details and not orders.has_usable_date.all():
        filled = pl.col("date").forward_fill().over(customer, order_by=[*keys[1:], "order"])
        details = details.with_columns(orders.usable_dates).with_columns(filled)
    sequence = details.select(pl.arg_sort_by(customer, *keys, "order")).to_series()
    rows = sequence.to_numpy()
    baskets = orders.baskets.take(rows, orders.width)
    lines = (baskets.owners().astype(np.int64) << 32) | baskets.items
    lines.sort()
    return replace(
        orders,
        baskets=Rows(baskets.starts, lines.astype(np.int32)),
        customer_of=orders.customer_of[rows],
        details=orders.details[sequence],
    )


def followed(orders: Orders) -> Longs:
    """Return the orders after which the same customer placed the next one."""
    who = orders.customer_of
    return np.flatnonzero((who[:-1] == who[1:]) & (who[1:] >= 0))


def need_sequence(orders: Orders, job: str) -> None:
    """Refuse a job that rests on the sequence of orders if their dates could not be read."""
    if "date" in orders.summary.problems:
        orders.detail("date", job)
    if not {"date", "number"} & set(orders.details.columns):
        log.info("%s finds no dates, so it takes a higher order id for a later order.", job)


@dataclass(frozen=True)
class Timeline:
    """When the orders were placed. Customer `c` placed `visits[c]` up to `visits[c + 1]`.

    `days` counts back from the shop's last day, and `ages` from 0 for the newest order to 1 for
    the oldest. A shop with no dates has each customer's orders spread evenly over the same time.
    In a shop with dates, an order with no usable one takes that of the customer's order beside it.
    """

    visits: Longs
    days: Singles
    ages: Singles
    dated: bool

    @staticmethod
    def of(orders: Orders) -> "Timeline":
        placed = count(orders.customer_of, len(orders.customers))
        visits = running_total(placed)
        dated = 2 * int(orders.has_usable_date.sum()) > len(orders)
        if dated:
            day = orders.usable_dates.dt.date().cast(pl.Int32)
            if day.has_nulls():
                day = _without_gaps(day, orders.customer_of)
            days = day.to_numpy().max() - day.to_numpy()
            ages = 1 - day.rank("max").to_numpy() / len(orders)
        else:
            ages = np.full(len(orders), 0.5)
            later = np.repeat(visits[1:], placed) - np.arange(visits[-1])
            ages[: visits[-1]] = later / np.repeat(placed + 1, placed)
            days = 120 * ages
        return Timeline(visits, days.astype(np.float32), ages.astype(np.float32), dated)

    def placed(self, customers: Codes) -> Codes:
        """Return how many orders each customer placed: none, for a customer of -1."""
        return codes((self.visits[customers + 1] - self.visits[customers]) * (customers >= 0))

    def orders_of(self, customers: Codes) -> Rows:
        """Return each customer's orders."""
        starts = running_total(placed := self.placed(customers))
        shift = np.repeat(self.visits[customers] - starts[:-1], placed)
        return Rows(starts, codes(np.arange(starts[-1]) + shift))


def _without_gaps(days: pl.Series, customer_of: Codes) -> pl.Series:
    """Fill a missing day from the customer's previous order, their next, or the shop's first."""
    day, customer = pl.col("day"), pl.col("customer")
    beside = pl.when(customer >= 0).then(day.forward_fill().backward_fill().over(customer))
    table = pl.DataFrame({"day": days, "customer": customer_of})
    return table.select(pl.coalesce(day, beside, day.min())).to_series()
