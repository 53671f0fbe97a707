"""Settle on a least count: the user's, one for a top N, or one from the data's size.

Fractions are compared as correctly rounded quotients, so 7 of 25 meets 0.28 and 5 of 6 meets
`5 / 6`. A threshold is never multiplied out.
"""

from collections.abc import Callable, Sized
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from math import isqrt, sqrt
from time import monotonic
from typing import Any, Generic, TypeVar

from alsobought.errors import LimitError, OptionError, check_whole, counted, option
from alsobought.kernels.families import TOO_MANY_SETS
from alsobought.mining.families import TooMany
from alsobought.mining.search import Search

MAX_RESULTS = 10_000_000
# A trial only has to show that a setting is workable, and must be quick about it.
_TRIAL_RESULTS = 1_000_000
_TRIAL_SECONDS = 6.0
# Fewer orders than this are a worked example, in which a single order is worth showing.
_EXAMPLE_ORDERS = 10

Found = TypeVar("Found", bound=Sized)


def fraction(name: str, value: float | str | None, *, zero: bool = False) -> float | None:
    """Read `0.0001` or `"0.01%"`."""
    if value is None:
        return None
    text = str(value).strip().replace(",", ".")
    try:
        written = text.removesuffix("%")
        number = Fraction(written) if "/" in written else Decimal(written)
        share = float(number / 100 if text.endswith("%") else number)
    except (ArithmeticError, ValueError):
        share = -1.0
    if not (0 < share <= 1 or (zero and share == 0)):
        orders = f" For a number of orders, use {option('min_count')}." * (name == "min_support")
        raise OptionError(
            f"{option(name)} is {value}; give a fraction {'from 0' if zero else 'above 0'} up to "
            f"1, such as 0.01, or a percentage, such as 1%.{orders}"
        )
    return share


@dataclass(frozen=True)
class Threshold:
    """How frequent a result must be, and how many results there may be."""

    min_support: float | None
    min_count: int | None
    top: int | None
    max_results: int
    segmented: bool = False

    def __post_init__(self) -> None:
        for name in ("min_count", "top", "max_results"):
            check_whole(name, getattr(self, name))

    @property
    def given(self) -> bool:
        return self.min_support is not None or self.min_count is not None

    @property
    def limit(self) -> int:
        """The most results: `max_results`, or as many as a table can hold."""
        return min(self.max_results, TOO_MANY_SETS - 1)

    @property
    def floor(self) -> int:
        """The lowest count that a search for the top N may come down to."""
        return 2 if self.segmented else 1

    def least_count(self, orders: int) -> int:
        if not self.given:
            return max(self.floor if orders < _EXAMPLE_ORDERS else 2, round(sqrt(orders) / 10))
        least = max(1, int((self.min_support or 0) * orders) - 1)
        while self.min_support and orders and least / orders < self.min_support:
            least += 1
        return min(max(least, self.min_count or 1), (1 << 31) - 1)


@dataclass(frozen=True)
class Miner(Generic[Found]):
    """Runs a search at whatever count is needed. `highest` is the top product's count."""

    attempt: Callable[[Search], Found]
    search: Search
    highest: int

    def at_threshold(self, *, given: bool, closed_helps: bool = False) -> tuple[Found, int]:
        """Return the results and the count used. A count that the user gave never rises."""
        try:
            wanted = (
                self.search
                if given
                else replace(self.search, limit=min(self.search.limit, _TRIAL_RESULTS))
            )
            return self.attempt(wanted), wanted.min_count
        except TooMany as excess:
            problem = str(excess)
        if not given and (workable := self._workable_count(self.search.min_count, None)):
            return self.attempt(replace(self.search, min_count=workable)), workable
        raise self._refusal(problem, self.search.min_count, closed_helps)

    def most_frequent(self, n: int, floor: int = 1) -> tuple[Found, int]:
        """Lower the count until there are n results, or until it reaches the floor."""
        too_high, found = (
            self.highest + 1,
            self.attempt(replace(self.search, min_count=self.highest + 1)),
        )
        for limit in (min(max(200_000, 4 * n), self.search.limit), self.search.limit):
            too_low = 0
            while too_high > max(too_low + 1, floor) and len(found) < n:
                least = (too_high + too_low) // 2 if too_low else max(too_high * 2 // 5, floor)
                try:
                    found, too_high = (
                        self.attempt(replace(self.search, min_count=least, limit=limit)),
                        least,
                    )
                except TooMany as excess:
                    too_low, problem = least, str(excess)
        if len(found) < n and too_low:
            raise self._refusal(problem, too_low, closed_helps=False)
        return found, too_high

    def _yields(self, deadline: float | None, **changes: Any) -> int | None:
        limit = min(self.search.limit, _TRIAL_RESULTS)
        try:
            return len(
                self.attempt(replace(self.search, limit=limit, deadline=deadline, **changes))
            )
        except TooMany:
            return None

    def _workable_count(self, too_low: int, deadline: float | None) -> int | None:
        high, workable = self.highest + 1, None
        while high > max(too_low + 1, 1.1 * too_low) and not (
            workable and deadline and monotonic() > deadline
        ):
            least = max(isqrt(too_low * high), too_low + 1)
            results = self._yields(deadline and max(deadline, monotonic() + 1), min_count=least)
            too_low, high = (least, high) if results is None else (too_low, least)
            workable = least if results else workable
        return workable

    def _refusal(self, problem: str, least: int, closed_helps: bool) -> LimitError:
        """Try out some ways round the limit, and name those that work."""
        ways = []
        if workable := self._workable_count(least, monotonic() + _TRIAL_SECONDS / 2):
            ways.append(option("min_count", workable))
        deadline = monotonic() + _TRIAL_SECONDS / 3
        for size in (3, 2):
            if self.search.min_size <= size < self.search.max_size and self._yields(
                deadline, min_count=least, max_size=size
            ):
                ways.append(option("max_size", size))
                break
        if closed_helps and self._yields(
            monotonic() + _TRIAL_SECONDS / 6, min_count=least, kind="closed"
        ):
            ways.append(option("kind", "closed"))
        if not ways and self.search.min_size <= 2 < self.search.max_size:
            # Products that are in nearly every order run away at any count.
            pairs = replace(self, search=replace(self.search, max_size=2))
            if workable := pairs._workable_count(least, monotonic() + _TRIAL_SECONDS / 3):
                ways.append(f"{option('max_size', 2)} with {option('min_count', workable)}")
        advice = (
            f"Any one of these would do: {', or '.join(ways)}."
            if ways
            else f"Raise {option('min_count')}."
        )
        if self.search.limit < TOO_MANY_SETS - 1:
            advice += f" With enough memory, {option('max_results')} lifts the limit."
        return LimitError(
            f"There are {problem} at a count of {least:,}, which is past the limit. {advice}"
        )


def describe(threshold: Threshold, least: int, orders: int, *, or_expected: bool = False) -> str:
    """Say what count is in force, and whether it was chosen for the user."""
    words = f"at least {counted(least, 'order')} (support {least / max(orders, 1):.3g})"
    if threshold.given:
        return f"Threshold: {words}."
    if or_expected:
        words += ", seen or expected by chance"
    return f"No threshold given, so using {words}. {option('min_support')} sets another."
