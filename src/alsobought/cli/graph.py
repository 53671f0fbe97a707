"""The `graph` commands."""

import json
import re
import shlex
import sys
from collections.abc import Callable
from typing import Any

import click

import alsobought as ab
from alsobought.cli import options
from alsobought.cli.options import group, option
from alsobought.errors import counted

_TYPED = re.compile(r'(0|-?[1-9]\d{0,17})|-?(0|[1-9]\d*)\.\d+|true|false|null|["\[{].*', re.S)
_SHOWN = 200

_target = click.argument("target")
_database = option("--database", "NAME", "On a server, which database. Default: its own default.")
_results = group(
    "Results to add",
    option("--similar", None, "SIMILAR_TO, from each customer to their neighbours."),
    option("-k", "N", "Neighbours for each customer. Default: 10."),
    option("--rules", None, "BOUGHT_WITH, for each pair rule."),
    option("--min-support", "SHARE", "A rule's least share of all orders, as 0.0001 or 0.01%."),
    option("--min-count", "N", "Or its least number of orders. With neither, one is chosen."),
    option("--min-customers", "N", "Its least number of distinct customers."),
    option("--min-confidence", "SHARE", "Its least confidence."),
    option("--min-lift", "X", "Its least lift.", type=float),
)
_in_the_graph = group(
    "Graph", _database, option("--show-query", None, "Print the Cypher, and do not run it.")
)


@click.group(cls=options.Commands)
def graph() -> None:
    """Put the orders in a graph database, and ask it in Cypher.

    TARGET is a file, which needs no server, or a Neo4j address such as bolt://localhost:7687.
    A server's user name and password come from NEO4J_USERNAME and NEO4J_PASSWORD.

    \b
    Examples:
      alsobought graph load orders.csv --to shop.graph
      alsobought graph query shop.graph 'MATCH (p:Product) RETURN p.product_name LIMIT 5'
      alsobought graph recommend shop.graph --customer 4789
    """


@graph.command()
@options.data
@group(
    "Graph",
    option("--to", "TARGET", "A file, or a bolt:// or neo4j:// address.", required=True),
    _database,
    option("--replace", None, "On a server, remove what earlier loads have and this one lacks."),
)
@_results
@options.selection
@options.without_lines
@options.reading
@options.running
def load(**given: Any) -> None:
    """Load the orders into a file or a server.

    \b
    Examples:
      alsobought graph load orders.csv --to shop.graph --similar --rules
      alsobought graph load orders.csv --to bolt://localhost:7687 --database shop
    """
    _deliver(lambda chosen: ab.graph.load(chosen.pop("data"), **chosen), given)


def _parameters(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    """Read each value as JSON if it looks like it. So `007` and `12E3` stay text."""
    found = {}
    for pair in pairs:
        name, is_pair, text = pair.partition("=")
        if not (is_pair and name.lstrip("$")):
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE.")
        try:
            found[name.lstrip("$")] = json.loads(text) if _TYPED.fullmatch(text) else text
        except (ValueError, RecursionError):
            found[name.lstrip("$")] = text
    return found


@graph.command()
@_target
@click.argument("cypher")
@group(
    "Graph",
    option(
        "-p --param parameters",
        "NAME=VALUE",
        "The value of $NAME: a number, JSON, or else text. Repeatable.",
        multiple=True,
        callback=_parameters,
    ),
    option("--write", None, "Let the query change the graph."),
    _database,
)
@options.output
@options.running
def query(**given: Any) -> None:
    """Run one Cypher statement. With - for CYPHER, read it from standard input.

    \b
    Examples:
      alsobought graph query shop.graph 'MATCH (o:`Order`) RETURN count(o) AS orders'
      alsobought graph query shop.graph - --param customer=4789 -o rows.csv < mine.cypher
    """
    if given["cypher"] == "-":
        given["cypher"] = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
    _deliver(lambda chosen: ab.graph.query(**chosen), given, as_is=True)


@graph.command()
@_target
@options.who
@_in_the_graph
@options.output
@options.running
def neighbours(**given: Any) -> None:
    """Find the most similar customers, in Cypher.

    \b
    Examples:
      alsobought graph neighbours shop.graph --customer 4789
      alsobought graph neighbours shop.graph --show-query
    """
    if given.pop("show_query"):
        _show("NEIGHBOURS", given)
    else:
        _deliver(lambda chosen: ab.graph.neighbours(**chosen), given)


@graph.command()
@_target
@options.who
@group("What to offer", option("-n", "N", "Products in each list. Default: 10."))
@_in_the_graph
@options.output
@options.running
def recommend(**given: Any) -> None:
    """Choose products by the neighbours' votes, in Cypher.

    \b
    Examples:
      alsobought graph recommend shop.graph --customer 4789
      alsobought graph recommend shop.graph --customer 4789 --show-query
    """
    if given.pop("show_query"):
        _show("VOTES", given)
    else:
        _deliver(lambda chosen: ab.graph.recommend(**chosen), given)


@graph.command()
@options.data
@group(
    "Output",
    option("-o --output folder", "DIR", "The folder to write into.", required=True),
    option("--database", "NAME", "The database that the command is to make. Default: neo4j."),
)
@_results
@options.selection
@options.without_lines
@options.reading
@options.running
def export(**given: Any) -> None:
    """Write files for neo4j-admin, and print its command.

    \b
    Examples:
      alsobought graph export instacart/ -o import/
    """
    from alsobought.cli.running import session

    with session(given) as chosen:
        command = ab.graph.export(chosen.pop("data"), **chosen)
    click.echo(command)


def _deliver(
    call: Callable[[dict[str, Any]], Any], given: dict[str, Any], *, as_is: bool = False
) -> None:
    from alsobought.cli.running import check_output_options, input_path, print_table, session
    from alsobought.runtime.feedback import log
    from alsobought.writing.atomic import check_destination

    with session(given) as chosen:
        path, form = chosen.pop("output", None), chosen.pop("form", None)
        if path:
            check_output_options(path, form)
            check_destination(path, [input_path(chosen["target"]), input_path("-")])
        table = call(chosen)
        if path:
            ab.write_table(table, path, private=as_is)  # any column of a query may name customers
            log.info("Wrote %s to %s.", counted(table.height, "row"), path)
    if path or not table.width:
        return
    if as_is and (form == "table" or (not form and sys.stdout.isatty())):
        _print_as_is(table)
    else:
        print_table(table, form, chosen)


def _print_as_is(table: Any) -> None:
    """Show a query's own columns, whose names say nothing of how to round or shorten them."""
    from alsobought.cli.tables import console, grid

    def cell(value: Any) -> str:
        if isinstance(value, dict | list):
            return json.dumps(value, default=str, ensure_ascii=False)
        if isinstance(value, float):
            return f"{value:.2f}" if abs(value) >= 100 else f"{value:.4g}"
        return "" if value is None else str(value)

    rows = [list(map(cell, row)) for row in table.head(_SHOWN).iter_rows()]
    if rows:
        console().print(grid(table.columns, rows, [kind.is_numeric() for kind in table.dtypes]))
    if len(rows) < table.height:
        click.secho(
            f"Showing {_SHOWN} of {table.height:,} rows. -o FILE writes them all.", dim=True
        )


def _show(name: str, given: dict[str, Any]) -> None:
    from alsobought.cli.printable import printable
    from alsobought.graph import cypher

    click.echo(getattr(cypher, name))
    values = {"customer": next(iter(given["customers"]), "ID")}
    values |= {key: given[key] or 10 for key in ("k", "n") if key in given}
    flags = shlex.join(
        part for pair in values.items() for part in ("--param", "{}={}".format(*pair))
    )
    if not given["quiet"]:
        click.echo(
            printable(f"To run it, pipe it to: alsobought graph query TARGET - {flags}"), err=True
        )


COMMANDS: list[click.Command] = [graph]
