"""What sells together, and what to offer each customer, from a shop's order history.

>>> import alsobought as ab
>>> rules = ab.association_rules([["tea", "milk"], ["tea", "milk"], ["jam"]], min_count=2)
>>> rules.select("antecedents", "consequents", "lift").row(0)
(['milk'], ['tea'], 1.5)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from alsobought.errors import (
    AlsoboughtError,
    InputError,
    LimitError,
    MissingExtraError,
    OptionError,
    OutputError,
    UnknownCustomerError,
)
from alsobought.runtime import fork

if TYPE_CHECKING:
    from alsobought.evaluation import evaluate
    from alsobought.mining import association_rules, frequent_itemsets
    from alsobought.neighbours import collaborative_filtering, similar_customers
    from alsobought.orders import Orders
    from alsobought.reading import read_orders
    from alsobought.recommender import Model, fit, load, recommend
    from alsobought.sample import sample_shop
    from alsobought.writing import write_table

__all__ = [
    "AlsoboughtError",
    "InputError",
    "LimitError",
    "MissingExtraError",
    "Model",
    "OptionError",
    "Orders",
    "OutputError",
    "UnknownCustomerError",
    "association_rules",
    "collaborative_filtering",
    "evaluate",
    "fit",
    "frequent_itemsets",
    "load",
    "read_orders",
    "recommend",
    "sample_shop",
    "similar_customers",
    "write_table",
]

# These load on first use, so that `alsobought --help` waits for neither Numba nor Polars.
_HOMES = {
    "Model": "recommender",
    "Orders": "orders",
    "association_rules": "mining",
    "collaborative_filtering": "neighbours",
    "evaluate": "evaluation",
    "fit": "recommender",
    "frequent_itemsets": "mining",
    "load": "recommender",
    "read_orders": "reading",
    "recommend": "recommender",
    "sample_shop": "sample",
    "similar_customers": "neighbours",
    "write_table": "writing",
}

fork.watch()


def __getattr__(name: str) -> Any:
    if name in ("graph", "spark", "web"):
        return import_module(f"alsobought.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'alsobought' has no attribute {name!r}")
    return getattr(import_module(f"alsobought.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
