"""Pair rules as columns of counts and evidence. The page derives the textbook measures."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from alsobought.mining import association_rules
from alsobought.mining.scope import groups_of
from alsobought.mining.thresholds import Threshold, fraction
from alsobought.web.views.catalogue import Catalogue

MAX_RULES = 100_000
_EVIDENCE = ("adjusted_lift", "strength", "q_value")


@dataclass(frozen=True)
class RuleOptions:
    """Which rules the page gets. With no threshold, one is chosen that keeps within the limit."""

    min_support: float | str | None = None
    min_count: int | None = None
    max_results: int = MAX_RULES

    def __post_init__(self) -> None:
        self.threshold()

    def threshold(self) -> Threshold:
        share = fraction("min_support", self.min_support)
        return Threshold(share, self.min_count, None, self.max_results)


def rules(catalogue: Catalogue, options: RuleOptions) -> dict[str, Any]:
    """Return the rules in the library's sequence, and the products that they point to."""
    orders = catalogue.orders
    table = association_rules(orders, exclude=catalogue.excluded, **asdict(options))
    sides = pl.concat([table[side].list.first() for side in ("antecedents", "consequents")])
    products, places = np.unique(
        orders.products["product"].search_sorted(sides), return_inverse=True
    )
    # Two aisles can share a name, so crossing is judged as `across` judges it: by their codes.
    shelves = (
        groups_of(orders, catalogue.levels[0], "The explorer").codes[products]
        if catalogue.levels
        else np.full(len(products), -1)
    )
    return {
        "orders": len(orders),
        "has_customers": len(orders.customers) > 0,
        "products": catalogue.cards(products, shelf=shelves),
        "left": places[: table.height].tolist(),
        "right": places[table.height :].tolist(),
        **table.select("count", "customers", pl.col(_EVIDENCE).round_sig_figs(4)).to_dict(
            as_series=False
        ),
    }
