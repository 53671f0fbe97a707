"""Read a DataFrame of order lines into buckets of whole orders, with the local reader.

Which spellings are one product, and what it is called, depends on all the lines. So a bucket's
baskets hold *entries*, the distinct rows of the product's columns, and the driver settles those.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from pyspark.sql import DataFrame

from alsobought.errors import InputError
from alsobought.kernels.jit import Codes, Flags
from alsobought.mining.scope import segments_of
from alsobought.orders import Orders, Rows, Summary
from alsobought.orders.columns import pick
from alsobought.orders.core import DETAILS
from alsobought.orders.rows import NO_CODES, codes
from alsobought.orders.selection import Selection
from alsobought.reading import ReadOptions, tables_of
from alsobought.reading.assembly import fill_baskets, sift
from alsobought.reading.cells import tidied
from alsobought.reading.coded import Coded, encode, lookup, number
from alsobought.reading.columns import EXTRA
from alsobought.reading.details import Details, run_orders, without_guests
from alsobought.reading.frames import frame_table
from alsobought.reading.layout import PRODUCT_ROLES
from alsobought.reading.lines import Lines, read_lines
from alsobought.reading.plan import Plan, make_plan
from alsobought.reading.products import line_products
from alsobought.reading.table import SAMPLE_ROWS, Batch, Table
from alsobought.spark import sizes
from alsobought.spark.codebook import Codebook
from alsobought.spark.frames import chunks
from alsobought.spark.keys import by_home, homes, keys_of, witnesses
from alsobought.spark.mail import Batches, Letters, Mail, task_slots

SOURCE = "the DataFrame"
_BASKET = 10  # a guess at the lines in a row that is a whole order


@dataclass(frozen=True)
class Reading:
    """What a bucket's lines showed before any order was left out by choice."""

    lines: int
    set_aside: dict[str, int]
    entries: pl.DataFrame  # with the number of `lines` that have each, and of those `kept`
    witnesses: pl.Series
    fees: Counter[tuple[str, str]]


@dataclass(frozen=True)
class Goods:
    """For a second reading: each entry's product, and which of the products are fees."""

    codebook: Codebook
    is_fee: Flags


@dataclass(frozen=True)
class Bucket:
    """Whole orders. `facts` has each one's customer and segment, as text, or null."""

    baskets: Rows
    entries: pl.DataFrame
    facts: pl.DataFrame

    def take(self, rows: Codes) -> "Bucket":
        baskets = self.baskets.take(rows, self.entries.height)
        items, firsts = number(baskets.items)
        entries = self.entries[baskets.items[firsts]]
        return Bucket(Rows(baskets.starts, items), entries, self.facts[rows])

    @staticmethod
    def stacked(parts: "list[Bucket]") -> "Bucket":
        entries = pl.concat(part.entries for part in parts)
        entry_of, firsts = _distinct([encode(column) for column in entries])
        mappings = np.split(entry_of, np.cumsum([part.entries.height for part in parts])[:-1])
        baskets = [
            Rows(part.baskets.starts, mapping[part.baskets.items])
            for part, mapping in zip(parts, mappings, strict=True)
        ]
        return Bucket(Rows.stacked(baskets), entries[firsts], pl.concat(p.facts for p in parts))


def plan_for(data: DataFrame, names: list[str], options: ReadOptions, stack: ExitStack) -> Plan:
    """Have an executor recognise the shape and the columns. A catalogue stays on the driver."""
    products = options.get("products")
    products = products.toArrow() if isinstance(products, DataFrame) else products
    catalogues = [] if products is None else tables_of(products, {"shape": "lines"}, stack)
    samples = [
        _bare(table, [table.sample(i) for i in range(len(table.header or []))])
        for table in catalogues
    ]
    options = options | {"products": None}

    def recognise(batches: Batches) -> Letters[Plan]:
        for frame in chunks(batches, SAMPLE_ROWS, names):
            plan = make_plan(SOURCE, [frame_table(SOURCE, frame)], samples, options)
            layout = plan.purchases[0]
            yield 0, replace(plan, purchases=[replace(layout, table=_bare(layout.table, []))])
            return

    for plan in Mail(data.limit(SAMPLE_ROWS), recognise).collect():
        pairs = zip(plan.catalogues, catalogues, strict=True)
        return replace(plan, catalogues=[replace(each, table=table) for each, table in pairs])
    raise InputError("The DataFrame has no order lines. Expected at least one product.")


def _bare(table: Table, sample: list[pl.Series]) -> Table:
    return replace(table, sample=sample.__getitem__, batches=_no_batches)


def _no_batches(_: object) -> Iterator[Batch]:
    return iter(())


def read_buckets(
    data: DataFrame,
    names: list[str],
    plan: Plan,
    options: ReadOptions,
    by: str | None,
    goods: Goods | None,
) -> tuple[Mail[Bucket | Reading], int]:
    """Return the buckets with what their lines showed, and about how many there are."""
    reader = _Reader.of(plan, options, by, goods)
    layout, header = plan.purchases[0], plan.purchases[0].table.header or []
    lines = data.count() * (1 if layout.shape == "lines" else _BASKET)
    number = sizes.parts(lines, sizes.BUCKET_LINES, task_slots(data.sparkSession))
    rows = sizes.BUCKET_LINES // (1 if layout.shape == "lines" else _BASKET)
    wanted = sorted({*layout.roles.values(), *layout.spread})
    flat = header == names  # nested columns are taken apart on the executors
    if flat:
        data, names = data.select(*(data[i] for i in wanted)), [names[i] for i in wanted]

    def frames(batches: Batches) -> Iterator[pl.DataFrame]:
        for frame in chunks(batches, rows, names):
            if flat:
                yield frame
            else:
                parts = frame_table(SOURCE, frame).batches(wanted)
                yield from (pl.DataFrame(part()) for part in parts)

    def read_in_place(batches: Batches) -> Letters[Bucket | Reading]:
        return ((0, each) for frame in frames(batches) for each in reader.read(frame))

    def scatter(batches: Batches) -> Letters[pl.DataFrame]:
        for frame in frames(batches):
            for home, members in by_home(reader.homes(frame, number), number):
                yield home, frame[members]

    def gather(_: int, parts: Iterator[pl.DataFrame]) -> Letters[Bucket | Reading]:
        return ((0, each) for each in reader.read(pl.concat(parts, rechunk=True)))

    buckets = Mail(data, scatter, number).then(gather) if layout.key else Mail(data, read_in_place)
    if (min_orders := options.get("min_orders") or 1) > 1:
        buckets = _of_regulars(buckets, number, min_orders)
    return buckets, number


@dataclass(frozen=True)
class _Reader:
    plan: Plan
    headers: dict[str, str]
    options: ReadOptions
    by: str | None
    goods: Goods | None

    @staticmethod
    def of(plan: Plan, options: ReadOptions, by: str | None, goods: Goods | None) -> "_Reader":
        plan = replace(plan, catalogues=[])
        return _Reader(plan, plan.headers(), options | {"products": None}, by, goods)

    def homes(self, frame: pl.DataFrame, addresses: int) -> Codes:
        """Return each line's bucket. Lines of no order, which may be many, are spread out."""
        parts = []
        for role in self.plan.purchases[0].key:
            cells = frame[self.headers[role]]
            if role == "date":  # one day has many spellings, and the customer spreads them enough
                continue
            if not cells.dtype.is_integer():
                column = tidied(encode(cells))
                column = without_guests(column) if role == "customer" else column
                cells = pick(keys_of(column.values), column.codes)
            parts.append(cells.alias(role))
        hashes = pl.DataFrame(parts).hash_rows()
        if parts[0].has_nulls():
            hashes = hashes.zip_with(parts[0].is_not_null(), frame.hash_rows())
        return homes(hashes, addresses)

    def read(self, frame: pl.DataFrame) -> Iterator[Bucket | Reading]:
        layout = self.plan.purchases[0]
        table = replace(layout.table, batches=lambda _: iter([partial(list, frame)]))
        lines = read_lines([replace(layout, table=table)])
        if not lines.sizes.any():
            return
        order = run_orders(lines.columns, len(lines.sizes), layout.key, self.headers, self.options)
        entries, entry_of, entry = self._entries(lines)
        sieve = sift(self.plan, lines, order, entry, self.options)
        kept = sieve.product.counts()
        if self.goods:
            is_fee = lookup(self.goods.is_fee, self.goods.codebook.recode(entries), False)
            sieve.drop_fees(lookup(is_fee, sieve.product.codes, False))
        reading = Reading(
            sieve.total,
            {each.reason: each.lines for each in sieve.set_aside},
            entries.with_columns(lines=np.bincount(entry_of), kept=kept.astype(np.int64)),
            witnesses(pl.Series()),
            sieve.fees,
        )
        if sieve.product.codes.max() < 0:
            yield reading
            return
        same = Coded(codes(np.arange(entries.height)), entry.values)
        baskets, order = fill_baskets(lines.sizes, order, sieve.product.codes, same)
        details = Details(order, lines.columns, self.headers, self.options)
        yield replace(reading, witnesses=witnesses(details.customers().values))
        yield self._bucket(baskets, entries, details)

    def _entries(self, lines: Lines) -> tuple[pl.DataFrame, Codes, Coded]:
        """Return the entries and each line's, and those again but for lines with no product."""
        columns = {
            role: column
            for role, column in lines.columns.items()
            if role in (*PRODUCT_ROLES, "rival")
        }
        entry_of, firsts = _distinct(list(columns.values()))
        columns = {role: Coded(each.codes[firsts], each.values) for role, each in columns.items()}
        entries = pl.DataFrame(
            {role: column.column().cast(pl.String) for role, column in columns.items()}
        )
        blank = line_products(columns, self.headers)[0].codes < 0
        entry = Coded(entry_of, pl.Series(np.arange(len(firsts))))
        return entries, entry_of, entry.without(blank[entry_of]) if blank.any() else entry

    def _bucket(self, baskets: Rows, entries: pl.DataFrame, details: Details) -> Bucket:
        # Customers stay as they are spelt until all of one's orders meet.
        customers = Coded(np.full(len(baskets), -1, np.int32), pl.Series(dtype=pl.String))
        if "customer" in details.columns:
            spelt = without_guests(tidied(details.columns["customer"]))
            customers = Coded(spelt.extremes(details.order.codes, len(baskets))[0], spelt.values)
        table = details.table()
        # A detail that is blank throughout this bucket may be filled in another.
        blanks: dict[str, Any] = {
            name: pl.lit(None, pl.Datetime if name == "date" else pl.String)
            for role in details.columns
            if (name := role.lstrip(EXTRA)) not in table.columns
            and (role in ("date", *DETAILS) or name != role)
        }
        headers = {role.lstrip(EXTRA): header for role, header in self.headers.items()}
        summary = Summary(SOURCE, "", headers, 0, problems=details.problems)
        orders = Orders(
            baskets,
            entries,
            customers.values,
            customers.codes,
            table.with_columns(**blanks),
            summary,
        )
        orders = Selection(self.options.get("since"), self.options.get("until")).apply(orders)
        if self.goods and (most := self.options.get("max_basket")):
            codebook = self.goods.codebook  # two entries of one product count once
            products = orders.baskets.united(None, codebook.width, codebook.recode(orders.products))
            orders = orders.subset(products.sizes <= most)
        customer = pick(orders.customers, orders.customer_of)
        segment = customer.clear(len(orders)) if self.by is None else segments_of(orders, self.by)
        facts = pl.DataFrame({"customer": customer, "segment": segment}).cast(pl.String)
        return Bucket(orders.baskets, orders.products, facts)


def _distinct(columns: list[Coded]) -> tuple[Codes, Codes]:
    """Return a code for each row of these columns, and where each code first appears."""
    coded, firsts = NO_CODES, NO_CODES
    for column in columns:
        coded, firsts = number(
            (coded.astype(np.int64) << 32) + column.codes if len(coded) else column.codes
        )
    return coded, firsts


def _of_regulars(
    buckets: Mail[Bucket | Reading], addresses: int, min_orders: int
) -> Mail[Bucket | Reading]:
    """Bring each customer's orders together, and keep them if there are enough."""

    def scatter(each: Bucket | Reading) -> Letters[Bucket | Reading]:
        if isinstance(each, Reading):
            yield each.lines % addresses, each
            return
        keys = keys_of(each.facts["customer"])
        home_of = np.where(keys.is_null().to_numpy(), np.int32(-1), homes(keys.hash(), addresses))
        yield from ((home, each.take(rows)) for home, rows in by_home(home_of, addresses))

    def keep(_: int, letters: Iterator[Bucket | Reading]) -> Letters[Bucket | Reading]:
        parts = []
        for each in letters:
            if isinstance(each, Reading):
                yield 0, each
            else:
                parts.append(each)
        if parts:
            bucket = Bucket.stacked(parts)
            customer = encode(keys_of(bucket.facts["customer"]))
            enough = customer.counts()[customer.codes] >= min_orders
            yield 0, bucket.take(codes(np.flatnonzero(enough)))

    return buckets.each(scatter, addresses).then(keep)
