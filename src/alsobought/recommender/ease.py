"""EASE (Steck, 2019): a ridge regression of each product's buyers on those of all the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alsobought.kernels import links as kernels
from alsobought.kernels.jit import Codes, Shorts, Singles
from alsobought.orders import Rows
from alsobought.orders.rows import count, descending
from alsobought.recommender.links import Links
from alsobought.runtime.parallel import even_spans, run

# The fit is cubic in the number of products, so it covers those with most buyers.
PRODUCTS = 3000
_RIDGE = 300
_STEPS = 32_000


@dataclass(frozen=True)
class Ease:
    """The weights between `products`, in whole multiples of `step`.

    Sixteen bits halve the memory that a query reads, and hide the last digits, which vary with
    the number of threads that the linear algebra used.
    """

    products: Codes
    weights: Shorts
    step: float
    width: int

    @staticmethod
    def fitted(histories: Rows, width: int) -> "Ease":
        from scipy.linalg import lapack

        products = descending(count(histories.items, width))[:PRODUCTS]
        side = len(products)
        slots = np.full(width, -1, np.int32)
        slots[products] = np.arange(side)
        gram = _shared_buyers(histories.united(None, side, slots), side)
        gram[np.diag_indices(side)] += min(_RIDGE, len(histories) / 4)
        factor, _ = lapack.dpotrf(gram.T, overwrite_a=True)
        inverse, _ = lapack.dpotri(factor, overwrite_c=True)
        diagonal = inverse.diagonal().copy()
        np.fill_diagonal(inverse, 0)
        weights = inverse.T + inverse
        weights /= -diagonal
        step = float(np.float32(max(weights.max(), -weights.min(), 1e-9) / _STEPS))
        weights /= step
        return Ease(products, np.rint(weights, out=weights).astype(np.int16).ravel(), step, width)

    @cached_property
    def slots(self) -> Codes:
        """Each product's place in `products`, or one past their end."""
        slots = np.full(self.width, len(self.products), np.int32)
        slots[self.products] = np.arange(len(self.products))
        return slots

    def sums(self, seeds: Links) -> Singles:
        """Return, for each query, a score for each of `products`."""
        side = len(self.products)
        out = np.zeros((len(seeds.rows), side), np.float32)
        asked = (seeds.rows.starts, self.slots[seeds.rows.items], seeds.weights * self.step)
        kernels.add_rows(*asked, self.weights, side, out.ravel())
        return out


def _shared_buyers(histories: Rows, side: int) -> np.ndarray:
    buyers = Links.even(Rows.grouped(histories.items, side, histories.owners()))
    out = np.empty((side, side), np.float32)

    def count_rows(lo: int, hi: int) -> None:
        seeds = Links(Rows(buyers.rows.starts[lo : hi + 1], buyers.rows.items), buyers.weights)
        everything = Rows.repeated(np.arange(side), hi - lo)
        Links(histories).sums(seeds, everything, np.zeros(side, np.float32), out[lo:hi].ravel())

    run(count_rows, even_spans(side, 64))
    return out.astype(np.float64)
