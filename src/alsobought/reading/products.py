"""Work out each line's product, and the catalogue of names, aisles and departments."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from alsobought.errors import InputError, option
from alsobought.orders.columns import pick
from alsobought.orders.core import LEVELS
from alsobought.orders.ids import WHOLE_NUMBER, folded, id_keys
from alsobought.reading import vocabulary
from alsobought.reading.cells import (
    as_text,
    commonest,
    id_of_each,
    identified,
    looks_like_codes,
    tidied,
)
from alsobought.reading.coded import Coded, Weights, encode, join, lookup, pairs
from alsobought.reading.layout import PRODUCT_ROLES, Layout
from alsobought.reading.vocabulary import plain

_LEVELS = LEVELS[1:]  # those above the product


def line_products(
    columns: dict[str, Coded], headers: dict[str, str], weights: Weights = None
) -> tuple[Coded, bool | None]:
    """Return each line's product, and whether those are names (None: the values must tell)."""
    if "name" in columns:
        if "variant" in columns:
            columns.setdefault("family", tidied(columns["name"]))
        columns["name"] = _with_variant(tidied(columns["name"]), columns.get("variant"))
    name = columns.get("name")
    code = tidied(columns["product"]) if "product" in columns else None
    if code is not None and name is not None:
        code = _without_placeholders(code, name)
    if code is not None and (name is None or code.codes.max(initial=-1) >= 0):
        header = headers.get("product", headers.get("list"))
        product = code if name is None else _filled_from_names(code, name, weights)
    else:
        assert name is not None
        header, product = headers["name"], name
    if "rival" in columns:
        _refuse_disagreement(
            product if code is None else code,
            tidied(columns["rival"]),
            str(header),
            headers["rival"],
        )
    word = plain(header or "")
    if word.endswith(("ids", "codes", "skus")) or vocabulary.ROLE_OF.get(word) == "product":
        return product, False
    return product, True if word not in vocabulary.CODE_OR_NAME and vocabulary.ROLE_OF.get(
        word
    ) == "name" else None


def _with_variant(name: Coded, variant: Coded | None) -> Coded:
    if variant is None:
        return name
    coded, names, variants = pairs(name, tidied(variant))
    text = names.column().cast(pl.String)
    return Coded(coded, text).through(
        encode((text + " (" + variants.column().cast(pl.String) + ")").fill_null(text))
    )


def _without_placeholders(code: Coded, name: Coded) -> Coded:
    """Blank a code such as `-` or `0` that several names share."""
    values = code.values
    suspect = (
        values.is_between(-1, 0)
        if values.dtype.is_numeric()
        else values.cast(pl.String).str.contains(vocabulary.NO_CODE)
    )
    for value in suspect.arg_true():
        rows = code.codes == value
        names = pick(name.values, np.unique(name.codes[rows])).drop_nulls()
        if folded(names.cast(pl.String)).n_unique() > 1:
            code = code.without(rows)
    return code


def _filled_from_names(code: Coded, name: Coded, weights: Weights) -> Coded:
    """Give a line with no code the one code that its name has elsewhere, or else the name."""
    blank = (code.codes < 0) & (name.codes >= 0)
    if not blank.any():
        return code
    name = identified(name, "", names=True, weights=weights)
    code = code.mapped(_join_key(code.values, names=False))
    lowest, highest = code.extremes(name.codes, len(name.values))
    known = pick(code.values, np.where(lowest == highest, lowest, -1))
    both = join([code, encode(known.fill_null(name.values.cast(pl.String)))])
    own, borrowed = both.codes[: len(blank)], both.codes[len(blank) :]
    return Coded(np.where(blank, lookup(borrowed, name.codes, -1), own), both.values)


def _refuse_disagreement(first: Coded, second: Coded, header: str, rival: str) -> None:
    first, second = (each.mapped(folded(each.values.cast(pl.String))) for each in (first, second))
    for one, other, names in ((first, second, (header, rival)), (second, first, (rival, header))):
        lowest, highest = other.extremes(one.codes, len(one.values))
        for value in np.flatnonzero(lowest != highest)[:1].tolist():
            raise InputError(
                f"Both {header!r} and {rival!r} could be the product, and they disagree: "
                f"{names[0]} {one.values[value]!r} goes with {names[1]} "
                f"{other.values[int(lowest[value])]!r} and {other.values[int(highest[value])]!r}. "
                f"Choose with {option('product_column', header)} or "
                f"{option('product_column', rival)}."
            )


def product_ids(
    product: Coded, header: str, names: bool | None, weights: Weights = None
) -> tuple[Coded, bool]:
    """Return the sorted id of each distinct value, and whether the ids are names."""
    values, counts = product.values, product.counts(weights)
    if names is None:
        names = values.dtype == pl.String and not looks_like_codes(
            values.filter(pl.Series(counts > 0))
        )
    return id_of_each(values, counts, header, names=names).sorted(), names


def catalogue(
    product: Coded,
    id_of: Coded,
    columns: dict[str, Coded],
    tables: Sequence[Layout],
    *,
    names: bool,
    weights: Weights = None,
) -> pl.DataFrame:
    """Describe each product, from separate tables where they list it, and else from its lines."""
    facts = {"product": id_of.values}
    for role in PRODUCT_ROLES:
        if (
            role in columns
            and role not in ("product", "variant")
            and not (role == "name" and names)
        ):
            coded, products, values = pairs(product, columns[role])
            # Spellings that are one after tidying pool their lines.
            pooled, products, values = pairs(products.through(id_of), tidied(values))
            lines = np.bincount(pooled, Coded(coded, pl.Series(pooled)).counts(weights))
            facts[role] = commonest(products, as_text(values.column()), lines)
    # Tables of products come first, since they bring the ids that the other tables explain.
    for layout in sorted(tables, key=lambda each: not {"product", "name"} & each.roles.keys()):
        _add_table(facts, layout, names)
    for level in _LEVELS:
        if level not in facts and f"{level}_id" in facts:
            facts[level] = facts[f"{level}_id"]
    for role in list(facts):
        if role.endswith("_id") or role in _LEVELS:
            if facts[role].is_null().all():
                del facts[role]
            else:
                facts[role] = identified(encode(facts[role]), role, names=role in _LEVELS).column()
    ids = id_of.values.cast(pl.String)
    facts["name"] = facts.get("name", ids).fill_null(ids)
    return pl.DataFrame({role: facts[role] for role in PRODUCT_ROLES if role in facts})


def _add_table(facts: dict[str, pl.Series], layout: Layout, names: bool) -> None:
    roles = {role: column for role, column in layout.roles.items() if role in PRODUCT_ROLES}
    wanted = sorted(set(roles.values()))
    batches = [batch() for batch in layout.table.batches(wanted)]
    cells = {
        role: pl.concat(
            [
                pl.Series(dtype=pl.String),
                *(as_text(batch[wanted.index(column)]).alias("") for batch in batches),
            ]
        )
        for role, column in roles.items()
    }
    ours = {
        "product": "product",
        "name": "product",
        "aisle_id": "aisle_id",
        "department_id": "department_id",
    }
    keys = [role for role in ("product", "name") if role in cells] or [
        r for r in ours if r in cells and r in facts
    ][:1]
    best: tuple[int, str, Coded] | None = None
    for role in keys:  # a shop that keys its lines by name is matched by name
        mine, theirs = (
            _join_key(each, names=names and ours[role] == "product")
            for each in (facts[ours[role]], cells[role])
        )
        both = join([encode(mine), encode(theirs)])
        matched = int(np.isin(both.codes[: len(mine)], both.codes[len(mine) :]).sum())
        if best is None or matched > best[0]:
            best = (matched, role, both)
    if best is None:
        return
    matched, key, both = best
    height = len(facts["product"])
    if not matched and layout.table.named_by_user:
        raise InputError(
            f"No product in {layout.table.name} is in the orders: it has ids such as "
            f"{cells[key].head(1).to_list()}, and the orders have "
            f"{facts['product'].head(1).to_list()}. "
            "Give the catalogue that goes with these orders."
        )
    for role, values in cells.items():
        if role not in (key, "product", "variant"):
            theirs_by_key = commonest(
                Coded(both.codes[height:], both.values), values, np.ones(len(values))
            )
            found = pick(theirs_by_key, both.codes[:height])
            facts[role] = found.fill_null(facts[role]) if role in facts else found


def _join_key(values: pl.Series, *, names: bool) -> pl.Series:
    return id_keys(values.cast(pl.String).str.replace(WHOLE_NUMBER, "$1"), names=names)
