"""The options of `read_orders`, which every analysis function passes on."""

from collections.abc import Sequence
from datetime import date
from typing import Any, TypedDict

from alsobought.errors import OptionError, check_choice, listed, option

SHAPES = {
    "lines": "one line per product",
    "lists": "a list of products in one cell",
    "wide": "one basket a line, under a header",
    "one-hot": "one column per product",
    "baskets": "one basket a line",
}


class ReadOptions(TypedDict, total=False):
    order_column: str | Sequence[str] | None
    product_column: str | None
    name_column: str | None
    customer_column: str | None
    date_column: str | None
    quantity_column: str | None
    status_column: str | None
    store_column: str | None
    aisle_column: str | None
    department_column: str | None
    family_column: str | None
    keep_columns: str | Sequence[str] | None
    products: Any
    shape: str | None
    separator: str | None
    list_separator: str | None
    encoding: str | None
    sheet: str | None
    date_order: str | None
    fill_down: bool
    keep_fees: bool
    since: date | str | None
    until: date | str | None
    max_basket: int | None
    min_orders: int | None
    sample: int | None
    seed: int | None
    threads: int | None


def check_options(options: ReadOptions) -> None:
    """Refuse a misspelt option, or a value that no data could make right."""
    if unknown := sorted(set(options) - set(ReadOptions.__annotations__)):
        raise OptionError(f"There is no option called {listed(unknown)}; see the function's help.")
    check_choice("shape", options.get("shape"), SHAPES)
    check_choice(
        "date_order", options.get("date_order"), ("day-first", "month-first", "year-first")
    )
    separator, encoding = options.get("separator"), options.get("encoding")
    if separator not in (None, "tab", "\\t") and (
        len(str(separator).encode()) != 1 or separator in '"\r\n'
    ):
        raise OptionError(f"{option('separator')} is {separator!r}; give one character, or 'tab'.")
    try:
        "".encode(encoding or "ascii")
    except LookupError:
        raise OptionError(
            f"{option('encoding')} is {encoding!r}; give a name such as utf-8 or windows-1252."
        ) from None
