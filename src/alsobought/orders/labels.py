"""Label lists with their customers, known or not."""

from typing import Any

import polars as pl

from alsobought.errors import listed
from alsobought.kernels.jit import Codes
from alsobought.orders import ids
from alsobought.orders.columns import pick
from alsobought.orders.rows import codes
from alsobought.runtime.feedback import log

NAME_WITH_ID = "{} ({})"  # how a name that several products have is shown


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
    if unknown := [each for each in strangers if each is not None]:
        warn_of_strangers(unknown)
        typed = label_column(strangers, labels.dtype)
        labels = labels.cast(typed.dtype).fill_null(typed)
    return labels, queries


def label_column(labels: list[Any], kind: pl.DataType) -> pl.Series:
    """Give labels the type of the known ids if each keeps its spelling that way, or else text."""
    texts = [None if each is None else str(each) for each in labels]
    typed = pl.Series("customer", texts, pl.String)
    as_ids = typed.cast(kind, strict=False)
    return as_ids if as_ids.cast(pl.String).to_list() == texts else typed


def warn_of_strangers(customers: list[str]) -> None:
    log.warning(
        "Unknown customer %s: no order that was read or selected has that id, so the list is not "
        "personal.",
        listed(dict.fromkeys(customers)),
    )
