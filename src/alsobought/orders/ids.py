"""When two spellings are the same id, and how a typed id finds its code."""

import re
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from alsobought.kernels.jit import Codes

WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,37})(\.0+)?$"
MAX_SAFE_INTEGER = 2**53 - 1


def id_key(text: str, *, names: bool) -> str:
    """Return the key that says which text ids are one. Only names and e-mail addresses fold case.

    >>> id_key("Straße", names=True), id_key("Ann@X.org", names=False), id_key("Ab", names=False)
    ('strasse', 'ann@x.org', 'Ab')
    """
    if names or "@" in text:
        return normalize("NFKC", normalize("NFKC", text).casefold())
    return normalize("NFC", text)


def id_keys(text: pl.Series, *, names: bool) -> pl.Series:
    """Return the `id_key` of each value. For ASCII, which Polars takes, that is lower case."""
    keys = text
    if names:
        keys = text.str.to_lowercase()
    elif (addresses := text.str.contains("@", literal=True)).any():
        keys = text.str.to_lowercase().zip_with(addresses, text)
    rows = (text.str.len_bytes() != text.str.len_chars()).arg_true()
    if rows.is_empty():
        return keys
    return keys.clone().scatter(rows, [id_key(each, names=names) for each in text[rows]])


def folded(text: pl.Series) -> pl.Series:
    """Return a key under which spellings that differ in case or Unicode form are equal."""
    return id_keys(text, names=True)


def whole_number(text: str) -> str | None:
    """Return the digits of an id such as `7` or `7.0`."""
    return match[1] if (match := re.match(WHOLE_NUMBER, text)) else None


def exceeds_json(values: pl.Series) -> bool:
    """Say whether a column has a whole number that JavaScript would read as another."""
    is_whole = values.dtype.is_integer() or values.dtype == pl.Decimal
    return is_whole and bool((values.cast(pl.Float64).abs() > MAX_SAFE_INTEGER).any())


def as_list(values: Any) -> list[Any]:
    """Take one id, several, or None."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [] if values is None else [values]
    return list(values)


def find(ids: pl.Series, wanted: list[Any], *, names: bool = False) -> Codes:
    """Return the position in `ids` of each wanted id, or -1. `7` and `"7"` are the same."""
    texts = [str(value).strip() for value in wanted]
    if ids.dtype == pl.String:
        keys = id_keys(ids, names=names)
        sought = id_keys(pl.Series(texts, dtype=pl.String), names=names)
    else:
        digits = list(map(whole_number, texts))
        keys, sought = ids, pl.Series(digits, dtype=pl.String).cast(ids.dtype, strict=False)
    return positions(keys, sought)


def positions(ids: pl.Series, sought: pl.Series) -> Codes:
    """Return the position in `ids` of each sought value, or -1."""
    if ids.dtype != sought.dtype:
        ids, sought = ids.cast(pl.String), sought.cast(pl.String)
    places = pl.Series(np.arange(len(ids), dtype=np.int32))
    if ids.dtype == pl.String:  # two ids of a saved model can have one key; the first is found
        ids, places = ids.filter(first := ids.is_first_distinct()), places.filter(first)
    return sought.replace_strict(ids, places, default=-1, return_dtype=pl.Int32).to_numpy()
