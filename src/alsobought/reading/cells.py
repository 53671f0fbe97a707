"""Make sense of a column's distinct values: missing marks, ids, numbers and yes or no."""

import numpy as np
import polars as pl

from alsobought.errors import InputError
from alsobought.kernels.jit import Codes
from alsobought.orders.columns import pick
from alsobought.orders.ids import WHOLE_NUMBER, id_keys
from alsobought.orders.rows import renumbering
from alsobought.reading import vocabulary
from alsobought.reading.coded import Coded, Weights, encode
from alsobought.reading.table import Table

SPACES = " \t\r\n\0\u00a0\u2007\u202f\u200b\u3000\ufeff"
_SCIENTIFIC = r"^[1-9][.,][0-9]+[eE]\+[0-9]{2}$"


def as_text(values: pl.Series) -> pl.Series:
    """Return the values as text with no spaces around it, and null for a missing mark."""
    text = values.cast(pl.String).str.strip_chars(SPACES)
    missing = text.is_in(vocabulary.MISSING)
    return text.set(missing, None) if missing.any() else text


def sample_as_text(table: Table, **columns: int) -> pl.DataFrame | None:
    """Return the first rows that have all these columns filled, or None if one holds lists."""
    cells = {name: table.sample(column) for name, column in columns.items()}
    if any(each.dtype.is_nested() or each.dtype == pl.Object for each in cells.values()):
        return None
    return pl.DataFrame({name: as_text(each) for name, each in cells.items()}).drop_nulls()


def tidied(column: Coded) -> Coded:
    """Strip a text column's values, and blank its missing marks."""
    return column.mapped(as_text(column.values)) if column.values.dtype == pl.String else column


def identified(
    column: Coded, header: str, *, names: bool = False, weights: Weights = None
) -> Coded:
    """Turn a tidied column into ids: integers if all are whole numbers, else text as written."""
    return column.through(id_of_each(column.values, column.counts(weights), header, names=names))


def id_of_each(values: pl.Series, counts: Codes, header: str, *, names: bool) -> Coded:
    """Return each distinct value's id, given its number of rows. An unused value gets none."""
    used = counts > 0
    each = Coded(renumbering(used)[:-1], values.filter(pl.Series(used)))
    values = each.values
    if values.dtype.is_integer():
        return Coded(each.codes, _narrowest(values))
    _refuse_rounded(values, header)
    text = (values.cast(pl.Decimal(38, 0)) if _all_whole_floats(values) else values).cast(pl.String)
    if text.head(100).str.contains(WHOLE_NUMBER).all() and text.str.contains(WHOLE_NUMBER).all():
        if not text.str.contains(".", literal=True).any():
            return Coded(each.codes, _narrowest(text.cast(pl.Int128)))
        return each.mapped(_narrowest(text.str.replace(r"\.0+$", "").cast(pl.Int128))).pruned()
    keys = id_keys(text, names=names)
    if keys is text:
        return Coded(each.codes, text)
    groups = encode(keys)
    return each.through(Coded(groups.codes, commonest(groups, text, counts[used])))


def commonest(groups: Coded, spellings: pl.Series, weights: np.ndarray) -> pl.Series:
    """Return each group's spelling with the most weight. A tie goes to the last in sort order."""
    rows = np.flatnonzero(spellings.is_not_null().to_numpy() & (groups.codes >= 0))
    places = spellings.rank("dense").fill_null(0).to_numpy()
    rows = rows[np.lexsort((places[rows], weights[rows], groups.codes[rows]))]
    last = np.diff(groups.codes[rows], append=-1) != 0
    chosen = np.full(len(groups.values), -1)
    chosen[groups.codes[rows[last]]] = rows[last]
    return pick(spellings, chosen)


def _narrowest(numbers: pl.Series) -> pl.Series:
    for kind in (pl.Int64, pl.UInt64):
        if not (narrowed := numbers.cast(kind, strict=False)).has_nulls():
            return narrowed
    return numbers.cast(pl.Decimal(38, 0))  # the widest whole number that Arrow and Parquet have


def _all_whole_floats(values: pl.Series) -> bool:
    return values.dtype.is_float() and bool(((values == values.floor()) & values.is_finite()).all())


def _refuse_rounded(values: pl.Series, header: str) -> None:
    if values.dtype.is_float():
        rounded = values.filter(values.abs() >= 2.0 ** (53 if values.dtype == pl.Float64 else 24))
    else:
        text = values.cast(pl.String)
        rounded = text.filter(text.str.contains(_SCIENTIFIC))
    if len(rounded):
        raise InputError(
            f"The column {header!r} has ids such as {rounded[0]}, which have been rounded and can "
            "no longer be told apart. Export that column again as text."
        )


def as_numbers(values: pl.Series) -> pl.Series:
    """Read numbers well enough to know their sign: `1,5`, `$2`, `(3)`, `3-` and `2 kg` all do."""
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        return values.cast(pl.Float64)
    text = as_text(values)
    size = text.str.extract(r"([0-9]+([.,][0-9]+)?)").str.replace(",", ".").cast(pl.Float64)
    negative = text.str.contains(r"^[^0-9]*[-\u2212\u2013(]|[0-9]\s*-$")
    return (-size).zip_with(negative.fill_null(False), size)


def as_marks(values: pl.Series) -> pl.Series:
    """Read yes-or-no cells. A count above zero is yes, a blank is no, and anything else is null."""
    text = as_text(values).str.to_lowercase().fill_null("no")
    amounts = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    known = text.is_in(vocabulary.TRUE + vocabulary.FALSE)
    return text.is_in(vocabulary.TRUE).zip_with(known, amounts > 0)


def as_status(values: pl.Series) -> pl.Series:
    """Spell statuses as the vocabulary does: `Payment_Failed` is `payment failed`."""
    return as_text(values).str.to_lowercase().str.replace_all("[-_]", " ")


def looks_like_codes(values: pl.Series) -> bool:
    """Say whether most values have a digit and no space, as codes do and names seldom do."""
    return 2 * values.cast(pl.String).str.contains(r"^\S*[0-9]\S*$").sum() > len(values)
