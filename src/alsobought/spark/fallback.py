"""The pair rules that fill short lists, for only the products that some list starts from.

Each task counts those products' companions in its own customers' baskets, and the counts are added
up. A best seller costs each task a little, and none much.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl

from alsobought.kernels.jit import Codes
from alsobought.neighbours.fallback import PairRules, least_rule_count
from alsobought.neighbours.recommendations import Request
from alsobought.orders import Rows
from alsobought.orders.rows import NO_CODES, codes, descending, running_total
from alsobought.runtime.parallel import weighted_spans
from alsobought.spark import sizes
from alsobought.spark.mail import Letters, Mail, task_slots
from alsobought.spark.mining import ClusterPool, Placed
from alsobought.spark.shop import Shop


@dataclass(frozen=True)
class Wanted:
    """How many of each product's rules could be needed."""

    depths: Codes


@dataclass(frozen=True)
class Rules:
    """Some products' rules. Each one's come best first."""

    antecedents: Codes
    consequents: Codes
    counts: Codes


def joined(parts: list[Rules], request: Request) -> PairRules:
    parts = [Rules(NO_CODES, NO_CODES, NO_CODES), *parts]
    left, right, counts = map(
        np.concatenate,
        zip(*((each.antecedents, each.consequents, each.counts) for each in parts), strict=True),
    )
    rules = Rows.grouped(left, len(request.ranks))
    ranks = codes(np.argsort(request.sales.by_popularity))
    consequents = Rows(rules.starts, right[rules.items])
    return PairRules.ranked(consequents, counts[rules.items], request.sales.counts, ranks)


def rules_for(shop: Shop, request: Request, wishes: Mail[Wanted], receivers: int) -> Mail[Rules]:
    """Write the rules that anyone wished for to each of the first addresses."""
    sales, ranks, width = request.sales, request.ranks, len(request.ranks)
    counters, least = shop.bucket_count, least_rule_count(sales.orders)
    companions = 2 * shop.survey.totals["items"] / max(sales.orders, 1)
    work = running_total(np.minimum(sales.counts * companions, width) + 1)
    tasks = sizes.parts(work[-1], sizes.PAIR_COUNTS, task_slots(shop.session))
    spans = weighted_spans(work, work[-1] / tasks + 1)

    def pool(_: int, letters: Iterator[Wanted]) -> Letters[Wanted]:
        wanted = Wanted(reduce(np.maximum, (each.depths for each in letters)))
        return ((address, wanted) for address in range(counters))

    def count(_: int, letters: Iterator[Wanted | Placed]) -> Letters[tuple[Codes, pl.DataFrame]]:
        held = list(letters)
        wanted = [each.depths for each in held if isinstance(each, Wanted)]
        parts = [each for each in held if isinstance(each, Placed)]
        if not wanted or not parts:
            return
        placed, seeds = Placed.stacked(parts), codes(np.flatnonzero(wanted[0]))
        frequent = sales.counts[placed.baskets.items] >= least
        placed = replace(placed, baskets=placed.baskets.where(frequent))
        holders = placed.baskets.having(seeds, width)
        for address, (lo, hi) in enumerate(spans):
            own = np.arange(*np.searchsorted(seeds, [lo, hi]))
            if len(own):
                pairs = _pair_counts(
                    placed, seeds[own], holders.take(own, len(placed.baskets)), ranks
                )
                yield address, (wanted[0][lo:hi], pairs)

    def add(address: int, letters: Iterator[tuple[Codes, pl.DataFrame]]) -> Letters[Rules]:
        (lo, hi), (depths, pairs) = spans[address], next(letters)
        for _, more in letters:
            pairs = _pooled(pl.concat([pairs, more]))
        is_habit = (pl.col("most") > 1) & (2 * pl.col("most") >= pl.col("count"))
        pairs = pairs.filter(pl.col("count") >= least, ~is_habit).sort("pair")
        keys, counts = pairs["pair"].to_numpy(), pairs["count"].to_numpy()
        sequence = descending(counts)
        best = Rows.grouped(codes(keys[sequence] >> 32) - lo, hi - lo, sequence)
        kept = best.items[best.places() < depths[best.owners()]]
        consequents = sales.by_popularity[keys[kept] & 0xFFFFFFFF]
        rules = Rules(codes(keys[kept] >> 32), consequents, counts[kept])
        return ((receiver, rules) for receiver in range(receivers))

    baskets = ClusterPool.of(shop).by_customer(counters, guests=True)
    return baskets.beside(wishes.then(pool, counters)).then(count, len(spans)).then(add, receivers)


def _pair_counts(placed: Placed, seeds: Codes, holders: Rows, ranks: Codes) -> pl.DataFrame:
    """Count each `pair` of a seed, in the high half, and a companion's rank, in the low half.

    `most` is the most of its orders that one customer placed.
    """
    rows, customers, parts = placed.baskets, placed.customers.codes, []
    buyers = np.where(customers < 0, -1 - np.arange(len(rows)), customers)  # a guest is one order
    for lo, hi in weighted_spans(running_total(holders.sums(rows.sizes[holders.items]))):
        orders = holders.items[holders.starts[lo] : holders.starts[hi]]
        baskets = rows.take(orders, len(ranks))
        left = np.repeat(np.repeat(seeds[lo:hi], holders.sizes[lo:hi]), baskets.sizes)
        right = ranks[baskets.items]
        lines = {
            "pair": (left.astype(np.int64) << 32) | right,
            "buyer": buyers[orders].repeat(baskets.sizes),
        }
        each = (
            pl.DataFrame(lines)
            .filter((right >= 0) & (baskets.items != left))
            .group_by(pl.all())
            .len()
        )
        parts.append(_pooled(each.select("pair", count="len", most="len")))
    return pl.concat(parts)


def _pooled(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.group_by("pair").agg(pl.sum("count").cast(pl.Int32), pl.max("most"))
