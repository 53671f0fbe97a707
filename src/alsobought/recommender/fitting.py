"""Fit a model, or open a saved one."""

import os
from pathlib import Path
from typing import Any, Unpack

from alsobought.errors import InputError, check_choice, check_whole
from alsobought.orders import Orders
from alsobought.reading import ReadOptions, read_orders
from alsobought.recommender import ranker, storage
from alsobought.recommender.methods import COMMON_NEEDS, METHODS, Settings
from alsobought.recommender.model import Model
from alsobought.recommender.signals import neighbours_weighed
from alsobought.recommender.statistics import Statistics
from alsobought.recommender.timeline import in_sequence, need_sequence
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log


@public
def fit(
    data: Any,
    *,
    method: str = "ranker",
    k: int = 10,
    exclude: Any = None,
    **options: Unpack[ReadOptions],
) -> Model:
    """Learn what to offer from a shop's orders.

    `method` is `ranker`, `ease`, `neighbours`, `rules`, `favourites` or `top_sellers`, and `k` is
    the number of neighbours who vote. Products in `exclude` are never offered.
    On a shop too small for the ranker to learn from, a simpler method takes its place:
    `Model.method` says which. `data` and any further options are those of `read_orders`.

    >>> model = fit([["tea", "milk"], ["tea", "milk"], ["tea", "jam"]])
    >>> model.recommend(cart=["tea"], n=1).select("product", "source", "reason").row(0)
    ('milk', 'rules', 'in 67% of orders with tea')
    """
    check_choice("method", method, METHODS)
    check_whole("k", k)
    orders = read_orders(data, **options)
    if not len(orders):
        raise InputError("There is no order to learn from. Widen the selection.")
    if method in ("neighbours", "favourites"):
        orders.need_customers(f"The method {method}")
    withheld = orders.find_products(exclude, "exclude")
    method = workable(method or "ranker", orders)
    known = Statistics(in_sequence(orders), neighbours_needed(method, k, orders), withheld=withheld)
    return fitted(known, method, k)


def neighbours_needed(method: str, k: int, orders: Orders) -> int:
    """The ranker weighs many neighbours, and `ease` asks them for its reasons."""
    return {"ranker": neighbours_weighed(orders), "ease": 10}.get(method, k)


def workable(method: str, orders: Orders) -> str:
    """Return this method or, if the orders are too few to learn it from, a simpler one."""
    if method != "ranker":
        return method
    if (lessons := ranker.lessons_in(orders)) >= ranker.LEAST_LESSONS:
        need_sequence(orders, "The ranker")
        return method
    simpler = "ease" if len(orders.customers) else "rules"
    log.warning(
        "Using the simpler method %s: the ranker needs %s repeat orders to learn from, counting "
        "each customer's last few, and here it has %s.",
        simpler,
        f"{ranker.LEAST_LESSONS:,}",
        f"{lessons:,}",
    )
    return simpler


def fitted(known: Statistics, method: str, k: int) -> Model:
    settings = Settings(k, ranker.train(known.orders) if method == "ranker" else None)
    known.prepare((*COMMON_NEEDS, *METHODS[method].needs))
    return Model(method, known, settings)


@public
def load(path: str | os.PathLike[str], *, mapped: bool = False) -> Model:
    """Open a saved model, after checking that it is whole.

    With `mapped`, processes share its memory. The file must then never be overwritten in place,
    as `cp` does; `Model.save` replaces it safely.
    """
    return Model(*storage.restore(Path(path).expanduser(), mapped=mapped))
