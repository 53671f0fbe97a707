"""Weighted links to products, and the two questions that signals ask of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels import links as kernels
from alsobought.kernels.jit import Codes, Longs, OutCodes, OutSingles, Singles
from alsobought.orders import Rows
from alsobought.runtime.parallel import run, weighted_spans

ONES: Singles = np.empty(0, np.float32)


def singles(values: Any) -> Singles:
    """Return the values as the kind of array that kernels take."""
    return np.ascontiguousarray(values, np.float32)


@dataclass(frozen=True)
class Links:
    """A ragged table with a positive weight for each item. `ONES` stands for all ones.

    It also serves for seeds: a row for each query, of the rows to follow in other links.
    """

    rows: Rows
    weights: Singles = field(default_factory=lambda: ONES)

    @staticmethod
    def even(rows: Rows) -> "Links":
        """Make seeds that all weigh one."""
        return Links(rows, np.ones(len(rows.items), np.float32))

    def where(self, keep: NDArray[np.bool_]) -> "Links":
        return Links(self.rows.where(keep), self.weights[keep])

    def _arrays(self) -> tuple[Longs, Codes, Singles]:
        return self.rows.starts, self.rows.items, self.weights

    def best(self, seeds: "Links", barred: Rows, scale: Singles, n: int) -> "Links":
        """Return the n products that each query's seeds lead to most, each times its `scale`."""

        def find(lo: int, hi: int, out: OutCodes, values: OutSingles) -> None:
            asked = (seeds.rows.starts[lo : hi + 1], seeds.rows.items, seeds.weights)
            limits = (barred.starts[lo : hi + 1], barred.items, scale)
            kernels.best_linked(*asked, *self._arrays(), *limits, out, values)

        return _top(find, seeds.rows, n, len(scale))

    def sums(self, seeds: "Links", asked: Rows, scratch: OutSingles, out: OutSingles) -> None:
        """Write the weight that each asked product gets. `scratch` has a cell for each product."""
        kernels.linked_sums(
            *seeds._arrays(), *self._arrays(), asked.starts, asked.items, scratch, out
        )

    def strongest(self, seeds: Rows, asked: Rows, width: int) -> Codes:
        """Return the position of the heaviest link to each asked product, or -1."""
        out = np.full(len(asked.items), -1, np.int32)
        kernels.strongest_links(
            seeds.starts, seeds.items, *self._arrays(), asked.starts, asked.items, width, out
        )
        return out


def best_of(sums: Singles, products: Codes, barred: Rows, scale: Singles, n: int) -> Links:
    """Return each query's n best products. `sums` has a row for each query, or one for all."""

    def find(lo: int, hi: int, out: OutCodes, values: OutSingles) -> None:
        rows = sums if sums.ndim == 1 else sums[lo:hi].ravel()
        limits = (barred.starts[lo : hi + 1], barred.items, scale)
        kernels.best_dense(rows, products, *limits, out, values)

    return _top(find, barred, n, len(scale))


def _top(
    find: Callable[[int, int, OutCodes, OutSingles], None], work: Rows, n: int, width: int
) -> Links:
    def part(lo: int, hi: int) -> tuple[Rows, Singles]:
        out, values = np.full((hi - lo, n), -1, np.int32), np.zeros((hi - lo, n), np.float32)
        find(lo, hi, out.ravel(), values.ravel())
        found = out >= 0
        return Rows.from_sizes(found.sum(axis=1), out[found]), values[found]

    if len(work) == 1:
        return Links(*part(0, 1))
    spans = weighted_spans(work.starts, max(1 << 17, width // 8))
    products, weights = zip(*run(part, spans), strict=True)
    return Links(Rows.stacked(list(products)), np.concatenate(weights))
