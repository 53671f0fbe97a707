"""Recommend in one call, from a model or straight from orders."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from alsobought.errors import OptionError, listed, option
from alsobought.neighbours import collaborative_filtering
from alsobought.orders.ids import as_list
from alsobought.reading import ReadOptions
from alsobought.reading.options import check_options
from alsobought.recommender.container import is_model
from alsobought.recommender.fitting import fit, load
from alsobought.recommender.model import Model
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log


@public
def recommend(
    data: Any,
    *,
    customers: Any = None,
    cart: Any = None,
    exclude: Any = None,
    n: int = 10,
    kind: str = "new",
    only: Any = None,
    max_per_aisle: int | None = None,
    method: str | None = None,
    k: int | None = None,
    min_neighbours: int | None = None,
    **options: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Return lists for some customers, for a cart, or with neither for every customer.

    `data` is a model, a saved model's path, or orders. Orders are fitted on the spot, with the
    neighbour method unless `method` says otherwise. See `Model.recommend` for the other options.

    >>> recommend([["tea", "milk"], ["jam"]], cart="tea", n=1)["product"].to_list()
    ['milk']
    """
    fitting = _given(method=method, k=k, min_neighbours=min_neighbours, **options)
    check_options(options)
    if model := as_model(data):
        refuse_for_model(fitting)
    else:
        method = fitting.pop("method", "neighbours")
        if (method, kind, max_per_aisle) == ("neighbours", "new", None) and only is None:
            return collaborative_filtering(
                data, customers=customers, cart=cart, exclude=exclude, n=n, **fitting
            )
        if min_neighbours is not None:
            raise OptionError(
                f"{option('min_neighbours')} is for the plain neighbour method: new products, with "
                f"no {option('only')} or {option('max_per_aisle')}. Leave it out."
            )
        if method == "neighbours" and (kind == "again" or (customers is None and cart is not None)):
            method = "favourites" if kind == "again" else "rules"  # what would answer anyway
        model = fit(data, method=method, **fitting)
    stock = as_list(only)
    who = None if customers is None else list(dict.fromkeys(as_list(customers)))
    carts = None if cart is None else [cart] * (1 if who is None else len(who))
    table = model.recommend_all(
        who, carts, exclude=exclude, n=n, kind=kind, only=only, max_per_aisle=max_per_aisle
    )
    if table.is_empty() and stock and not any(map(model.orders.match_scope, stock)):
        log.warning(
            "There is nothing to offer: no order has any of %s. Give %s one id or name at a time.",
            listed(stock, 3),
            option("only"),
        )
    elif table.is_empty():
        log.info(
            "There is nothing to offer: no product %s is left outside the cart and the filters.",
            {"new": "that is new to them", "again": "that they bought before"}.get(kind, "at all"),
        )
    return table


def model_file(data: Any) -> Path | None:
    """Return the path that `data` names, if there is a model there."""
    path = data[0] if isinstance(data, list | tuple) and len(data) == 1 else data
    return (
        Path(path).expanduser() if isinstance(path, str | os.PathLike) and is_model(path) else None
    )


def as_model(data: Any) -> Model | None:
    """Return the model that `data` is or names, or None if it is orders."""
    if path := model_file(data):
        return load(path)
    return data if isinstance(data, Model) else None


def refuse_for_model(options: Mapping[str, Any]) -> None:
    """Refuse options that only fitting could have honoured."""
    for name in _given(**options):
        raise OptionError(
            f"{option(name)} does not apply to a model, which is already fitted. "
            "Give it when fitting, or give the orders in place of the model."
        )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
