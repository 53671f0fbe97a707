"""Itemsets in the short form that the search finds them in, and written out in full."""

from dataclasses import dataclass
from math import comb

import numpy as np

from alsobought.kernels import families as kernels
from alsobought.kernels.jit import Codes, Longs
from alsobought.orders import Rows
from alsobought.orders.rows import codes, running_total
from alsobought.runtime.parallel import run, weighted_spans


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

    def extent(self, min_size: int, max_size: int) -> tuple[Longs, Longs]:
        """Return the number of sets, and of products in them, that each family stands for."""
        sizes = self.members.sizes.astype(np.int64)
        sets = ((sizes >= min_size) & (sizes <= max_size)).astype(np.int64)
        items = sets * sizes
        loose = np.flatnonzero(sizes > self.fixed)
        if len(loose):
            shapes, which = np.unique((sizes[loose] << 32) | self.fixed[loose], return_inverse=True)
            ways = [
                [
                    (comb(size - base, n - base), n)
                    for n in range(max(min_size, base), min(max_size, size) + 1)
                ]
                for size, base in (divmod(shape, 1 << 32) for shape in shapes.tolist())
            ]
            sets[loose] = np.array([sum(number for number, _ in each) for each in ways])[which]
            items[loose] = np.array([sum(number * n for number, n in each) for each in ways])[which]
        return sets, items

    def expanded(self, min_size: int, max_size: int, width: int) -> Itemsets:
        """Write out the sets: most frequent first, then the smaller, then by their products."""
        sequence = codes(np.argsort(-self.counts))
        counts = self.counts[sequence]
        set_counts, item_counts = (each[sequence] for each in self.extent(min_size, max_size))
        # Sets with different counts never interleave, so each run of counts is sorted on its own.
        bounds = np.append(np.flatnonzero(np.diff(counts, prepend=0)), len(counts))
        set_starts, item_starts = (
            running_total(set_counts)[bounds],
            running_total(item_counts)[bounds],
        )
        sizes, items = np.empty(set_starts[-1], np.int32), np.empty(item_starts[-1], np.int32)

        def write(lo: int, hi: int) -> None:
            my_sizes, out = (
                sizes[set_starts[lo] : set_starts[hi]],
                items[item_starts[lo] : item_starts[hi]],
            )
            unsorted, table = (
                np.empty_like(out),
                (self.members.starts, self.members.items, self.fixed),
            )
            kernels.expand(
                sequence[bounds[lo] : bounds[hi]], *table, min_size, max_size, my_sizes, unsorted
            )
            lengths = np.diff(set_starts[lo : hi + 1])
            groups = np.repeat(
                np.arange(np.count_nonzero(lengths), dtype=np.int32), lengths[lengths > 0]
            )
            kernels.sort_sets(running_total(my_sizes), unsorted, groups, width, my_sizes, out)

        run(write, weighted_spans(item_starts, max(1 << 17, 4 * width)))
        return Itemsets(Rows.from_sizes(sizes, items), np.repeat(counts, set_counts))
