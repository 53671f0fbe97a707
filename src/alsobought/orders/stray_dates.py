"""Find the shop's own period, apart from mistyped years and placeholders far outside it."""

from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels.jit import Flags

_MONTH, _HALF_YEAR, _FIVE_YEARS = 30, 180, 5 * 365
_USUAL_GAPS = 20  # a gap of under five years counts only if it is so many times the median one
_FEW_ORDERS = 3
_PLAUSIBLE = np.datetime64("1971-01-01"), np.datetime64("2099-01-01")


def shop_period(moments: NDArray[np.datetime64]) -> tuple[date, date] | None:
    """Return the first and the last day that is not stray.

    >>> days = np.array(["1900-01-01", "2026-03-01", "NaT", "2026-03-09", "2062-03-02"], "M8[D]")
    >>> [str(day) for day in shop_period(days)]
    ['2026-03-01', '2026-03-09']
    """
    numbers = moments[~np.isnat(moments)].astype("M8[D]").astype(np.int32)  # which sort fast
    distinct, orders = np.unique(numbers, return_counts=True)
    days = distinct.astype("M8[D]")
    if not len(days):
        return None
    # Placeholders go first, since they may outnumber the real dates.
    for strays_before in (_placeholders_before, _outliers_before):
        first, after_last = (
            _last_marked(strays_before(days[::step], orders[::step])) for step in (1, -1)
        )
        kept = slice(first, len(days) - after_last)
        days, orders = days[kept], orders[kept]
    first_day, last_day = days[[0, -1]].clip(np.datetime64(date.min), np.datetime64(date.max))
    return first_day.item(), last_day.item()


def _last_marked(gaps: Flags) -> int:
    """Return the number of days before the last marked gap."""
    return int(np.flatnonzero(gaps).max(initial=-1)) + 1


def _gaps(days: NDArray[Any]) -> NDArray[np.int64]:
    return np.abs(np.diff(days).astype(np.int64))


def _placeholders_before(days: NDArray[Any], _: NDArray[Any]) -> Flags:
    """Mark each gap of five years that has only days such as 1900-01-01 or 9999-12-31 before it."""
    is_odd = (days < _PLAUSIBLE[0]) | (days > _PLAUSIBLE[1]) | (days == days.astype("M8[Y]"))
    only_odd = np.logical_and.accumulate(is_odd)
    return np.asarray(only_odd[:-1] & ~only_odd[-1] & (_gaps(days) > _FIVE_YEARS))


def _outliers_before(days: NDArray[Any], orders: NDArray[Any]) -> Flags:
    """Mark each gap that has few orders before it. The longer the gap, the more may be stray."""
    gaps, before = _gaps(days), orders.cumsum()[:-1]
    share, is_few = before / orders.sum(), before <= _FEW_ORDERS
    is_unusual = gaps > _USUAL_GAPS * (np.median(gaps) if len(gaps) else 0)
    return np.asarray(
        (is_unusual & (gaps > _MONTH) & ((share <= 0.001) | (is_few & (share <= 0.1))))
        | (is_unusual & (gaps > _HALF_YEAR) & (share <= 0.01))
        | ((gaps > _FIVE_YEARS) & ((share <= 0.1) | (is_few & (share < 0.5))))
    )
