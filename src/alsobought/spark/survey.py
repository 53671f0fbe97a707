"""What the driver learns of the orders: totals and a catalogue, and never a line."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.orders.rows import count
from alsobought.spark.buckets import Bucket, Reading
from alsobought.spark.keys import keys_of, witnesses

_SKETCH = 1024  # hashes, which estimate the customers to about 3%
TALLIES = ("lines", "kept", "orders")


@dataclass(frozen=True)
class Survey:
    """Figures that add up from bucket to bucket. Their size follows the catalogue's."""

    totals: Counter[str]
    set_aside: Counter[str]
    entries: pl.DataFrame  # with the `TALLIES` of each
    witnesses: pl.Series
    fees: Counter[tuple[str, str]] = field(default_factory=Counter)
    # The customers who were asked for and a few more, and the segments: `value` and `orders`.
    customers: list[pl.DataFrame] = field(default_factory=list)
    segments: list[pl.DataFrame] = field(default_factory=list)
    lowest_hashes: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))

    @staticmethod
    def of(each: Bucket | Reading, asked: pl.Series) -> "Survey":
        if isinstance(each, Reading):
            entries = each.entries.with_columns(orders=pl.lit(0, pl.Int64))
            totals = Counter(lines=each.lines)
            return Survey(totals, Counter(each.set_aside), entries, each.witnesses, each.fees)
        orders = count(each.baskets.items, each.entries.height).astype(np.int64)
        none = pl.lit(0, pl.Int64)
        customers = _tallied(each.facts["customer"])
        keys = keys_of(customers["value"])
        totals = Counter(
            orders=len(each.baskets),
            items=len(each.baskets.items),
            guests=each.facts["customer"].null_count(),
        )
        return Survey(
            totals,
            Counter(),
            each.entries.with_columns(lines=none, kept=none, orders=orders),
            witnesses(pl.Series()),
            Counter(),
            [customers.filter(keys.is_in(pl.concat([asked, keys.bottom_k(2)]).implode()))],
            [_tallied(each.facts["segment"])],
            np.unique(keys.hash().to_numpy())[:_SKETCH],
        )

    def merged(self, other: "Survey") -> "Survey":
        entries = pl.concat([self.entries, other.entries])
        return Survey(
            self.totals + other.totals,
            self.set_aside + other.set_aside,
            entries.group_by(pl.exclude(TALLIES)).sum(),
            pl.concat([self.witnesses, other.witnesses]).unique(),
            self.fees + other.fees,
            _pooled(self.customers + other.customers),
            _pooled(self.segments + other.segments),
            np.union1d(self.lowest_hashes, other.lowest_hashes)[:_SKETCH],
        )

    @property
    def customer_count(self) -> int:
        """The number of customers: exact for a few, and else from how close their hashes lie."""
        if len(self.lowest_hashes) < _SKETCH:
            return len(self.lowest_hashes)
        return round((_SKETCH - 1) * 2.0**64 / float(self.lowest_hashes[-1]))


def _tallied(values: pl.Series) -> pl.DataFrame:
    return values.drop_nulls().alias("value").value_counts(name="orders").cast({"orders": pl.Int64})


def _pooled(tables: list[pl.DataFrame]) -> list[pl.DataFrame]:
    return [pl.concat(tables).group_by("value").sum()] if tables else []
