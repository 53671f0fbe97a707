"""The `demo` command."""

import sys
from typing import Any

import click

import alsobought as ab
from alsobought.cli import options
from alsobought.cli.options import group, option
from alsobought.cli.web import port


@click.command(cls=options.Command)
@group(
    "Explorer",
    option("--serve", None, "Open the explorer on the shop, in place of the tour."),
    port,
)
@options.selection
@options.without_lines
@options.running
def demo(**given: Any) -> None:
    """Take a short tour on a built-in, synthetic grocer.

    \b
    Examples:
      alsobought demo
      alsobought demo --serve
    """
    from alsobought.cli.running import session

    if given["port"] is not None and not given["serve"]:
        raise click.UsageError("--port is for the explorer; add --serve.")
    with session(given) as chosen:
        if chosen.pop("serve", False):
            from alsobought.web import serve

            serve(ab.sample_shop(), title="Sample grocer (synthetic)", on_ready=_open, **chosen)
        else:
            from alsobought.cli.tour import tour

            tour(chosen)


def _open(address: str) -> None:
    """Show the explorer to a person at a terminal. A browser may block, so it gets a thread."""
    import threading
    import webbrowser

    if sys.stderr.isatty():
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
