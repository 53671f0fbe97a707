"""The default method: boosted trees that weigh every signal, learnt from the shop's own past."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from threading import Event

import numpy as np

from alsobought.kernels.jit import Codes, Flags, Singles
from alsobought.orders import Orders, Rows
from alsobought.orders.rows import codes, count
from alsobought.recommender.forest import Forest, grow
from alsobought.recommender.links import singles
from alsobought.recommender.queries import Queries
from alsobought.recommender.signals import Signals, neighbours_weighed
from alsobought.recommender.statistics import Statistics
from alsobought.recommender.trials import Trial, last_orders
from alsobought.runtime.feedback import report_progress
from alsobought.runtime.parallel import even_spans, run, stream

LEAST_LESSONS = 1000
# It learns from each customer's last order, then the one before, and so on, until it has enough.
_STEPS, _LESSONS, _CART_LESSONS, _ROWS = 6, 30_000, 16_000, 1_000_000
# Most candidates are not bought, and a sample of those teaches as much as all of them.
_KEPT_NEW, _KEPT_AGAIN = 0.1, 0.5
_AS_GUESTS = 0.2


@dataclass(frozen=True)
class Ranker:
    """A forest for new products and one for repeats, without a cart and with one."""

    new: Forest
    again: Forest
    new_with_cart: Forest
    again_with_cart: Forest

    def chances(self, signals: Signals, wanted: Flags) -> Singles:
        """Return roughly the chance that each wanted candidate is bought."""
        odds = np.zeros(len(wanted), np.float32)
        with_cart = (signals.asked.carts.sizes > 0).repeat(signals.candidates.sizes)
        which = np.where(wanted, 2 * with_cart + signals.bought, -1)
        forests = (self.new, self.again, self.new_with_cart, self.again_with_cart)
        for number, forest in enumerate(forests):
            forest.score(signals.columns, (which == number).nonzero()[0], odds)
        return singles(1 / (1 + np.exp(-odds.astype(np.float64))))


def lessons_in(orders: Orders) -> int:
    """Count the orders that the ranker could learn from."""
    return int(np.minimum(count(orders.customer_of, len(orders.customers)) - 1, _STEPS).sum())


@dataclass(frozen=True)
class _Examples:
    """Candidates, and whether each was bought. `share` is one over the products to be found."""

    rows: Singles
    bought: Flags
    share: Singles
    share_of_order: Singles


@dataclass
class _Course:
    """The examples of one situation, with a cart or with none."""

    lessons_left: int
    new: list[_Examples] = field(default_factory=list)
    again: list[_Examples] = field(default_factory=list)

    def is_full(self) -> bool:
        rows = (sum(len(each.rows) for each in part) for part in (self.new, self.again))
        return self.lessons_left <= 0 or max(rows) > _ROWS

    def study(self, known: Statistics, trial: Trial, shown: Flags, label: str) -> None:
        asked = Queries(known, trial.customers, trial.carts(shown), "any", known.ranks)
        hidden = trial.baskets.where(~shown)
        batches = asked.batches()
        jobs = (partial(_examples, asked.part(rows), hidden.at(rows), rows[0]) for rows in batches)
        for done, (new, again) in enumerate(stream(jobs)):
            self.new.append(new)
            self.again.append(again)
            self.lessons_left -= len(batches[done])
            report_progress(label, (done + 1) / len(batches))
            if self.is_full():
                break


def _examples(asked: Queries, hidden: Rows, seed: int) -> tuple[_Examples, _Examples]:
    signals = Signals(asked)
    candidates, owners = signals.candidates, signals.candidates.owners()
    bought = candidates.within(hidden)
    chance = np.random.default_rng(seed).random(len(bought))
    kept = bought | (chance < np.where(signals.bought, _KEPT_AGAIN, _KEPT_NEW))
    kept &= ~candidates.within(asked.carts)

    def examples(rows: Flags, to_find: Codes) -> _Examples:
        shares = (singles(1 / np.maximum(n, 1))[owners[rows]] for n in (to_find, hidden.sizes))
        return _Examples(signals.columns.T[rows], bought[rows], *shares)

    unfamiliar = codes(hidden.sums(~hidden.within(asked.own)))
    return examples(kept & ~signals.bought, unfamiliar), examples(
        kept & signals.bought, hidden.sizes
    )


def _trials(orders: Orders) -> Iterator[Trial]:
    for _ in range(_STEPS):
        if not (later := last_orders(orders)).any():
            return
        trial = Trial.holding_out(orders, later)
        orders = trial.known
        yield trial


def train(orders: Orders) -> Ranker:
    """Learn from held-out orders, with every signal worked out from what is left without them."""
    plain, carted = _Course(_LESSONS), _Course(_CART_LESSONS)
    for step, whole in enumerate(_trials(orders)):
        rng, label = np.random.default_rng(step), f"Studying past orders, round {step + 1}"
        trial = whole.part(codes(rng.permutation(len(whole))[: plain.lessons_left]))
        known = Statistics(trial.known, neighbours_weighed(orders), trial.customers)
        known.prepare(Signals.NEEDS)
        plain.study(known, trial, np.zeros(len(trial.baskets.items), bool), label)
        trial = trial.part(codes(np.flatnonzero(trial.baskets.sizes > 1)))
        if len(trial) and not carted.is_full():
            customers = np.where(rng.random(len(trial)) < _AS_GUESTS, -1, trial.customers)
            shown = trial.shown(codes(rng.integers(1, trial.baskets.sizes)), step)
            carted.study(known, Trial(trial.known, codes(customers), trial.baskets), shown, label)
        if plain.is_full():
            break
    del known
    stop = Event()
    parts = [plain.new, plain.again, carted.new or plain.new, carted.again or plain.again]

    def learn(part: int, _: int) -> Forest:
        kept = (_KEPT_NEW, _KEPT_AGAIN)[part % 2]
        return _learn(parts[part], kept * _worth(parts[part]) / _worth(parts[part | 1]), stop)

    return Ranker(*run(learn, even_spans(len(parts), 1), "Growing trees", stop=stop.set))


def _worth(parts: list[_Examples]) -> float:
    """Return the part of its order that a bought candidate makes up, on average."""
    shares = np.concatenate([each.share_of_order[each.bought] for each in parts])
    return float(shares.mean()) if len(shares) else 1


def _learn(parts: list[_Examples], odds_factor: float, stop: Event) -> Forest:
    """A purchase in a small order weighs more, as it does for recall: each customer counts once."""
    bought = np.concatenate([each.bought for each in parts])
    weights = np.concatenate([each.share for each in parts]) ** 0.75
    weights = np.where(bought, weights / (weights[bought].mean() if bought.any() else 1), 1)
    rows = np.concatenate([each.rows for each in parts])
    return grow(rows, bought, singles(weights), float(np.log(odds_factor)), stop)
