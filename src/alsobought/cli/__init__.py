"""The command line: it parses, calls the library and prints.

Numba and Polars are imported only inside commands, so that `--help` is instant and `--threads`
can reach Polars before it starts.
"""

import gc
import os
import signal
import sys

import click

from alsobought.cli.commands import alsobought
from alsobought.cli.printable import printable
from alsobought.cli.streams import guard_streams
from alsobought.errors import AlsoboughtError, on_command_line
from alsobought.runtime.scratch import remove_scratch_folders

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def main() -> None:
    """Run a command and exit: 0 for success, 2 for bad input or usage, 128 + N for signal N."""
    guard_streams()
    for number in _ENDINGS:
        if signal.getsignal(number) is signal.SIG_DFL:  # and not ignored, as under nohup
            signal.signal(number, _end)
    on_command_line.set(True)
    gc.set_threshold(200_000)  # loading Numba makes many objects and little garbage
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin beside ours
    try:
        status = _run()
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "alsobought"
        status = _fail(f"Error: {error.format_message()} See '{command} --help'.")
    except AlsoboughtError as error:
        status = _fail(f"Error: {error}")
    except OSError as error:
        status = _fail(f"Error: {error}.")
    except MemoryError:
        status = _fail(
            "Error: there is not enough memory. Raise the threshold, or select fewer orders."
        )
    except (click.Abort, KeyboardInterrupt):
        status = _fail("Stopped.", 130)
    gc.freeze()  # nor is there any point in collecting them on the way out
    sys.exit(status)


def _run() -> int:
    try:
        return alsobought.main(prog_name="alsobought", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as bare:
        click.echo(bare.format_message())
        return 0


def _end(number: int, _: object) -> None:
    """End as the signal would, but leave no draft. An exception could be swallowed on the way."""
    remove_scratch_folders()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process is not ended by default


def _fail(message: str, status: int = 2) -> int:
    click.echo(printable(message), err=True)
    return status
