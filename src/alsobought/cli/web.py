"""The `serve` and `report` commands."""

from pathlib import Path
from typing import Any

import click

from alsobought.cli import options
from alsobought.cli.options import Command, group, option

_source = click.argument("data", nargs=-1, required=True, metavar="MODEL|DATA...")

port = option("--port", "N", "Default: 8000. 0 takes a free one.")

_page = group(
    "The page",
    option("--title", "TEXT", "The shop's name. Default: the name of the data's file."),
    options.exclude("Leave this product out of rules and offers."),
    option("--min-support", "SHARE", "Rules down to this share of orders, as 0.0001 or 0.01%."),
    option("--min-count", "N", "Or down to this number of orders. With neither, one is chosen."),
    option("--max-results", "N", "The most rules that the page may hold. Default: 100,000."),
)


@click.command(cls=Command)
@_source
@group(
    "Serving",
    port,
    option("--host", "ADDRESS", "Default: 127.0.0.1. Any that others can reach needs an API key."),
    option("--api-key", "KEY", "Safer as the variable ALSOBOUGHT_API_KEY, which ps does not show."),
    option("--workers", "N", "Processes, which share the model's memory. Default: 1."),
    option("--allow-host", "NAME", "Answer to this Host header too. Repeatable.", multiple=True),
    option("--cors", "ORIGIN", "Let this site's pages call the API. Repeatable.", multiple=True),
    option("--access-log", None, "Log each request's address and status."),
    option("--method", "METHOD", "How to fit DATA: one of fit's methods. Default: ranker."),
)
@_page
@options.selection
@options.reading
@options.running
def serve(**given: Any) -> None:
    """Serve recommendations over HTTP, with the explorer at /.

    A MODEL file is watched, and a new one is picked up. DATA is fitted on the spot.

    \b
    Examples:
      alsobought serve shop.model
      alsobought serve orders.csv --port 8080
      ALSOBOUGHT_API_KEY=... alsobought serve shop.model --host 0.0.0.0 --workers 4
    """
    from alsobought.cli.running import session

    with session(given) as chosen:
        from alsobought import web

        web.serve(chosen.pop("data"), **chosen)


@click.command(cls=Command)
@_source
@group(
    "Output",
    option(
        "-o --output",
        "FILE",
        "The .html file to write.",
        type=click.Path(path_type=Path),
        required=True,
    ),
)
@_page
@options.selection
@options.reading
@options.running
def report(**given: Any) -> None:
    """Write the overview and the rules as one web page to send.

    The page needs no network, and holds no customer ids.

    \b
    Examples:
      alsobought report orders.csv -o report.html
      alsobought report orders.csv --since 2026-01-01 --title "This year" -o report.html
    """
    from alsobought.cli.running import session

    with session(given) as chosen:
        from alsobought import web

        web.report(chosen.pop("data"), chosen.pop("output"), **chosen)


COMMANDS: list[click.Command] = [serve, report]
