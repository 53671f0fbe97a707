"""Choose, for each offered product, the most telling fact about it that is true."""

import numpy as np

from alsobought.kernels import habits as habit
from alsobought.kernels.jit import Flags
from alsobought.neighbours.reasons import Reasons, Why, reasons
from alsobought.orders import Rows
from alsobought.recommender.links import Links
from alsobought.recommender.queries import Queries

# What is worth saying: a rule with this lift, or so many votes.
_LIFT, _VOTES, _CLOSEST = 1.5, 3, 10


def habit_reasons(asked: Queries, lines: np.ndarray) -> Reasons:
    """Say how the customer buys the products at these positions in `asked.own`."""
    habits, timeline = asked.habits[lines].T, asked.known.timeline
    customers = asked.customers[asked.own.owners()[lines]]
    why = reasons(Why.HABIT, habits[habit.TIMES], timeline.placed(customers))
    if timeline.dated:
        days, last = habits[habit.DAYS], habits[habit.LAST_DAY]
        gaps = np.rint((habits[habit.FIRST_DAY] - last) / np.maximum(days - 1, 1))
        regular = (days >= 3) & asked.known.fully_dated[customers]
        why[regular] = reasons(Why.RHYTHM, gaps, last)[regular]
    return why


def explain(asked: Queries, products: Rows) -> Reasons:
    """Prefer a habit, then a rule on the cart, votes, a rule on the history, and plain sales."""
    known = asked.known
    why = reasons(Why.SELLS, known.sales.counts[products.items], known.sales.orders)
    lines = products.positions_in(asked.own)
    open_ = lines < 0
    if not open_.all():
        why[~open_] = habit_reasons(asked, lines[~open_])
    closest = asked.neighbours.first(_CLOSEST)
    for teller, seeds in (
        (_by_rules, asked.carts),
        (_by_votes, closest),
        (_by_rules, asked.own),
        (_by_votes, asked.neighbours),
    ):
        if len(seeds.items) and open_.any():
            told, telling = teller(asked, seeds, products)
            telling &= open_
            why[telling] = told[telling]
            open_ &= ~telling
    return why


def _by_rules(asked: Queries, seeds: Rows, products: Rows) -> tuple[Reasons, Flags]:
    known, sales = asked.known, asked.known.sales
    best = known.confidences.strongest(seeds, products, len(asked.ranks))
    if not len(known.rules.counts):
        return reasons(Why.RULE, best, 0), best >= 0
    counts, left = known.rules.counts[best], known.rules.antecedents(best)
    usual = sales.counts[products.items] / sales.orders
    telling = (best >= 0) & (counts >= _LIFT * usual * sales.counts[left])
    return reasons(Why.RULE, counts, sales.counts[left], left), telling


def _by_votes(asked: Queries, voters: Rows, products: Rows) -> tuple[Reasons, Flags]:
    votes = np.empty(len(products.items), np.float32)
    scratch = np.zeros(len(asked.ranks), np.float32)
    Links(asked.known.histories).sums(Links.even(voters), products, scratch, votes)
    return reasons(Why.VOTES, votes, voters.sizes.repeat(products.sizes)), votes >= _VOTES
