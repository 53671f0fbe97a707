"""The `demo` command."""

from typing import Any

import click

from alsobought.cli import options


@click.command(cls=options.Command)
@options.selection
@options.running
def demo(**given: Any) -> None:
    """Take a short tour on a built-in, synthetic grocer.

    \b
    Example:
      alsobought demo
    """
    from alsobought.cli.running import session

    with session(given) as chosen:
        from alsobought.cli.tour import tour

        tour(chosen)
