"""Association rules, measured and ranked."""

from collections.abc import Callable
from dataclasses import replace
from math import comb, log
from typing import Any, Unpack

import numpy as np
import polars as pl

from alsobought.errors import OptionError, check_choice, check_number, check_whole, counted, option
from alsobought.kernels.jit import Floats
from alsobought.mining.itemsets import why_empty
from alsobought.mining.measures import MEASURES, p_values, q_values
from alsobought.mining.pool import Pool
from alsobought.mining.scope import LEVELS, groups_of, scope_of
from alsobought.mining.search import ANY_SIZE, Search
from alsobought.mining.splitting import Filters, Splits, find_splits, split_count
from alsobought.mining.thresholds import MAX_RESULTS, Miner, Threshold, describe, fraction
from alsobought.orders.ids import as_list
from alsobought.reading import ReadOptions
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log as notes

COUNTS = ("count", "antecedent_count", "consequent_count")
CHANCES = ("p_value", "q_value")


@public
def association_rules(
    data: Any,
    *,
    min_support: float | str | None = None,
    min_count: int | None = None,
    min_confidence: float | str | None = None,
    min_lift: float | None = None,
    max_lift: float | None = None,
    max_size: int | None = 2,
    max_consequents: int = 1,
    antecedent: Any = None,
    consequent: Any = None,
    exclude: Any = None,
    across: str | None = None,
    non_redundant: bool = False,
    significant: bool = False,
    fdr: float | str = 0.05,
    sort: str | None = None,
    ascending: bool = False,
    top: int | None = None,
    level: str = "product",
    by: str | None = None,
    max_results: int = MAX_RESULTS,
    **options: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Return rules such as "orders with pasta also have sauce", one for each direction.

    Thresholds are inclusive. Rules come by `lift_lower`, a lower confidence bound on lift, unless
    `sort` names another column. `max_size` counts the products on both sides, and None lifts it.
    `antecedent`, `consequent` and `exclude` take ids or names. With `top` and no threshold, it
    returns that many of the most frequent. `data` and any further options are those of
    `read_orders`.

    >>> baskets = [["apple", "egg"], ["apple", "egg"], ["apple", "egg"], ["apple"], ["milk"]]
    >>> rules = association_rules(baskets, min_support=0.5, min_confidence=0.8)
    >>> rules.select("antecedents", "consequents", "support", "confidence", "lift").rows()
    [(['egg'], ['apple'], 0.6, 1.0, 1.25)]
    """
    threshold = Threshold(fraction("min_support", min_support), min_count, top, max_results)
    confidence, rate = fraction("min_confidence", min_confidence, zero=True), fraction("fdr", fdr)
    check_number("min_lift", min_lift)
    check_number("max_lift", max_lift)
    if min_lift is not None and max_lift is not None and min_lift > max_lift:
        raise OptionError(
            f"{option('min_lift', min_lift)} is above {option('max_lift', max_lift)}; swap them."
        )
    check_whole("max_size", max_size, 2)
    check_whole("max_consequents", max_consequents)
    if across and level == LEVELS[-1]:
        raise OptionError(
            f"Nothing is above a department for {option('across')} to cross. Leave it out."
        )
    check_choice("across", across, LEVELS[LEVELS.index(level) + 1 :] if level in LEVELS else LEVELS)
    check_choice("sort", sort, (*COUNTS, *MEASURES, *CHANCES))
    largest = min(max_size or ANY_SIZE, ANY_SIZE)
    if max_consequents > 1 and largest == 2:
        notes.warning("A pair has one consequent; for more, raise %s.", option("max_size"))
    if rate != 0.05 and not significant:
        notes.warning("%s has no effect without %s.", option("fdr"), option("significant", True))

    scope = scope_of(data, options, level, by, exclude)
    orders = scope.orders
    filters = Filters(
        min(max_consequents, largest),
        confidence,
        min_lift,
        max_lift,
        orders.find_products(antecedent, "antecedent") if as_list(antecedent) else None,
        orders.find_products(consequent, "consequent") if as_list(consequent) else None,
        groups_of(orders, across, option("across", across)).codes
        if across and len(orders)
        else None,
        non_redundant,
    )
    by_frequency = (
        bool(top) and not threshold.given and sort in (None, "count", "support") and not ascending
    )
    segments = 1 if scope.segments is None else len(scope.segments)

    def chances(splits: Splits, pool: Pool) -> dict[str, Floats]:
        p = p_values(splits.counts(), avoiding=max_lift is not None and max_lift <= 1)
        candidates = _log_candidates(splits, pool, largest, filters.max_consequents) + log(
            max(segments, 1)
        )
        # A search for the top N has not seen the other rules, so it cannot lean on their ranks.
        return {"p_value": p, "q_value": q_values(p, candidates, step_up=not by_frequency)}

    def mine(pool: Pool, say: Callable[..., None]) -> pl.DataFrame:
        def attempt(search: Search) -> Splits:
            # A low limit on rules says nothing of the itemsets that they are drawn from.
            itemsets = replace(
                search, limit=max(search.limit, MAX_RESULTS * search.limit // max_results)
            )
            splits = find_splits(pool, itemsets, filters, search.limit)
            return (
                splits.only(chances(splits, pool)["q_value"] <= (rate or 0))
                if significant
                else splits
            )

        total = pool.total
        miner = Miner(
            attempt,
            Search(threshold.least_count(total), max_results, 1, largest),
            int(pool.counts.max(initial=0)),
        )
        splits, least = (
            miner.most_frequent(top)
            if top and by_frequency
            else miner.at_threshold(given=threshold.given)
        )
        if not by_frequency:
            say("%s", describe(threshold, least, total))
        say("%s", _funnel(splits, pool, least, level, largest))
        if not len(splits) and total:
            say("%s", _NONE_PASS if splits.candidates else why_empty(pool, 2, least))
        splits = splits.only(slice(top)) if by_frequency else splits
        counts = splits.counts()
        columns: dict[str, Any] = dict(
            zip(
                COUNTS,
                (each.astype(np.int64) for each in (counts.both, counts.left, counts.right)),
                strict=True,
            )
        )
        columns |= {name: measure(counts) for name, measure in MEASURES.items()} | chances(
            splits, pool
        )
        key = sort or ("count" if by_frequency else "lift_lower")
        sequence = np.argsort(
            columns[key] if ascending or key in CHANCES else -columns[key], kind="stable"
        )[:top]
        return _table(
            splits.only(sequence),
            orders.products,
            {name: values[sequence] for name, values in columns.items()},
        )

    return scope.tables(mine, max_results)


_NONE_PASS = "No rule passes the filters. Loosen one of them."


def _log_candidates(splits: Splits, pool: Pool, max_size: int, max_consequents: int) -> Floats:
    """Return the log of the number of tests that each rule has to answer for.

    That is every rule of its size that the products could form, frequent or not, times the
    number of sizes, which share the error rate equally.
    """
    products = int(np.count_nonzero(pool.counts))
    layers = max(min(max_size, pool.longest) - 1, 1)
    sizes = splits.table.sets.sizes[splits.rules[:, 0]]
    tests = [
        comb(products, size) * split_count(size, max_consequents) * layers
        for size in range(sizes.max(initial=0) + 1)
    ]
    return np.array([log(max(number, 1)) for number in tests])[sizes]


def _funnel(splits: Splits, pool: Pool, least: int, level: str, max_size: int) -> str:
    frequent = int((pool.counts >= least).sum())
    return (
        f"Frequent: {frequent:,} of {counted(int(np.count_nonzero(pool.counts)), level)}, and "
        f"{counted(splits.itemsets, 'pair' if max_size == 2 else 'larger set')}. "
        f"Kept {len(splits):,} of their {counted(splits.candidates, 'rule')}."
    )


def _table(splits: Splits, products: pl.DataFrame, columns: dict[str, Any]) -> pl.DataFrame:
    left, right = (
        splits.table.sets.take(splits.rules[:, side], products.height) for side in (1, 2)
    )
    sides = {
        "antecedents": left.as_lists(products["product"]),
        "consequents": right.as_lists(products["product"]),
        "antecedent_names": left.as_lists(products["name"]),
        "consequent_names": right.as_lists(products["name"]),
    }
    return pl.DataFrame(sides | columns)
