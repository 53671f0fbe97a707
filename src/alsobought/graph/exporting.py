"""Write the graph as files for `neo4j-admin database import`."""

import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from alsobought.errors import OutputError, counted
from alsobought.graph.merging import constraint
from alsobought.graph.tables import ENDS, MARK, GraphOptions, Table, tables_of, take_results
from alsobought.reading import read_orders
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log, report_progress
from alsobought.writing.atomic import check_destination, replacing

_TYPES = {pl.Int64: "long", pl.Float64: "double", pl.String: "string", pl.Datetime: "localdatetime"}
_CONSTRAINTS = "constraints.cypher"


@public
def export(
    data: Any,
    folder: str | os.PathLike[str],
    *,
    database: str = "neo4j",
    **options: Unpack[GraphOptions],
) -> str:
    """Write CSV files into a folder, and return the `neo4j-admin` command that imports them.

    The graph is the one that `load` makes, and the options are the same.
    """
    folder, results = Path(folder).expanduser().absolute(), take_results(options)
    if "," in str(folder):
        raise OutputError(f"neo4j-admin would split {folder} at its comma. Choose another folder.")
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"Cannot write into {folder}: it is not a folder. Choose another name.")
    reading: Any = options
    orders = read_orders(data, **reading)
    tables = tables_of(orders, results)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    kinds = ["nodes" if table.is_nodes else "relationships" for table in tables]
    paths = [folder / f"{kind}_{table.name}.csv" for kind, table in zip(kinds, tables, strict=True)]
    for path in (*paths, folder / _CONSTRAINTS):
        check_destination(path, orders.summary.files)

    command = ["neo4j-admin", "database", "import", "full", database]
    if any(map(_has_line_breaks, tables)):
        command.append("--multiline-fields=true")
    total, done = sum(table.rows.height for table in tables), 0
    with ExitStack() as drafts:  # no old file is replaced until all the new ones are written
        for table, kind, path in zip(tables, kinds, paths, strict=True):
            file = drafts.enter_context(replacing(path, private=True))
            file.write(f"{','.join(_header(table))}\n".encode())
            file.flush()
            table.rows.with_columns(pl.lit(True).alias(MARK)).write_csv(
                file, include_header=False, datetime_format="%Y-%m-%dT%H:%M:%S%.f"
            )
            command.append(f"--{kind}={table.name}={path}")
            done += table.rows.height
            report_progress("Writing", done / total)
        file = drafts.enter_context(replacing(folder / _CONSTRAINTS))
        file.writelines(f"{constraint(each.name)};\n".encode() for each in tables if each.is_nodes)
    log.info(
        "Wrote %s to %s; new ones are for you alone to read. Stop the server and import them. "
        "Then start it, and run %s there.",
        counted(len(paths) + 1, "file"),
        folder,
        _CONSTRAINTS,
    )
    return shlex.join(command)


def _header(table: Table) -> list[str]:
    types = {name: _TYPES[type(kind)] for name, kind in table.rows.schema.items()}
    if table.is_nodes:
        keys = [f"{table.keys[0]}:ID({table.name}){{id-type:{types[table.keys[0]]}}}"]
    else:
        start, end = ENDS[table.name]
        keys = [f":START_ID({start})", f":END_ID({end})"]
    return [*keys, *(f"{name}:{types[name]}" for name in table.properties), f"{MARK}:boolean"]


def _has_line_breaks(table: Table) -> bool:
    texts = (column for column in table.rows if table.is_nodes and column.dtype == pl.String)
    return any(column.str.contains(r"[\r\n]").any() for column in texts)
