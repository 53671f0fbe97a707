"""The customers whose histories are most alike."""

from typing import Any, Unpack

import numpy as np
import polars as pl

from alsobought.errors import UnknownCustomerError, check_whole, counted, listed
from alsobought.kernels.jit import Codes
from alsobought.mining.scope import report_left_out
from alsobought.neighbours.search import Neighbours, nearest
from alsobought.orders import Orders, ids
from alsobought.orders.columns import pick
from alsobought.orders.rows import codes
from alsobought.reading import ReadOptions, read_orders
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log


@public
def similar_customers(
    data: Any,
    *,
    k: int = 10,
    customers: Any = None,
    exclude: Any = None,
    **options: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Return each customer's k nearest neighbours by the Jaccard index of all that they bought.

    The result is exact, and ties go to the lower id. `customers` takes one id or several; by
    default all are covered. Products in `exclude` count in no history. `data` and any further
    options are those of `read_orders`.

    >>> lines = {"order": [1, 1, 2, 3], "customer": ["ann", "ann", "bo", "cy"],
    ...          "product": ["tea", "jam", "tea", "egg"]}
    >>> similar_customers(lines, customers="ann").rows()
    [('ann', 1, 'bo', 0.5, 1, 2)]
    """
    check_whole("k", k)
    orders = read_orders(data, exclude=exclude, **options)
    queries = queries_for(orders, customers)
    found = nearest(orders.histories, orders.width, queries, k)
    report_left_out(int((orders.customer_of < 0).sum()), "order", "customer")
    if alone := int((found.rows.sizes == 0).sum()):
        log.info(
            "No neighbour for %s: nobody else bought any of their products.",
            counted(alone, "customer"),
        )
    return neighbour_table(pick(orders.customers, queries), orders.customers, found)


def queries_for(orders: Orders, customers: Any) -> Codes:
    """Return the codes of these customers, or of all. An unknown one is refused."""
    orders.need_customers("Finding neighbours")
    if customers is None:
        return codes(np.arange(len(orders.customers)))
    wanted = ids.as_list(customers)
    queries = ids.find(orders.customers, wanted)
    if unknown := [each for each, code in zip(wanted, queries, strict=True) if code < 0]:
        raise UnknownCustomerError(
            f"Unknown customer {listed(unknown)}: no order that was read or selected has that id. "
            f"Known ids look like {listed(map(str, orders.customers.head(2))) or 'nothing'}."
        )
    return codes(list(dict.fromkeys(queries.tolist())))


def neighbour_table(asked: pl.Series, others: pl.Series, found: Neighbours) -> pl.DataFrame:
    """Return the rows that users see, given the ids of the queries and of their neighbours."""
    return pl.DataFrame(
        {
            "customer": pick(asked, found.rows.owners()),
            "rank": found.rows.places() + 1,
            "neighbour": pick(others, found.rows.items),
            "jaccard": found.shared / found.union,
            "shared": found.shared.astype(np.int64),
            "union": found.union.astype(np.int64),
        }
    )
