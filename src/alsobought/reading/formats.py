"""Open a file as tables, by what it holds and not by what it is called."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from alsobought.errors import InputError, listed
from alsobought.reading import limits, text
from alsobought.reading.delimited import delimited_table
from alsobought.reading.frames import flattened, frame_table, memory_table
from alsobought.reading.grid import find_start
from alsobought.reading.options import ReadOptions
from alsobought.reading.sources import UNPACKING_ERRORS, Source
from alsobought.reading.sparse_sheets import without_empty_space
from alsobought.reading.table import SAMPLE_ROWS, Batch, Table, bare_baskets
from alsobought.reading.vocabulary import HEADERS, ROLE_OF, plain
from alsobought.runtime.feedback import report_progress
from alsobought.runtime.parallel import even_spans

_MODEL = b"alsobought model"
_JSON = re.compile(rb'\s*(\{\s*"|\[\s*[\[{"\d\]])')


def open_tables(source: Source, options: ReadOptions) -> list[Table]:
    """Return the file's table, or one for each worksheet."""
    magic = source.head(len(_MODEL))
    if magic == _MODEL:
        raise InputError(
            f"{source.name} is a saved model, and this command takes orders. Give a file of "
            "orders instead. If an option such as --cart has several values, repeat it for each: "
            "--cart tea --cart milk."
        )
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _worksheets(source, options)
    if magic.startswith(b"PAR1"):
        table = _parquet(source)
    elif _JSON.match(next(text.chunks(source, options.get("encoding"), 1 << 12), b"")):
        table = _json(source, options)
    else:
        table = delimited_table(source, options)
    return [
        replace(
            table, name=source.name, named_by_user=source.named_by_user, encodings=source.encodings
        )
    ]


def _damaged(source: Source, kind: str, error: BaseException) -> InputError:
    reason = str(error).splitlines()[0][:200]
    return InputError(
        f"{source.name} is not a whole {kind} file ({reason}). Save or fetch it again."
    )


def _parquet(source: Source) -> Table:
    on_disk = None if source.packed else source.origin
    scan = pl.scan_parquet(
        on_disk or b"".join(source.blocks()), glob=False, hive_partitioning=False
    )

    def collect(query: pl.LazyFrame) -> pl.DataFrame:
        try:
            return query.collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise _damaged(source, "Parquet", error) from None

    height = collect(scan.select(pl.len())).item()
    limits.check_lines(height)
    first = collect(scan.head(SAMPLE_ROWS))
    if frame_table("", first).header != first.columns:  # nested records
        return frame_table("", collect(scan))

    def batches(wanted: Sequence[int]) -> Iterator[Batch]:
        for lo, hi in even_spans(height, 1 << 21):
            report_progress("Reading" * (height > hi - lo), hi / max(height, 1))
            query = scan.select(pl.nth(wanted)).slice(lo, hi - lo)
            yield lambda query=query: collect(query).get_columns()  # type: ignore[misc]

    return Table("", first.columns, first.to_series, batches, height=height)


def _json(source: Source, options: ReadOptions) -> Table:
    """Read JSON Lines or one JSON array, of records or of baskets."""
    content = b"".join(text.chunks(source, options.get("encoding")))
    with suppress(
        pl.exceptions.PolarsError
    ):  # the standard library reads the rest, or names the line
        if content.lstrip(b" \r\n").startswith(b"{") and not re.search(rb"[0-9]{16}", content):
            frame = pl.read_ndjson(content, infer_schema_length=None)
            if frame.height > 1:
                return frame_table("", frame)
    document, decoder, values, position = content.decode(), json.JSONDecoder(), [], 0
    try:
        while start := re.compile(r"\S").search(document, position):
            value, position = decoder.raw_decode(document, start.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None) or document.count("\n", 0, position) + 1
        raise InputError(
            f"{source.name}, line {line:,}: this is not valid JSON. Expected one record on each "
            "line; if the file was cut short, fetch it again."
        ) from None
    if len(values) == 1 and isinstance(values[0], dict):
        values = _unwrapped(values[0])
    whole = (
        len(values) == 1
        and isinstance(values[0], list)
        and all(isinstance(v, list | dict) for v in values[0])
    )
    return memory_table(values[0] if whole else values)


def _unwrapped(record: dict[str, Any]) -> list[Any]:
    """Take the orders out of an envelope such as `{"orders": [...]}`. One order stays as it is."""
    lists = {
        plain(key): value
        for key, value in record.items()
        if isinstance(value, list) and value and all(isinstance(v, list | dict) for v in value)
    }
    if "orders" in lists:
        return [lists["orders"]]
    is_order = any(plain(key) in HEADERS["list"] for key in record)
    return list(lists.values()) if len(lists) == 1 and not is_order else [record]


def _worksheets(source: Source, options: ReadOptions) -> list[Table]:
    import fastexcel  # only workbooks pay for loading it

    try:
        book = fastexcel.read_excel(without_empty_space(source.name, b"".join(source.blocks())))
        wanted = options.get("sheet")
        names = [
            name for name in book.sheet_names if not wanted or name.casefold() == wanted.casefold()
        ]
        if not names:
            raise InputError(
                f"{source.name} has no sheet {wanted!r}. Its sheets are {listed(book.sheet_names)}."
            )
        sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in names]
        frames = {
            sheet.name: pl.DataFrame(sheet)
            for sheet in sheets
            if sheet.height and (wanted or sheet.visible == "visible")
        }
    except (fastexcel.FastExcelError, *UNPACKING_ERRORS) as error:
        raise _damaged(source, "Excel", error) from None
    if not frames:
        raise InputError(f"{source.name} is empty. Expected order lines or baskets.")
    alone = len(frames) == 1
    return [
        replace(
            _worksheet(source.name if alone else f"{source.name}/{name}", frame, options),
            named_by_user=source.named_by_user and alone,
        )
        for name, frame in frames.items()
    ]


def _worksheet(name: str, cells: pl.DataFrame, options: ReadOptions) -> Table:
    rows = cells.head(SAMPLE_ROWS).fill_null("").rows()
    if cells.width == 1 and plain(rows[0][0]) not in ROLE_OF:
        lines = cells.to_series().fill_null("")
        if 2 * lines.head(SAMPLE_ROWS).str.contains("[,;|\t]").sum() > len(rows):  # pasted text
            content = "\n".join(lines).encode()
            pasted = Source(name, partial(io.BytesIO, content), len(content), len(content))
            return delimited_table(pasted, options | {"encoding": "utf-8"})
    start = find_start(name, rows, options)
    body = cells.slice(start.row)
    if start.header is None:
        return bare_baskets(
            name, lambda: iter([partial(flattened, body.rows())]), start.notes, rows[start.row :]
        )
    return replace(frame_table(name, body), header=start.header)
