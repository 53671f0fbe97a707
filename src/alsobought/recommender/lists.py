"""Make whole lists: a method's offers, then the fallback, with so many from an aisle at most."""

import numpy as np

from alsobought.kernels.jit import Codes
from alsobought.neighbours.fallback import filled, from_rules
from alsobought.neighbours.offers import Offers
from alsobought.orders import Rows
from alsobought.orders.rows import codes
from alsobought.recommender.methods import METHODS, Method, Settings
from alsobought.recommender.queries import Queries
from alsobought.runtime.parallel import even_spans, run

_ROUND = 50  # the same for every n, so that a short list is the start of a longer one


def make_lists(
    asked: Queries, method: Method, settings: Settings, n: int, max_per_aisle: int | None = None
) -> Offers:
    """Return n products for each query, or as many as qualify."""
    n = min(n, len(asked.ranks))

    def make(part: Queries) -> Offers:
        if max_per_aisle is None:
            return _plain(part, method, settings, n)
        return _varied(part, method, settings, n, max_per_aisle)

    if not len(asked):
        return Offers.none(0)
    if len(asked) == 1:
        return make(asked)
    batches = asked.batches()
    spans = even_spans(len(batches), 1)
    return Offers.stacked(run(lambda i, _: make(asked.part(batches[i])), spans, "Making lists"))


def _plain(asked: Queries, method: Method, settings: Settings, n: int) -> Offers:
    known = asked.known
    if asked.kind == "again":
        return (method if method.ranks_repeats else METHODS["favourites"]).offer(asked, n, settings)
    offers = method.offer(asked, n, settings)
    if len(offers.scores) == n * len(asked):
        return offers

    def by_rules(seeds: Rows, barred: Rows, wanted: Codes) -> Offers:
        return from_rules(known.rules, known.sales, seeds, barred, asked.ranks, wanted)

    return filled(offers, n, asked.seeds, asked.barred, asked.ranks, known.sales, by_rules)


def _varied(asked: Queries, method: Method, settings: Settings, n: int, most: int) -> Offers:
    """Go down each list and skip what its aisle has no room for. Ask again, without full aisles."""
    known = asked.known
    lists = np.arange(len(asked))
    latest = offers = _plain(asked, method, settings, _ROUND)
    while True:
        products = offers.products
        aisles = known.aisles[products.items]
        before = _earlier_equals(products.owners().astype(np.int64) << 32 | aisles)
        fits = (before < most) | (aisles == 0)
        offers = offers.where(fits)
        lists = lists[(latest.products.sizes == _ROUND) & (offers.products.sizes[lists] < n)]
        if not len(lists):
            return offers.where(offers.products.places() < n)
        full = Rows(products.starts, aisles).where((before == most - 1) & (aisles > 0)).at(lists)
        closed = known.aisle_products.united(full, len(asked.ranks))
        passed = Rows.joined([offers.products.at(lists), closed])
        latest = _plain(asked.part(codes(lists), passed), method, settings, _ROUND)
        offers = offers.followed_by(latest, lists)


def _earlier_equals(keys: np.ndarray) -> np.ndarray:
    """Count, for each key, the equal ones before it."""
    sequence = keys.argsort(kind="stable")
    ordered, before = keys[sequence], np.empty(len(keys), np.int64)
    before[sequence] = np.arange(len(keys)) - ordered.searchsorted(ordered)
    return before
