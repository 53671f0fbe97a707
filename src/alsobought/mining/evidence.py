"""How far a rule would hold for other customers. docs/evidence.md defines each column."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels import chance as kernels
from alsobought.kernels.jit import Floats, Longs
from alsobought.mining.expectation import expected_counts
from alsobought.mining.measures import Counts
from alsobought.mining.pool import Pool
from alsobought.mining.splitting import Splits
from alsobought.orders.rows import count, renumbering
from alsobought.runtime.lazy import lazy
from alsobought.runtime.parallel import even_spans, run

# The top of a list is picked from up to millions of rules, so bounds at the usual 95% would
# leave it full of flukes.
_BOUND_RISK = 1e-6


@dataclass(frozen=True)
class Evidence:
    """For each rule: its count, its distinct customers, and what chance would give it.

    `expected` and `variance` are of the count, if orders were independent, and `error` is how far
    `expected` may be off. `design_effect` is the number of the rule's orders that tell as much as
    one independent order would.
    """

    count: Floats
    customers: Longs
    expected: Floats
    variance: Floats
    error: Floats
    design_effect: Floats

    def only(self, chosen: NDArray[Any]) -> "Evidence":
        return Evidence(*(getattr(self, each.name)[chosen] for each in fields(self)))

    @lazy
    def least_count(self) -> Floats:
        """A lower bound on the mean count among as many other customers."""
        return self._bound(upper=False)

    @lazy
    def most_count(self) -> Floats:
        """The upper bound."""
        return self._bound(upper=True)

    def _bound(self, *, upper: bool) -> Floats:
        effective, out = self.count / self.design_effect, np.empty(len(self.count))
        surprise = log(1 / _BOUND_RISK)
        run(
            lambda lo, hi: kernels.poisson_bounds(effective[lo:hi], surprise, upper, out[lo:hi]),
            even_spans(len(out), 1 << 15),
        )
        return out * self.design_effect

    def p_values(self, *, avoiding: bool) -> Floats:
        """Return the chance of so many shared orders, or with `avoiding` so few, by luck alone.

        The count is taken to move in steps of the design effect, with a Poisson number of steps.
        """
        step, out = self.design_effect, np.empty(len(self.count))
        if avoiding:
            means = np.maximum(self.expected - self.error, self.expected / 2) / step
            counts = self.count / step + 1
        else:
            # Popular sides vary less than a Poisson count, so it is shifted to have their variance.
            most = self.expected + self.error
            means = (self.variance + self.error + (step - 1) * most) / step**2
            counts = means + (self.count - most).round(9) / step
        run(
            lambda lo, hi: kernels.poisson_tails(
                counts[lo:hi], means[lo:hi], not avoiding, out[lo:hi]
            ),
            even_spans(len(out), 1 << 14),
        )
        return out


def evidence_for(pool: Pool, splits: Splits, counts: Counts) -> Evidence:
    """Go through the baskets again, for the itemsets that these rules are made of."""
    if not len(splits):
        none = counts.both
        return Evidence(none, np.empty(0, np.int64), none, none, none, none)
    table, (whole, left, right) = splits.table, splits.rules.T
    is_side = count(splits.rules[:, 1:].ravel(), len(table)) > 0
    side_of, sides = renumbering(is_side), table.sets.at(np.flatnonzero(is_side))
    chance = expected_counts(pool, sides, table.counts[is_side], side_of[left], side_of[right])

    is_used = count(splits.rules.ravel(), len(table)) > 0
    row_of, repeats = renumbering(is_used), pool.repeats(table.sets.at(np.flatnonzero(is_used)))
    both_pairs, left_pairs, right_pairs = (
        repeats.pairs[row_of[side]].astype(np.float64) for side in (whole, left, right)
    )
    # Kish's design effect is 1 + sum n (n - 1) / sum n, over the customers' counts n. A rule with
    # few orders can hide its buyers' habits, so it is never taken to be less than what the two
    # sides' own repeats would give if they met at random.
    observed = both_pairs / np.maximum(counts.both, 1)
    at_random = left_pairs * right_pairs / max(repeats.order_pairs, 1)
    at_random *= counts.total / counts.independent
    customers = table.counts[whole] - repeats.extra_orders[row_of[whole]]
    return Evidence(counts.both, customers, *chance, 1 + np.maximum(observed, at_random))


def q_values(p: Floats, log_candidates: Floats) -> Floats:
    """Adjust p-values for the number of candidates, of which most are not among them.

    This is the Benjamini-Hochberg procedure with the absent candidates at p = 1.
    """
    adjusted = p * np.exp(np.minimum(log_candidates, 700))
    hopeful = np.flatnonzero(adjusted < len(p))  # any other comes to 1 or more at any rank
    sequence = hopeful[np.argsort(adjusted[hopeful])]
    by_rank = adjusted[sequence] / np.arange(1, len(sequence) + 1)
    adjusted[sequence] = np.minimum.accumulate(by_rank[::-1])[::-1]
    return np.minimum(adjusted, 1)


EVIDENCE: dict[str, Callable[[Evidence, Counts], NDArray[Any]]] = {
    "customers": lambda e, _: e.customers,
    "adjusted_lift": lambda e, _: e.count / e.expected,
    "strength": lambda e, _: e.least_count / (e.expected + e.error),
    # Where the bound is less than one customer's orders, other customers may well have none.
    "lift_lower": lambda e, c: (
        np.where(e.least_count < e.design_effect, 0, e.least_count) * c.total / c.independent
    ),
    "lift_upper": lambda e, c: e.most_count * c.total / c.independent,
}
