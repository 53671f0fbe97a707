"""Decide a table's shape, and what makes an order in it."""

import re
from dataclasses import dataclass, field

import polars as pl

from alsobought.errors import InputError, listed, option
from alsobought.orders.ids import as_list
from alsobought.reading import vocabulary
from alsobought.reading.cells import as_marks, as_text
from alsobought.reading.columns import EXTRA, assign_roles, export_of, numbered_columns
from alsobought.reading.options import ReadOptions
from alsobought.reading.table import Table
from alsobought.reading.vocabulary import plain

PRODUCT_ROLES = ("product", "name", "variant", "aisle", "aisle_id", "department", "department_id")
LINE_ROLES = (*PRODUCT_ROLES, "rival", "quantity")
_LIST_SEPARATORS = ("|", ";", "\n", ",")
_INDEX = re.compile(r"|id|index|unnamed[0-9]+|duplicated[0-9]+")


@dataclass(frozen=True)
class Layout:
    """How to read a table.

    `shape` is None for a table that holds no purchases, such as a catalogue. `key` lists the
    roles that together make an order; with none, each row is one. `spread` lists the columns that
    hold the products when one column does not.
    """

    table: Table
    shape: str | None
    roles: dict[str, int] = field(default_factory=dict)
    key: tuple[str, ...] = ()
    spread: tuple[int, ...] = ()
    list_separator: str = ","

    def headers(self) -> dict[str, str]:
        return {role: (self.table.header or [])[column] for role, column in self.roles.items()}

    def blanks(self, role: str) -> list[str]:
        """Return what this table's shop system writes for "none" in a role's column."""
        export = export_of(self.table.header or [])
        return list(export.blanks.get(role, ())) if export else []


def lay_out(table: Table, options: ReadOptions) -> Layout:
    if table.header is None:
        return Layout(table, "baskets")
    shape, roles = options.get("shape"), assign_roles(table, options)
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
        return Layout(
            table, "lists", kept | {"list": roles[cell]}, _named_key(kept, options), (), separator
        )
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
    return Layout(table, shape, roles, _named_key(roles, options), tuple(spread))


def _one_hot_columns(
    table: Table, roles: dict[str, int], cell: str | None, *, forced: bool
) -> list[int]:
    """Return the columns of yes and no, if the table is made of them."""
    header = table.header or []

    def marks(column: int) -> pl.Series | None:
        sample = table.sample(column)
        if sample.dtype == pl.Boolean:
            return sample.fill_null(False)
        read = None if sample.dtype.is_nested() else as_marks(sample)
        return None if read is None or read.has_nulls() else read

    def is_flag(column: int) -> bool:
        """Say whether a column with a role's name, such as `date`, is a product after all."""
        sample = table.sample(column)
        if sample.dtype == pl.Boolean:
            return True
        words = (
            set() if sample.dtype.is_nested() else set(as_text(sample).str.to_lowercase().unique())
        )
        return (
            len(words) > 1
            and words <= {"true", "false", "0", "1", None}
            and not {"1", None} >= words
        )

    if (
        not forced
        and cell
        and ("order" in roles or "customer" in roles or not is_flag(roles[cell]))
    ):
        return []
    claimed = {
        column
        for role, column in roles.items()
        if role in ("order", "customer", "cancelled") or not is_flag(column)
    }
    free = [
        c for c, name in enumerate(header) if c not in claimed and not _INDEX.fullmatch(plain(name))
    ]
    read = {column: marks(column) for column in free[:200]}
    if (
        free
        and (first := table.sample(free[0])).dtype != pl.Boolean
        and len(first) > 3
        and first.is_unique().all()
    ):
        del read[free.pop(0)]  # an id under a header that is not known
    if forced:
        return free
    samples = [sample for sample in read.values() if sample is not None]
    if len(free) < 2 or len(samples) < len(read) or not any(sample.any() for sample in samples):
        return []
    # A table of other numbers has few zeros, and numbered columns of ids have no repeats across.
    ones = all(
        as_text(table.sample(c)).str.contains(r"^(1([.,]0+)?|0([.,]0+)?|\D+)$").all() for c in read
    )
    sparse = sum(sample.sum() for sample in samples) < 0.7 * sum(map(len, samples))
    return free if ones or (sparse and not numbered_columns(tuple(header))) else []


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
    mark = max(shares, key=shares.__getitem__)
    if (
        not shares[mark]
        and len(cells)
        and cells.str.contains(r"^[0-9]+( [0-9]+)*$").all()
        and cells.str.contains(" ").any()
    ):
        mark, shares = " ", {" ": 1.0}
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
    # Names hold commas too. In lists, the pieces also turn up at other places in other cells.
    pieces = cells.unique().str.split(mark)
    leading, later = (
        set(pieces.list.first().str.strip_chars()),
        set(pieces.list.slice(1).explode().str.strip_chars()),
    )
    listy = shares[mark] > 0.25 and len(leading & later) > 0.2 * len(leading)
    return mark if listy and (not repeated or "order" not in roles) else None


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
