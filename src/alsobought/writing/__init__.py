"""Write result tables as CSV, JSON Lines, Parquet or a workbook."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import IO

import polars as pl

from alsobought.errors import OutputError
from alsobought.runtime.entry import public
from alsobought.writing.atomic import check_destination, replacing
from alsobought.writing.spreadsheets import write_csv, write_csv_file, write_workbook

__all__ = ["check_output", "write_csv", "write_table"]

_WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], object]] = {
    ".csv": write_csv_file,
    ".jsonl": pl.DataFrame.write_ndjson,
    ".parquet": pl.DataFrame.write_parquet,
    ".xlsx": write_workbook,
}


def check_output(path: Path) -> None:
    """Refuse a path that no table could be written to."""
    if path.suffix.lower() not in _WRITERS:
        raise OutputError(
            f"Cannot tell the format of {path}. End its name with one of {', '.join(_WRITERS)}."
        )
    check_destination(path)


@public
def write_table(table: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a result to a `.csv`, `.jsonl`, `.parquet` or `.xlsx` file, whole or not at all.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table(pl.DataFrame({"name": ["=1+1"], "ids": [[7, 8]]}), Path(folder, "out.csv"))
    ...     Path(folder, "out.csv").read_text().split()
    ['name,ids', '\\'=1+1,"[7,8]"']
    """
    path = Path(path).expanduser()
    check_output(path)
    with replacing(path) as file:
        _WRITERS[path.suffix.lower()](table, file)
