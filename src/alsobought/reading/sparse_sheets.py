"""Close up the empty space that a stray cell leaves in a worksheet.

The Excel reader allocates the whole rectangle around a sheet's cells, and aborts the process if
it cannot. One cell at XFD1048576 makes that 17 billion cells.
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterable

from alsobought.errors import LimitError
from alsobought.reading import limits

_SHEET = re.compile(rb"<(\w+:)?worksheet\b")
_COLUMN, _ROW = re.compile(rb"""r=["']([A-Z]+)"""), re.compile(rb"""r=["'](\d+)""")
_FILLED_CELL = re.compile(rb"""(<(?:\w+:)?c\s[^<>]*?\br=["'])([A-Z]+)(\d+)(?=[^<>]*(?<!/)>)""")
_STATED_RANGE = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_BINARY_RANGE = re.compile(rb"\x94\x01\x10(.{16})", re.S)  # an .xlsb sheet's BrtWsDim record
# A rectangle is left as it is if it has at most this many cells, or no more than its XML has bytes.
_SMALL_RECTANGLE = 1 << 20
_LARGE_SHEET_BYTES = 4 << 20


def without_empty_space(name: str, workbook: bytes) -> bytes:
    """Return a workbook in which no sheet's rectangle is far larger than its contents."""
    if not workbook.startswith(b"PK"):  # an .xls sheet has room for few cells
        return workbook
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        changed = {}
        for member in archive.infolist():
            with archive.open(member) as file:
                head = file.read(4096)
            if member.filename.lower().endswith(".bin") and "worksheets/" in member.filename:
                _check_binary(name, head)
            elif _SHEET.search(head) and not _is_large_and_dense(head, member.file_size):
                sheet = archive.read(member)
                most = max(_SMALL_RECTANGLE, min(len(sheet), limits.MAX_SHEET_CELLS))
                if _rectangle(sheet) > most:
                    changed[member.filename] = _closed_up(name, sheet)
        if not changed:
            return workbook
        with zipfile.ZipFile(rewritten := io.BytesIO(), "w") as copy:
            for part in dict.fromkeys(archive.namelist()):
                copy.writestr(part, changed.get(part) or archive.read(part))
    return rewritten.getvalue()


def _is_large_and_dense(head: bytes, size: int) -> bool:
    """Believe a large sheet's own range if it fits its size. A search would add 40% to reading."""
    stated = _STATED_RANGE.search(head)
    cells = _column_number(stated[1]) * int(stated[2]) if stated else 0
    return size > _LARGE_SHEET_BYTES and size / 100 < cells <= min(size, limits.MAX_SHEET_CELLS)


def _rectangle(sheet: bytes) -> int:
    """Return the cells up to the last row and column, counting those that are only formatted."""
    width = max(map(_column_number, set(_COLUMN.findall(sheet))), default=0)
    return width * max(map(int, _ROW.findall(sheet)), default=1 << 20)


def _closed_up(name: str, sheet: bytes) -> bytes:
    """Shrink each run of empty rows or columns to one."""
    columns, rows = set[bytes](), set[bytes]()
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(cell[2])
        rows.add(cell[3])
    new_column, new_row = _renumbered(map(_column_number, columns)), _renumbered(map(int, rows))
    _check_size(name, max(new_row.values(), default=0), max(new_column.values(), default=0))
    letters = {each: _column_letters(new_column[_column_number(each)]) for each in columns}
    return _FILLED_CELL.sub(
        lambda cell: b"%b%b%d" % (cell[1], letters[cell[2]], new_row[int(cell[3])]), sheet
    )


def _renumbered(used: Iterable[int]) -> dict[int, int]:
    numbers, last_old, last_new = {}, 0, 0
    for old in sorted(used):
        numbers[old] = last_new = last_new + min(old - last_old, 2)
        last_old = old
    return numbers


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8]:
        number = 26 * number + letter - ord("A") + 1
    return number


def _column_letters(number: int) -> bytes:
    higher, letter = divmod(number - 1, 26)
    return (_column_letters(higher) if higher else b"") + bytes([ord("A") + letter])


def _check_binary(name: str, head: bytes) -> None:
    if found := _BINARY_RANGE.search(head):
        top, bottom, left, right = struct.unpack("<4I", found[1])
        _check_size(name, bottom - top + 1, right - left + 1)


def _check_size(name: str, rows: int, columns: int) -> None:
    if rows * columns > limits.MAX_SHEET_CELLS:
        raise LimitError(
            f"A sheet of {name} spans {rows:,} rows and {columns:,} columns, and the limit is "
            f"{limits.MAX_SHEET_CELLS:,} cells. Delete the stray cells outside the table; Ctrl+End "
            "goes to the last."
        )
