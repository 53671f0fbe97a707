"""The shop at a glance. Nothing here names a customer, since a report carries all of it."""

from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl

from alsobought.kernels.jit import Codes
from alsobought.orders import Orders
from alsobought.web.views.catalogue import Catalogue

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_TOP_SELLERS, _BARS, _LONGEST_AXIS = 10, 40, 48
_PERIODS = ((70, "day", "1d"), (800, "week", "1w"), (None, "month", "1mo"))


def overview(catalogue: Catalogue, title: str | None = None) -> dict[str, Any]:
    orders = catalogue.orders
    sizes, dates = orders.baskets.sizes, _dates(orders)
    sellers = orders.by_popularity[catalogue.shown[orders.by_popularity]]
    return {
        "title": title or PurePath(orders.summary.source).name or "Orders",
        "orders": len(orders),
        "products": orders.width,
        "customers": len(orders.customers),
        "guest_orders": int(np.count_nonzero(orders.customer_of < 0)),
        "purchases": len(orders.baskets.items),
        "set_aside": [
            {"reason": each.reason, "lines": each.lines} for each in orders.summary.set_aside
        ],
        "period": None if dates is None else [str(day) for day in dates.dt.date().sort()[[0, -1]]],
        "levels": catalogue.levels,
        "groups": _groups(catalogue),
        "baskets": _baskets(sizes) if len(orders) else None,
        "top_sellers": catalogue.cards(sellers[:_TOP_SELLERS]),
        "week": _week(orders, dates),
        "trend": None if dates is None else _trend(dates),
    }


def _dates(orders: Orders) -> pl.Series | None:
    dates = orders.usable_dates.drop_nulls()
    return dates if len(dates) else None


def _groups(catalogue: Catalogue) -> list[dict[str, Any]]:
    """Return the departments, or failing those the aisles, from the most bought down."""
    if not catalogue.levels:
        return []
    return (
        catalogue.table.filter(catalogue.shown)
        .group_by(name=catalogue.levels[-1])
        .agg(purchases=pl.col("orders").cast(pl.Int64).sum())
        .drop_nulls()
        .sort("purchases", "name", descending=[True, False])
        .to_dicts()
    )


def _baskets(sizes: Codes) -> dict[str, Any]:
    """Count orders by size. The last bar takes the long tail."""
    median, most = np.quantile(sizes, [0.5, 0.99], method="inverted_cdf").tolist()
    last = min(max(most + 1, 10), _BARS, int(sizes.max()))
    counts = np.bincount(np.minimum(sizes, last))[1:]
    return {"counts": counts.tolist(), "median": median, "largest": int(sizes.max())}


def _week(orders: Orders, dates: pl.Series | None) -> dict[str, Any] | None:
    """Count orders by weekday and hour. The data may have both, one or neither."""
    times = {each.name: each for each in orders.details if each.name in ("weekday", "hour")}
    if dates is not None:
        stamps = orders.usable_dates
        times["weekday"] = stamps.dt.weekday().replace_strict(range(1, 8), _WEEKDAYS)
        if (dates.dt.truncate("1d") != dates).any():
            times["hour"] = stamps.dt.hour()
    usable = {
        name: each
        for name, each in times.items()
        if 0 < each.drop_nulls().n_unique() <= _LONGEST_AXIS
    }
    if not usable:
        return None
    cells = pl.DataFrame(usable).drop_nulls().group_by(pl.all()).len()
    days, hours = (
        cells[name].unique().sort().to_list() if name in cells.columns else []
        for name in ("weekday", "hour")
    )
    if days and all(str(day)[:3].title() in _WEEKDAYS for day in days):
        days = list(_WEEKDAYS) if dates is not None else sorted(days, key=_weekday_number)
    if hours and all(hour in range(24) for hour in hours):
        hours = list(range(hours[0], hours[-1] + 1))
    found = {(row.get("weekday"), row.get("hour")): row["len"] for row in cells.to_dicts()}
    return {
        # Exports number their weekdays in different ways, so a number is not given a name.
        "days": [f"Day {day}" if isinstance(day, int) else str(day) for day in days],
        "hours": [f"{hour:02}:00" if isinstance(hour, int) else str(hour) for hour in hours],
        "counts": [
            [found.get((day, hour), 0) for hour in hours or [None]] for day in days or [None]
        ],
    }


def _weekday_number(day: str) -> int:
    return _WEEKDAYS.index(day[:3].title())


def _trend(dates: pl.Series) -> dict[str, Any]:
    """Count orders by day, week or month, whichever suits the length of the period."""
    days = dates.dt.date().sort()
    span = (days[-1] - days[0]).days
    unit, step = next(each[1:] for each in _PERIODS if each[0] is None or span <= each[0])
    starts = days.dt.truncate(step)
    found = dict(starts.value_counts().iter_rows())
    periods = pl.date_range(starts[0], starts[-1], step, eager=True).to_list()
    return {
        "unit": unit,
        "starts": [str(start) for start in periods],
        "counts": [found.get(start, 0) for start in periods],
    }
