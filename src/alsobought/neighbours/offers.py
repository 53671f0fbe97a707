"""Fill lists of n products from neighbours' votes, then rules, then top sellers."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.kernels import votes as kernels
from alsobought.kernels.jit import Codes
from alsobought.orders import Orders, Rows
from alsobought.orders.columns import pick
from alsobought.orders.rows import codes, count, renumbering
from alsobought.reading.coded import number
from alsobought.runtime.parallel import run, weighted_spans

# In a shop of any size, one or two shared orders are chance and make no rule worth offering.
_RULE_COUNT, _SMALL_SHOP = 3, 1000


@dataclass(frozen=True)
class Offers:
    """One source's products for some lists, with a score and a reason for each."""

    source: str
    lists: NDArray[np.int64]
    products: Rows
    scores: NDArray[np.float64]
    reasons: pl.Series


def _tally(
    voters: Rows, table: Rows, barred: Rows, ranks: Codes, n: int, least: int = 1
) -> tuple[Rows, Codes]:
    out = np.zeros((len(voters), n, 2), np.int32)

    def tally(lo: int, hi: int) -> None:
        tables = (voters.starts[lo : hi + 1], voters.items, table.starts, table.items)
        kernels.tally(
            *tables, barred.starts[lo : hi + 1], barred.items, ranks, n, out[lo:hi].ravel()
        )

    run(tally, weighted_spans(voters.starts, max(1 << 15, len(ranks) // 4)), "Counting votes")
    found = out[:, :, 1] >= least
    return Rows.from_sizes(found.sum(axis=1), out[:, :, 0][found]), codes(out[:, :, 1][found])


def from_neighbours(orders: Orders, neighbours: Rows, barred: Rows, ranks: Codes, n: int) -> Offers:
    """Score each product by the neighbours who bought it. Products ranked -1 are not offered."""
    products, votes = _tally(neighbours, orders.histories, barred, ranks, n)
    asked = np.repeat(neighbours.sizes, products.sizes)
    which, firsts = number((asked.astype(np.int64) << 32) | votes)
    reasons = [
        "the most similar customer buys it"
        if of == 1
        else f"{some} of the {of} most similar customers buy{'s' * (some == 1)} it"
        for some, of in zip(votes[firsts].tolist(), asked[firsts].tolist(), strict=True)
    ]
    reason = pick(pl.Series(reasons, dtype=pl.String), which)
    return Offers(
        "neighbours", np.arange(len(neighbours)), products, votes.astype(np.float64), reason
    )


def _first_offers(
    lists: Rows, table: Rows, merit: Codes, barred: Rows, wanted: Codes, width: int
) -> Rows:
    """Return the positions in `table` of what each query takes from its lists."""
    n = int(wanted.max())
    out = np.full((len(wanted), n), -1, np.int32)

    def merge(lo: int, hi: int) -> None:
        tables = (lists.starts[lo : hi + 1], lists.items, table.starts, table.items, merit)
        kernels.first_offers(
            *tables,
            barred.starts[lo : hi + 1],
            barred.items,
            wanted[lo:hi],
            width,
            n,
            out[lo:hi].ravel(),
        )

    run(merge, weighted_spans(lists.starts, max(1 << 16, width)))
    return Rows.from_sizes((out >= 0).sum(axis=1), out[out >= 0])


def _shares(counts: Codes, totals: Codes | int) -> pl.Series:
    return pl.Series(
        [
            f"{share:.0f}%" if share >= 9.95 else f"{share:.2g}%"
            for share in (100 * (counts / totals)).tolist()
        ],
        dtype=pl.String,
    )


def from_rules(
    orders: Orders, lists: NDArray[np.int64], seeds: Rows, barred: Rows, ranks: Codes, wanted: Codes
) -> Offers:
    """Score each product by the most confident pair rule that leads to it from one of the seeds."""
    used = count(seeds.items, orders.width) > 0
    antecedents = codes(np.flatnonzero(used))
    least = _RULE_COUNT if len(orders) >= _SMALL_SHOP else 1
    # So many rules of each seed are enough, even if all that is barred comes first.
    depth = min(int((barred.sizes + wanted).max()), orders.width)
    orders_of = orders.baskets.having(antecedents, orders.width)
    rules, counts = _tally(
        orders_of, orders.baskets, Rows.singles(antecedents), ranks, depth, least
    )
    left = antecedents[rules.owners()]
    totals = orders.order_counts[left]
    merit = codes(
        np.argsort(np.lexsort((orders.ranks[left], orders.ranks[rules.items], -counts / totals)))
    )
    seeds = Rows(seeds.starts, renumbering(used)[seeds.items])
    taken = _first_offers(seeds, rules, merit, barred, wanted, orders.width)
    chosen, which = np.unique(taken.items, return_inverse=True)
    reasons = (
        "in "
        + _shares(counts[chosen], totals[chosen])
        + " of orders with "
        + pick(orders.products["name"], left[chosen])
    )
    scores = (counts / totals)[taken.items]
    return Offers(
        "rules", lists, Rows(taken.starts, rules.items[taken.items]), scores, pick(reasons, which)
    )


def from_top_sellers(
    orders: Orders, lists: NDArray[np.int64], barred: Rows, ranks: Codes, wanted: Codes
) -> Offers:
    """Score each product by its share of all orders."""
    ranking = orders.by_popularity[ranks[orders.by_popularity] >= 0]
    one_list = Rows.singles(np.zeros(len(wanted)))
    taken = _first_offers(
        one_list,
        Rows.repeated(ranking, 1),
        codes(np.arange(len(ranking))),
        barred,
        wanted,
        orders.width,
    )
    counts = orders.order_counts[ranking[: taken.items.max(initial=0) + 1]]
    reasons = "a top seller, in " + _shares(counts, len(orders)) + " of all orders"
    scores = counts[taken.items] / max(len(orders), 1)
    return Offers(
        "top_sellers",
        lists,
        Rows(taken.starts, ranking[taken.items]),
        scores,
        pick(reasons, taken.items),
    )
