"""Read CSV and its kin.

Polars parses every chunk that `survey` vouches for. Any other chunk goes to the standard
library's reader, which is slow, but takes stray quotes and can name the line that is wrong.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from alsobought.errors import InputError, counted, option
from alsobought.kernels.survey import survey
from alsobought.reading import text
from alsobought.reading.cells import SPACES
from alsobought.reading.columns import numbered_columns
from alsobought.reading.frames import flattened
from alsobought.reading.grid import find_start, is_foot, recognised
from alsobought.reading.options import ReadOptions
from alsobought.reading.sources import Source
from alsobought.reading.table import SAMPLE_ROWS, Batch, Table, bare_baskets
from alsobought.reading.vocabulary import REMARK

_LINE_END = re.compile(rb"\r\n?|\n")
_SEPARATORS = ("\t", ";", "|", ",")  # a tie goes to the one that is rarer inside names


def delimited_table(source: Source, options: ReadOptions) -> Table:
    """Work out a text file's separator and header from its first lines."""
    lines = _first_lines(source, options.get("encoding"))
    declared = re.match(r'"?sep=(.)', lines[0], re.IGNORECASE) if lines else None
    if declared:
        lines[0] = "\n"
    separator = options.get("separator") or (
        declared[1] if declared else _separator(lines, options)
    )
    separator = "\t" if len(separator) > 1 else separator
    rows, line_after = _first_rows(lines, separator)
    start = find_start(source.name, rows, options)
    skipped = line_after[start.row - 1] if start.row else 0
    file = _File(source, options.get("encoding"), separator, skipped)
    if start.header is None:
        notes = start.notes + ("Products are taken to be separated by spaces.",) * (
            separator == " "
        )
        return bare_baskets(source.name, file.baskets, notes, rows[start.row :])
    body = [row for row in rows[start.row :] if any(row)]

    def sample(column: int) -> pl.Series:
        return pl.Series(
            [row[column] if column < len(row) else None for row in body], dtype=pl.String
        )

    return Table(source.name, start.header, sample, partial(file.columns, start.header, sample))


def _first_lines(source: Source, encoding: str | None) -> list[str]:
    lines: list[str] = []
    for chunk in islice(text.chunks(source, encoding, 1 << 18), 8):
        lines += islice(_lines(chunk), SAMPLE_ROWS - len(lines))
        if len(lines) == SAMPLE_ROWS:
            break
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", "".join(lines)[:4000])) > 8:
        raise InputError(
            f"{source.name} is not a table. Expected CSV, Parquet, Excel or JSON Lines."
        )
    return lines


def _lines(chunk: bytes) -> Iterator[str]:
    return io.StringIO(chunk.decode(), newline="")


def _first_rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line_after = [], []
    with suppress(csv.Error):  # the full reading names the line
        for row in reader:
            rows.append(row)
            line_after.append(reader.line_num)
    return rows, line_after


def _separator(lines: list[str], options: ReadOptions) -> str:
    """Choose the separator that shows the most known headers, and then splits the most lines."""
    lines = [line for line in lines if line.strip()][:200]

    def merit(separator: str) -> tuple[int, int]:
        rows = _first_rows(lines, separator)[0]
        score = recognised(rows, options)[0]
        return score * (score > 1), sum(len(row) > 1 for row in rows)

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    quoted = any(line.startswith('"') for line in lines)
    return " " if merits[best] == (0, 0) and not quoted and merit(" ")[1] else best


@dataclass(frozen=True)
class _File:
    source: Source
    encoding: str | None
    separator: str
    skipped: int

    def _chunks(self) -> Iterator[bytes]:
        to_skip = self.skipped
        for chunk in text.chunks(self.source, self.encoding):
            ends = [end.end() for end in islice(_LINE_END.finditer(chunk), to_skip)]
            to_skip -= len(ends)
            if rest := chunk[ends[-1] :] if ends else chunk:
                yield rest

    def columns(
        self, header: list[str], sample: Callable[[int], pl.Series], wanted: Sequence[int]
    ) -> Iterator[Batch]:
        """Yield the wanted columns, as integers where that is sure to lose nothing."""
        whole = {column: _integer_type(sample(column)) for column in wanted}
        chunks, line, padded = self._chunks(), self.skipped, np.empty(0, np.uint8)
        for chunk in chunks:
            not_plain = np.zeros(len(header), bool)
            if len(padded) < len(chunk) + 66:
                padded = np.full(len(chunk) + (1 << 13), ord("\n"), np.uint8)
            padded[1 : len(chunk) + 1] = np.frombuffer(chunk, np.uint8)
            lines = survey(padded, len(chunk), ord(self.separator), b'"' in chunk, not_plain)
            if lines >= 0 and self.separator != " ":
                kinds = {c: pl.String if not_plain[c] else kind for c, kind in whole.items()}
                yield partial(self._parse, chunk, len(header), kinds)
            else:
                rows, lines = self._careful_rows(chunk, chunks, line, header)
                yield partial(_transposed, rows, wanted)
            line += lines

    def _parse(
        self, chunk: bytes, width: int, kinds: dict[int, type[pl.DataType]]
    ) -> list[pl.Series]:
        schema = {str(column): kinds.get(column, pl.String) for column in range(width)}
        try:
            scan = pl.scan_csv(
                chunk.lstrip(b"\r\n") or b"\n",
                has_header=False,
                separator=self.separator,
                schema=schema,
                missing_columns="insert",
            )
            return scan.select(map(str, kinds)).collect().get_columns()
        except pl.exceptions.ComputeError:
            if set(kinds.values()) == {pl.String}:
                raise
            if pl.Int32 in kinds.values():
                wider = {c: pl.Int64 if kind == pl.Int32 else kind for c, kind in kinds.items()}
                return self._parse(chunk, width, wider)
            return self._parse(chunk, width, dict.fromkeys(kinds, pl.String))

    def baskets(self) -> Iterator[Batch]:
        chunks, line = self._chunks(), self.skipped
        for chunk in chunks:
            if b'"' in chunk or chunk.count(b"\r") != chunk.count(b"\r\n"):
                rows, lines = self._careful_rows(chunk, chunks, line, None)
                yield partial(flattened, rows)
            else:
                lines = chunk.count(b"\n")
                yield partial(self._split, chunk)
            line += lines

    def _split(self, chunk: bytes) -> list[pl.Series]:
        cells = pl.read_lines(chunk).to_series().str.split(self.separator)
        return [cells.list.len(), cells.explode()]

    def _careful_rows(
        self, chunk: bytes, later: Iterator[bytes], line: int, header: list[str] | None
    ) -> tuple[list[list[str]], int]:
        """Return a chunk's rows and its number of lines. A quoted cell may draw on later chunks."""
        lines = list(_lines(chunk))

        def feed(position: int) -> Iterator[str]:
            while True:
                if position == len(lines):
                    lines.extend(_lines(next(later, b"")))
                if position == len(lines):
                    return
                yield lines[position]
                position += 1

        rows, done = [], 0
        while done < len(lines):
            reader = csv.reader(
                feed(done), delimiter=self.separator, skipinitialspace=True, strict=True
            )
            before = done
            try:
                while done < len(lines):
                    rows.append(self._fitted(next(reader), header, line + done + 1))
                    done = before + reader.line_num
            except csv.Error:
                rows.append(
                    self._fitted(
                        self._loosely_quoted(lines[done], line + done + 1), header, line + done + 1
                    )
                )
                done += 1
        return [row for row in rows if row], done

    def _loosely_quoted(self, content: str, line: int) -> list[str]:
        """Read a line with text after a closing quote, such as `"Best" tea` or `"tea" ,`."""
        if content.count('"') % 2 or len(content) > csv.field_size_limit():
            raise InputError(
                f"{self.source.name}, line {line:,}: a quoted cell is not closed, or runs past "
                f"{csv.field_size_limit():,} characters. If the file was cut short, fetch it again."
            )
        cells = re.split(re.escape(self.separator) + r'(?=(?:[^"]*"[^"]*")*[^"]*$)', content)
        return [
            match[1].replace('""', '"')
            if (match := re.fullmatch(r'\s*"((?:[^"]|"")*)"\s*', cell))
            else cell
            for cell in cells
        ]

    def _fitted(self, row: list[str], header: list[str] | None, line: int) -> list[str]:
        """Return the row at the header's width, or no cells for an empty row."""
        if header is None or len(row) == len(header):
            return row
        if not "".join(row).strip(SPACES + "\x1a"):
            return []
        # Baskets under a header such as "Item 1, Item 2" may stop short.
        stops_short = len(row) in numbered_columns(tuple(header))[1:]
        if stops_short or not "".join(row[len(header) :] + header[len(row) :]).strip(SPACES):
            return row + [""] * (len(header) - len(row))
        if is_foot(row[0]) and (len(row) < len(header) or re.match(REMARK, row[0])):
            return row[:1] + [""] * (len(header) - 1)
        advice = (
            f"Put quotes around a value that holds {self.separator!r}, or check "
            f"{option('separator')}"
            if len(row) > len(header)
            else "Complete or remove the line; if the file was cut short, fetch it again"
        )
        raise InputError(
            f"{self.source.name}, line {line:,}: found {counted(len(row), 'cell')}, "
            f"expected {len(header)} as in the header. {advice}."
        )


def _integer_type(sample: pl.Series) -> type[pl.DataType]:
    if not sample.str.contains(r"^[0-9]{0,18}$").all():
        return pl.String
    return pl.Int32 if sample.str.contains(r"^[0-9]{0,8}$").all() else pl.Int64


def _transposed(rows: list[list[str]], wanted: Sequence[int]) -> list[pl.Series]:
    return [pl.Series([row[column] or None for row in rows], dtype=pl.String) for column in wanted]
