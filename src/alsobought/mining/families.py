"""Itemsets in the short form that the search finds them in, and written out in full."""

from dataclasses import dataclass

import numpy as np

from alsobought.kernels import families as kernels
from alsobought.kernels.jit import Codes, Longs
from alsobought.orders import Rows
from alsobought.orders.rows import codes, descending
from alsobought.runtime.parallel import run, weighted_spans


class TooMany(Exception):
    """A search passed its limit, or its deadline."""

    def __init__(self, limit: int, noun: str = "itemsets") -> None:
        super().__init__(f"more than {limit:,} {noun}")


@dataclass(frozen=True)
class Itemsets:
    """Sets of products, each ascending, and the number of orders that hold each."""

    sets: Rows
    counts: Codes

    def __len__(self) -> int:
        return len(self.counts)

    def head(self, n: int) -> "Itemsets":
        starts = self.sets.starts[: n + 1]
        return Itemsets(Rows(starts, self.sets.items[: starts[-1]]), self.counts[:n])


@dataclass(frozen=True)
class Families:
    """Row `r` stands for its first `fixed[r]` products with any choice of the rest."""

    members: Rows
    fixed: Codes
    counts: Codes

    @staticmethod
    def plain(sets: Rows, counts: Codes) -> "Families":
        return Families(sets, sets.sizes, codes(counts))

    @staticmethod
    def stacked(parts: "list[Families]") -> "Families":
        return Families(
            Rows.stacked([part.members for part in parts]),
            np.concatenate([part.fixed for part in parts]),
            np.concatenate([part.counts for part in parts]),
        )

    def with_product(self, product: int, width: int) -> "Families":
        """Add a product to every set."""
        members = Rows.repeated(codes([product]), len(self.members)).beside(self.members, width)
        return Families(members, self.fixed + 1, self.counts)

    def extent(self, sequence: Codes, min_size: int, max_size: int) -> tuple[Longs, Longs]:
        """Return the running totals of the sets, and of their products, family by family."""
        sets, items = np.empty((2, len(sequence) + 1), np.int64)
        kernels.measure(sequence, self.members.starts, self.fixed, min_size, max_size, sets, items)
        return sets, items

    def set_count(self, min_size: int, max_size: int) -> int:
        return int(self.extent(codes(np.arange(len(self.counts))), min_size, max_size)[0][-1])

    def expanded(self, min_size: int, max_size: int) -> Itemsets:
        """Write out the sets, most frequent first. Equal counts keep the families' sequence."""
        sequence = descending(self.counts)
        set_starts, item_starts = self.extent(sequence, min_size, max_size)
        if set_starts[-1] >= kernels.TOO_MANY_SETS:
            raise TooMany(kernels.TOO_MANY_SETS - 1)
        sizes, items = np.empty(set_starts[-1], np.int32), np.empty(item_starts[-1], np.int32)

        def write(lo: int, hi: int) -> None:
            table = (self.members.starts, self.members.items, self.fixed, min_size, max_size)
            outs = sizes[set_starts[lo] : set_starts[hi]], items[item_starts[lo] : item_starts[hi]]
            kernels.expand(sequence[lo:hi], *table, *outs)

        run(write, weighted_spans(item_starts, 1 << 17))
        return Itemsets(
            Rows.from_sizes(sizes, items),
            np.repeat(self.counts.take(sequence), np.diff(set_starts)),
        )
