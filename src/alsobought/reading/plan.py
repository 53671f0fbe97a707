"""Sort a set of tables into purchases, tables of orders, and catalogues."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from alsobought.errors import InputError, OptionError, listed, option
from alsobought.orders.ids import as_list
from alsobought.reading.columns import EXTRA, assign_roles, export_of, named_roles
from alsobought.reading.layout import LINE_ROLES, PRODUCT_ROLES, Layout, explain_unusable, lay_out
from alsobought.reading.options import SHAPES, ReadOptions
from alsobought.reading.table import Table


@dataclass(frozen=True)
class Plan:
    source: str
    purchases: list[Layout]
    order_tables: list[Layout]
    catalogues: list[Layout]
    notes: tuple[str, ...]
    files: tuple[Path, ...]
    has_train: bool = False

    def headers(self) -> dict[str, str]:
        """Return the header that fills each role. The first table to have the role names it."""
        headers: dict[str, str] = {}
        for layout in [*self.purchases, *self.order_tables, *self.catalogues]:
            headers |= {
                role: name for role, name in layout.headers().items() if role not in headers
            }
        return headers


def make_plan(
    source: str,
    tables: Sequence[Table],
    catalogues: Sequence[Table],
    options: ReadOptions,
    *,
    train: bool = False,
) -> Plan:
    layouts = [lay_out(table, options) for table in tables]
    _check_named_columns(layouts, catalogues, options)
    purchases = [layout for layout in layouts if layout.shape]
    if not purchases:
        raise explain_unusable(max(layouts, key=lambda layout: len(layout.roles)))
    prior, held_out = _prior_and_train(purchases)
    purchases, unused = _matching(held_out if train else prior)
    notes = [
        f"The prior orders are the history; {_short(each)} is left for evaluation."
        for each in held_out
    ]
    plan = Plan(
        source, purchases, [], [], (), tuple(t.origin for t in [*tables, *catalogues] if t.origin)
    )
    for layout in layouts:
        if layout.shape:
            continue
        if _lists_orders(layout) and purchases[0].key[:1] == ("order",):
            roles = {
                role: column for role, column in layout.roles.items() if role not in LINE_ROLES
            }
            plan.order_tables.append(replace(layout, roles=roles))
        elif _lists_products(layout):
            roles = {role: column for role, column in layout.roles.items() if role in PRODUCT_ROLES}
            plan.catalogues.append(replace(layout, roles=roles))
        elif layout.table.named_by_user or layout.roles.keys() & {"order", "product", "name"}:
            raise explain_unusable(layout)
        else:
            unused.append(layout)
    plan.catalogues.extend(_catalogue(table, options) for table in catalogues)
    if unused:
        notes.append(f"Not used, as they hold no order lines: {listed(map(_short, unused))}.")
    return replace(plan, notes=(*_about(purchases[0]), *notes), has_train=bool(held_out))


def _short(layout: Layout) -> str:
    return PurePath(layout.table.name).name


def _check_named_columns(
    layouts: Sequence[Layout], catalogues: Sequence[Table], options: ReadOptions
) -> None:
    found = {role for layout in layouts for role in assign_roles(layout.table, options)}
    found.update(role for table in catalogues for role in assign_roles(table, options))
    in_key = as_list(options.get("order_column"))
    for role, header in named_roles(options).items():
        if role not in found and header != "none" and (role[0] != EXTRA or header in in_key):
            name = option(f"{'order' if role[0] == EXTRA else role}_column")
            columns = dict.fromkeys(
                name for layout in layouts for name in layout.table.header or []
            )
            raise OptionError(
                f"{name} is {header!r}, and there is no such column. The columns are "
                f"{listed(columns, 20)}."
            )


def _prior_and_train(purchases: list[Layout]) -> tuple[list[Layout], list[Layout]]:
    if not any(re.search(r"_prior\b", _short(layout)) for layout in purchases):
        return purchases, []
    train = [layout for layout in purchases if re.search(r"_train\b", _short(layout))]
    return [layout for layout in purchases if not any(layout is each for each in train)], train


def _matching(purchases: list[Layout]) -> tuple[list[Layout], list[Layout]]:
    """Return the tables that make up the history, and those that are something else."""
    # Any text can pass for baskets, so beside real order lines it is taken for notes.
    keyed = any(layout.key for layout in purchases)
    unused = [
        each
        for each in purchases
        if keyed and each.shape == "baskets" and not each.table.named_by_user
    ]
    purchases = [each for each in purchases if not any(each is other for other in unused)]
    for layout in unused:
        if not _short(layout).lower().endswith(".txt") and "." in _short(layout):
            raise InputError(
                f"{layout.table.name} has no header, and the other files have one. "
                "Add its header, or move it out of the folder."
            )
    for layout in purchases:
        if layout.key != purchases[0].key:
            kinds = [
                f"{each.table.name} has {SHAPES[str(each.shape)]} and {_key_words(each)}"
                for each in (purchases[0], layout)
            ]
            raise InputError(
                f"The files do not match: {kinds[0]}, but {kinds[1]}. Read them one at a time."
            )
    return purchases, unused


def _key_words(layout: Layout) -> str:
    return f"orders by {' and '.join(layout.key)}" if layout.key else "no order id"


def _lists_orders(layout: Layout) -> bool:
    """Say whether a table has a row for each order, and not lines whose product was missed."""
    if "order" not in layout.roles or layout.roles.keys() & {"product", "name"}:
        return False
    ids = layout.table.sample(layout.roles["order"]).drop_nulls()
    return ids.n_unique() >= 0.9 * len(ids)


def _lists_products(layout: Layout) -> bool:
    if layout.roles.keys() & {"order", "customer"} or layout.roles.keys() >= {"date", "quantity"}:
        return False
    return bool(layout.roles.keys() & {"product", "name", "aisle_id", "department_id"})


def _catalogue(table: Table, options: ReadOptions) -> Layout:
    as_products = replace(table, name="products")
    roles = assign_roles(as_products, {}) | assign_roles(as_products, options)
    roles = {role: column for role, column in roles.items() if role in PRODUCT_ROLES}
    if len(set(roles.values())) < 2:
        raise InputError(
            f"{table.name} is no catalogue: its columns are {listed(table.header or [], 12)}. "
            "Expected the product's id, such as product_id or sku, with its name, aisle or "
            "department."
        )
    return Layout(table, None, roles)


def _about(layout: Layout) -> list[str]:
    notes = list(layout.table.notes)
    if export := export_of(layout.table.header or []):
        notes.append(f"This is a {export.name} export.")
    used = {*layout.spread, *layout.roles.values()}
    left = [
        name for column, name in enumerate(layout.table.header or []) if column not in used and name
    ]
    if layout.shape == "one-hot" and left:
        notes.append(f"Not taken for products: {listed(left)}.")
    if layout.key[:1] == ("customer",):
        each = (
            "purchases on one day make an order"
            if "date" in layout.key
            else "purchases make one order"
        )
        notes.append(f"There is no order id, so each customer's {each}.")
    return notes
