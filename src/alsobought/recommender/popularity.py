"""How each product sells: in all, lately, to new buyers and to repeat ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels.jit import Codes, Singles
from alsobought.orders import Orders, Rows
from alsobought.orders.rows import codes, count
from alsobought.recommender.links import singles
from alsobought.recommender.timeline import Timeline

COLUMNS = (
    *("share", "reach", "repeats", "small_baskets", "trend", "latest", "rise", "late_rise"),
    *("first_buys", "first_share", "first_rise", "mean_age"),
)
_PERIODS = 16


@dataclass(frozen=True)
class Popularity:
    """`traits` has a row of `COLUMNS` for each product.

    `since` has a row for each product too: its share of the newest sixteenth of the orders, of
    the newest two sixteenths, and so on.
    """

    traits: Singles
    since: Singles

    @staticmethod
    def of(orders: Orders, timeline: Timeline) -> "Popularity":
        baskets, width, ages = orders.baskets, orders.width, timeline.ages
        # A huge order, or one with no customer, is often the shop's own bookkeeping.
        weight = baskets.sizes**-0.5 * np.where(orders.customer_of < 0, 0.3, 1)
        first = _first_purchases(orders, int(timeline.visits[-1]))

        def share(weights: NDArray[Any], lines: NDArray[np.bool_] | None = None) -> NDArray[Any]:
            each = np.repeat(weights, baskets.sizes)
            sold = np.bincount(baskets.items, each if lines is None else each * lines, width)
            return sold / max(weights.sum(), 1e-30)

        newest = ages - ages.min()
        recent = weight * np.exp(-newest / 0.15)
        usual, trend, latest = share(weight), share(recent), share(weight * np.exp(-newest / 0.03))
        firsts, all_firsts = share(recent, first), share(weight, first)
        sold, buyers = orders.order_counts, count(orders.histories.items, width)
        by_customers = count(baskets.items[: baskets.starts[timeline.visits[-1]]], width)
        luck = 3 / weight.sum() * weight.mean()
        traits = {
            "share": sold / len(orders),
            "reach": buyers / max(len(orders.customers), 1),
            "repeats": (by_customers - buyers + 1) / (by_customers + 6),
            "small_baskets": (usual + luck) / (sold / len(orders) + luck),
            "trend": trend,
            "latest": latest,
            "rise": (trend + luck) / (usual + luck),
            "late_rise": (latest + 3 * luck) / (trend + 3 * luck),
            "first_buys": firsts,
            "first_share": all_firsts,
            "first_rise": (firsts + luck) / (all_firsts + luck),
            "mean_age": share(weight * ages) * (weight * ages).sum() / weight.sum() / usual,
        }
        period = periods(ages)
        cells = baskets.items.astype(np.int64) * _PERIODS + np.repeat(period, baskets.sizes)
        sales = np.bincount(cells, np.repeat(weight, baskets.sizes), width * _PERIODS)
        totals = np.maximum(np.bincount(period, weight, _PERIODS).cumsum(), 1e-30)
        since = sales.reshape(width, _PERIODS).cumsum(axis=1) / totals
        return Popularity(singles(np.stack([traits[name] for name in COLUMNS], 1)), singles(since))

    @cached_property
    def rising(self) -> tuple[Singles, Codes]:
        """The products that sell best to first-time buyers lately, after their shares."""
        shares = self.traits[:, COLUMNS.index("first_buys")]
        products = codes(np.argsort(-shares, kind="stable"))
        return shares[products], products


def periods(ages: Singles) -> NDArray[np.int64]:
    """Return the column of `since` that reaches back to each age."""
    return np.minimum((ages * _PERIODS).astype(np.int64), _PERIODS - 1)


def _first_purchases(orders: Orders, known_orders: int) -> NDArray[np.bool_]:
    """Mark each line whose product is new to its customer. To a guest, all are."""
    baskets = orders.baskets
    end = baskets.starts[known_orders]
    lines = Rows.grouped(baskets.items[:end], orders.width)
    buyers = np.repeat(orders.customer_of, baskets.sizes)[lines.items]
    new = np.diff(buyers, prepend=-1) != 0
    new[lines.starts[:-1][lines.sizes > 0]] = True
    first = np.ones(len(baskets.items), bool)
    first[lines.items] = new
    return first
