"""When two spellings are the same id, and how a typed id finds its code."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from alsobought.kernels.jit import Codes

WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,37})(\.0+)?$"


def folded(text: pl.Series) -> pl.Series:
    """Return a key under which spellings that differ in case or Unicode form are equal."""
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_many(["ß", "ς"], ["ss", "σ"])  # noqa: RUF001


def id_keys(text: pl.Series, *, names: bool) -> pl.Series:
    """Return the keys that say which text ids are one. Only names and e-mail addresses fold."""
    if names:
        return folded(text)
    if text.str.len_bytes().sum() != text.str.len_chars().sum():
        text = text.str.normalize("NFC")
    addresses = text.str.contains("@", literal=True)
    return folded(text).zip_with(addresses, text) if addresses.any() else text


def as_list(values: Any) -> list[Any]:
    """Take one id, several, or None."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [] if values is None else [values]
    return list(values)


def find(ids: pl.Series, wanted: list[Any], *, names: bool = False) -> Codes:
    """Return the position in `ids` of each wanted id, or -1. `7` and `"7"` are the same."""
    texts = [str(value).strip() for value in wanted]
    if ids.dtype == pl.String:
        keys, sought = (
            id_keys(ids, names=names),
            id_keys(pl.Series(texts, dtype=pl.String), names=names),
        )
    else:
        digits = [match[1] if (match := re.match(WHOLE_NUMBER, text)) else None for text in texts]
        keys, sought = ids, pl.Series(digits, dtype=pl.String).cast(ids.dtype, strict=False)
    return positions(keys, sought)


def positions(ids: pl.Series, sought: pl.Series) -> Codes:
    """Return the position in `ids` of each sought value, or -1."""
    if ids.dtype != sought.dtype:
        ids, sought = ids.cast(pl.String), sought.cast(pl.String)
    places = pl.Series(np.arange(len(ids), dtype=np.int32))
    return sought.replace_strict(ids, places, default=-1, return_dtype=pl.Int32).to_numpy()
