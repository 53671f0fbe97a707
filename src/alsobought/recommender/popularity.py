"""How each product sells: in all, lately, to new buyers and to repeat ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels.jit import Codes, Flags, Floats, Singles
from alsobought.orders import Orders, Rows
from alsobought.orders.rows import codes, count
from alsobought.recommender.links import singles
from alsobought.recommender.timeline import Timeline, followed

COLUMNS = (
    *("share", "reach", "repeats", "small_baskets", "trend", "latest", "rise", "late_rise"),
    *("first_buys", "first_share", "first_rise", "mean_age"),
    *("stays", "aisle_stays", "second_buys", "aisle_repeats"),
)
PERIODS = 16
_PRIOR = 20


@dataclass(frozen=True)
class Popularity:
    """`traits` has a row of `COLUMNS` for each product.

    `since` has a row for each product too: its share of the newest sixteenth of the orders, of
    the newest two sixteenths, and so on.
    """

    traits: Singles
    since: Singles

    @staticmethod
    def of(orders: Orders, timeline: Timeline, aisles: Codes) -> "Popularity":
        baskets, width = orders.baskets, orders.width
        # A huge order, or one with no customer, is often the shop's own bookkeeping.
        weight = baskets.sizes**-0.5 * np.where(orders.customer_of < 0, 0.3, 1)
        first = _first_purchases(orders, int(timeline.visits[-1]))
        traits = _trends(orders, weight, timeline.ages, first) | _loyalty(orders, first, aisles)
        period = periods(timeline.ages)
        cells = baskets.items.astype(np.int64) * PERIODS + period.repeat(baskets.sizes)
        sales = np.bincount(cells, weight.repeat(baskets.sizes), width * PERIODS)
        totals = np.maximum(np.bincount(period, weight, PERIODS).cumsum(), 1e-30)
        since = sales.reshape(width, PERIODS).cumsum(axis=1) / totals
        return Popularity(singles(np.stack([traits[name] for name in COLUMNS], 1)), singles(since))

    @cached_property
    def rising(self) -> tuple[Singles, Codes]:
        """The products that sell best to first-time buyers lately, after their shares."""
        shares = self.traits[:, COLUMNS.index("first_buys")]
        products = codes(np.argsort(-shares, kind="stable"))
        return shares[products], products


def periods(ages: Singles) -> NDArray[np.int64]:
    """Return the column of `since` that reaches back to each age."""
    return np.minimum((ages * PERIODS).astype(np.int64), PERIODS - 1)


def _trends(orders: Orders, weight: Floats, ages: Singles, first: Flags) -> dict[str, NDArray[Any]]:
    baskets = orders.baskets

    def share(weights: Floats, lines: Flags | bool = True) -> NDArray[Any]:
        sold = np.bincount(baskets.items, weights.repeat(baskets.sizes) * lines, orders.width)
        return sold / max(float(weights.sum()), 1e-30)

    newest = ages - ages.min()
    recent = weight * np.exp(-newest / 0.15)
    usual, trend, latest = share(weight), share(recent), share(weight * np.exp(-newest / 0.03))
    firsts, all_firsts = share(recent, first), share(weight, first)
    plain, luck = orders.order_counts / len(orders), 3 / len(orders)
    return {
        "share": plain,
        "small_baskets": (usual + luck) / (plain + luck),
        "trend": trend,
        "latest": latest,
        "rise": (trend + luck) / (usual + luck),
        "late_rise": (latest + 3 * luck) / (trend + 3 * luck),
        "first_buys": firsts,
        "first_share": all_firsts,
        "first_rise": (firsts + luck) / (all_firsts + luck),
        "mean_age": share(weight * ages) * (weight * ages).sum() / weight.sum() / usual,
    }


def _loyalty(orders: Orders, first: Flags, aisles: Codes) -> dict[str, NDArray[Any]]:
    """Say how often a purchase is a repeat, and how often the next order has the product too."""
    baskets, width = orders.baskets, orders.width

    def rates(part: Codes, whole: Codes) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return each product's rate, drawn toward its aisle's, and the aisle's."""
        usual = (part.sum() + 1) / (whole.sum() + 2)
        shelf = (np.bincount(aisles, part) + _PRIOR * usual) / (np.bincount(aisles, whole) + _PRIOR)
        return (part + _PRIOR * shelf[aisles]) / (whole + _PRIOR), shelf[aisles]

    before = followed(orders)
    earlier, later = (baskets.take(rows, width) for rows in (before, before + 1))
    stayed = earlier.within(later)
    tried = first[np.isin(np.arange(len(orders)), before).repeat(baskets.sizes)]
    buyers = count(orders.histories.items, width)
    repeated = count(baskets.items[~first], width)
    repeats, aisle_repeats = rates(repeated, repeated + buyers)
    stays, aisle_stays = rates(count(earlier.items[stayed], width), count(earlier.items, width))
    second, _ = rates(*(count(earlier.items[lines], width) for lines in (stayed & tried, tried)))
    return {
        "reach": buyers / max(len(orders.customers), 1),
        "repeats": repeats,
        "aisle_repeats": aisle_repeats,
        "stays": stays,
        "aisle_stays": aisle_stays,
        "second_buys": second,
    }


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
