"""Fill short lists from pair rules, and then from top sellers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from alsobought.kernels import votes as kernels
from alsobought.kernels.jit import Codes, Longs
from alsobought.neighbours.offers import Offers, tally
from alsobought.neighbours.reasons import Why, reasons
from alsobought.orders import Orders, Rows
from alsobought.orders.rows import NO_CODES, codes, count
from alsobought.runtime.parallel import run, weighted_spans

TOP_SELLERS = 200  # further down, a reason gives the share alone
_LONG_BASKET = 1000  # past this, it pays to prune a basket before its pairs are counted
# Lists are mined together if none bars more products than the first, or they need no more rules
# than the second.
_SHORT_HISTORY, _RULES_AT_ONCE = 256, 1 << 23


def least_rule_count(orders: int) -> int:
    """In a shop of any size, one or two shared orders are chance and make no rule to offer."""
    return 3 if orders >= 1000 else 1


@dataclass(frozen=True)
class Sales:
    """The number of orders, how many hold each product, and the products from the top down."""

    orders: int
    counts: Codes
    by_popularity: Codes

    @staticmethod
    def of(orders: Orders) -> "Sales":
        return Sales(len(orders), orders.order_counts, orders.by_popularity)


@dataclass(frozen=True)
class PairRules:
    """Each product's most confident consequents, best first.

    `merit` is a rule's place among them all: by confidence, then by the popularity of its
    consequent, and then of its antecedent.
    """

    consequents: Rows
    counts: Codes
    merit: Codes

    @staticmethod
    def ranked(consequents: Rows, counts: Codes, totals: Codes, ranks: Codes) -> "PairRules":
        left = consequents.owners()
        ties = (ranks[consequents.items].astype(np.int64) << 32) | ranks[left]
        merit = np.empty(len(counts), np.int32)
        merit[np.lexsort((ties, -counts / totals[left]))] = np.arange(len(counts))
        return PairRules(consequents, counts, merit)

    @staticmethod
    def mined(orders: Orders, antecedents: Codes, ranks: Codes, depth: int) -> "PairRules":
        """Find the best `depth` rules of these products, which must be in ascending order.

        One customer's habit makes no rule: they must not have placed half of its orders or more.
        """
        holders = orders.baskets.having(antecedents, orders.width)
        least = least_rule_count(len(orders))
        customers = orders.customer_of if len(orders.customers) else NO_CODES
        baskets = orders.baskets
        if baskets.sizes.max(initial=0) > _LONG_BASKET:
            baskets = _possible_consequents(orders, ranks, least, depth)
        found, counts = tally(
            holders, baskets, Rows.singles(antecedents), ranks, depth, least, customers
        )
        consequents = found.placed(antecedents, orders.width)
        return PairRules.ranked(consequents, counts, orders.order_counts, orders.ranks)

    def antecedents(self, rules: Codes) -> Codes:
        """Return the product on the left of each of these rules."""
        return codes(np.searchsorted(self.consequents.starts, rules, side="right") - 1)


def _possible_consequents(orders: Orders, ranks: Codes, least: int, depth: int) -> Rows:
    """Return the baskets without the products that cannot be among anything's best rules."""
    baskets, counts = orders.baskets, orders.order_counts
    possible = (ranks >= 0) & (counts >= least)
    # The products that one order alone has are tied in every rule, so only its first few can win.
    alone = baskets.where((possible & (counts == 1))[baskets.items])
    by_rank = alone.items[np.lexsort((ranks[alone.items], alone.owners()))]
    possible[by_rank[alone.places() > depth]] = False
    return baskets.where(possible[baskets.items])


# Given each list's seeds, its barred products and the number that it wants, makes offers by rules.
RuleOffers = Callable[[Rows, Rows, Codes], Offers]


def rules_needed(barred: Rows, wanted: Codes, width: int) -> Codes:
    """Return how many of each seed's rules fill each list, even if all that is barred is first."""
    return codes(np.minimum(barred.sizes + wanted, width))


def mining_on_demand(orders: Orders, ranks: Codes) -> RuleOffers:
    """Return a source of offers that mines only the rules that are asked for."""
    sales, width = Sales.of(orders), orders.width

    def for_group(seeds: Rows, barred: Rows, wanted: Codes) -> Offers:
        allowed, depth = ranks, int(rules_needed(barred, wanted, width).max())
        if len(seeds) == 1:
            allowed, depth = ranks.copy(), int(wanted[0])
            allowed[barred.items] = -1
        rules = PairRules.mined(
            orders, codes(np.flatnonzero(count(seeds.items, width))), allowed, depth
        )
        return from_rules(rules, sales, seeds, barred, ranks, wanted)

    def offers(seeds: Rows, barred: Rows, wanted: Codes) -> Offers:
        groups = list(_groups(np.argsort(barred.sizes), seeds, barred.sizes, width))
        parts = [for_group(seeds.at(each), barred.at(each), wanted[each]) for each in groups]
        return Offers.none(len(seeds)).followed_by(Offers.stacked(parts), np.concatenate(groups))

    return offers


def _groups(lists: Longs, seeds: Rows, barred_sizes: Codes, width: int) -> Iterator[Longs]:
    """Split lists, the least barred first, so that no group needs many rules of many seeds."""
    sizes = barred_sizes[lists]
    short = int(np.searchsorted(sizes, _SHORT_HISTORY, side="right"))
    if (
        len(lists) in (1, short)
        or int(sizes[-1]) * np.count_nonzero(count(seeds.at(lists).items, width)) <= _RULES_AT_ONCE
    ):
        yield lists
    else:
        for part in np.split(lists, [short or len(lists) // 2]):
            yield from _groups(part, seeds, barred_sizes, width)


def filled(
    offers: Offers,
    n: int,
    seeds: Rows,
    barred: Rows,
    ranks: Codes,
    sales: Sales,
    by_rules: RuleOffers,
) -> Offers:
    """Fill each list up to n. Its barred products, and those ranked -1, are never offered."""
    width = len(ranks)
    for stage in ("rules", "top_sellers"):
        short = np.flatnonzero(offers.products.sizes < n)
        if not len(short):
            break
        wanted = n - offers.products.sizes[short]
        taken = barred.take(short, width).beside(offers.products.take(short, width), width)
        if stage == "top_sellers":
            offers = offers.followed_by(from_top_sellers(sales, taken, ranks, wanted), short)
        elif seeds.sizes[short].any():
            offers = offers.followed_by(by_rules(seeds.take(short, width), taken, wanted), short)
    return offers


def _first_offers(
    lists: Rows, table: Rows, merit: Codes, barred: Rows, ranks: Codes, wanted: Codes
) -> Rows:
    """Return the positions in `table` of what each query takes from its lists."""
    n = int(wanted.max(initial=0))
    out = np.full((len(wanted), n), -1, np.int32)

    def merge(lo: int, hi: int) -> None:
        tables = (lists.starts[lo : hi + 1], lists.items, table.starts, table.items, merit)
        limits = (barred.starts[lo : hi + 1], barred.items, ranks, wanted[lo:hi], n)
        kernels.first_offers(*tables, *limits, out[lo:hi].ravel())

    run(merge, weighted_spans(lists.starts, max(1 << 16, len(ranks))))
    return Rows.from_sizes((out >= 0).sum(axis=1), out[out >= 0])


def from_rules(
    rules: PairRules, sales: Sales, seeds: Rows, barred: Rows, ranks: Codes, wanted: Codes
) -> Offers:
    """Score each product by the most confident pair rule that leads to it from one of the seeds."""
    taken = _first_offers(seeds, rules.consequents, rules.merit, barred, ranks, wanted)
    counts, left = rules.counts[taken.items], rules.antecedents(taken.items)
    totals = sales.counts[left]
    products = Rows(taken.starts, rules.consequents.items[taken.items])
    return Offers.of("rules", products, counts / totals, reasons(Why.RULE, counts, totals, left))


def from_top_sellers(sales: Sales, barred: Rows, ranks: Codes, wanted: Codes) -> Offers:
    """Score each product by its share of all orders."""
    ranking = Rows.one(sales.by_popularity)
    one_list = Rows.singles(np.zeros(len(wanted)))
    # With one list to take from, merit decides nothing.
    taken = _first_offers(one_list, ranking, ranking.items, barred, ranks, wanted)
    products = Rows(taken.starts, ranking.items[taken.items])
    counts = sales.counts[products.items]
    why = reasons(Why.TOP_SELLER, counts, sales.orders)
    why[taken.items >= TOP_SELLERS, 0] = Why.SELLS
    return Offers.of("top_sellers", products, counts / max(sales.orders, 1), why)
