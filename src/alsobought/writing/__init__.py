"""Write result tables as CSV, JSON Lines, Parquet or a workbook."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import polars as pl

from alsobought.errors import OutputError
from alsobought.reading.vocabulary import ROLE_OF, plain
from alsobought.runtime.entry import public
from alsobought.writing.atomic import check_destination, replacing
from alsobought.writing.json_ids import with_long_ids_as_text
from alsobought.writing.spreadsheets import write_csv, write_csv_file, write_workbook

__all__ = [
    "check_output",
    "names_customers",
    "write_csv",
    "write_jsonl",
    "write_parquet",
    "write_table",
]


def write_jsonl(table: pl.DataFrame, file: IO[bytes]) -> None:
    for part in with_long_ids_as_text(table).iter_slices(1 << 16):
        file.write(part.write_ndjson().encode())


def write_parquet(table: pl.DataFrame, file: IO[bytes], **options: Any) -> None:
    try:
        table.write_parquet(file, **options)
    except pl.exceptions.ComputeError as error:  # Polars' word for a full disk
        raise OSError(str(error).rpartition("IO error: ")[2]) from None


_WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], object]] = {
    ".csv": write_csv_file,
    ".jsonl": write_jsonl,
    ".parquet": write_parquet,
    ".xlsx": write_workbook,
}


def names_customers(column: str) -> bool:
    """Say whether a result's column holds customers, as that of `--by customer_id` does too."""
    return ROLE_OF.get(plain(column)) == "customer"


def check_output(path: Path) -> None:
    """Refuse a path that no table could be written to."""
    if path.suffix.lower() not in _WRITERS:
        raise OutputError(
            f"Cannot tell the format of {path}. End its name with one of {', '.join(_WRITERS)}."
        )
    check_destination(path)


@public
def write_table(
    table: pl.DataFrame, path: str | os.PathLike[str], *, private: bool = False
) -> None:
    """Write a result to a `.csv`, `.jsonl`, `.parquet` or `.xlsx` file, whole or not at all.

    A new file is its owner's alone if it is `private`, or if the table names customers.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table(pl.DataFrame({"name": ["=1+1"], "ids": [[7, 8]]}), Path(folder, "out.csv"))
    ...     Path(folder, "out.csv").read_text().split()
    ['name,ids', '\\'=1+1,"[7,8]"']
    """
    path = Path(path).expanduser()
    check_output(path)
    private = private or any(table[name].count() for name in table.columns if names_customers(name))
    with replacing(path, private=private) as file:
        _WRITERS[path.suffix.lower()](table, file)
