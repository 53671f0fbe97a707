"""Label lists with their customers, known or not."""

from typing import Any

import polars as pl

from alsobought.errors import listed
from alsobought.kernels.jit import Codes
from alsobought.orders import ids
from alsobought.orders.columns import pick
from alsobought.orders.rows import codes
from alsobought.runtime.feedback import log


def customer_labels(customers: pl.Series, wanted: list[Any]) -> tuple[pl.Series, Codes]:
    """Return each wanted customer as the user would write them, and their code or -1.

    None is a guest, and has no label. An unknown id keeps its spelling, and is logged.
    """
    found = ids.find(customers, wanted).tolist()
    queries = codes(
        [-1 if each is None else code for each, code in zip(wanted, found, strict=True)]
    )
    labels = pick(customers, queries)
    strangers = [
        str(each).strip() if code < 0 and each is not None else None
        for each, code in zip(wanted, found, strict=True)
    ]
    if unknown := dict.fromkeys(each for each in strangers if each is not None):
        log.warning(
            "Unknown customer %s: no order has that id, so the list is not personal.",
            listed(unknown),
        )
        typed = pl.Series(strangers, dtype=pl.String)
        as_ids = typed.cast(labels.dtype, strict=False)
        fits = as_ids.cast(pl.String).equals(typed)
        labels = labels.fill_null(as_ids) if fits else labels.cast(pl.String).fill_null(typed)
    return labels, queries
