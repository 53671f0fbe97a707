"""Sort a set of tables into purchases, tables of orders, and catalogues."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath

from alsobought.errors import InputError, OptionError, listed, option
from alsobought.orders.ids import as_list
from alsobought.reading import vocabulary
from alsobought.reading.cells import as_text
from alsobought.reading.columns import EXTRA, FILE, assign_roles, export_of, named_roles
from alsobought.reading.layout import LINE_ROLES, PRODUCT_ROLES, Layout, explain_unusable, lay_out
from alsobought.reading.options import SHAPES, ReadOptions
from alsobought.reading.table import Table
from alsobought.reading.vocabulary import plain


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
        headers.pop("total", None)
        return {**headers, FILE: headers.get(FILE, "file")} if FILE in self.key else headers

    @property
    def key(self) -> tuple[str, ...]:
        return self.purchases[0].key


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
    layouts, pivots = _apart(layouts, _is_pivot)
    purchases = [layout for layout in layouts if layout.shape]
    if not purchases:
        raise explain_unusable(max(layouts, key=lambda layout: len(layout.roles)))
    prior, held_out = _prior_and_train(purchases)
    purchases, returns = _apart(
        held_out if train else prior, partial(_is_called, vocabulary.RETURNS)
    )
    purchases, unused = _matching(purchases)
    notes = [
        f"The prior orders are the history; {_short(each)} is left for evaluation."
        for each in held_out
    ]
    plan = Plan(
        source, purchases, [], [], (), tuple(t.origin for t in [*tables, *catalogues] if t.origin)
    )
    for layout in layouts:
        if layout.shape or any(layout.table.name == each.name for each in catalogues):
            continue
        if _lists_orders(layout) and purchases[0].key[:1] == ("order",):
            roles = {
                role: column for role, column in layout.roles.items() if role not in LINE_ROLES
            }
            plan.order_tables.append(replace(layout, roles=roles))
        elif _lists_products(layout):
            roles = {role: column for role, column in layout.roles.items() if role in PRODUCT_ROLES}
            _refuse_lines_without_order(layout, purchases[0])
            (plan.catalogues if len(roles) > 1 else unused).append(replace(layout, roles=roles))
        elif layout.table.named_by_user or layout.roles.keys() & {"order", "product", "name"}:
            raise explain_unusable(layout)
        else:
            unused.append(layout)
    plan.catalogues.extend(_catalogue(table, options) for table in catalogues)
    if len(joined := [*purchases, *plan.order_tables, *plan.catalogues]) > 1:
        notes.append(f"Joined: {listed(map(_short, joined))}.")
    if returns:
        notes.append(f"Not used, as the name says returns: {listed(map(_short, returns))}.")
    if unused := unused + pivots:
        notes.append(f"Not used, as they hold no order lines: {listed(map(_short, unused))}.")
    return replace(plan, notes=(*_about(purchases[0]), *notes), has_train=bool(held_out))


def _short(layout: Layout) -> str:
    return PurePath(layout.table.name).name


def _apart(
    layouts: list[Layout], is_other: Callable[[Layout], bool]
) -> tuple[list[Layout], list[Layout]]:
    """Part some tables from the purchases, unless the user named them or they are all there is."""
    rest: list[Layout] = []
    others: list[Layout] = []
    for layout in layouts:
        (others if not layout.table.named_by_user and is_other(layout) else rest).append(layout)
    return (rest, others) if any(layout.shape for layout in rest) else (layouts, [])


def _is_called(name: re.Pattern[str], layout: Layout) -> bool:
    return bool(name.match(_short(layout).replace("_", " ")))


def _is_pivot(layout: Layout) -> bool:
    return vocabulary.PIVOT in map(plain, layout.table.header or [])


def _refuse_lines_without_order(layout: Layout, known: Layout) -> None:
    """Refuse order lines that would pass for a catalogue, as their order header is not known."""
    table, roles = layout.table, layout.roles
    column = roles.get("product", roles.get("name"))
    if column is None or len(set(roles.values())) == len(table.header or []):
        return
    if "date" not in roles and (roles.keys() & PRODUCT_ROLES) - known.roles.keys():
        return  # it says more of the products than the order lines do
    ours, theirs = ([plain(name) for name in each.table.header or []] for each in (layout, known))
    differing = [c for c, pair in enumerate(zip(ours, theirs, strict=False)) if len(set(pair)) > 1]
    products = as_text(table.sample(column)).drop_nulls()
    describes = len(roles.keys() & PRODUCT_ROLES) > 1
    if (
        (differing == [known.roles.get("order")] and differing[0] not in roles.values())
        or products.n_unique() < 0.9 * len(products)
        or (not describes and (table.named_by_user or "date" in roles))
    ):
        raise InputError(
            f"{table.name} looks like order lines, but has no order column. Its columns are "
            f"{listed(table.header or [], 12)}. Give it the headers of {known.table.name}; or, if "
            f"it is a catalogue, give it with {option('products')}; or leave it out."
        )


def _check_named_columns(
    layouts: Sequence[Layout], catalogues: Sequence[Table], options: ReadOptions
) -> None:
    found = {role for layout in layouts for role in assign_roles(layout.table, options)}
    found.update([FILE] * (len(layouts) > 1))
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
    if all(layout.shape == "baskets" for layout in purchases):
        purchases, notes = _apart(purchases, partial(_is_called, vocabulary.NOTES))
        unused += notes
        _refuse_prose([layout.table for layout in purchases])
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


def _refuse_prose(tables: list[Table]) -> None:
    """Refuse a few phrases beside the baskets, none of which is a product there."""
    if len(tables) == 1:
        return
    samples = [as_text(table.sample(0)).drop_nulls() for table in tables]
    longest = max(samples, key=len)
    for table, cells in zip(tables, samples, strict=True):
        wordy = len(cells) <= 50 and 2 * cells.str.contains(" ").sum() > len(cells)
        if wordy and not table.named_by_user and set(cells).isdisjoint(longest):
            raise InputError(
                f"{table.name} looks like notes and not baskets: it has {listed(cells, 2)}. "
                f"Name the files to read, or the sheet with {option('sheet')}."
            )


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
    if layout.list_quantity:
        notes.append("The numbers beside the products in a list are taken for quantities.")
    if layout.key[:1] == ("customer",):
        each = (
            "purchases on one day make an order"
            if "date" in layout.key
            else "purchases make one order"
        )
        notes.append(f"There is no order id, so each customer's {each}.")
    return notes
