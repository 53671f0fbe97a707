"""What the driver has settled about products, in a form that executors can apply."""

from dataclasses import dataclass

import polars as pl

from alsobought.errors import InputError
from alsobought.kernels.jit import Codes
from alsobought.orders.rows import codes
from alsobought.reading.coded import lookup


@dataclass(frozen=True)
class Codebook:
    """Each entry's product, or -1, for the executors."""

    entries: pl.DataFrame
    products: Codes
    width: int

    def through(self, mapping: Codes, width: int) -> "Codebook":
        return Codebook(self.entries, lookup(mapping, self.products, -1), width)

    def recode(self, entries: pl.DataFrame) -> Codes:
        known = self.entries.with_columns(code=self.products)
        found = entries.join(
            known, self.entries.columns, "left", nulls_equal=True, maintain_order="left"
        )["code"]
        if found.has_nulls():
            raise InputError(
                "The DataFrame gave other products when it was read again. Save it first, or read "
                "one version of the table."
            )
        return codes(found.to_numpy())
