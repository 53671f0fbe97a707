"""The options that commands share. Each has the name of the Python option that it sets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Option(click.Option):
    """An option that `--help` lists under a heading."""

    def __init__(self, *args: Any, heading: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.heading = heading


class Destination(click.Path):
    """A file, or with `--spark` an address, whose double slash a `Path` would lose."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        on_spark = ctx is not None and isinstance(ctx.params.get("spark"), str)
        return value if on_spark else super().convert(value, param, ctx)


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                sections.setdefault(getattr(param, "heading", "Running"), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


class Commands(click.Group):
    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return super().get_command(ctx, cmd_name.replace("neighbors", "neighbours"))


def option(
    names: str, metavar: str | None, text: str, **settings: Any
) -> Callable[[str], Decorator]:
    """Describe an option. With no metavar it is a flag, and with `N` a whole number."""
    kind: dict[str, Any] = {"metavar": metavar} if metavar else {"is_flag": True}
    kind |= {"type": int} if metavar == "N" else {}
    return lambda heading: click.option(
        *names.split(), cls=Option, heading=heading, help=text, **kind | settings
    )


def group(heading: str, *options: Callable[[str], Decorator]) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for each in reversed(options):
            function = each(heading)(function)
        return function

    return decorate


data = click.argument("data", nargs=-1, required=True, metavar="DATA...")


def exclude(text: str) -> Callable[[str], Decorator]:
    """Describe `--exclude`, given what it does in this command."""
    kinds = "An id, a name, aisle:NAME or department:NAME. Repeatable."
    return option("--exclude", "PRODUCT", f"{text} {kinds}", multiple=True)


frequency = group(
    "How frequent",
    option("--min-support", "SHARE", "Least share of all orders, as 0.0001 or 0.01%."),
    option("--min-count", "N", "Least number of orders. With neither, one is chosen and printed."),
    option("--top", "N", "Keep the first N."),
    option("--max-results", "N", "Refuse a longer result. Default: 10,000,000."),
)

scope = group(
    "What to mine",
    exclude("Leave out a product."),
    option("--level", "LEVEL", "Mine family, aisle or department in place of product."),
    option(
        "--by",
        "COLUMN",
        "Mine each segment on its own: store, country, weekday, month, quarter or any column.",
    ),
)

without_lines = group("Selection", exclude("Leave out this product's lines."))

who = group(
    "Who",
    option(
        "--customer customers", "ID", "Only this customer. Repeatable. Default: all.", multiple=True
    ),
    option("-k", "N", "Neighbours for each customer. Default: 10."),
)

output = group(
    "Output",
    option(
        "-o --output",
        "FILE",
        "Write .csv, .jsonl, .parquet or .xlsx.",
        type=Destination(path_type=Path),
    ),
    option(
        "--format form",
        "FORMAT",
        "table, csv or jsonl. Default: a table on a terminal, else CSV.",
        type=click.Choice(["table", "csv", "jsonl"]),
    ),
)

selection = group(
    "Selection",
    option("--since", "DATE", "Only orders from this day on, as 2026-03-01."),
    option("--until", "DATE", "Only orders up to and including this day."),
    option("--max-basket", "N", "Only orders of at most N products: no wholesale."),
    option("--min-orders", "N", "Only customers with at least N orders."),
    option("--sample", "N", "Only N customers, chosen at random."),
    option("--seed", "N", "Which sample. Default: 0."),
)

reading = group(
    "Reading (all of it is recognised; these override, and 'none' ignores a column)",
    option("--order-column", "NAME", "Repeat it if several columns make an order.", multiple=True),
    option("--product-column", "NAME", "The product's id, or its name if it has no id."),
    option("--name-column", "NAME", "The product's name."),
    *(
        option(f"--{role}-column", "NAME", "")
        for role in ("customer", "date", "quantity", "status", "store", "aisle", "department")
    ),
    option("--family-column", "NAME", "What the sizes and colours of one product share."),
    option("--products", "FILE", "A catalogue with names, aisles or departments."),
    option("--shape", "SHAPE", "lines, lists, wide, one-hot or baskets."),
    option("--separator", "CHAR", "What separates cells: one character, or tab."),
    option("--list-separator", "TEXT", "What separates products inside a cell."),
    option("--encoding", "NAME", "Such as windows-1252."),
    option("--sheet", "NAME", "One worksheet of a workbook."),
    option("--date-order", "ORDER", "day-first, month-first or year-first."),
    option("--fill-down", None, "A blank order id means the order above."),
    option("--keep-fees", None, "Keep postage, tips, charges and discounts as if they were goods."),
)

running = group(
    "Running",
    option("--threads", "N", "Default: all cores.", type=click.IntRange(1)),
    option("-q --quiet", None, "Print only warnings and errors."),
)
