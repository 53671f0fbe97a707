"""Run a command: set up threads and messages, call the library, and deliver the result."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import alsobought as ab
from alsobought.cli.messages import Messages
from alsobought.errors import OptionError, counted
from alsobought.runtime.feedback import log

if TYPE_CHECKING:
    import polars as pl


@contextmanager
def session(given: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the options that the user set, with notes and progress going to standard error."""
    chosen = {
        name: value
        for name, value in given.items()
        if value is not None and value is not False and value != ()
    }
    if threads := chosen.pop("threads", None):
        os.environ["POLARS_MAX_THREADS"] = str(min(threads, 256))
    from alsobought.runtime.parallel import thread_limit

    thread_limit.set(threads)
    with Messages(quiet=chosen.pop("quiet", False)):
        yield chosen


def analyse(function: str, given: dict[str, Any]) -> None:
    """Call one of the library's analysis functions, and deliver its table."""
    with session(given) as chosen:
        from alsobought.reading import ReadOptions
        from alsobought.writing.atomic import check_destination

        data, path, form = chosen.pop("data"), chosen.pop("output", None), chosen.pop("form", None)
        if path:
            check_output_options(path, form)
            if path.exists():  # only reading tells which files in a folder are input
                reading = {
                    name: chosen.pop(name)
                    for name in list(chosen)
                    if name in ReadOptions.__annotations__
                }
                piped = [Path("/dev/stdin")] * ("-" in data)
                data = ab.read_orders(data, keep_columns=chosen.get("by"), **reading)
                check_destination(path, [*data.summary.files, *piped])
        table = getattr(ab, function)(data, **chosen)
        if path:
            ab.write_table(table, path)
            log.info("Wrote %s to %s.", counted(table.height, "row"), path)
    if not path:
        print_table(table, form, chosen)


def check_output_options(path: Path, form: str | None) -> None:
    """Refuse a path that cannot take the result, before any work is done."""
    from alsobought.writing import check_output

    check_output(path)
    if form and path.suffix.lower() != f".{form}":
        raise OptionError(
            f"--format is {form}, but -o names a {path.suffix} file. Give one of the two."
        )


def print_table(table: "pl.DataFrame", form: str | None, chosen: dict[str, Any]) -> None:
    from alsobought.writing import write_csv

    form = form or ("table" if sys.stdout.isatty() else "csv")
    if form == "table":
        from alsobought.cli.tables import show_result

        show_result(table, chosen)
    elif form == "csv":
        write_csv(table, sys.stdout.buffer)
    else:
        for part in table.iter_slices(1 << 16):
            sys.stdout.buffer.write(part.write_ndjson().encode())
    sys.stdout.flush()
