"""The formats that spreadsheets open. Lists become JSON arrays, and text stays text."""

import io
import math
from typing import IO

import polars as pl

from alsobought.errors import OutputError
from alsobought.runtime.feedback import report_progress
from alsobought.runtime.parallel import even_spans
from alsobought.runtime.scratch import scratch_folder
from alsobought.writing.json_ids import with_long_ids_as_text

_SHEET_ROWS, _CELL_CHARACTERS, _EXACT_DIGITS = 1_048_575, 32_767, 15
_FORMULA = r"^([=+\-@\t\r])"
_SIDES = ("antecedent", "consequent", "antecedent_name", "consequent_name")


def _as_json(name: str) -> pl.Expr:
    return (
        pl.struct(pl.col(name).alias("v"))
        .struct.json_encode()
        .str.slice(len('{"v":'))
        .str.head(-1)
        .alias(name)
    )


def _with_lookup_columns(table: pl.DataFrame) -> pl.DataFrame:
    """Give rules plain copies of their sides, where a side is one product: `[7]` matches no 7."""
    if "lift" not in table.columns or any(
        table.schema.get(f"{name}s") != pl.List or name in table.columns for name in _SIDES
    ):
        return table
    plain = [
        pl.when(pl.col(f"{name}s").list.len() == 1)
        .then(pl.col(f"{name}s").list.first())
        .alias(name)
        for name in _SIDES
    ]
    place = table.columns.index("lift") + 1
    return table.select(pl.nth(range(place)), *plain, pl.nth(range(place, table.width)))


def _with_exact_lists(table: pl.DataFrame) -> pl.DataFrame:
    nested = [name for name, kind in table.schema.items() if kind.is_nested()]
    return table.with_columns(with_long_ids_as_text(table.select(nested)))


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        _as_json(name) for name, kind in table.schema.items() if kind.is_nested()
    )


def write_csv(table: pl.DataFrame, file: IO[bytes]) -> None:
    """Write CSV in which text that a spreadsheet would run starts with an apostrophe."""
    table = _with_exact_lists(table)
    for lo, hi in even_spans(table.height, 1 << 18):
        part = _with_lookup_columns(table.slice(lo, hi - lo))
        part = part.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
        file.write(_flat(part).write_csv(include_header=lo == 0).encode())
        report_progress("Writing" * (table.height > hi - lo), hi / max(table.height, 1))


def write_csv_file(table: pl.DataFrame, file: IO[bytes]) -> None:
    """Write CSV, led by the byte-order mark without which Excel garbles anything but ASCII."""
    texts = [pl.col(pl.String), pl.col(pl.List(pl.String)).explode()]
    counts = [
        table.select(text.str.len_bytes().sum() - text.str.len_chars().sum()) for text in texts
    ]
    if any(any(row) for each in counts for row in each.rows()):
        file.write("\ufeff".encode())
    write_csv(table, file)


def write_workbook(table: pl.DataFrame, file: IO[bytes]) -> None:
    import xlsxwriter  # only workbooks pay for loading it

    advice = "Write .csv or .parquet, or ask for less."
    if table.height > _SHEET_ROWS:
        raise OutputError(
            f"The result has {table.height:,} rows, and a worksheet holds {_SHEET_ROWS:,}. {advice}"
        )
    table = _with_lookup_columns(_with_exact_lists(table))
    columns = [_exact(column) for column in _flat(table)]
    widths = [
        max(column.head(200).cast(pl.String).str.len_chars().drop_nulls(), default=0)
        for column in columns
    ]
    for column in columns:
        if column.dtype == pl.String and (column.str.len_chars() > _CELL_CHARACTERS).any():
            raise OutputError(
                f"A value of {column.name} is longer than a cell's {_CELL_CHARACTERS:,} "
                f"characters. {advice}"
            )
    packed = io.BytesIO()  # a zip that fails halfway fails again when it is collected
    with scratch_folder() as folder:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": str(folder)})
        sheet, bold = book.add_worksheet("alsobought"), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, table.height, table.width - 1)
        for place, (column, width) in enumerate(zip(columns, widths, strict=True)):
            sheet.set_column(
                place,
                place,
                max(min(width, 12 if column.dtype.is_float() else 50), len(column.name) + 2) + 2,
            )
            sheet.write_string(0, place, column.name, bold)
        for row, cells in enumerate(pl.DataFrame(columns).iter_rows(), 1):
            for place, cell in enumerate(cells):
                if isinstance(cell, int | float) and math.isfinite(cell):
                    sheet.write_number(row, place, cell)
                elif cell is not None:
                    sheet.write_string(row, place, str(cell))
            if not row % 10_000:
                report_progress("Writing", row / table.height)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    file.write(packed.getbuffer())


def _exact(column: pl.Series) -> pl.Series:
    """Turn ids that a spreadsheet would round into text."""
    whole = column.dtype.is_integer() or column.dtype == pl.Decimal
    return (
        column.cast(pl.String)
        if whole and (column.cast(pl.Float64).abs() >= 10.0**_EXACT_DIGITS).any()
        else column
    )
