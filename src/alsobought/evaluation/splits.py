"""Choose the orders to hold out, and the tasks to set on them."""

from dataclasses import dataclass
from datetime import date, time
from typing import Any

import numpy as np

from alsobought.errors import InputError, counted, option
from alsobought.kernels.jit import Codes
from alsobought.orders import Orders, Rows
from alsobought.orders.ids import as_list
from alsobought.orders.rows import codes
from alsobought.orders.selection import moment
from alsobought.recommender.timeline import in_sequence, need_sequence
from alsobought.recommender.trials import Trial, last_orders
from alsobought.runtime.feedback import log

TASKS = {"new": "new", "next": "any", "cart": "new"}  # each with the kind of list that it asks for


def split(orders: Orders, split_at: date | str | None = None, exclude: Any = None) -> Trial:
    """Hold out what came after a date, or else the train file, or else each last order.

    The products in `exclude` are gone from `orders` already, and are taken out of the train file.
    """
    if split_at is None:
        orders.need_customers(f"Evaluating with no {option('split_at')}")
        need_sequence(orders, "Evaluating")
    orders = in_sequence(orders)
    if split_at is not None:
        orders.detail("date", option("split_at"))
        dates = orders.usable_dates
        later = (dates > moment("split_at", split_at, time.max)).fill_null(False).to_numpy()
        if later.all() or not later.any():
            raise InputError(
                f"{option('split_at', str(split_at))} leaves no order on one side: they run from "
                f"{dates.min()!s} to {dates.max()!s}. Give a date in between."
            )
        before = orders.subset(~later & dates.is_not_null().to_numpy())
        trial, which = Trial.between(before, orders.subset(later)), f"first order after {split_at}"
    elif orders.summary.read_train:
        train = orders.summary.read_train()
        excluded = codes([code for each in as_list(exclude) for code in train.match_scope(each)])
        trial = Trial.between(orders, in_sequence(train.without(excluded)))
        which = "order in the train file"
    elif (later := last_orders(orders)).any():
        trial, which = Trial.holding_out(orders, later), "last order"
    else:
        raise InputError(
            "No customer has two orders, so there is no last order to hold out. "
            f"If the orders have dates, give {option('split_at')}."
        )
    if (trial.customers >= 0).any():
        trial = trial.part(codes(np.flatnonzero(trial.customers >= 0)))
        log.info("Held out the %s of %s.", which, counted(len(trial), "customer"))
    else:
        log.info("Held out %s, none by a known customer.", counted(len(trial), "order"))
    return trial


@dataclass(frozen=True)
class Task:
    """Requests for lists, and the products that each should find."""

    name: str
    customers: Codes
    carts: Rows
    wanted: Rows

    @staticmethod
    def of(name: str, trial: Trial) -> "Task":
        """Set a task on the held-out orders. One that leaves nothing to find is left out."""
        baskets = trial.baskets
        shown = trial.shown(baskets.sizes // 2 * (name == "cart"), seed=0)
        hidden = ~shown
        if TASKS[name] == "new":
            hidden &= ~baskets.within(trial.known.histories.at(trial.customers))
        wanted = baskets.where(hidden)
        rows = np.flatnonzero((wanted.sizes > 0) & (baskets.sizes > (name == "cart")))
        return Task(name, trial.customers[rows], trial.carts(shown).at(rows), wanted.at(rows))
