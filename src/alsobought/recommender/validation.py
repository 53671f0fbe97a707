"""Check that a model's arrays fit together. Kernels index with them, and check no bounds."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.kernels.forest import LEAVES
from alsobought.neighbours.fallback import PairRules, Sales
from alsobought.orders import Orders, Rows
from alsobought.orders.rows import count
from alsobought.recommender import popularity
from alsobought.recommender.ease import Ease
from alsobought.recommender.forest import Forest
from alsobought.recommender.links import Links
from alsobought.recommender.methods import METHODS, Settings
from alsobought.recommender.signals import NAMES
from alsobought.recommender.statistics import Statistics
from alsobought.recommender.timeline import Timeline
from alsobought.runtime.parallel import run, weighted_spans

_LARGEST = 1e9  # of any weight or number of days, so that their sums stay finite


class Unsound(Exception):
    """A table is not as `fit` makes it. The argument names the table."""


def check_model(method: str, known: Statistics, settings: Settings) -> None:
    """Raise `Unsound` unless every table has its shape, and every index and value its range."""
    orders, needs = known.orders, METHODS[method].needs
    width, customers = orders.width, len(orders.customers)
    _require("settings", type(settings.k) is int and settings.k > 0)
    _check_orders(orders)
    _check_rows("histories", known.histories, customers, width, least=1)
    _require("histories", len(known.histories.distinct(width).items) == len(known.histories.items))
    _check_sales(known.sales, orders)
    _check_values("ranks", known.ranks, (width,), -1, width - 1)
    _check_timeline(known.timeline, orders)
    _check_rules(known.rules, orders)
    _check_values("aisles", known.aisles, (width,), 0, width)
    if "neighbours" in needs:
        _check_rows("neighbours", known.neighbours, customers, customers)
    if "ease" in needs:
        _check_ease(known.ease, width)
    if settings.ranker:
        for links in (known.by_orders, known.by_buyers, known.by_sequence, known.by_name):
            _check_links(links, width)
        _check_values("tastes", known.tastes, known.histories.items.shape)
        _check_values("departments", known.departments, (width,), 0, width)
        _check_values("popularity", known.popularity.traits, (width, len(popularity.COLUMNS)))
        _check_values("popularity", known.popularity.since, (width, popularity.PERIODS))
        for forest in vars(settings.ranker).values():
            _check_forest(forest)


def _require(name: str, holds: object) -> None:
    if not holds:
        raise Unsound(name)


def _check_values(
    name: str, array: NDArray[Any], shape: tuple[int, ...], low: float = 0, high: float = _LARGEST
) -> None:
    _require(name, array.shape == shape)
    _require(name, not array.size or low <= array.min() <= array.max() <= high)


def _check_starts(name: str, starts: NDArray[Any], height: int, items: int, least: int = 0) -> None:
    _check_values(name, starts, (max(height, 0) + 1,), 0, items)
    _require(name, starts[0] == 0 and starts[-1] == items and (np.diff(starts) >= least).all())


def _check_rows(name: str, rows: Rows, height: int, width: int, least: int = 0) -> None:
    _check_starts(name, rows.starts, height, rows.items.size, least)
    _check_values(name, rows.items, (rows.items.size,), 0, width - 1)


def _check_ids(name: str, ids: pl.Series) -> None:
    _require(name, ids.dtype.is_integer() or ids.dtype in (pl.String, pl.Decimal))
    _require(name, not ids.has_nulls() and ids.is_sorted())


def _check_orders(orders: Orders) -> None:
    baskets, details, names = orders.baskets, orders.details, orders.products["name"]
    _check_ids("products", orders.products["product"])
    _require("products", names.dtype == pl.String and not names.has_nulls())
    _check_ids("customers", orders.customers)
    _require("details", details.height and "order" in details)
    _require("details", details.schema.get("date", pl.Datetime) == pl.Datetime)
    _check_rows("baskets", baskets, details.height, orders.width, least=1)
    _check_values("customers", orders.customer_of, (len(baskets),), -1, len(orders.customers) - 1)

    def ascends(lo: int, hi: int) -> bool:
        """Each basket is sorted, and so holds no product twice."""
        starts = baskets.starts[lo : hi + 1]
        items = baskets.items[starts[0] : starts[-1]]
        rises = items[1:] > items[:-1]
        rises[starts[1:-1] - starts[0] - 1] = True
        return bool(rises.all())

    _require("baskets", all(run(ascends, weighted_spans(baskets.starts))))


def _check_sales(sales: Sales, orders: Orders) -> None:
    width = orders.width
    _require("sales", sales.orders == len(orders))
    _check_values("sales", sales.counts, (width,), 1, len(orders))
    _check_values("sales", sales.by_popularity, (width,), 0, width - 1)


def _check_timeline(timeline: Timeline, orders: Orders) -> None:
    placed = count(orders.customer_of, len(orders.customers))
    _check_starts("timeline", timeline.visits, len(placed), int(placed.sum()), least=1)
    _check_values("timeline", timeline.days, (len(orders),))
    _check_values("timeline", timeline.ages, (len(orders),), 0, 1)


def _check_rules(rules: PairRules, orders: Orders) -> None:
    _check_rows("rules", rules.consequents, orders.width, orders.width)
    shape = rules.consequents.items.shape
    _check_values("rules", rules.counts, shape, 1, len(orders))
    _check_values("rules", rules.merit, shape, 0, shape[0] - 1)


def _check_ease(ease: Ease, width: int) -> None:
    side = ease.products.size
    _require("ease", side and ease.width == width and 0 < ease.step <= 1)
    _check_values("ease", ease.products, (side,), 0, width - 1)
    _require("ease", ease.weights.shape == (side * side,))


def _check_links(links: Links, width: int) -> None:
    _check_rows("links", links.rows, width, width)
    _check_values("links", links.weights, links.rows.items.shape)


def _check_forest(forest: Forest) -> None:
    trees, splits = forest.starts.size - 1, (forest.features.size,)
    _check_starts("trees", forest.starts, trees, forest.features.size)
    _check_values("trees", forest.features, splits, 0, len(NAMES) - 1)
    _require("trees", forest.thresholds.shape == splits)
    # No split may rule out the last leaf, or a row could end with none.
    _check_values("trees", forest.left_leaves, splits, 0, (1 << (LEAVES - 1)) - 1)
    _check_values("trees", forest.leaf_values, (trees * LEAVES,), -_LARGEST)
