"""Decide a table's shape, and what makes an order in it."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache

import polars as pl

from alsobought.errors import InputError, listed, option
from alsobought.orders.ids import as_list
from alsobought.reading import vocabulary
from alsobought.reading.cells import as_marks, as_text
from alsobought.reading.columns import EXTRA, assign_roles, export_of, numbered_columns
from alsobought.reading.line_ids import without_line_ids
from alsobought.reading.options import ReadOptions
from alsobought.reading.table import Table
from alsobought.reading.vocabulary import plain

PRODUCT_ROLES = (
    *("product", "name", "variant", "family"),
    *("aisle", "aisle_id", "department", "department_id"),
)
LINE_ROLES = (*PRODUCT_ROLES, "rival", "quantity", "line_type")
_LIST_SEPARATORS = ("|", ";", "\n", ",")
_INDEX = re.compile(r"|id|index|unnamed[0-9]+|duplicated[0-9]+")


@dataclass(frozen=True)
class Layout:
    """How to read a table.

    `shape` is None for a table that holds no purchases, such as a catalogue. `key` lists the
    roles that together make an order; with none, each row is one. `spread` lists the columns that
    hold the products when one column does not. `list_quantity` is the pattern of the quantities
    in a list of products.
    """

    table: Table
    shape: str | None
    roles: dict[str, int] = field(default_factory=dict)
    key: tuple[str, ...] = ()
    spread: tuple[int, ...] = ()
    list_separator: str = ","
    list_quantity: str | None = None

    def headers(self) -> dict[str, str]:
        return {role: (self.table.header or [])[column] for role, column in self.roles.items()}

    def blanks(self, role: str) -> list[str]:
        """Return what this table's shop system writes for "none" in a role's column."""
        export = export_of(self.table.header or [])
        return list(export.blanks.get(role, ())) if export else []


def lay_out(table: Table, options: ReadOptions) -> Layout:
    if table.header is None:
        return Layout(table, "baskets")
    shape, (roles, line_ids) = options.get("shape"), without_line_ids(table, options)
    notes = [f"{table.header[c]!r} numbers the lines, so it is not used." for c in line_ids]
    table = replace(table, notes=(*table.notes, *notes))
    assert table.header is not None
    cell = next((role for role in ("product", "name", "list") if role in roles), None)
    if shape in (None, "one-hot") and (
        spread := _one_hot_columns(table, roles, cell, forced=bool(shape))
    ):
        return _row_per_order(table, "one-hot", options, spread)
    if shape in ("wide", "baskets") or (
        shape is None and cell in (None, "list") and numbered_columns(tuple(table.header))
    ):
        others = [
            c
            for c in range(len(table.header))
            if c not in roles.values() and plain(table.header[c]) not in ("", "id")
        ]
        return _row_per_order(
            table, "wide", options, numbered_columns(tuple(table.header)) or others
        )
    if cell is None and "order" in roles and plain(table.header[roles["order"]]) == "basket":
        cell, roles["list"] = "list", roles.pop("order")
    if cell is None and len(table.header) == 1 and table.sample(0).dtype.is_nested():
        cell, roles["list"] = "list", 0
    if cell is None:
        return Layout(table, None, roles)
    ids = [
        c for c, name in enumerate(table.header) if plain(name) == "id" and c not in roles.values()
    ]
    separator = None if shape == "lines" else _list_separator(table, roles, cell, options)
    if "order" not in roles and ids and (separator or table.sample(ids[0]).is_duplicated().any()):
        roles["order"] = ids[0]
    if separator:
        kept = {role: c for role, c in roles.items() if role not in (*LINE_ROLES, "list")}
        key, quantity = _named_key(kept, options), _quantity(table.sample(roles[cell]), separator)
        return Layout(table, "lists", kept | {"list": roles[cell]}, key, (), separator, quantity)
    if cell == "list":
        roles["name"] = roles.pop("list")
    key = _named_key(roles, options) or _implied_key(table, roles)
    return Layout(table, "lines" if key else None, roles, key)


def _named_key(roles: dict[str, int], options: ReadOptions) -> tuple[str, ...]:
    more = [EXTRA + plain(header) for header in as_list(options.get("order_column"))[1:]]
    return ("order", *more) if "order" in roles else ()


def _implied_key(table: Table, roles: dict[str, int]) -> tuple[str, ...]:
    if "customer" not in roles:
        return ()
    if "date" in roles:
        return ("customer", "date")
    # With a column that is not understood, the order id may well be there.
    return ("customer",) if len(set(roles.values())) == sum(map(bool, table.header or [])) else ()


def _row_per_order(table: Table, shape: str, options: ReadOptions, spread: list[int]) -> Layout:
    roles = assign_roles(table, options, spread)
    roles = {role: column for role, column in roles.items() if role not in (*LINE_ROLES, "list")}
    if "order" not in roles and 0 not in (*spread, *roles.values()):
        roles["total"] = 0  # the rows' labels, which are read only to find a row of totals
    return Layout(table, shape, roles, _named_key(roles, options), tuple(spread))


def _one_hot_columns(
    table: Table, roles: dict[str, int], cell: str | None, *, forced: bool
) -> list[int]:
    """Return the columns of yes and no, if the table is made of them."""
    header = table.header or []

    @cache
    def content(column: int) -> str:
        return _content(table.sample(column))

    def is_product(column: int) -> bool:
        """Say whether a column with a role's name, such as `date`, is a product after all."""
        return content(column) in ("words", "bits")

    if (
        not forced
        and cell
        and ("order" in roles or "customer" in roles or not is_product(roles[cell]))
    ):
        return []
    claimed = {
        c
        for role, c in roles.items()
        if role in ("order", "customer", "cancelled") or not is_product(c)
    }
    free = [
        c
        for c, name in enumerate(header)
        if c not in claimed
        and not _INDEX.fullmatch(plain(name))
        and not (re.match(vocabulary.TOTAL, name) and content(c) in ("counts", "other"))
    ]
    seen = Counter(map(content, free[:100] + free[100:][-20:]))
    # Beside words for yes and no, numbers are something else, such as the order's total.
    odd = {"other", "counts"} if seen["words"] > seen["counts"] else {"other"}
    strays = {column for column in free[:100] + free[100:][-20:] if content(column) in odd}
    spread = [column for column in free if column not in strays]
    if forced:
        return spread
    marked = (
        seen["words"]
        + seen["bits"]
        + seen["ones"]
        + seen["counts"] * (not numbered_columns(tuple(header)))
    )
    ids = table.sample(roles["order"]).drop_nulls() if "order" in roles else pl.Series()
    like_lines = strays and ids.is_duplicated().any()
    return spread if marked >= max(2, 2 * len(strays) + 1) and not like_lines else []


def _content(sample: pl.Series) -> str:
    """Name what a column holds: words or bits for yes and no, ones, counts, nothing or other."""
    if sample.dtype == pl.Boolean:
        return "words"
    if sample.dtype.is_nested() or (marks := as_marks(sample)).has_nulls():
        return "other"
    text = as_text(sample).drop_nulls()
    if text.is_empty():
        return "nothing"
    if text.str.contains(r"^\D+$").all():
        return "words"
    if text.str.contains(r"^([01]([.,]0+)?|\D+)$").all():
        return "bits" if text.str.starts_with("0").any() else "ones"
    like_ids = len(text) > 3 and text.n_unique() == len(sample)
    return "other" if like_ids or marks.all() else "counts"


def _list_separator(
    table: Table, roles: dict[str, int], cell: str, options: ReadOptions
) -> str | None:
    """Return what separates the products in a cell, or None if a cell holds one product."""
    sample = table.sample(roles[cell])
    if options.get("list_separator") or sample.dtype.is_nested():
        return options.get("list_separator") or ","
    cells = as_text(sample).drop_nulls()
    if len(cells) and cells.str.contains(r"(?s)^(\[.*\]|\{.*\})$").all():
        return ","
    shares = {
        mark: cells.str.contains(mark, literal=True).sum() / max(len(cells), 1)
        for mark in _LIST_SEPARATORS
    }
    # Names hold commas too. In lists, the pieces also turn up at other places in other cells.
    moving = {mark: _moving(cells, mark) if shares[mark] else (0, 0) for mark in shares}
    mark = max(shares, key=lambda m: (moving[m][0], m != "," and shares[m] > 0.25, shares[m]))
    if (
        not shares[mark]
        and len(cells)
        and cells.str.contains(r"^[0-9]+( [0-9]+)*$").all()
        and cells.str.contains(" ").any()
    ):
        mark, shares, moving = " ", {" ": 1.0}, {" ": _moving(cells, " ")}
    if options.get("shape") == "lists":
        return mark if shares[mark] else ","
    key = [
        roles[role]
        for role in (["order"] if "order" in roles else ["customer", "date"])
        if role in roles
    ]
    keys = pl.DataFrame([as_text(table.sample(c)).alias(str(c)) for c in key]).drop_nulls()
    repeated = (
        keys.height and keys.is_duplicated().sum() > keys.height * ("order" not in roles) * 0.5
    )
    plural = plain((table.header or [])[roles[cell]]) in vocabulary.HEADERS["list"]
    if plural and not repeated:
        return mark if shares[mark] else ","
    listy = shares[mark] > 0.25 and moving[mark][0] > 0.2 * moving[mark][1]
    return mark if listy and (not repeated or "order" not in roles) else None


def _moving(cells: pl.Series, mark: str) -> tuple[int, int]:
    """Count the pieces that start one cell and come later in another, and all that start one."""
    pieces = cells.unique().str.split(mark)
    leading, later = (
        set(each.str.replace("|".join(vocabulary.QUANTITIES), "").str.strip_chars())
        for each in (pieces.list.first(), pieces.list.slice(1).explode())
    )
    return len(leading & later), len(leading)


def _quantity(cells: pl.Series, separator: str) -> str | None:
    """Return the pattern that every product has, or that products have in some lists only."""
    if cells.dtype != pl.String:
        return None
    pieces = as_text(as_text(cells).str.split(separator).explode()).drop_nulls().unique()
    for pattern in vocabulary.QUANTITIES:
        marked = pieces.str.contains(pattern)
        names = set(as_text(pieces.filter(marked).str.replace(pattern, "")))
        if names and (marked.all() or len(names & set(pieces)) > max(1, len(names) / 2)):
            return pattern
    return None


def explain_unusable(layout: Layout) -> InputError:
    """Say why a table gave no purchases."""
    table, found = layout.table, f"Its columns are {listed(layout.table.header or [], 12)}."
    if "product" in layout.roles or "name" in layout.roles:
        return InputError(
            f"{table.name} has no order column, and no customer and date to stand in for one. "
            f"{found} Name the one that holds the order with {option('order_column')}."
        )
    return InputError(
        f"{table.name} has no product column. {found} Name it with {option('product_column')}, "
        f"or give {option('shape', 'baskets')} if the file has no header and each line is a basket."
    )
