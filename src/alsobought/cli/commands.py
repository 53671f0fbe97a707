"""The commands, with their help."""

from pathlib import Path
from typing import Any

import click

import alsobought as ab
from alsobought.cli import graph, options, spark, web
from alsobought.cli.demo import demo
from alsobought.cli.options import Commands, group, option


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="alsobought")
def alsobought() -> None:
    """What sells together, and what to offer each customer, from a shop's orders.

    DATA is a CSV, Excel, Parquet or JSON Lines file, a zip or gzip of one, several files, a
    folder, or - for standard input.

    \b
    Examples:
      alsobought demo
      alsobought inspect orders.csv
      alsobought rules orders.csv --min-support 0.1% -o rules.xlsx
      alsobought recommend orders.csv --customer 4789
    """


alsobought.add_command(demo)


def _analyse(function: str, given: dict[str, Any]) -> None:
    from alsobought.cli.running import analyse

    (spark.analyse if given.get("spark") is not None else analyse)(function, given)


@alsobought.command()
@options.data
@options.selection
@options.without_lines
@options.reading
@options.running
def inspect(**given: Any) -> None:
    """Show the columns chosen, the totals, and the lines set aside.

    \b
    Examples:
      alsobought inspect orders.csv
      alsobought inspect exports/ --since 2026-01-01
    """
    from alsobought.cli.running import session

    with session(given | {"quiet": True}) as chosen:
        from alsobought.cli.inspection import show_orders

        show_orders(ab.read_orders(chosen.pop("data"), **chosen))


@alsobought.command()
@options.data
@options.frequency
@group(
    "Which rules",
    option("--min-customers", "N", "Least number of distinct customers."),
    option("--min-confidence", "SHARE", "Least confidence, as 0.2 or 20%."),
    option("--min-lift", "X", "Least lift.", type=float),
    option(
        "--max-lift", "X", "Greatest lift. Below 1, products that avoid each other.", type=float
    ),
    option("--min-size", "N", "Fewest products in a rule, both sides together. Default: 2."),
    option("--max-size", "N", "Most products in a rule. Default: the same as --min-size."),
    option("--max-consequents", "N", "Most products on the right. Default: 1."),
    option(
        "--antecedent",
        "PRODUCT",
        "The left has this id, name, aisle:NAME or department:NAME; * is a wildcard. Repeatable.",
        multiple=True,
    ),
    option("--consequent", "PRODUCT", "The same for the right. Repeatable.", multiple=True),
    option(
        "--across",
        "LEVEL",
        "Only rules that cross from one family, aisle or department to another.",
    ),
    option("--non-redundant", None, "Drop a rule if part of its left side is as confident."),
    option("--significant", None, "Drop rules that chance could explain."),
    option("--fdr", "SHARE", "The false-discovery rate for --significant. Default: 5%."),
    option(
        "--sort",
        "COLUMN",
        "Any count or measure. Default: strength, the lift that is left after allowing for "
        "basket sizes, habits and luck.",
    ),
    option("--ascending", None, "Lowest first."),
)
@options.scope
@options.output
@options.selection
@options.reading
@options.running
@spark.option
def rules(**given: Any) -> None:
    """Find what sells together: support, confidence and lift.

    \b
    Examples:
      alsobought rules orders.csv
      alsobought rules orders.csv --antecedent bananas
      alsobought rules orders.csv --across family --exclude department:household
      alsobought rules orders.csv --across aisle --significant --max-size 3 --non-redundant
      alsobought rules instacart/ --min-support 0.01% -o rules.parquet
    """
    _analyse("association_rules", given)


@alsobought.command()
@options.data
@options.frequency
@group(
    "Which sets",
    option("--kind", "KIND", "all, closed or maximal. Default: all."),
    option("--min-size", "N", "Fewest products in a set. Default: 1."),
    option("--max-size", "N", "Most products in a set. Default: no limit."),
)
@options.scope
@options.output
@options.selection
@options.reading
@options.running
@spark.option
def itemsets(**given: Any) -> None:
    """Find the sets of products that are often bought together.

    \b
    Examples:
      alsobought itemsets orders.csv --min-size 3 --top 20
      alsobought itemsets orders.csv --min-count 50 --kind closed -o sets.csv
    """
    _analyse("frequent_itemsets", given)


@alsobought.command()
@options.data
@options.who
@options.output
@options.selection
@options.without_lines
@options.reading
@options.running
@spark.option
def neighbours(**given: Any) -> None:
    """Find the customers whose purchases are most alike.

    \b
    Examples:
      alsobought neighbours orders.csv --customer 4789
      alsobought neighbours orders.csv -k 20 -o neighbours.parquet
    """
    _analyse("similar_customers", given)


_METHODS = "ranker, ease, neighbours, rules, favourites or top_sellers"


@alsobought.command()
@click.argument("data", nargs=-1, required=True, metavar="DATA...|MODEL")
@options.who
@group(
    "What to offer",
    option("-n", "N", "Products in each list. Default: 10."),
    option("--kind", "KIND", "new (never bought), again (bought before) or any. Default: new."),
    option("--cart", "PRODUCT", "A product in the cart, by id or name. Repeatable.", multiple=True),
    options.exclude("Never offer this product."),
    option(
        "--only",
        "PRODUCT",
        "Offer nothing but these, named in the same ways. Repeatable.",
        multiple=True,
    ),
    option(
        "--only-file",
        "FILE",
        "The same, with a product on each line: what is in stock.",
        type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    ),
    option("--max-per-aisle", "N", "Most products from one aisle in a list."),
    option("--method", "METHOD", f"For DATA: {_METHODS}. Default: neighbours."),
    option("--min-neighbours", "N", "With fewer neighbours than this, use the fallback alone."),
)
@options.output
@options.selection
@options.reading
@options.running
@spark.option
def recommend(only_file: str | None, **given: Any) -> None:
    """Choose products to offer a customer, a cart, or everyone.

    \b
    Examples:
      alsobought recommend orders.csv --customer 4789
      alsobought recommend orders.csv --cart Spaghetti --cart Garlic -n 5
      alsobought recommend shop.model --customer 4789 --cart Milk --kind again
      alsobought recommend shop.model --max-per-aisle 2 -o offers.csv
    """
    if only_file:
        from alsobought.cli.running import input_path
        from alsobought.writing.atomic import check_destination

        if isinstance(given["output"], Path):
            check_destination(given["output"], [input_path(only_file)])
        with click.open_file(only_file, encoding="utf-8-sig", errors="replace") as file:
            given["only"] = [*given["only"], *file.read().splitlines()]
    _analyse("recommend", given)


@alsobought.command()
@options.data
@group(
    "The model",
    option(
        "-o --output", "MODEL", "Where to save it.", type=click.Path(path_type=Path), required=True
    ),
    option("--method", "METHOD", f"{_METHODS}. Default: ranker."),
    option("-k", "N", "Neighbours who vote, for the neighbour method. Default: 10."),
    options.exclude("Never offer this product."),
)
@options.selection
@options.reading
@options.running
def fit(**given: Any) -> None:
    """Learn what to offer, and save it as a model.

    \b
    Examples:
      alsobought fit orders.csv -o shop.model
      alsobought fit orders.csv --since 2026-01-01 --method ease -o shop.model
    """
    from alsobought.cli.running import fit_and_save

    fit_and_save(given)


@alsobought.command()
@options.data
@group(
    "What to measure",
    option("--method methods", "METHOD", f"{_METHODS}. Repeatable. Default: all.", multiple=True),
    option("--task tasks", "TASK", "new, next or cart. Repeatable. Default: all.", multiple=True),
    option("-n", "N", "Products in each list. Default: 10."),
    option("-k", "N", "Neighbours who vote. Repeat it for a row each. Default: 10.", multiple=True),
    option("--split-at", "DATE", "Hold out all after this day. Default: each last order."),
    options.exclude("Neither offer this product nor look for it."),
)
@options.output
@options.selection
@options.reading
@options.running
def evaluate(**given: Any) -> None:
    """Measure each method on held-out orders.

    \b
    Examples:
      alsobought evaluate orders.csv
      alsobought evaluate orders.csv --split-at 2026-05-31 -o quality.csv
      alsobought evaluate orders.csv --method neighbours --task new -k 10 -k 30 -k 100
    """
    _analyse("evaluate", given)


for command in (*graph.COMMANDS, *web.COMMANDS):
    alsobought.add_command(command)
