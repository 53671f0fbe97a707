"""The textbook measures of a rule, from its four counts. docs/definitions.md has the formulas."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alsobought.kernels.fisher import upper_tails
from alsobought.kernels.jit import Floats
from alsobought.runtime.parallel import even_spans, run


@dataclass(frozen=True)
class Counts:
    """The orders that hold both sides, the left, the right, and all orders."""

    both: Floats
    left: Floats
    right: Floats
    total: float

    @cached_property
    def independent(self) -> Floats:
        """What `both * total` would be if the sides had nothing to do with each other."""
        return self.left * self.right

    @cached_property
    def excess(self) -> Floats:
        return self.both * self.total - self.independent


def _ratio(above: Floats, below: Floats, undefined: float) -> Floats:
    return np.divide(above, below, out=np.full_like(above, undefined), where=below != 0)


def fisher_p(c: Counts, *, avoiding: bool = False) -> Floats:
    """Return Fisher's exact test of so many shared orders, or with `avoiding` so few."""
    both, left, right = c.both, np.minimum(c.left, c.right), np.maximum(c.left, c.right)
    if avoiding:
        both, right = left - both, c.total - right
    out = np.empty(len(both))
    run(
        lambda lo, hi: upper_tails(both[lo:hi], left[lo:hi], right[lo:hi], c.total, out[lo:hi]),
        even_spans(len(out), 1 << 14),
    )
    return out


MEASURES: dict[str, Callable[[Counts], Floats]] = {
    "support": lambda c: c.both / c.total,
    "confidence": lambda c: c.both / c.left,
    "lift": lambda c: c.both * c.total / c.independent,
    "leverage": lambda c: c.excess / c.total**2,
    "conviction": lambda c: _ratio(
        c.left * (c.total - c.right), c.total * (c.left - c.both), np.inf
    ),
    "jaccard": lambda c: c.both / (c.left + c.right - c.both),
    "kulczynski": lambda c: c.both * (c.left + c.right) / (2 * c.independent),
    "zhangs_metric": lambda c: _ratio(
        c.excess, np.maximum(c.both * (c.total - c.left), c.left * (c.right - c.both)), 0
    ),
    "certainty": lambda c: _ratio(c.excess, c.left * (c.total - c.right), 0),
}
