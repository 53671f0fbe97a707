"""Frequent itemsets: all of them, the closed ones or the maximal ones."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Unpack

import numpy as np
import polars as pl

from alsobought.errors import LimitError, OptionError, check_choice, check_whole, counted, option
from alsobought.mining.families import Itemsets
from alsobought.mining.pool import Pool
from alsobought.mining.scope import scope_of
from alsobought.mining.search import ANY_SIZE, KINDS, Search
from alsobought.mining.thresholds import MAX_RESULTS, Miner, Threshold, describe, fraction
from alsobought.reading import ReadOptions
from alsobought.runtime.entry import public


@public
def frequent_itemsets(
    data: Any,
    *,
    min_support: float | str | None = None,
    min_count: int | None = None,
    kind: str = "all",
    min_size: int = 1,
    max_size: int | None = None,
    top: int | None = None,
    exclude: Any = None,
    level: str = "product",
    by: str | None = None,
    max_results: int = MAX_RESULTS,
    **options: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Return the sets of products that are bought together often, most frequent first.

    `kind` is "all", "closed" (no superset is in as many orders) or "maximal" (no superset is
    frequent). With `top` and no threshold, it returns that many of the most frequent. `data` and
    any further options are those of `read_orders`.

    >>> baskets = [["x", "y"], ["x", "z"], ["x", "z"], ["z"]]
    >>> frequent_itemsets(baskets, min_count=1, kind="maximal")["products"].to_list()
    [['x', 'z'], ['x', 'y']]
    """
    support = fraction("min_support", min_support)
    threshold = Threshold(support, min_count, top, max_results, segmented=by is not None)
    check_choice("kind", kind, KINDS)
    check_whole("min_size", min_size)
    check_whole("max_size", max_size)
    largest = min(max_size or ANY_SIZE, ANY_SIZE)
    if min_size > largest:
        raise OptionError(
            f"{option('min_size', min_size)} is above {option('max_size', largest)}; swap them."
        )
    if kind == "maximal" and top and not threshold.given:
        raise OptionError(
            f"Which sets are maximal depends on the threshold; give {option('min_count')} or "
            f"{option('min_support')}."
        )
    scope = scope_of(data, options, level, by, exclude)
    products = scope.orders.products

    def mine(pool: Pool, say: Callable[..., None]) -> pl.DataFrame:
        total = pool.total
        search = Search(threshold.least_count(total), threshold.limit, min_size, largest, kind)
        miner = itemset_miner(pool, search)
        if top and not threshold.given:
            found, least = miner.most_frequent(top, threshold.floor)
        else:
            found, least = miner.at_threshold(given=threshold.given, closed_helps=kind == "all")
            say("%s", describe(threshold, least, total))
        frequent = counted(int((pool.counts >= least).sum()), level)
        say(
            "%s of %s are frequent, and make %s.",
            frequent,
            f"{len(pool.counts):,}",
            counted(len(found), "itemset"),
        )
        if not len(found) and total:
            say("%s", why_empty(pool, min_size, least))
        found = found.head(top) if top else found
        return pl.DataFrame(
            {
                "products": found.sets.as_lists(products["product"]),
                "names": found.sets.as_lists(products["name"]),
                "count": found.counts.astype(np.int64),
                "support": found.counts / max(total, 1),
            }
        )

    return scope.tables(mine, threshold.limit)


def itemset_miner(pool: Pool, search: Search) -> Miner[Itemsets]:
    def attempt(search: Search) -> Itemsets:
        return pool.families(search).expanded(search.min_size, search.max_size)

    return Miner(attempt, search, int(pool.counts.max(initial=0)))


def why_empty(pool: Pool, size: int, least: int) -> str:
    """Say how frequent the best set of this size is."""
    noun = {1: "product", 2: "pair"}.get(size, f"set of {size}")
    if size >= len(pool.sizes):
        return f"There is no {noun}: no order has that many products."
    if size <= 2:
        with suppress(LimitError):
            best, _ = itemset_miner(pool, Search(1, MAX_RESULTS, size, size)).most_frequent(1)
            if len(best) and best.counts[0] < least:
                most = int(best.counts[0])
                return (
                    f"Nothing meets the threshold: the best {noun} reaches a support of "
                    f"{most / pool.total:.3g} ({counted(most, 'order')}). Try "
                    f"{option('min_count', most)}."
                )
    return f"No such set is in {counted(least, 'order')}. Try a lower {option('min_count')}."
