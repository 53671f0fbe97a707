"""Decide which column plays which role."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePath

import polars as pl

from alsobought.orders.ids import as_list
from alsobought.reading import vocabulary
from alsobought.reading.cells import as_status, as_text, sample_as_text
from alsobought.reading.options import ReadOptions
from alsobought.reading.table import Table
from alsobought.reading.vocabulary import EXPORTS, HEADERS, Export, plain

NAMEABLE = (
    "order",
    "product",
    "name",
    "customer",
    "date",
    "quantity",
    "status",
    "store",
    "aisle",
    "department",
    "family",
)
# A column that the user names for no known role is kept under its plain name, after this mark.
EXTRA = "+"
# The part of an order's key that is the file or sheet, when no column has this name.
FILE = EXTRA + "file"
_TABLES = {
    "order": "order",
    "product": "product",
    "item": "product",
    "aisle": "aisle",
    "department": "department",
}


def named_roles(options: ReadOptions) -> dict[str, str]:
    """Return the header that the user gave for each role. `none` switches a role off."""
    given = {role: as_list(options.get(f"{role}_column")) for role in NAMEABLE}
    extras = given["order"][1:] + as_list(options.get("keep_columns"))
    return {role: str(headers[0]) for role, headers in given.items() if headers} | {
        EXTRA + plain(header): header for header in extras
    }


def named_columns(options: ReadOptions) -> list[str]:
    """Return the headers that the user has said the table has."""
    return [
        header
        for role, header in named_roles(options).items()
        if role[0] != EXTRA and header != "none"
    ]


@lru_cache(16)
def numbered_columns(header: tuple[str, ...]) -> list[int]:
    """Return the columns of a run such as `Item 1`, `Item 2` or `0`, `1` that has no gaps."""
    found = {
        i: match
        for i, name in enumerate(header)
        if (match := vocabulary.NUMBERED.fullmatch(plain(name)))
    }
    numbers = [int(match[2][:9]) for match in found.values()]
    steady = len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return (
        list(found)
        if steady and numbers[0] < 2 and len({m[1] for m in found.values()}) == 1
        else []
    )


def export_of(header: Sequence[str]) -> Export | None:
    names = set(map(plain, header))
    return next((each for each in EXPORTS if names.issuperset(map(plain, each.signature))), None)


def assign_roles(table: Table, options: ReadOptions, taken: Sequence[int] = ()) -> dict[str, int]:
    """Return each role's column: the user's choice, else the best known header that is free."""
    header = table.header or []
    names = _plain_names(table)
    export = export_of(header)
    known = HEADERS | {
        role: [plain(h) for h in hs] for role, hs in (export.columns if export else {}).items()
    }
    named = named_roles(options)
    roles = {}
    for role, wanted in named.items():
        matches = [i for i, name in enumerate(header) if name == wanted]
        matches += [i for i, name in enumerate(header) if plain(name) == plain(wanted)]
        if matches:
            roles[role] = matches[0]
    used = {column for role, column in roles.items() if role[0] != EXTRA} | set(taken)
    if "order" in roles and vocabulary.ROLE_OF.get(names[roles["order"]]) in ("customer", "date"):
        used.discard(roles["order"])  # it can make the order and still be the customer or date
    columns_named: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        columns_named.setdefault(name, []).append(column)
    for role, headers in known.items():
        if role in named or (role == "list" and ("product" in roles or "name" in roles)):
            continue
        found = [
            c
            for name in dict.fromkeys(headers)
            for c in columns_named.get(name, ())
            if c not in used
        ]
        if len(found) > 1:  # an empty column gives way to one that is filled
            found.sort(key=lambda column: _is_blank(table, column))
        if not found:
            continue
        roles[role] = found[0]
        used.add(found[0])
        rivals = [
            c for c in found[1:] if names[c] not in vocabulary.DESCRIPTIONS | vocabulary.BARCODES
        ]
        if rivals and (role == "product" or (role == "name" and "product" not in roles)):
            roles["rival"] = rivals[0]
    if "status" not in named:  # a line is cancelled if any of its statuses says so
        statuses = [roles["status"]] if "status" in roles else []
        statuses += [c for c in range(len(names)) if c not in used and _is_status(table, c)]
        roles |= {f"status {n}" if n > 1 else "status": c for n, c in enumerate(statuses, 1)}
    if "order" not in roles or len(as_list(options.get("order_column"))) == 1:
        roles.pop("till", None)  # it is read only to check the order id
    if "family" in roles and "family" not in named and not _is_family(table, roles):
        del roles["family"]
    return roles


def _is_family(table: Table, roles: dict[str, int]) -> bool:
    """Say whether products keep to one value: a parent may also be an order's, or a child's."""
    product = roles.get("product", roles.get("name"))
    if product is None:
        return False
    rows = sample_as_text(table, product=product, family=roles["family"])
    if rows is None:
        return False
    families = (
        rows.filter(pl.col("product").is_duplicated()).group_by("product").n_unique()["family"]
    )
    return bool((families > 1).sum() <= len(families) / 4)


def _is_status(table: Table, column: int) -> bool:
    name = plain((table.header or [])[column])
    if name not in vocabulary.MAYBE_STATUS or table.sample(column).dtype.is_nested():
        return name in HEADERS["status"] and not table.sample(column).dtype.is_nested()
    known = "|".join([vocabulary.BOUGHT, vocabulary.CANCELLED, vocabulary.BROWSING])
    words = as_status(table.sample(column)).drop_nulls()
    return 2 * words.str.contains(known).sum() > len(words)


def _is_blank(table: Table, column: int) -> bool:
    sample = table.sample(column)
    return not sample.dtype.is_nested() and as_text(sample).is_null().all()


def _plain_names(table: Table) -> list[str]:
    """Return the plain headers. In a table called `products`, `id` is the product's id."""
    names = [plain(name) for name in table.header or []]
    subject = _TABLES.get(plain(PurePath(table.name).name.split(".")[0]).removesuffix("s"))
    roles = {vocabulary.ROLE_OF.get(name) for name in names}
    if (
        subject is None
        or (subject != "order" and "order" in roles)
        or (subject == "order" and roles & {"product", "name"})
    ):
        return names
    own = {"id": "id"} | ({} if subject == "order" else {"name": "name", "title": "name"})
    return [
        subject + own[name] if name in own and subject + own[name] not in names else name
        for name in names
    ]
