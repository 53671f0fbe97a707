"""Every measure of a rule, derived from its four counts. docs/definitions.md has the formulas."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from alsobought.kernels.fisher import upper_tails
from alsobought.kernels.jit import Floats
from alsobought.runtime.parallel import even_spans, run

# The top of a list is picked from up to millions of rules, so a bound at the usual 95% would
# leave it full of flukes. Each of these bounds fails less than once in a million.
_BOUND_RISK = 1e-6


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


def _lift_bound(c: Counts, *, upper: bool) -> Floats:
    """Return lift times r, where k (r - 1 - ln r) = ln(1 / risk): Chernoff's bound on a count k."""
    counts, which = np.unique(c.both, return_inverse=True)
    gap = log(1 / _BOUND_RISK) / counts
    # Newton's method on ln r, from beyond the root, where it converges from one side.
    x = np.log(1 + 2 * gap + 2 * np.sqrt(gap)) if upper else -gap - np.sqrt(2 * gap)
    for _ in range(12):
        x -= (np.expm1(x) - x - gap) / np.expm1(x)
    bound: Floats = (counts * np.exp(x))[which] * c.total / c.independent
    return bound


def p_values(c: Counts, *, avoiding: bool = False) -> Floats:
    """Return the chance of so many shared orders, or with `avoiding` so few, by luck alone."""
    both, left, right = c.both, np.minimum(c.left, c.right), np.maximum(c.left, c.right)
    if avoiding:
        both, right = left - both, c.total - right
    out = np.empty(len(both))
    run(
        lambda lo, hi: upper_tails(both[lo:hi], left[lo:hi], right[lo:hi], c.total, out[lo:hi]),
        even_spans(len(out), 1 << 14),
    )
    return out


def q_values(p: Floats, log_candidates: Floats, *, step_up: bool) -> Floats:
    """Adjust p-values for the number of candidates, of which most are not among them.

    This is the Benjamini-Hochberg procedure with the absent candidates at p = 1, or without
    `step_up` Bonferroni's, which needs no knowledge of the other rules.
    """
    adjusted = p * np.exp(np.minimum(log_candidates, 700))
    if step_up:
        sequence = np.argsort(adjusted)
        by_rank = adjusted[sequence] / np.arange(1, len(p) + 1)
        adjusted[sequence] = np.minimum.accumulate(by_rank[::-1])[::-1]
    return np.minimum(adjusted, 1)


MEASURES: dict[str, Callable[[Counts], Floats]] = {
    "support": lambda c: c.both / c.total,
    "confidence": lambda c: c.both / c.left,
    "lift": lambda c: c.both * c.total / c.independent,
    "lift_lower": lambda c: _lift_bound(c, upper=False),
    "lift_upper": lambda c: _lift_bound(c, upper=True),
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
