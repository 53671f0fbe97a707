"""Files and frames in, `Orders` out."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from alsobought.errors import OptionError, counted, option
from alsobought.orders import Orders
from alsobought.orders.selection import Selection
from alsobought.reading.assembly import assemble
from alsobought.reading.formats import open_tables
from alsobought.reading.frames import memory_table
from alsobought.reading.options import ReadOptions, check_options
from alsobought.reading.plan import make_plan
from alsobought.reading.sources import find_sources
from alsobought.reading.table import Table
from alsobought.reading.vocabulary import is_result
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log

__all__ = ["ReadOptions", "read_orders"]


@public
def read_orders(data: Any, *, exclude: Any = None, **options: Unpack[ReadOptions]) -> Orders:
    """Read a shop's orders from a file, a folder, several paths, a table or a list of baskets.

    The shape, the columns and the spelling of values are recognised. Options such as
    `order_column` override what was recognised, and `since`, `until`, `max_basket`, `min_orders`,
    `sample` and `seed` select orders. Fees, such as postage, are set aside unless `keep_fees` is
    true. `exclude` takes ids, names or scopes such as `"aisle:milk"`, and leaves out their lines.
    Given `Orders`, it only selects and excludes.

    >>> orders = read_orders({"order_id": [1, 1, 2], "product": ["tea", "milk", "Tea"]})
    >>> orders
    <Orders: 2 orders, 2 products, 0 customers>
    >>> orders.summary.columns
    {'order': 'order_id', 'name': 'product'}
    """
    check_options(options)
    selecting = {field.name: options.get(field.name) for field in fields(Selection)}
    selection = Selection(**selecting)  # type: ignore[arg-type]
    if isinstance(data, Orders):
        for name, value in options.items():
            if (
                name not in (*selecting, "keep_columns")
                and value is not None
                and value is not False
            ):
                raise OptionError(
                    f"These orders are already read. Give {option(name)} to read_orders."
                )
        orders = data
    else:
        orders = _read(data, options)
        report(orders)
    orders = selection.apply(orders)
    if len(excluded := orders.find_products(exclude, "exclude")):
        orders = orders.without(excluded)
        log.info(
            "Excluded %s, which leaves %s.", counted(len(excluded), "product"), orders.totals()
        )
    return orders


def _read(data: Any, options: ReadOptions, *, train: bool = False) -> Orders:
    with ExitStack() as stack:
        tables = tables_of(data, options, stack)
        products = options.get("products")
        catalogues = [] if products is None else tables_of(products, {"shape": "lines"}, stack)
        paths = _paths(data)
        source = str(paths[0]) if len(paths) == 1 else f"{len(paths)} files"
        if not paths or paths == ["-"]:
            source = tables[0].name
        plan = make_plan(source, tables, catalogues, options, train=train)
        orders = assemble(plan, options)
    if plan.has_train and not train:
        again = partial(
            _read, [Path(path).expanduser().absolute() for path in paths], options, train=True
        )
        return replace(orders, summary=replace(orders.summary, read_train=again))
    return orders


def _paths(data: Any) -> list[Any]:
    several = data if isinstance(data, list | tuple) else [data]
    return list(several) if all(isinstance(each, str | os.PathLike) for each in several) else []


def tables_of(data: Any, options: ReadOptions, stack: ExitStack) -> list[Table]:
    data = list(data) if isinstance(data, Iterator) else data
    if not _paths(data):
        return [memory_table(data)]
    tables = [
        replace(table, origin=source.origin)
        for path in _paths(data)
        for source in find_sources(path, stack)
        for table in open_tables(source, options)
    ]
    # Results that were saved beside the orders are not orders.
    return [each for each in tables if each.named_by_user or not is_result(each.header)] or tables


def report(orders: Orders) -> None:
    summary = orders.summary
    aside = ", ".join(f"{each.lines:,} ({each.reason})" for each in summary.set_aside)
    log.info(
        "Read %s: %s. Set aside: %s.",
        counted(summary.lines, "line"),
        orders.totals(),
        aside or "none",
    )
    columns = ", ".join(f"{role} = {header}" for role, header in summary.columns.items())
    log.info("Shape: %s.%s", summary.shape, f" Columns: {columns}." if columns else "")
    for note in summary.notes:
        log.info("%s", note)
