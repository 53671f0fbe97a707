"""Work out each line's order, and each order's customer, date and other details."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import polars as pl

from alsobought.errors import InputError, option
from alsobought.kernels.jit import Codes, Flags
from alsobought.orders.columns import pick
from alsobought.orders.core import DETAILS
from alsobought.orders.ids import as_list
from alsobought.orders.rows import count
from alsobought.reading import vocabulary
from alsobought.reading.cells import SPACES, as_marks, as_status, as_text, identified, tidied
from alsobought.reading.coded import Coded, lookup, pairs
from alsobought.reading.columns import EXTRA
from alsobought.reading.dates import read_dates, read_times
from alsobought.reading.options import ReadOptions

_NUMBERS = ("number", "weekday", "hour")


def run_orders(
    columns: dict[str, Coded],
    runs: int,
    key: tuple[str, ...],
    headers: dict[str, str],
    options: ReadOptions,
) -> Coded:
    """Return each run's order."""
    if not key:
        return Coded(np.arange(runs, dtype=np.int32), pl.Series(np.arange(1, runs + 1)))
    parts = []
    for role in key:
        column = tidied(columns[role]).pruned() if role == "date" else tidied(columns[role])
        if role == "date":
            with suppress(InputError):  # days that cannot be read can still be told apart
                column = column.mapped(
                    read_dates(column.values, options.get("date_order"), guess=True).dt.date()
                )
            parts.append(column)
        else:
            column = without_guests(column) if role == "customer" else column
            column = identified(
                filled_down(column) if options.get("fill_down") else column, headers[role]
            )
            parts.append(column)
    order = parts[0]
    for part in parts[1:]:
        coded, left, right = pairs(order, part)
        right_text = right.column().cast(pl.String)
        # A blank second part still leaves an order id, but a customer with no day is no order.
        ids = (
            left.column().cast(pl.String)
            + " / "
            + (right_text.fill_null("") if key[0] == "order" else right_text)
        )
        order = Coded(coded, ids).without(lookup(ids.is_null().to_numpy(), coded, True)).pruned()
    return order


def filled_down(column: Coded) -> Coded:
    rows = np.where(column.codes >= 0, np.arange(len(column.codes)), 0)
    return Coded(column.codes[np.maximum.accumulate(rows)], column.values)


def without_guests(customers: Coded) -> Coded:
    if customers.values.dtype != pl.String:
        return customers
    guests = customers.values.str.to_lowercase().is_in(vocabulary.NO_CUSTOMER)
    return customers.without(customers.where(guests)) if guests.any() else customers


def statuses(columns: dict[str, Coded]) -> list[Coded]:
    return [column for role, column in columns.items() if role.startswith("status")]


def cancelled_runs(columns: dict[str, Coded], order: Coded) -> Flags | None:
    """Mark the runs that are cancelled. One with no status of its own follows its order."""
    if not columns.keys() & {"status", "cancelled", "void"}:
        return None
    cancelled, has_status = np.zeros(len(order.codes), bool), np.zeros(len(order.codes), bool)
    for status in statuses(columns):
        words = as_status(status.values)
        cancelled |= status.where(
            words.str.contains(vocabulary.CANCELLED) & ~words.str.contains(vocabulary.STILL_BOUGHT)
        )
        has_status |= status.where(words.is_not_null())
    if flag := columns.get("cancelled"):  # a yes, or the moment of cancelling
        words = as_text(flag.values)
        cancelled |= flag.where(as_marks(words).fill_null(True) & ~words.str.starts_with("0000-"))
        has_status |= flag.where(words.is_not_null())
    orders = count(order.codes[cancelled], len(order.values)) > 0
    cancelled |= ~has_status & lookup(orders, order.codes, False)
    if void := columns.get("void"):  # this one speaks for its line alone
        worded = as_status(void.values).str.contains(r"^void|^\d+[ /.]\d")
        cancelled |= void.where(as_marks(void.values).fill_null(worded))
    return cancelled


@dataclass
class Details:
    """Gathers one value for each order from the runs, and notices when they differ."""

    order: Coded
    columns: dict[str, Coded]
    headers: dict[str, str]
    options: ReadOptions
    problems: dict[str, str] = field(default_factory=dict)

    def customers(self) -> Coded:
        if "customer" not in self.columns:
            return Coded(np.full(len(self.order.values), -1, np.int32), pl.Series(dtype=pl.Int64))
        column = without_guests(tidied(self.columns["customer"])).without(self.order.codes < 0)
        return self._one_each("customer", identified(column, self.headers["customer"]).sorted())

    def table(self) -> pl.DataFrame:
        details = {"order": self.order.values}
        try:
            if (dates := self._dates()) is not None:
                details["date"] = dates
        except _Repeated:
            raise
        except InputError as problem:
            self.problems["date"] = str(problem)
        if till := self.columns.get("till"):
            self._one_each("till", identified(tidied(till), self.headers["till"], names=True))
        for role, column in self.columns.items():
            if role in DETAILS or role[0] == EXTRA:
                column = _as_integers(self._tidied_detail(role, column), role)
                values = identified(column, self.headers[role], names=True).sorted()
                try:
                    each = self._one_each(role, values).column()
                except _Repeated as problem:
                    if role == "store":
                        raise
                    self.problems[role.lstrip(EXTRA)] = (
                        f"it varies within an order: {problem.example}."
                    )
                    continue
                if not each.is_null().all():
                    details.setdefault(role.lstrip(EXTRA), each)
        return pl.DataFrame(details)

    def _tidied_detail(self, role: str, column: Coded) -> Coded:
        """Tidy a detail, in which `NA` may be Namibia or North America.

        It is missing only among numbers, or in an order that has another value too.
        """
        tidy = tidied(column)
        if role in _NUMBERS or column.values.dtype != pl.String:
            return tidy
        is_na = column.values.str.strip_chars(SPACES) == "NA"
        numbers = tidy.values.cast(pl.Float64, strict=False)
        if not is_na.any() or (len(numbers) and not numbers.has_nulls()):
            return tidy
        has_value = count(self.order.codes[tidy.codes >= 0], len(self.order.values)) > 0
        is_name = column.where(is_na) & ~lookup(has_value, self.order.codes, True)
        values = pl.concat([tidy.values.cast(pl.String), pl.Series(["NA"])])
        return Coded(np.where(is_name, np.int32(len(tidy.values)), tidy.codes), values)

    def _dates(self) -> pl.Series | None:
        role = "date" if "date" in self.columns else "time"
        if role not in self.columns:
            return None
        written = tidied(self.columns[role]).without(self.order.codes < 0).pruned()
        if not len(written.values) or (
            role == "time" and written.values.cast(pl.String).str.contains(r"^\d\d?:").all()
        ):
            return None
        guessed = written.mapped(
            read_dates(written.values, self.options.get("date_order"), guess=True)
        ).sorted()
        first, last = guessed.extremes(self.order.codes, len(self.order.values))
        self._refuse_reused_numbers(role, guessed.values, first, last)
        if (
            not self.options.get("date_order")
            and written.values.head(1000).cast(pl.String).str.contains(r"^\d\d?[-/.] ?\d").any()
        ):
            read_dates(written.values, None)  # raises if the guess mattered
        dates = pick(guessed.values, first)
        if (
            role == "date"
            and "time" in self.columns
            and (guessed.values == guessed.values.dt.truncate("1d")).all()
        ):
            times = self.columns["time"].mapped(read_times(self.columns["time"].values)).sorted()
            earliest = times.extremes(self.order.codes, len(self.order.values))[0]
            dates += pick(times.values, earliest).fill_null(timedelta(0))
        return dates

    def _refuse_reused_numbers(
        self, role: str, moments: pl.Series, first: Codes, last: Codes
    ) -> None:
        """Refuse receipt numbers that start again, unless one customer vouches for each order."""
        spanning = np.flatnonzero(first != last)
        gaps = pick(moments, last[spanning]) - pick(moments, first[spanning])
        spanning = spanning[(gaps > timedelta(hours=12)).to_numpy()]
        if "customer" in self.columns and len(spanning):
            unnamed = count(
                self.order.codes[without_guests(tidied(self.columns["customer"])).codes < 0],
                len(first),
            )
            spanning = spanning[unnamed[spanning] > 0]
        if "order" in self.headers and len(spanning) > 0.02 * len(first):
            raise self._repeated(role, int(spanning[0]), moments, first, last)

    def _one_each(self, role: str, column: Coded) -> Coded:
        lowest, highest = column.extremes(self.order.codes, len(self.order.values))
        for order in np.flatnonzero(lowest != highest)[:1].tolist():
            if "order" in self.headers or role != "store":
                raise self._repeated(role, order, column.values, lowest, highest)
        return Coded(lowest, column.values)

    def _repeated(
        self, role: str, order: int, values: pl.Series, lowest: Codes, highest: Codes
    ) -> "_Repeated":
        header = self.headers[role]
        example = (
            f"order {self.order.values[order]} has both {str(values[int(lowest[order])])!r} "
            f"and {str(values[int(highest[order])])!r} under {header!r}"
        )
        both = option(
            "order_column",
            *(as_list(self.options.get("order_column")) or [self.headers.get("order")]),
            header,
        )
        off = f", or {option(f'{role}_column', 'none')} to ignore that column" * (role != "time")
        if role == "till":
            off = f"; if not, {option('order_column', self.headers['order'])}"
        error = _Repeated(
            f"One order id covers what look like two orders: {example}. If ids are reused, give "
            f"{both}{off}."
        )
        error.example = example
        return error


class _Repeated(InputError):
    """Lines with one order id differ in something that an order has only one of."""

    example = ""


def _as_integers(column: Coded, role: str) -> Coded:
    """Read an hour such as `08` as a number: it is not an id."""
    numbers = column.values.cast(pl.String).cast(pl.Int64, strict=False)
    return column.mapped(numbers) if role in _NUMBERS and not numbers.has_nulls() else column
