"""Choose the orders that a job works on."""

from dataclasses import dataclass
from datetime import date, datetime, time

import numpy as np

from alsobought.errors import OptionError, check_whole, counted, option
from alsobought.kernels.jit import Flags
from alsobought.orders.core import Orders
from alsobought.orders.rows import count
from alsobought.runtime.feedback import log


@dataclass(frozen=True)
class Selection:
    """Orders in a period and of a size, then customers with enough, then a sample of those."""

    since: date | str | None = None
    until: date | str | None = None
    max_basket: int | None = None
    min_orders: int | None = None
    sample: int | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        check_whole("max_basket", self.max_basket)
        check_whole("min_orders", self.min_orders)
        check_whole("sample", self.sample)
        check_whole("seed", self.seed, 0)
        first, last = self._period()
        if first > last:
            since, until = option("since", self.since), option("until", self.until)
            raise OptionError(f"{since} is after {until}; swap them.")

    def apply(self, orders: Orders) -> Orders:
        by_date = self.since is not None or self.until is not None
        by_customer = self.sample is not None or (self.min_orders or 1) > 1
        if not (by_date or by_customer or self.max_basket):
            return orders
        keep = self._in_period(orders) if by_date else np.ones(len(orders), bool)
        if self.max_basket:
            keep = keep & (orders.baskets.sizes <= self.max_basket)
        if by_customer and keep.any():
            keep = keep & self._of_chosen_customers(orders, keep)
        selected = orders.subset(keep)
        log.info("Selected %s.", selected.totals())
        return selected

    def _period(self) -> tuple[datetime, datetime]:
        first, last = moment("since", self.since, time.min), moment("until", self.until, time.max)
        return first or datetime.min, last or datetime.max

    def _in_period(self, orders: Orders) -> Flags:
        dates = orders.detail("date", option("since" if self.since else "until"))
        keep = dates.is_between(*self._period()).fill_null(False).to_numpy()
        if dates.null_count():
            log.info("Left out %s with no date.", counted(dates.null_count(), "order"))
        if not keep.any():
            log.warning(
                "No order is in that period: they run from %s to %s.", dates.min(), dates.max()
            )
        return keep

    def _of_chosen_customers(self, orders: Orders, among: Flags) -> Flags:
        orders.need_customers(option("sample" if self.sample else "min_orders"))
        placed = count(orders.customer_of[among], len(orders.customers))
        chosen = np.flatnonzero(placed >= (self.min_orders or 1))
        if not len(chosen):
            log.warning("No customer has that many orders: the most is %d.", placed.max())
        if self.sample:
            chosen = np.random.default_rng(self.seed or 0).permutation(chosen)[: self.sample]
        return np.isin(orders.customer_of, chosen)


def moment(name: str, value: date | str | None, time_of_day: time) -> datetime | None:
    """Read an option's date on the shop's own clock. A bare date gets `time_of_day`."""
    if value is None:
        return None
    text = str(value).strip()
    try:
        given = datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        raise OptionError(
            f"{option(name)} is {text!r}; give a date as year-month-day, such as 2026-03-31."
        ) from None
    return given if len(text) > len("2026-03-31") else datetime.combine(given, time_of_day)
