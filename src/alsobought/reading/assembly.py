"""Turn lines into `Orders`: set some aside, and gather the rest into baskets."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from alsobought.errors import InputError, LimitError, counted, option
from alsobought.kernels.jit import Codes, Flags, Longs
from alsobought.orders import Orders, Rows, SetAside, Summary
from alsobought.orders.rows import renumbering, running_total
from alsobought.orders.stray_dates import shop_period
from alsobought.reading import limits, vocabulary
from alsobought.reading.cells import as_numbers, as_status, tidied
from alsobought.reading.coded import Coded, lookup, pairs
from alsobought.reading.details import Details, cancelled_runs, run_orders, statuses
from alsobought.reading.fees import fee_notes, fees_among, marked_as_fees
from alsobought.reading.layout import LINE_ROLES
from alsobought.reading.lines import Lines, read_lines
from alsobought.reading.options import SHAPES, ReadOptions
from alsobought.reading.plan import Plan
from alsobought.reading.products import catalogue, line_products, product_ids
from alsobought.reading.restarts import refuse_restarts

_EXAMPLES = 3
_TOTALS, _FEE = "total or remark", "fee"


def assemble(plan: Plan, options: ReadOptions) -> Orders:
    lines = read_lines([*plan.purchases, *plan.order_tables])
    first, headers = plan.purchases[0], plan.headers()
    if not lines.sizes.any():
        raise InputError(f"{plan.source} has no order lines. Expected at least one product.")
    order = run_orders(lines.columns, len(lines.sizes), first.key, headers, options)
    product, names = line_products(lines.columns, headers)
    sieve = sift(plan, lines, order, product, options)
    _refuse_no_lines(plan, sieve)
    header = headers.get("product", headers.get("name", ""))
    id_of, names = product_ids(sieve.product, header, names)
    products = catalogue(sieve.product, id_of, lines.columns, plan.catalogues, names=names)
    # A product's name may come from a catalogue, or from its other lines, so this comes last.
    if not options.get("keep_fees") and (is_fee := fees_among(products)).any():
        sieve.drop_fees(lookup(lookup(is_fee, id_of.codes, False), sieve.product.codes, False))
        _refuse_no_lines(plan, sieve)
        products = products.filter(~is_fee)
        id_of = id_of.through(Coded(renumbering(~is_fee)[:-1], products["product"]))
    product = sieve.product
    baskets, order = fill_baskets(lines.sizes, order, product.codes, id_of)
    details = Details(order, lines.columns, headers, options)
    customers, table = details.customers(), details.table()
    if first.key == ("order",) and not options.get("order_column"):
        refuse_restarts(plan, lines, order, product)
    summary = Summary(
        source=plan.source,
        shape=SHAPES[first.shape or "lines"],
        columns={role.lstrip("+"): header for role, header in headers.items() if role != "rival"},
        lines=sieve.total,
        set_aside=tuple(sieve.set_aside),
        notes=(*plan.notes, *_guessed_encodings(plan), *fee_notes(sieve.fees)),
        fees=tuple(sieve.fees),
        files=plan.files,
        keyed_by_name=names,
        period=shop_period(table["date"].to_numpy()) if "date" in table else None,
        problems=details.problems,
    )
    orders = Orders(
        baskets, products, customers.values.alias("customer"), customers.codes, table, summary
    )
    return replace(orders, summary=replace(summary, notes=(*summary.notes, *_stray_notes(orders))))


def _stray_notes(orders: Orders) -> list[str]:
    if "date" not in orders.details:
        return []
    stray = orders.details.filter(pl.col("date").is_not_null(), ~orders.has_usable_date)
    if stray.is_empty():
        return []
    days = (
        stray.group_by(pl.col("date").dt.date()).agg(pl.col("order").min(), pl.len()).sort("date")
    )
    examples = [
        f"{day} (order {order})" if number == 1 else f"{day} ({number:,} orders)"
        for day, order, number in days.head(_EXAMPLES).cast({"date": pl.String}).rows()
    ]
    more = ", ..." if days.height > _EXAMPLES else ""
    return [
        f"Stray dates, far from all the others, are on {counted(stray.height, 'order')}: "
        f"{', '.join(examples)}{more}. Offers and charts take them as having no date."
    ]


def _refuse_no_lines(plan: Plan, sieve: "_Sieve") -> None:
    if sieve.product.codes.max(initial=-1) < 0:
        raise no_lines(plan.source, {each.reason: each.lines for each in sieve.set_aside})


def no_lines(source: str, set_aside: Mapping[str, int]) -> InputError:
    """Say that every line was set aside, given the number for each reason."""
    reasons = ", ".join(f"{lines:,} for {reason}" for reason, lines in set_aside.items())
    advice = f" {option('keep_fees', True)} keeps fees." if _FEE in set_aside else ""
    return InputError(
        f"{source} has no line to use. Set aside: {reasons or 'only blanks'}.{advice}"
    )


def _guessed_encodings(plan: Plan) -> list[str]:
    tables = [each.table for each in (*plan.purchases, *plan.order_tables, *plan.catalogues)]
    guesses = dict.fromkeys(guess for table in tables for guess in table.encodings[-1:])
    return [
        f"The text is taken to be {guess}. If names look wrong, give {option('encoding')}."
        for guess in guesses
        if not guess.lower().startswith(("utf", "ascii"))
    ]


def sift(plan: Plan, lines: Lines, order: Coded, product: Coded, options: ReadOptions) -> "_Sieve":
    """Set aside the lines that are no purchase."""
    sieve = _Sieve(lines, plan.headers(), product)
    shape = plan.purchases[0].shape
    sieve.drop_blank_products(padding=shape != "lines")
    if totals := lines.columns.get("total"):
        sieve.drop_runs(_TOTALS, totals.codes >= 0)
    if (subtotals := _subtotals(lines.columns, shape, len(order.values))) is not None:
        sieve.drop(_TOTALS, subtotals)
    _refuse_blank_order_cells(lines, order, plan.source)
    sieve.drop_runs("no order", order.codes < 0)
    sieve.drop_runs("cancelled", cancelled_runs(lines.columns, order))
    for status in statuses(lines.columns):
        if (browsing := as_status(status.values).str.contains(vocabulary.BROWSING)).any():
            sieve.drop_runs("not a purchase", status.where(browsing))
    if quantity := lines.columns.get("quantity"):
        sieve.drop("quantity of zero or less", quantity.where(as_numbers(quantity.values) <= 0))
    if (kinds := lines.columns.get("line_type")) and not options.get("keep_fees"):
        sieve.drop_fees(kinds.where(marked_as_fees(kinds.values)))
    return sieve


def _subtotals(columns: dict[str, Coded], shape: str | None, orders: int) -> Flags | None:
    """Mark the lines that have a word such as Subtotal where the product should be."""
    names = columns.get("name") or columns["product"]
    if names.values.dtype != pl.String:
        return None
    found = names.values.str.contains(vocabulary.SUBTOTAL)
    if shape == "baskets":
        found |= names.values.str.contains(vocabulary.REMARK)
    bare = names.values.str.contains(r"(?i)^\s*total:?\s*$")
    if bare.any() and names.where(bare).sum() >= max(3, 0.9 * orders):
        found |= bare
    if not found.any():
        return None
    coded = "name" in columns and "product" in columns
    return names.where(found) & (tidied(columns["product"]).codes < 0 if coded else True)


class _Sieve:
    """Sets lines aside by blanking their product. Each is counted under its first reason."""

    def __init__(self, lines: Lines, headers: dict[str, str], product: Coded) -> None:
        self.lines, self.headers, self.product = lines, headers, product
        self.total = len(product.codes)
        self.set_aside: list[SetAside] = []
        self.fees: Counter[tuple[str, str]] = Counter()  # the lines of each fee, by id and name

    @cached_property
    def _starts(self) -> Longs:
        return running_total(self.lines.sizes)

    def drop_blank_products(self, *, padding: bool) -> None:
        if self.product.codes.min() < 0:
            blank = self.product.codes < 0
            if padding:
                self.total -= int(blank.sum())
            else:
                self._record("no product", blank)

    def drop_runs(self, reason: str, runs: Flags | None) -> None:
        if runs is not None and runs.any():
            self.drop(reason, np.repeat(runs, self.lines.sizes))

    def drop(self, reason: str, marked: Flags) -> None:
        self._record(reason, marked & (self.product.codes >= 0))
        self.product = self.product.without(marked)

    def drop_fees(self, marked: Flags) -> None:
        rows, columns = np.flatnonzero(marked & (self.product.codes >= 0)), self.lines.columns
        sides = [
            tidied(Coded(columns[role].codes[rows], columns[role].values))
            for role in ("product", "name")
            if role in columns
        ]
        coded, ids, names = pairs(sides[0], sides[-1])
        texts = (each.column().cast(pl.String) for each in (ids, names))
        for code, name, lines in zip(*texts, np.bincount(coded).tolist(), strict=True):
            self.fees[code or name, name or code] += lines
        self.drop(_FEE, marked)

    def _record(self, reason: str, marked: Flags) -> None:
        found = np.flatnonzero(marked)
        if not len(found):
            return
        for place, earlier in enumerate(self.set_aside):
            if earlier.reason == reason:
                self.set_aside[place] = replace(earlier, lines=earlier.lines + len(found))
                return
        rows = found[:_EXAMPLES]
        runs = np.searchsorted(self._starts, rows, side="right") - 1
        about = [r for r in self.lines.columns if r.startswith(("status", "cancelled", "void"))]
        about += ["total"] * (reason == _TOTALS)
        shown = {
            self.headers.get(role, role): column.column(rows if role in LINE_ROLES else runs)
            .cast(pl.String)
            .fill_null("")
            for role in ("order", "product", "name", "quantity", *about)
            if (column := self.lines.columns.get(role))
        }
        self.set_aside.append(SetAside(reason, len(found), tuple(pl.DataFrame(shown).to_dicts())))


def _refuse_blank_order_cells(lines: Lines, order: Coded, source: str) -> None:
    """Refuse a report that writes each order's id on its first line only."""
    if "order" not in lines.columns or order.codes[0] < 0:
        return
    blank = order.codes < 0
    totals = lines.columns.get("total")
    missing = int(lines.sizes[blank & (totals.codes < 0) if totals else blank].sum())
    if (
        missing > max(2, lines.sizes.sum() / 4)
        and np.bincount(order.codes[~blank], lines.sizes[~blank]).max() == 1
    ):
        raise InputError(
            f"In {source}, {counted(missing, 'line')} have no order id, and no id has two lines. "
            f"If a blank means the same order as the line above, give {option('fill_down', True)}."
        )


def fill_baskets(sizes: Codes, order: Coded, items: Codes, id_of: Coded) -> tuple[Rows, Coded]:
    """Return the baskets that hold a product, and each run's place among them."""
    width, height = len(id_of.values), len(order.values)
    if len(sizes) and order.codes[0] >= 0 and (order.codes[1:] > order.codes[:-1]).all():
        # Each run is a whole order, and they are in sequence already.
        baskets = Rows.from_sizes(sizes, items).united(None, width, id_of.codes)
        order = Coded(np.arange(len(sizes), dtype=np.int32), order.column())
    elif 2 * len(sizes) > len(items):  # scattered lines: sort them, not their runs
        keys = order.codes if sizes.min() == sizes.max() == 1 else np.repeat(order.codes, sizes)
        baskets = Rows.grouped(keys, height, items).united(None, width, id_of.codes)
    else:
        baskets = Rows.from_sizes(sizes, items).united(
            Rows.grouped(order.codes, height), width, id_of.codes
        )
    largest = int(baskets.sizes.argmax())
    if baskets.sizes[largest] > limits.MAX_BASKET:
        raise LimitError(
            f"Order {order.values[largest]} has {baskets.sizes[largest]:,} products, and the limit "
            f"is {limits.MAX_BASKET:,}. Check that the right column is read as the order "
            f"({option('order_column')})."
        )
    filled = baskets.sizes > 0
    if filled.all():
        return baskets, order
    kept = Coded(renumbering(filled)[:-1], order.values.filter(pl.Series(filled)))
    return Rows.from_sizes(baskets.sizes[filled], baskets.items), order.through(kept)
