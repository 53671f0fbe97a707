"""A list of rules with its columns: tested, narrowed by its evidence, and sorted."""

from dataclasses import dataclass, replace
from math import comb, log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels.jit import Floats
from alsobought.mining.evidence import EVIDENCE, Evidence, evidence_for, q_values
from alsobought.mining.measures import MEASURES, Counts, fisher_p
from alsobought.mining.pool import Pool
from alsobought.mining.splitting import Splits, split_count
from alsobought.runtime.lazy import lazy

_COUNTS = ("count", "antecedent_count", "consequent_count")
_CHANCES = ("p_value", "q_value", "fisher_p")
COLUMNS = tuple(
    dict.fromkeys((*_COUNTS, "support", "confidence", "lift", *EVIDENCE, *MEASURES, *_CHANCES))
)


def default_sort(max_lift: float | None) -> tuple[str, bool]:
    """Return the column that rules come by, and whether it ascends."""
    return ("lift_upper", True) if max_lift is not None and max_lift < 1 else ("strength", False)


@dataclass(frozen=True)
class Testing:
    """The rules that a search could have given, and whether it looks for too few shared orders."""

    sizes: range
    max_consequents: int
    segments: int
    avoiding: bool

    def log_candidates(self, splits: Splits, pool: Pool) -> Floats:
        """Return the log of the number of tests that each rule has to answer for.

        That is every rule of its size that the products could form, frequent or not, times the
        number of sizes and of segments, which share the error rate equally.
        """
        products = int(np.count_nonzero(pool.counts))
        shares = max(min(self.sizes.stop, len(pool.sizes)) - self.sizes.start, 1) * self.segments
        sizes = splits.table.sets.sizes[splits.rules[:, 0]]
        tests = [
            comb(products, size) * split_count(size, self.max_consequents) * shares
            for size in range(sizes.max(initial=0) + 1)
        ]
        return np.array([log(max(number, 1)) for number in tests])[sizes]


@dataclass(frozen=True)
class _Tested:
    evidence: Evidence
    p_values: Floats
    q_values: Floats


@dataclass(frozen=True)
class Rules:
    """The evidence is gathered on first use, so a trial of a threshold seldom pays for it."""

    splits: Splits
    pool: Pool
    testing: Testing
    inherited: _Tested | None = None  # from the longer list that these rules were chosen from

    def __len__(self) -> int:
        return len(self.splits)

    @lazy
    def _counts(self) -> Counts:
        return self.splits.counts()

    @lazy
    def _tested(self) -> _Tested:
        if self.inherited:
            return self.inherited
        evidence = evidence_for(self.pool, self.splits, self._counts)
        p = evidence.p_values(avoiding=self.testing.avoiding)
        return _Tested(
            evidence, p, q_values(p, self.testing.log_candidates(self.splits, self.pool))
        )

    def column(self, name: str) -> NDArray[Any]:
        """Return one of `COLUMNS`."""
        if name in _COUNTS:
            sets = self.splits.rules[:, _COUNTS.index(name)]
            return self.splits.table.counts[sets].astype(np.int64)
        if name in MEASURES:
            return MEASURES[name](self._counts)
        if name in EVIDENCE:
            return EVIDENCE[name](self._tested.evidence, self._counts)
        if name == "fisher_p":
            return fisher_p(self._counts, avoiding=self.testing.avoiding)
        return self._tested.p_values if name == "p_value" else self._tested.q_values

    def passing(self, min_customers: int | None, fdr: float | None) -> "Rules":
        """Keep the rules with so many customers, that also pass at this false-discovery rate."""
        rules = self._only(self.column("q_value") <= fdr) if fdr else self
        return rules._only(rules.column("customers") >= min_customers) if min_customers else rules

    def ranked(self, key: str, *, ascending: bool, top: int | None) -> "Rules":
        """Sort by a column. Among equals, an itemset's rules are together, most confident first."""
        values = self.column(key) if ascending or key in _CHANCES else -self.column(key)
        whole, left, _ = self.splits.rules.T
        # The rules are in the sequence of their itemsets already, which makes the first sort quick.
        ties = (whole.astype(np.int64) << 32 | self.splits.table.counts[left]).argsort(
            kind="stable"
        )
        return self._only(ties[values[ties].argsort(kind="stable")[:top]])

    def _only(self, chosen: NDArray[Any]) -> "Rules":
        tested = self._tested
        kept = _Tested(
            tested.evidence.only(chosen), tested.p_values[chosen], tested.q_values[chosen]
        )
        return replace(self, splits=self.splits.only(chosen), inherited=kept)
