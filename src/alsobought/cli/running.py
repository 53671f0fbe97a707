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

_MINING = ("association_rules", "frequent_itemsets")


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
        data, path, form = chosen.pop("data"), chosen.pop("output", None), chosen.pop("form", None)
        if path:
            check_output_options(path, form)
            data = _apart_from(path, data, chosen)
        asked, products = chosen, None
        if function in _MINING and not path and _form(form) == "table":
            # The terminal needs the catalogue, to tell apart products that have one name.
            data = _read(data, chosen)
            products = data.products
            if function == "association_rules" and chosen.get("top", 0) > 0:
                asked = chosen | {"top": 2 * chosen["top"]}  # it shows one of a pair's two rows
        if form == "jsonl" or (path and path.suffix.lower() == ".jsonl"):
            table = _analyse_for_json(function, data, chosen)
        else:
            table = getattr(ab, function)(data, **asked)
        if path:
            ab.write_table(table, path)
            log.info("Wrote %s to %s.", counted(table.height, "row"), path)
    if not path:
        print_table(table, form, chosen, products)


def _analyse_for_json(function: str, data: Any, chosen: dict[str, Any]) -> "pl.DataFrame":
    """Give ids one type for the shop, whichever of them this result happens to hold."""
    from alsobought.recommender import as_model
    from alsobought.writing.json_ids import with_shops_long_ids_as_text

    if model := function == "recommend" and as_model(data):
        data, orders = model, model.orders
    else:
        data = orders = _read(data, chosen)
    return with_shops_long_ids_as_text(getattr(ab, function)(data, **chosen), orders)


def fit_and_save(given: dict[str, Any]) -> None:
    with session(given) as chosen:
        data, path = chosen.pop("data"), chosen.pop("output")
        data = _apart_from(path, data, chosen)
        model = ab.fit(data, **chosen)
        model.save(path)
        size = path.stat().st_size / 1e6
        log.info("Saved a model with the method %s to %s (%.1f MB).", model.method, path, size)


def _apart_from(path: Path, data: tuple[str, ...], chosen: dict[str, Any]) -> Any:
    """Refuse an output that is part of the input. Only reading tells which of a folder's files are.

    Returns the orders if it had to read them, and then takes the reading options out of `chosen`.
    """
    from alsobought.writing.atomic import check_destination

    check_destination(path, map(input_path, data))
    if not path.exists():
        return data
    from alsobought.recommender.container import is_model

    if is_model(data[0]):
        return data
    orders = _read(data, chosen)
    check_destination(path, orders.summary.files)
    return orders


def input_path(name: str) -> Path:
    """Return the file behind a name on the command line, where `-` is standard input."""
    return Path("/dev/stdin" if name == "-" else name).expanduser()


def _read(data: "tuple[str, ...] | ab.Orders", chosen: dict[str, Any]) -> "ab.Orders":
    """Read the orders, and take the reading options out of `chosen`."""
    from alsobought.reading import ReadOptions

    reading = {
        name: chosen.pop(name) for name in list(chosen) if name in ReadOptions.__annotations__
    }
    return ab.read_orders(data, keep_columns=chosen.get("by"), **reading)


def check_output_options(path: Path, form: str | None) -> None:
    """Refuse a path that cannot take the result, before any work is done."""
    from alsobought.writing import check_output

    check_output(path)
    if form and path.suffix.lower() != f".{form}":
        raise OptionError(
            f"--format is {form}, but -o names a {path.suffix} file. Give one of the two."
        )


def _form(given: str | None) -> str:
    return given or ("table" if sys.stdout.isatty() else "csv")


def print_table(
    table: "pl.DataFrame",
    form: str | None,
    chosen: dict[str, Any],
    products: "pl.DataFrame | None" = None,
) -> None:
    from alsobought.writing import write_csv, write_jsonl

    form = _form(form)
    if form == "table":
        from alsobought.cli.tables import show_result

        show_result(table, chosen, products)
    elif form == "csv":
        write_csv(table, sys.stdout.buffer)
    else:
        write_jsonl(table, sys.stdout.buffer)
    sys.stdout.flush()
