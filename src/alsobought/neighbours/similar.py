"""The customers whose histories are most alike."""

from typing import Any, Unpack

import numpy as np
import polars as pl

from alsobought.errors import UnknownCustomerError, check_whole, counted, listed
from alsobought.neighbours.search import nearest
from alsobought.orders import ids
from alsobought.orders.columns import pick
from alsobought.orders.rows import codes
from alsobought.reading import ReadOptions, read_orders
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log


@public
def similar_customers(
    data: Any, *, k: int = 10, customers: Any = None, **options: Unpack[ReadOptions]
) -> pl.DataFrame:
    """Return each customer's k nearest neighbours by the Jaccard index of all that they bought.

    The result is exact, and ties go to the lower id. `customers` takes one id or several; by
    default all are covered. `data` and any further options are those of `read_orders`.

    >>> lines = {"order": [1, 1, 2, 3], "customer": ["ann", "ann", "bo", "cy"],
    ...          "product": ["tea", "jam", "tea", "egg"]}
    >>> similar_customers(lines, customers="ann").rows()
    [('ann', 1, 'bo', 0.5, 1, 2)]
    """
    check_whole("k", k)
    orders = read_orders(data, **options)
    orders.need_customers("Finding neighbours")
    queries = codes(np.arange(len(orders.customers)))
    if customers is not None:
        wanted = ids.as_list(customers)
        queries = ids.find(orders.customers, wanted)
        if unknown := [each for each, code in zip(wanted, queries, strict=True) if code < 0]:
            raise UnknownCustomerError(
                f"Unknown customer {listed(unknown)}: no order that was read or selected has that "
                "id. "
                f"Known ids look like {listed(map(str, orders.customers.head(2))) or 'nothing'}."
            )
        queries = codes(list(dict.fromkeys(queries.tolist())))
    found = nearest(orders.histories, orders.width, queries, k)
    if guests := int((orders.customer_of < 0).sum()):
        log.info("Left out %s with no customer.", counted(guests, "order"))
    if alone := int((found.rows.sizes == 0).sum()):
        log.info(
            "No neighbour for %s: nobody else bought any of their products.",
            counted(alone, "customer"),
        )
    return pl.DataFrame(
        {
            "customer": pick(orders.customers, np.repeat(queries, found.rows.sizes)),
            "rank": found.rows.places() + 1,
            "neighbour": pick(orders.customers, found.rows.items),
            "jaccard": found.shared / found.union,
            "shared": found.shared.astype(np.int64),
            "union": found.union.astype(np.int64),
        }
    )
