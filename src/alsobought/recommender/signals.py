"""The ranker's candidates and their signals. Training and serving both come through here."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from alsobought.kernels import habits as habit
from alsobought.kernels.jit import Flags, OutSingles, Singles
from alsobought.kernels.links import scale_to_peak
from alsobought.orders import Orders, Rows
from alsobought.recommender import popularity
from alsobought.recommender.links import Links, best_of, singles
from alsobought.recommender.queries import Queries
from alsobought.runtime.lazy import lazy

_SPREAD = (
    *("votes", "tastes", "history_buyers", "history_orders", "history_names", "sequence", "ease"),
    *("cart_rules", "cart_orders", "cart_buyers", "cart_names", "cart_hop", "cart_ease"),
    *("best_cart_rule", "best_cart_order"),
)
_SHELVES = ("aisle", "department", "cart_aisle")
_CUSTOMER = ("orders", "history", "basket", "last_basket", "novelty", "absence", "gap", "cart")
_HABITS = (
    *habit.COLUMNS,
    *("rate", "slow_rate", "medium_rate", "fast_rate", "portion_rate", "rate_since_first"),
    *("due", "due_by_days", "aisle_part", "place", "expected"),
)
NAMES = (
    *_SPREAD,
    *(f"{name}_of_best" for name in _SPREAD),
    *popularity.COLUMNS,
    "since_last_visit",
    *_SHELVES,
    *_CUSTOMER,
    *_HABITS,
)
_ROW = {name: row for row, name in enumerate(NAMES)}
# How many new products each source puts forward.
_FROM_TREND, _FROM_EACH, _FROM_CART = 100, 60, 40
_HOP = 20


def neighbours_weighed(orders: Orders) -> int:
    """Return a hundred or, to keep the model small in a shop of over 500,000 customers, fewer."""
    return max(10, min(100, 50_000_000 // max(len(orders.customers), 1)))


@dataclass(frozen=True, eq=False)
class Signals:
    """Each query's candidates are its whole history, and then new products.

    No signal depends on what is excluded or in stock, so a filter never reorders a list.
    """

    asked: Queries
    NEEDS: ClassVar = (
        *("neighbours", "ease", "by_orders", "by_buyers", "by_sequence", "by_name", "tastes"),
        *("popularity", "departments", "rules", "aisles"),
    )

    @lazy
    def candidates(self) -> Rows:
        asked = self.asked
        proposed = self._proposals(asked.known.everything)
        if asked.stocked is not None:
            proposed += self._proposals(asked.stocked)
        return Rows.joined([asked.own, *proposed]).distinct(len(asked.ranks))

    @lazy
    def bought(self) -> Flags:
        """Mark the candidates that are in the customer's history."""
        return self.candidates.places() < self.asked.own.sizes[self.candidates.owners()]

    @lazy
    def columns(self) -> Singles:
        """A row for each of `NAMES`, with a value for each candidate."""
        out = np.zeros((len(NAMES), len(self.candidates.items)), np.float32)
        self._spread(out)
        self._products(out)
        self._customers(out)
        self._habits(out)
        return out

    @lazy
    def _history(self) -> Links:
        """The history as seeds: what was bought often and lately weighs most."""
        return Links(self.asked.own, np.sqrt(self._rates))

    @lazy
    def _rates(self) -> Singles:
        """The share of the customer's orders that hold each product. Recent orders weigh most."""
        placed = self.asked.known.timeline.placed(self.asked.customers)
        in_all = _had_it_been_in_all(habit.SLOW, placed).repeat(self.asked.own.sizes)
        return self.asked.habits[:, habit.SLOW] / in_all

    @lazy
    def _cart(self) -> Links:
        return Links.even(self.asked.carts)

    @lazy
    def _neighbours(self) -> Links:
        rows = self.asked.neighbours.first(neighbours_weighed(self.asked.known.orders))
        return Links(rows, singles(10 / (rows.places() + 20)))

    @lazy
    def _ease(self) -> tuple[Singles, Singles]:
        ease = self.asked.known.ease
        return ease.sums(self._history), ease.sums(self._cart)

    def _proposals(self, scale: Singles) -> list[Rows]:
        known, barred = self.asked.known, self.asked.familiar
        tastes = Links(known.histories, known.tastes)
        shares, rising = known.popularity.rising
        enough = _FROM_TREND + int(barred.sizes.max()) if scale is known.everything else None
        found = [
            best_of(shares[:enough], rising[:enough], barred, scale, _FROM_TREND),
            best_of(self._ease[0], known.ease.products, barred, scale, _FROM_EACH),
            tastes.best(self._neighbours, barred, scale, _FROM_EACH),
            known.by_orders.best(self._history, barred, scale, _FROM_EACH),
        ]
        if len(self.asked.carts.items):
            found += [
                table.best(self._cart, barred, scale, _FROM_CART)
                for table in (known.confidences, known.by_orders, known.by_name)
            ]
        return [each.rows for each in found]

    def _spread(self, out: OutSingles) -> None:
        """Write the weight that reaches each candidate from the history, neighbours and cart."""
        asked, known, candidates = self.asked, self.asked.known, self.candidates
        lately = Links(asked.own, singles(asked.habits[:, habit.FAST]))
        routes = {
            "votes": (Links(known.histories), self._neighbours),
            "tastes": (Links(known.histories, known.tastes), self._neighbours),
            "history_buyers": (known.by_buyers, self._history),
            "history_orders": (known.by_orders, self._history),
            "history_names": (known.by_name, self._history),
            "sequence": (known.by_sequence, lately.where(lately.weights > 0.1)),
        }
        scratch = np.zeros(len(asked.ranks), np.float32)
        if len(asked.carts.items):
            near_cart = known.by_orders.best(self._cart, asked.carts, known.everything, _HOP)
            routes |= {
                "cart_rules": (known.confidences, self._cart),
                "cart_orders": (known.by_orders, self._cart),
                "cart_buyers": (known.by_buyers, self._cart),
                "cart_names": (known.by_name, self._cart),
                "cart_hop": (known.by_orders, near_cart),
            }
            for name, table in (("rule", known.confidences), ("order", known.by_orders)):
                best = table.strongest(asked.carts, candidates, len(scratch))
                out[_ROW[f"best_cart_{name}"], best >= 0] = table.weights[best[best >= 0]]
        for name, (table, seeds) in routes.items():
            table.sums(seeds, candidates, scratch, out[_ROW[name]])
        slots, side = known.ease.slots[candidates.items], len(known.ease.products)
        cells = candidates.owners().astype(np.int64) * side + np.minimum(slots, side - 1)
        for name, sums in zip(("ease", "cart_ease"), self._ease, strict=True):
            out[_ROW[name]] = sums.take(cells) * (slots < side)
        plain, scaled = out[: len(_SPREAD)], out[len(_SPREAD) : 2 * len(_SPREAD)]
        new_from = candidates.starts[:-1] + asked.own.sizes
        scale_to_peak(candidates.starts, new_from, plain.ravel(), scaled.ravel())

    def _products(self, out: OutSingles) -> None:
        asked, known, candidates = self.asked, self.asked.known, self.candidates
        first, owners = _ROW[popularity.COLUMNS[0]], candidates.owners()
        out[first : first + len(popularity.COLUMNS)] = known.popularity.traits.take(
            candidates.items, 0
        ).T
        last_visits = known.timeline.visits[asked.customers + 1] - 1
        period = popularity.periods(known.timeline.ages[last_visits] * (asked.customers >= 0))
        out[_ROW["since_last_visit"]] = known.popularity.since[candidates.items, period[owners]]
        rates = Links(asked.own, self._rates)
        for name, shelves, seeds in (
            ("aisle", known.aisles, rates),
            ("department", known.departments, rates),
            ("cart_aisle", known.aisles, self._cart),
        ):
            if known.shelf_count:
                on_shelves = Rows(candidates.starts, shelves[candidates.items])
                table = Links(Rows(known.one_each, shelves))
                table.sums(
                    seeds, on_shelves, np.zeros(known.shelf_count, np.float32), out[_ROW[name]]
                )

    def _customers(self, out: OutSingles) -> None:
        asked, timeline = self.asked, self.asked.known.timeline
        starts, present = asked.known.orders.baskets.starts, asked.customers >= 0
        first, end = (
            timeline.visits[asked.customers * present],
            timeline.visits[asked.customers + 1],
        )
        placed, lines = np.maximum(end - first, 1), np.maximum(starts[end] - starts[first], 1)
        rows = np.array(
            [
                placed,
                asked.own.sizes,
                lines / placed,
                starts[end] - starts[end - 1],
                asked.own.sizes / lines,
                timeline.days[end - 1],
                (timeline.days[first] - timeline.days[end - 1]) / np.maximum(placed - 1, 1),
                asked.carts.sizes,
            ],
            np.float32,
        )
        rows[:-1] *= present
        out[_ROW[_CUSTOMER[0]] : _ROW[_HABITS[0]]] = np.repeat(rows, self.candidates.sizes, axis=1)

    def _habits(self, out: OutSingles) -> None:
        own, lines = self.asked.own, self.bought.nonzero()[0]
        raw, placed = self.asked.habits.T, out[_ROW["orders"], lines]
        times, first, last = raw[habit.TIMES], raw[habit.FIRST], raw[habit.LAST]
        medium, medium_sums = raw[habit.MEDIUM], _had_it_been_in_all(habit.MEDIUM, placed)
        usual_days = (raw[habit.FIRST_DAY] - raw[habit.LAST_DAY] + 1) / raw[habit.DAYS]
        place = np.empty(len(lines), np.float32)
        place[np.lexsort((-medium, own.owners()))] = own.places()
        derived = [
            times / placed,
            self._rates,
            medium / medium_sums,
            raw[habit.FAST] / _had_it_been_in_all(habit.FAST, placed),
            raw[habit.PORTION] / _had_it_been_in_all(habit.SLOW, placed),
            (times - 0.7) / (first + 2),
            (last + 1) * (times - 1) / (first - last + 1),
            raw[habit.LAST_DAY] / usual_days * (raw[habit.DAYS] > 1),
            self._rates / (out[_ROW["aisle"], lines] + 1e-9),
            place,
            (medium + 2 * out[_ROW["stays"], lines]) / (medium_sums + 2),
        ]
        out[_ROW[_HABITS[0]] :, lines] = np.concatenate([raw, derived])


def _had_it_been_in_all(column: int, placed: NDArray[Any]) -> Singles:
    """Return the decayed count of a product that is in each of so many orders."""
    decay = habit.DECAYS[column - habit.SLOW]
    return singles((1 - decay ** placed.astype(np.float64)) / (1 - decay))
