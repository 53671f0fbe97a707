"""Why a product is offered. A reason is four integers until the moment that it is shown."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.errors import counted
from alsobought.orders.columns import pick
from alsobought.orders.labels import NAME_WITH_ID
from alsobought.reading.coded import number

Reasons = NDArray[np.int32]
UNKNOWN_CUSTOMER = "unknown customer; "


class Why(IntEnum):
    """The kinds of reason. Each has a count, what it is a count of, and perhaps a product."""

    VOTES = 0
    RULE = 1
    TOP_SELLER = 2
    SELLS = 3
    HABIT = 4
    RHYTHM = 5  # its two numbers are days: the usual gap, and the time since the last purchase


def reasons(why: Why, some: NDArray[Any], of: Any, product: Any = 0) -> Reasons:
    """Make one reason for each of `some`."""
    table = np.empty((len(some), 4), np.int32)
    table[:, 0], table[:, 1], table[:, 2], table[:, 3] = why, some, of, product
    return table


def phrase(why: int, some: int, of: int, name: str = "") -> str:
    """Put a reason into words.

    >>> phrase(Why.RULE, 41, 100, "pasta")
    'in 41% of orders with pasta'
    """
    match why:
        case Why.VOTES if of == 1:
            return "the most similar customer buys it"
        case Why.VOTES:
            return f"{some} of the {of} most similar customers buy{'s' * (some == 1)} it"
        case Why.RULE:
            return f"in {_share(some, of)} of orders with {name}"
        case Why.TOP_SELLER:
            return f"a top seller, in {_share(some, of)} of all orders"
        case Why.SELLS:
            return f"in {_share(some, of)} of all orders"
        case Why.HABIT:
            return "in their only order" if of == 1 else f"in {some:,} of their {of:,} orders"
        case _:
            gap = "day" if some == 1 else f"{some} days"
            last = f"{counted(of, 'day')} ago" if of else "today"
            return f"bought about every {gap}, last {last}"


def _share(some: int, of: int) -> str:
    share = 100 * (some / of)
    if share >= 99.5 and some < of:
        return "over 99%"
    if share >= 9.95:
        return f"{share:.0f}%"
    return f"{share:.2g}%" if share >= 0.001 else f"{share:.7f}".rstrip("0") + "%"


def cited_names(catalogue: pl.DataFrame) -> pl.Series:
    """Return each product's name in reasons. A name that several have is followed by the id."""
    name = pl.col("name")
    shared = pl.when(name.is_duplicated()).then(pl.format(NAME_WITH_ID, name, "product"))
    return catalogue.select(shared.otherwise(name)).to_series()


def phrases(table: Reasons, names: Sequence[str]) -> list[str]:
    """Put each reason into words. `names` are as `cited_names` gives them."""
    return [phrase(why, some, of, names[product]) for why, some, of, product in table.tolist()]


def reason_column(table: Reasons, catalogue: pl.DataFrame) -> pl.Series:
    """Put many reasons into words, each distinct one once."""
    left, right = (number(half.copy())[0] for half in table.view(np.int64).T)
    which, firsts = number((left.astype(np.int64) << 32) | right)
    distinct = table[firsts]
    named, distinct[:, 3] = np.unique(distinct[:, 3], return_inverse=True)
    names = catalogue["name"]
    alike = names.is_in(pick(names, named).implode()).to_numpy()
    cited = pick(cited_names(catalogue.filter(alike)), alike.cumsum()[named] - 1)
    worded = phrases(distinct, cited.to_list())
    return pick(pl.Series(worded, dtype=pl.String), which)
