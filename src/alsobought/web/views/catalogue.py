"""Products as the explorer shows them, and the search for one by a few typed letters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.kernels.jit import Codes, Flags
from alsobought.orders import Orders, ids
from alsobought.orders.rows import codes

Card = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Catalogue:
    """`excluded` has the ids of products that are in no rule, offer or list of top sellers."""

    orders: Orders
    excluded: Sequence[Any] = ()

    @cached_property
    def shown(self) -> Flags:
        """Mark the products that are not excluded."""
        return ~np.isin(np.arange(self.orders.width), self.find(list(self.excluded)))

    @cached_property
    def levels(self) -> list[str]:
        """The levels above the product that the data fills, from the narrowest up."""
        products = self.orders.products
        return [
            level
            for level in ("aisle", "department")
            if level in products.columns and products[level].is_not_null().any()
        ]

    @cached_property
    def table(self) -> pl.DataFrame:
        """Each product's id, name, aisle, department and number of orders."""
        return self.orders.products.select(
            "product",
            pl.col("name").cast(pl.String),
            *(
                (pl.col(level) if level in self.levels else pl.lit(None))
                .cast(pl.String)
                .alias(level)
                for level in ("aisle", "department")
            ),
            orders=pl.Series(self.orders.order_counts),
        )

    def cards(self, products: NDArray[Any], **columns: Any) -> list[Card]:
        """Describe these products, with any further columns."""
        further = (pl.Series(name, values) for name, values in columns.items())
        chosen = self.table[codes(products)]
        return chosen.with_columns(pl.col("product").cast(pl.String), *further).to_dicts()

    def find(self, wanted: list[Any]) -> Codes:
        """Return the product with each of these ids, or -1."""
        return ids.find(self.table["product"], wanted, names=self.orders.summary.keyed_by_name)

    def annotated(self, rows: list[dict[str, Any]]) -> list[Card]:
        """Complete rows that name a product, such as recommendations, into cards."""
        cards = self.cards(self.find([row["product"] for row in rows]))
        return [row | card for row, card in zip(rows, cards, strict=True)]

    @cached_property
    def _keys(self) -> pl.Series:
        return _searchable(self.table["name"]).gather(self.orders.by_popularity)

    def search(self, text: str, n: int) -> Codes:
        """Return the products whose name has every word, the likeliest first.

        An exact id or name leads, then names in which the text starts a word, and popularity
        settles the rest.
        """
        keys, ranking = self._keys, self.orders.by_popularity
        words = _searchable(pl.Series([text])).item().split()
        phrase, matches = " ".join(words), np.ones(len(keys), bool)
        for word in set(words):
            matches &= keys.str.contains(word, literal=True).to_numpy()
        at_start = keys.str.starts_with(phrase) | keys.str.contains(f" {phrase}", literal=True)
        merit = matches.astype(np.int8) + at_start.to_numpy() + (keys == phrase).to_numpy()
        merit[ranking == self.find([text])[0]] = 4
        found = np.flatnonzero(merit)
        return codes(ranking[found[np.argsort(-merit[found], kind="stable")[:n]]])


def _searchable(text: pl.Series) -> pl.Series:
    """Drop case and accents, so that `creme` finds `Crème`."""
    return ids.folded(text).str.normalize("NFD").str.replace_all("[\u0300-\u036f]", "")
