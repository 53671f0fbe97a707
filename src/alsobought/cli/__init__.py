"""The command line: it parses, calls the library and prints.

Numba and Polars are imported only inside commands, so that `--help` is instant and `--threads`
can reach Polars before it starts.
"""

import gc
import os
import sys

import click

from alsobought.cli.commands import alsobought
from alsobought.cli.printable import printable
from alsobought.errors import AlsoboughtError, on_command_line


def main() -> None:
    """Run a command and exit: 0 for success, 2 for bad input or usage, 130 for Ctrl-C."""
    on_command_line.set(True)
    gc.set_threshold(200_000)  # loading Numba makes many objects and little garbage
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin beside ours
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = alsobought.main(prog_name="alsobought", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as bare:
        click.echo(bare.format_message())
        status = 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "alsobought"
        status = _fail(f"Error: {error.format_message()} See '{command} --help'.")
    except AlsoboughtError as error:
        status = _fail(f"Error: {error}")
    except MemoryError:
        status = _fail(
            "Error: there is not enough memory. Raise the threshold, or select fewer orders."
        )
    except (click.Abort, KeyboardInterrupt):
        status = _fail("Stopped.", 130)
    gc.freeze()  # nor is there any point in collecting them on the way out
    sys.exit(status)


def _fail(message: str, status: int = 2) -> int:
    click.echo(printable(message), err=True)
    return status
