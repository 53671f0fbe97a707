"""All that the methods know about a shop. Each table is worked out when it is first needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alsobought.kernels import habits as habit
from alsobought.kernels.jit import Codes, Flags, Longs, Singles
from alsobought.neighbours.fallback import PairRules, Sales, least_rule_count
from alsobought.neighbours.search import nearest
from alsobought.orders import Orders, Rows
from alsobought.orders.rows import codes, count
from alsobought.recommender import kinship
from alsobought.recommender.ease import Ease
from alsobought.recommender.links import Links, singles
from alsobought.recommender.popularity import Popularity
from alsobought.recommender.timeline import Timeline
from alsobought.runtime.parallel import run, weighted_spans

RULES_KEPT = 200


@dataclass(frozen=True, eq=False)
class Statistics:
    """`orders` are in sequence. Each customer gets `k` neighbours, or only those in `asked` do."""

    orders: Orders
    k: int
    asked: Codes | None = None
    withheld: Codes | None = None

    def prepare(self, names: Sequence[str]) -> None:
        """Work out these tables now, on all cores, and not later on one thread of many."""
        for name in names:
            getattr(self, name)

    @cached_property
    def histories(self) -> Rows:
        return self.orders.histories

    @cached_property
    def sales(self) -> Sales:
        return Sales.of(self.orders)

    @cached_property
    def ranks(self) -> Codes:
        """Each product's place by popularity, or -1 for one that is `withheld` from every list."""
        ranks = self.orders.ranks.copy()
        if self.withheld is not None:
            ranks[self.withheld] = -1
        return ranks

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(self.orders)

    @cached_property
    def fully_dated(self) -> Flags:
        """Mark the customers all of whose orders have a usable date."""
        undated = self.orders.customer_of[~self.orders.has_usable_date]
        return np.equal(count(undated, len(self.orders.customers)), 0)

    @cached_property
    def rules(self) -> PairRules:
        frequent = codes(np.flatnonzero(self.sales.counts >= least_rule_count(len(self.orders))))
        return PairRules.mined(self.orders, frequent, self.ranks, min(RULES_KEPT, len(self.ranks)))

    @cached_property
    def confidences(self) -> Links:
        rules = self.rules.consequents
        return Links(rules, singles(self.rules.counts / np.repeat(self.sales.counts, rules.sizes)))

    @cached_property
    def neighbours(self) -> Rows:
        everyone = len(self.orders.customers)
        asked = codes(np.arange(everyone)) if self.asked is None else np.unique(self.asked)
        asked = asked[asked >= 0]
        return nearest(self.histories, self.orders.width, asked, self.k).rows.placed(
            asked, everyone
        )

    @cached_property
    def ease(self) -> Ease:
        # With no customers, each order stands for one.
        tastes = self.histories if len(self.histories) else self.orders.baskets
        return Ease.fitted(tastes, self.orders.width)

    @cached_property
    def by_orders(self) -> Links:
        return kinship.by_orders(self.orders, self.timeline.ages)

    @cached_property
    def by_buyers(self) -> Links:
        return kinship.by_buyers(self.orders)

    @cached_property
    def by_sequence(self) -> Links:
        return kinship.by_sequence(self.orders)

    @cached_property
    def by_name(self) -> Links:
        return kinship.by_name(self.orders)

    @cached_property
    def tastes(self) -> Singles:
        """For each product in each history, how much it marks that customer's recent orders."""

        def weigh(lo: int, hi: int) -> Singles:
            customers = codes(np.arange(lo, hi))
            own = self.histories.at(customers)
            recent = self.habits(customers, own)[:, habit.SLOW]
            lengths = np.sqrt(np.bincount(own.owners(), recent, len(own)))
            return singles(np.sqrt(recent) / np.repeat(lengths, own.sizes))

        return np.concatenate(run(weigh, weighted_spans(self.histories.starts, 1 << 18)))

    @cached_property
    def popularity(self) -> Popularity:
        return Popularity.of(self.orders, self.timeline, self.aisles)

    @cached_property
    def aisles(self) -> Codes:
        return self._shelves("aisle")

    @cached_property
    def departments(self) -> Codes:
        return self._shelves("department")

    @cached_property
    def shelf_count(self) -> int:
        """A number above every aisle's and department's, or 0 if the shop has none."""
        highest = int(max(self.aisles.max(), self.departments.max()))
        return highest and highest + 1

    @cached_property
    def aisle_products(self) -> Rows:
        return Rows.grouped(self.aisles, int(self.aisles.max()) + 1)

    @cached_property
    def everything(self) -> Singles:
        """A scale that lets every product through."""
        return np.ones(self.orders.width, np.float32)

    @cached_property
    def one_each(self) -> Longs:
        """The starts of a table that has one item for each product."""
        return np.arange(self.orders.width + 1)

    def _shelves(self, level: str) -> Codes:
        """Number a level of the hierarchy from 1. A product that has no place in it is 0."""
        if level not in self.orders.products.columns:
            return np.zeros(self.orders.width, np.int32)
        return codes(self.orders.products[level].rank("dense").fill_null(0).to_numpy())

    def habits(self, customers: Codes, own: Rows) -> Singles:
        """Return a row of `kernels.habits` columns for each product in these histories."""
        out = np.zeros((len(own.items), habit.HABITS), np.float32)
        baskets, timeline = self.orders.baskets, self.timeline
        tables = (timeline.visits, baskets.starts, baskets.items, timeline.days)
        habit.habits(customers, *tables, own.starts, own.items, len(self.ranks), out.ravel())
        return out
