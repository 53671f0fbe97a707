"""Find dates that lie far outside the shop's period: mistyped years, and placeholders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels.jit import Flags

# A long gap is over a month, and many times the median gap between the days that have orders.
_LONG_GAP_DAYS, _LONG_GAP_MEDIANS = 30, 20
# Beyond a long gap, the larger of these is stray, if it is at most a tenth of the orders.
_FEW_ORDERS, _FEW_SHARE, _MOST_SHARE = 3, 0.001, 0.1
# Beyond five years with no order, so is that tenth, or any number of orders on a few placeholders.
_HUGE_GAP_DAYS, _PLACEHOLDERS = 5 * 365, 3


def stray_dates(moments: NDArray[np.datetime64]) -> Flags:
    """Mark the few dates that a long gap parts from the rest, at either end.

    >>> days = np.array(["1900-01-01", "2026-03-01", "NaT", "2026-03-09", "2062-03-02"], "M8[D]")
    >>> stray_dates(days).tolist()
    [True, False, False, False, True]
    """
    dates = moments.astype("datetime64[D]")
    days, orders = np.unique(dates[~np.isnat(dates)].view(np.int64), return_counts=True)
    if len(days) < 2:
        return np.zeros(len(dates), bool)
    first = days[_stray_days_at_start(days, orders)]
    last = days[-1 - _stray_days_at_start(-days[::-1], orders[::-1])]
    return np.asarray((dates < first.astype(dates.dtype)) | (dates > last.astype(dates.dtype)))


def _stray_days_at_start(days: NDArray[Any], orders: NDArray[Any]) -> int:
    """Count the stray days at the start, given the ascending days and each one's orders."""
    gaps, total = np.diff(days), orders.sum()
    days_before, orders_before = np.arange(1, len(days)), orders.cumsum()[:-1]
    days_after = len(days) - days_before
    is_lesser_side = (days_before < days_after) | (
        (days_before == days_after) & (2 * orders_before < total)
    )
    is_minor = orders_before <= _MOST_SHARE * total
    is_few = is_minor & (orders_before <= max(_FEW_ORDERS, _FEW_SHARE * total))
    is_long = gaps > max(_LONG_GAP_DAYS, _LONG_GAP_MEDIANS * float(np.median(gaps)))
    is_huge = gaps > _HUGE_GAP_DAYS
    stray = (is_long & is_few) | (is_huge & (is_minor | (days_before <= _PLACEHOLDERS)))
    return int(days_before[stray & is_lesser_side].max(initial=0))
