"""Orders that stay on the cluster, and the outline of them that the driver works with."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from pyspark.sql import SparkSession

from alsobought.errors import OptionError, counted, option
from alsobought.kernels.jit import Codes
from alsobought.orders import Orders, Rows, SetAside, Summary
from alsobought.orders.ids import as_list
from alsobought.orders.rows import NO_CODES, codes, renumbering
from alsobought.orders.selection import Selection
from alsobought.reading import ReadOptions, report
from alsobought.reading.assembly import no_lines
from alsobought.reading.coded import Coded, encode
from alsobought.reading.columns import EXTRA
from alsobought.reading.fees import fee_notes, fees_among
from alsobought.reading.options import SHAPES, check_options
from alsobought.reading.plan import Plan
from alsobought.reading.products import catalogue, line_products, product_ids
from alsobought.runtime.feedback import log
from alsobought.spark.buckets import SOURCE, Bucket, Goods, Reading, plan_for, read_buckets
from alsobought.spark.codebook import Codebook
from alsobought.spark.frames import readable
from alsobought.spark.keys import keys_of, settled
from alsobought.spark.mail import Letters, Mail
from alsobought.spark.survey import TALLIES, Survey

_FOR_FILES = "it is about reading a file, which spark.read has done"
_DRAWN = "the draw needs all the customers in one place. Filter the DataFrame by customer instead"
_REFUSED = {
    "separator": _FOR_FILES,
    "encoding": _FOR_FILES,
    "sheet": _FOR_FILES,
    "fill_down": "a DataFrame's rows have no sequence. Fill in the order ids first",
    "sample": _DRAWN,
    "seed": _DRAWN,
    "threads": "each task uses the cores that spark.task.cpus gives it",
}


def refuse_local_options(options: Any) -> None:
    for name, why in _REFUSED.items():
        if options.get(name) is not None and options[name] is not False:
            raise OptionError(f"{option(name)} does not work on Spark: {why}.")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Outline(Orders):
    """The products and the totals, with no basket, and only the customers who were asked for."""

    total: int
    counts: Codes
    customer_count: int

    def __len__(self) -> int:
        return self.total

    @property
    def order_counts(self) -> Codes:
        return self.counts

    def totals(self) -> str:
        about = "about " * (self.customer_count > 1000)
        customers = int(float(f"{self.customer_count:.2g}")) if about else self.customer_count
        return (
            f"{counted(self.total, 'order')}, {counted(self.width, 'product')}, "
            f"{about}{counted(customers, 'customer')}"
        )


@dataclass(frozen=True)
class Shop:
    """`buckets` is a recipe: outside `opened`, running it reads the DataFrame again."""

    session: SparkSession
    buckets: Mail[Bucket]
    bucket_count: int
    codebook: Codebook
    outline: Outline
    survey: Survey


def asked_keys(customers: Any) -> pl.Series:
    return keys_of(pl.Series("value", map(str, as_list(customers)), pl.String)).drop_nulls()


@contextmanager
def opened(
    data: Any,
    options: ReadOptions,
    *,
    by: str | None = None,
    customers: Any = None,
    exclude: Any = None,
) -> Iterator[Shop]:
    """Read and survey the orders. The executors keep their baskets until the block ends."""
    check_options(options)
    refuse_local_options(options)
    Selection(**{each.name: options.get(each.name) for each in fields(Selection)})  # type: ignore[arg-type]
    (lines, names), asked = readable(data), asked_keys(customers)
    with ExitStack() as stack:
        plan = plan_for(lines, names, options, stack)

        def surveyed(letters: Mail[Any], number: int) -> Survey:
            surveys = letters.each(lambda each: [(0, Survey.of(each, asked))])
            survey = surveys.fold(Survey.merged, number)
            if survey is None or survey.totals["lines"] == survey.set_aside.total():
                raise no_lines("The DataFrame", survey.set_aside if survey else {})
            return survey

        def read(keeping: ExitStack, goods: Goods | None) -> tuple[Mail[Any], int, Survey]:
            letters, number = read_buckets(lines, names, plan, options, by, goods)
            letters = keeping.enter_context(letters.kept())
            return letters, number, surveyed(letters, number)

        first = stack.enter_context(ExitStack())
        letters, number, survey = read(first, None)
        products, everything, keyed_by_name = _settled_products(plan, survey)
        is_fee = fees_among(products) & (not options.get("keep_fees"))
        if is_fee.any() or options.get("max_basket"):
            # Which orders count depends on what the products are, which is known only now.
            first.close()
            letters, number, survey = read(stack, Goods(everything, is_fee))
        outline, codebook = _outline(plan, survey, products, everything, keyed_by_name)
        if (options.get("min_orders") or 1) > 1 and not len(survey.witnesses):
            replace(outline, total=1).need_customers(option("min_orders"))
        report(outline)
        if not len(outline):
            log.warning("No order is selected.")
        if len(excluded := outline.find_products(exclude, "exclude")):
            letters = letters.each(partial(_without, codebook, excluded))
            survey = surveyed(letters, number)
            outline, codebook = _outline(plan, survey, products, everything, keyed_by_name)
        buckets = letters.each(lambda each: [(0, each)] if isinstance(each, Bucket) else [])
        yield Shop(lines.sparkSession, buckets, number, codebook, outline, survey)


def _without(
    codebook: Codebook, products: Codes, each: Bucket | Reading
) -> Letters[Bucket | Reading]:
    """Take these products out of a bucket, and the orders that hold nothing else."""
    if isinstance(each, Bucket):
        kept = ~np.isin(codebook.recode(each.entries), products)
        baskets = each.baskets.where(kept[each.baskets.items])
        each = replace(each, baskets=baskets).take(codes(np.flatnonzero(baskets.sizes)))
    yield 0, each


def _settled_products(plan: Plan, survey: Survey) -> tuple[pl.DataFrame, Codebook, bool]:
    """Settle the products as the local reader does, with each entry weighted by its lines.

    Returns their catalogue, each entry's product, and whether their ids are names.
    """
    entries = survey.entries.sort(pl.exclude(TALLIES))
    lines, kept = entries["lines"].to_numpy(), entries["kept"].to_numpy()
    entries, headers = entries.drop(TALLIES), plan.headers()
    columns = {column.name: encode(column) for column in entries}
    product, names = line_products(columns, headers, lines)
    product = product.without(kept == 0)
    id_of, names = product_ids(
        product, headers.get("product", headers.get("name", "")), names, kept
    )
    products = catalogue(product, id_of, columns, plan.catalogues, names=names, weights=kept)
    return products, Codebook(entries, product.through(id_of).codes, products.height), names


def _outline(
    plan: Plan, survey: Survey, products: pl.DataFrame, codebook: Codebook, keyed_by_name: bool
) -> tuple[Outline, Codebook]:
    """Describe the selected orders, and number the products that they hold."""
    product = Coded(codebook.recode(survey.entries.drop(TALLIES)), products["product"])
    counts, headers = product.counts(survey.entries["orders"].to_numpy()), plan.headers()
    sold = counts > 0

    met = survey.customers[0] if survey.customers else pl.DataFrame({"value": [], "orders": []})
    customers = settled(met["value"], met["orders"].to_numpy(), survey.witnesses).values
    summary = Summary(
        source=SOURCE,
        shape=SHAPES[plan.purchases[0].shape or "lines"],
        columns={role.lstrip(EXTRA): name for role, name in headers.items() if role != "rival"},
        lines=survey.totals["lines"],
        set_aside=tuple(SetAside(*each, ()) for each in sorted(survey.set_aside.items())),
        notes=(*plan.notes, *fee_notes(survey.fees)),
        keyed_by_name=keyed_by_name,
        fees=tuple(survey.fees),
    )
    outline = Outline(
        Rows.singles(NO_CODES),
        products.filter(sold),
        customers.alias("customer"),
        NO_CODES,
        pl.DataFrame(),
        summary,
        total=survey.totals["orders"],
        # An order with two spellings of a product is counted twice here, which sizes tasks well
        # enough. Whatever reports a count takes it from the baskets.
        counts=codes(np.minimum(counts[sold], np.iinfo(np.int32).max)),
        customer_count=survey.customer_count,
    )
    return outline, codebook.through(renumbering(sold)[:-1], outline.width)
