"""Limits on input, set well above what shops bring. docs/reading.md states them."""

from alsobought.errors import LimitError

MAX_BASKET = 100_000
MAX_LINES = 1_000_000_000
MAX_LINE_BYTES = 16 << 20
MAX_UNPACKED_BYTES = 64 << 30
MAX_WORKBOOK_BYTES = 4 << 30
# Order exports shrink 5 to 50 times. Small files may shrink as much as they like.
MAX_PACKING_RATIO = 200
FREELY_UNPACKED_BYTES = 128 << 20
MAX_NESTING = 3
MAX_SHEET_CELLS = 200_000_000


def check_lines(lines: int) -> None:
    if lines > MAX_LINES:
        raise LimitError(
            f"There are more than {MAX_LINES:,} lines, which is the limit. Read fewer files at a "
            "time."
        )
