"""Association rules, measured and ranked."""

from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum
from typing import Any, Unpack

import numpy as np
import polars as pl

from alsobought.errors import OptionError, check_choice, check_number, check_whole, counted, option
from alsobought.mining.itemsets import why_empty
from alsobought.mining.pool import Pool
from alsobought.mining.ranking import COLUMNS, Rules, Testing, default_sort
from alsobought.mining.scope import groups_of, scope_of
from alsobought.mining.search import ANY_SIZE, Search
from alsobought.mining.splitting import Filters, Splits, find_splits
from alsobought.mining.thresholds import MAX_RESULTS, Miner, Threshold, describe, fraction
from alsobought.orders.core import LEVELS
from alsobought.orders.ids import as_list
from alsobought.reading import ReadOptions
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log as notes


class _Size(IntEnum):
    """The default of `max_size`. It lets a least size alone ask for rules of just that size."""

    SAME_AS_MIN_SIZE = 2


@public
def association_rules(
    data: Any,
    *,
    min_support: float | str | None = None,
    min_count: int | None = None,
    min_customers: int | None = None,
    min_confidence: float | str | None = None,
    min_lift: float | None = None,
    max_lift: float | None = None,
    min_size: int = 2,
    max_size: int | None = _Size.SAME_AS_MIN_SIZE,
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

    Thresholds are inclusive, and `min_customers` is one on a rule's distinct customers. Rules come
    by `strength`, a lower bound on the lift that is left after allowing for basket sizes and repeat
    buyers, unless `sort` names another column; `top` keeps the first rows. With `max_lift` below 1
    they come by `lift_upper`, from the lowest. `min_size` and `max_size` count the products on both
    sides, and None lifts the limit. `antecedent`, `consequent` and `exclude` take ids, names, or
    scopes such as `"aisle:milk"`. `data` and any further options are those of `read_orders`.

    >>> baskets = [["apple", "egg"], ["apple", "egg"], ["apple", "egg"], ["apple"], ["milk"]]
    >>> rules = association_rules(baskets, min_support=0.5, min_confidence=0.8)
    >>> rules.select("antecedents", "consequents", "support", "confidence", "lift").rows()
    [(['egg'], ['apple'], 0.6, 1.0, 1.25)]
    """
    check_whole("min_count", min_count)
    check_whole("min_customers", min_customers)
    least_orders = max(min_count or 0, min_customers or 0) or None
    support = fraction("min_support", min_support)
    threshold = Threshold(support, least_orders, top, max_results, segmented=by is not None)
    confidence, rate = fraction("min_confidence", min_confidence, zero=True), fraction("fdr", fdr)
    check_number("min_lift", min_lift)
    check_number("max_lift", max_lift)
    if min_lift is not None and max_lift is not None and min_lift > max_lift:
        raise OptionError(
            f"{option('min_lift', min_lift)} is above {option('max_lift', max_lift)}; swap them."
        )
    check_whole("min_size", min_size, 2)
    check_whole("max_size", max_size, 2)
    check_whole("max_consequents", max_consequents)
    if across and level == LEVELS[-1]:
        raise OptionError(
            f"Nothing is above a department for {option('across')} to cross. Leave it out."
        )
    check_choice("across", across, LEVELS[LEVELS.index(level) + 1 :] if level in LEVELS else LEVELS)
    check_choice("sort", sort, COLUMNS)
    largest = min(
        min_size if max_size is _Size.SAME_AS_MIN_SIZE else max_size or ANY_SIZE, ANY_SIZE
    )
    if min_size > largest:
        raise OptionError(
            f"{option('min_size', min_size)} is above {option('max_size', largest)}; swap them."
        )
    if max_consequents > 1 and largest == 2:
        notes.warning("A pair has one consequent; for more, raise %s.", option("max_size"))
    if rate != 0.05 and not significant:
        notes.warning("%s has no effect without %s.", option("fdr"), option("significant", True))

    scope = scope_of(data, options, level, by, exclude)
    orders = scope.orders
    filters = Filters(
        min_size,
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
        or_expected=max_lift is not None and not threshold.given,
    )
    testing = Testing(
        range(min_size, largest + 1),
        filters.max_consequents,
        1 if scope.segments is None else max(len(scope.segments), 1),
        avoiding=max_lift is not None and max_lift <= 1,
    )
    key, rising = (sort, False) if sort else default_sort(max_lift)
    ascending = ascending or rising
    most_frequent = top if sort in ("count", "support") and not ascending else None

    def mine(pool: Pool, say: Callable[..., None]) -> pl.DataFrame:
        def attempt(search: Search) -> Rules:
            # A low limit on rules says nothing of the itemsets that they are drawn from.
            itemsets = replace(
                search, limit=max(search.limit, MAX_RESULTS * search.limit // threshold.limit)
            )
            rules = Rules(find_splits(pool, itemsets, filters, search.limit), pool, testing)
            return rules.passing(min_customers, rate if significant else None)

        total = pool.total
        miner = Miner(
            attempt,
            Search(threshold.least_count(total), threshold.limit, 1, largest),
            int(pool.counts.max(initial=0)),
        )
        rules, least = miner.at_threshold(given=threshold.given)
        if most_frequent and len(rules) < most_frequent and not threshold.given:
            rules, least = miner.most_frequent(most_frequent, threshold.floor)
        say("%s", describe(threshold, least, total, or_expected=filters.or_expected))
        say("%s", _funnel(rules.splits, pool, least, level, largest))
        if not len(rules) and total:
            say("%s", _NONE_PASS if rules.splits.candidates else why_empty(pool, min_size, least))
        rules = rules.ranked(key, ascending=ascending, top=top)
        return _table(rules.splits, orders.products, {name: rules.column(name) for name in COLUMNS})

    return scope.tables(mine, threshold.limit)


_NONE_PASS = "No rule passes the filters. Loosen one of them."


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
