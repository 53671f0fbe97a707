"""A shop's order history, with dense integers inside and the user's ids at the edge."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alsobought.errors import InputError, OptionError, counted, listed, option
from alsobought.kernels.jit import Codes, Flags
from alsobought.orders import ids
from alsobought.orders.index import Index
from alsobought.orders.rows import NO_CODES, Rows, codes, count, descending, renumbering
from alsobought.orders.stray_dates import shop_period
from alsobought.runtime.feedback import log

# What an order may have one of, besides its id, customer and date.
DETAILS = ("number", "weekday", "hour", "store", "country")
LEVELS = ("product", "family", "aisle", "department")
_SCOPES = ("aisle", "department")


def split_scope(wanted: Any) -> tuple[str, str] | None:
    """Read `aisle:NAME` or `department:NAME` as the level and the name."""
    level, colon, name = str(wanted).partition(":")
    level = level.strip().lower()
    return (level, name.strip()) if colon and level in _SCOPES else None


@dataclass(frozen=True)
class SetAside:
    """Lines that were left out for one reason, with the first few as examples."""

    reason: str
    lines: int
    examples: tuple[dict[str, str], ...]


@dataclass(frozen=True)
class Summary:
    """How the orders were read. `columns` maps each role to the header that filled it."""

    source: str
    shape: str
    columns: dict[str, str]
    lines: int
    set_aside: tuple[SetAside, ...] = ()
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    keyed_by_name: bool = False
    fees: tuple[tuple[str, str], ...] = ()  # the id and the name of each fee that was set aside
    period: tuple[date, date] | None = None  # of all that was read; dates outside it are stray
    # Details that could not be read, by name. They stop only a job that needs them.
    problems: dict[str, str] = field(default_factory=dict)
    # Reads the orders that Instacart's layout keeps apart for evaluation, if there are any.
    read_train: "Callable[[], Orders] | None" = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, eq=False, repr=False)
class Orders:
    """Orders as `read_orders` returns them. They never change, and threads can share them.

    A product's or customer's code is its position in `products` or `customers`, which are sorted
    by id. An order's code is its row in `baskets`, `customer_of` and `details`, and means nothing
    else. Every order has a product, and every product and customer has an order.
    """

    baskets: Rows
    products: pl.DataFrame
    customers: pl.Series
    customer_of: Codes
    details: pl.DataFrame
    summary: Summary
    level: str = "product"  # what `products` holds, once the hierarchy is rolled up

    def __post_init__(self) -> None:
        self.customer_of.flags.writeable = False

    def __len__(self) -> int:
        return len(self.baskets)

    def __repr__(self) -> str:
        return f"<Orders: {self.totals()}>"

    def totals(self) -> str:
        """Say how many orders, products and customers there are."""
        sizes = {"order": len(self), "product": self.width, "customer": len(self.customers)}
        return ", ".join(counted(size, noun) for noun, size in sizes.items())

    def spread(self) -> pl.DataFrame:
        """Return the quantiles and the mean of basket sizes, and of orders per customer."""
        sizes = {
            "products per order": self.baskets.sizes,
            "orders per customer": count(self.customer_of, len(self.customers)),
        }
        marks = {"min": 0, "25%": 0.25, "median": 0.5, "75%": 0.75, "99%": 0.99, "max": 1}
        rows = [
            (
                name,
                *np.quantile(values, list(marks.values()), method="inverted_cdf").tolist(),
                float(values.mean()),
            )
            for name, values in sizes.items()
            if len(values)
        ]
        return pl.DataFrame(rows, schema=["of", *marks, "mean"], orient="row")

    @property
    def width(self) -> int:
        """The number of products."""
        return self.products.height

    @cached_property
    def order_counts(self) -> Codes:
        """The number of orders that hold each product."""
        return count(self.baskets.items, self.width)

    @cached_property
    def by_popularity(self) -> Codes:
        """The products from the one in most orders down, then by id."""
        return descending(self.order_counts)

    @cached_property
    def ranks(self) -> Codes:
        """Each product's place in `by_popularity`."""
        return codes(np.argsort(self.by_popularity))

    @cached_property
    def histories(self) -> Rows:
        """The distinct products that each customer bought."""
        return self.baskets.united(Rows.grouped(self.customer_of, len(self.customers)), self.width)

    @cached_property
    def has_usable_date(self) -> Flags:
        """Mark the orders that have a date, and not a stray one."""
        if "date" not in self.details:
            return np.zeros(len(self), bool)
        moments = self.details["date"].to_numpy()
        first, last = np.array(self.summary.period or shop_period(moments) or [None] * 2, "M8[D]")
        return np.asarray((moments >= first) & (moments < last + np.timedelta64(1, "D")))

    @property
    def usable_dates(self) -> pl.Series:
        """The dates that set the shop's clock and the sequence of its orders. Others are null."""
        dates = pl.col("date") if "date" in self.details else pl.lit(None, pl.Datetime)
        usable = pl.when(pl.Series(self.has_usable_date)).then(dates)
        return self.details.select(date=usable).to_series()

    def need_customers(self, job: str) -> None:
        """Refuse a job that needs customers if the data names none."""
        if len(self) and not len(self.customers):
            raise InputError(
                f"{job} needs customers, and no order in {self.summary.source} has one. "
                f"If a column holds them, name it with {option('customer_column')}."
            )

    def detail(self, name: str, job: str) -> pl.Series:
        """Return a column of `details`, or say why the job cannot have it."""
        if name in self.summary.problems:
            raise InputError(f"{job} needs each order's {name}, but {self.summary.problems[name]}")
        if name not in self.details.columns:
            hint = f" If a column holds it, name it with {option('date_column')}." * (
                name == "date"
            )
            raise InputError(
                f"{job} needs each order's {name}, and {self.summary.source} has none.{hint}"
            )
        return self.details[name]

    @cached_property
    def product_index(self) -> Index:
        return Index(self.products["product"], names=self.summary.keyed_by_name)

    @cached_property
    def name_index(self) -> Index:
        return Index(self.products["name"], names=True)

    @cached_property
    def _group_indexes(self) -> dict[str, list[Index]]:
        """For each level that can be a scope, each product's group by its name and by its id."""
        columns = self.products.to_dict()
        columns |= {self.level: columns["name"], f"{self.level}_id": columns["product"]}
        return {
            level: [
                Index(columns[name], names=True)
                for name in (level, f"{level}_id")
                if name in columns
            ]
            for level in _SCOPES
        }

    def match_products(self, wanted: Any, *, wildcards: bool = True) -> list[int]:
        """Return the products with this id, or else this name. `*` in a name is a wildcard."""
        return self.product_index.find(wanted) or self.name_index.match(wanted, wildcards=wildcards)

    def match_scope(self, wanted: Any, *, wildcards: bool = True) -> list[int]:
        """As `match_products`, but `aisle:NAME` and `department:NAME` name all of theirs."""
        found = self.match_products(wanted, wildcards=wildcards)
        if not found and (scope := split_scope(wanted)):
            for index in self._group_indexes[scope[0]]:
                found = found or index.match(scope[1], wildcards=wildcards)
        return found

    def find_products(self, wanted: Any, role: str, *, strict: bool = True) -> Codes:
        """Return the products that ids, names or scopes mean. If strict, refuse an unknown one."""
        found, match = [NO_CODES], self.match_products if role == "cart" else self.match_scope
        for each in ids.as_list(wanted):
            found.append(codes(match(each)))
            if (
                len(found[-1])
                or not len(self)
                or (role in ("exclude", "cart") and self.is_fee(each))
            ):
                continue
            message = f"{option(role)}: {self._why_unknown(each)}"
            if strict:
                raise OptionError(message)
            log.warning("%s It is ignored.", message)
        return codes(np.unique(np.concatenate(found)))

    def is_fee(self, wanted: Any, *, wildcards: bool = True) -> bool:
        """Say whether this is the id or the name of a fee that was set aside."""
        return bool(self._fee_index.match(wanted, wildcards=wildcards))

    @cached_property
    def _fee_index(self) -> Index:
        texts = [text for fee in self.summary.fees for text in fee]
        return Index(pl.Series(texts, dtype=pl.String), names=True)

    def _why_unknown(self, wanted: Any) -> str:
        if self.is_fee(wanted):
            return f"{wanted!r} was set aside as a fee. {option('keep_fees', True)} keeps fees."
        if not (scope := split_scope(wanted)):
            nearest = self._nearest(wanted, self.name_index)
            return f"no order has the {self.level} {wanted!r}.{nearest}"
        level, name = scope
        if indexes := self._group_indexes[level]:
            return f"no order has the {level} {name!r}.{self._nearest(name, indexes[0])}"
        if self.level != "product":
            return f"{wanted!r} names no {self.level}, which is the level that is mined."
        return (
            f"{wanted!r} needs each product's {level}, and {self.summary.source} has none. Give a "
            f"catalogue with {option('products')}."
        )

    def _nearest(self, wanted: Any, index: Index) -> str:
        name, keys = ids.id_key(str(wanted), names=True), index.keys
        spelling = {str(keys[code]): code for code in self.by_popularity.tolist() if keys[code]}
        close = [key for key in spelling if name.removesuffix("s") in key][:4]
        close = close or get_close_matches(name, list(spelling)[:20_000], cutoff=0.75)
        shown = [index.values[spelling[key]] for key in close]
        return f" The nearest names are {listed(shown)}; * is a wildcard." if close else ""

    def without(self, products: Codes) -> "Orders":
        """Return the orders as if these products' lines had not been read."""
        if not len(products):
            return self
        recode = np.arange(self.width, dtype=np.int32)
        recode[products] = -1
        baskets = self.baskets.united(None, self.width, recode)
        return replace(self, baskets=baskets).subset(baskets.sizes > 0)

    def subset(self, keep: Flags) -> "Orders":
        """Return the marked orders, as if they were all that had been read."""
        kept = np.flatnonzero(keep)
        baskets, owners = self.baskets.take(kept, self.width), self.customer_of[kept]
        sold = count(baskets.items, self.width) > 0
        present = count(owners, len(self.customers)) > 0
        return replace(
            self,
            baskets=Rows(baskets.starts, renumbering(sold)[baskets.items]),
            products=self.products.filter(sold),
            customers=self.customers.filter(pl.Series(present)),
            customer_of=renumbering(present)[owners],
            details=self.details.filter(keep),
        )
