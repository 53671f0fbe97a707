"""The methods. Each offers up to n products for each query, and the fallback does the rest."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from alsobought.kernels.jit import Flags, Singles
from alsobought.neighbours.fallback import from_rules, from_top_sellers
from alsobought.neighbours.offers import Offers, from_neighbours, tally
from alsobought.orders import Rows
from alsobought.recommender.explaining import explain, habit_reasons
from alsobought.recommender.links import Links, best_of, singles
from alsobought.recommender.queries import Queries
from alsobought.recommender.ranker import Ranker
from alsobought.recommender.signals import Signals


@dataclass(frozen=True)
class Settings:
    """What a method has besides the statistics: how many neighbours vote, and what it learnt."""

    k: int
    ranker: Ranker | None = None


@dataclass(frozen=True)
class Method:
    """`offer` must skip barred products and those ranked -1. `needs` are the tables it reads."""

    offer: Callable[[Queries, int, Settings], Offers]
    needs: tuple[str, ...] = ()
    ranks_repeats: bool = False  # if not, `favourites` answers for `kind="again"`


def _top_sellers(asked: Queries, n: int, _: Settings) -> Offers:
    wanted = np.full(len(asked), n, np.int32)
    return from_top_sellers(asked.known.sales, asked.barred, asked.ranks, wanted)


def _favourites(asked: Queries, n: int, _: Settings) -> Offers:
    placed = asked.known.timeline.orders_of(asked.customers)
    products, times = tally(placed, asked.known.orders.baskets, asked.barred, asked.ranks, n)
    why = habit_reasons(asked, products.positions_in(asked.own))
    offers = Offers.of("favourites", products, times / placed.sizes.repeat(products.sizes), why)
    # The classic baseline goes on with top sellers. A cart is better served by the fallback.
    short = np.flatnonzero((products.sizes < n) & (asked.carts.sizes == 0))
    if asked.kind == "again" or not len(short):
        return offers
    taken = Rows.joined([asked.barred, products]).at(short)
    more = from_top_sellers(asked.known.sales, taken, asked.ranks, n - products.sizes[short])
    return offers.followed_by(more, short)


def _rules(asked: Queries, n: int, _: Settings) -> Offers:
    known, wanted = asked.known, np.full(len(asked), n, np.int32)
    return from_rules(known.rules, known.sales, asked.seeds, asked.barred, asked.ranks, wanted)


def _neighbours(asked: Queries, n: int, settings: Settings) -> Offers:
    voters = asked.neighbours.first(settings.k)
    return from_neighbours(asked.known.histories, voters, asked.barred, asked.ranks, n)


def _ease(asked: Queries, n: int, _: Settings) -> Offers:
    ease = asked.known.ease
    sums = ease.sums(Links.even(asked.familiar))
    found = best_of(sums, ease.products, asked.barred, singles(asked.ranks >= 0), n)
    return _best("ease", asked, found.rows, found.weights, found.weights > 0, n)


def _ranker(asked: Queries, n: int, settings: Settings) -> Offers:
    assert settings.ranker
    signals = Signals(asked)
    candidates = signals.candidates
    # With neither a history nor a cart there is no signal, and top sellers are the honest answer.
    wanted = (asked.ranks[candidates.items] >= 0) & (asked.familiar.sizes > 0).repeat(
        candidates.sizes
    )
    wanted &= ~candidates.within(asked.barred)
    if asked.kind == "again":
        wanted &= signals.bought
    return _best("ranker", asked, candidates, settings.ranker.chances(signals, wanted), wanted, n)


def _best(source: str, asked: Queries, found: Rows, scores: Singles, keep: Flags, n: int) -> Offers:
    """Offer the first n of the kept products by score, and then by id. No score is negative."""
    found, scores = found.where(keep), scores[keep]
    keys = found.items - (scores.view(np.int32).astype(np.int64) << 32)
    sequence = keys.argsort() if len(found) == 1 else np.lexsort((keys, found.owners()))
    chosen = Rows(found.starts, sequence.astype(np.int32)).first(n)
    products = Rows(chosen.starts, found.items[chosen.items])
    return Offers.of(source, products, scores[chosen.items], explain(asked, products))


METHODS = {
    "top_sellers": Method(_top_sellers),
    "favourites": Method(_favourites, ranks_repeats=True),
    "rules": Method(_rules),
    "neighbours": Method(_neighbours, ("neighbours",)),
    "ease": Method(_ease, ("ease", "neighbours")),
    "ranker": Method(_ranker, Signals.NEEDS, ranks_repeats=True),
}
# The fallback, `favourites` and `max_per_aisle` serve every method.
COMMON_NEEDS = ("histories", "sales", "ranks", "timeline", "rules", "aisles")
