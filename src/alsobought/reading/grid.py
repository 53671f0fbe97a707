"""Find the header among the first rows of a text file or a worksheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from alsobought.errors import InputError, listed, option
from alsobought.reading import vocabulary
from alsobought.reading.cells import SPACES
from alsobought.reading.columns import named_columns, numbered_columns
from alsobought.reading.options import ReadOptions
from alsobought.reading.vocabulary import plain

Grid = Sequence[Sequence[str]]

_TITLE_ROWS = 40
_NUMBER = re.compile(r"-?[0-9][0-9.,]*")
_DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}\b.*")
_MARKS = frozenset([*vocabulary.TRUE, *vocabulary.FALSE, *map(str.lower, vocabulary.MISSING)])


@dataclass(frozen=True)
class Start:
    """The row where the data starts, and the header just above it, if there is one."""

    row: int
    header: list[str] | None
    notes: tuple[str, ...] = ()


def recognised(rows: Grid, options: ReadOptions) -> tuple[int, int]:
    """Return the most roles that one of the first rows names, and the first row that does."""
    roles = {header: header for header in map(plain, named_columns(options))}
    scores = [
        len(
            {roles.get(name) or vocabulary.ROLE_OF.get(name) for name in map(plain, row[:300])}
            - {None}
        )
        * (not _is_labelled(row))
        for row in rows[:_TITLE_ROWS]
    ]
    best = max(scores, default=0)
    return best, scores.index(best) if scores else 0


def _is_labelled(row: Sequence[str]) -> bool:
    """Say whether a row is labels and their values, such as `Store:,Main,Date:,2026-03-01`."""
    cells = [cell for cell in _trimmed(row[:300]) if cell]
    labels = [cell.endswith(":") for cell in cells]
    dated = any(plain(a) == "date" and _DATE.fullmatch(b) for a, b in pairwise(cells))
    return dated or (len(cells) > 1 and all(labels[::2]) and not any(labels[1::2]))


def is_foot(cell: str) -> bool:
    """Say whether a row that starts with this cell is a total or a report's remark."""
    return bool(re.match(vocabulary.TOTAL, cell) or re.match(vocabulary.REMARK, cell.strip(SPACES)))


def find_start(name: str, grid: Grid, options: ReadOptions) -> Start:
    """Tell a table with a header from bare baskets, and skip any title above either."""
    rows = [_trimmed(row) for row in grid]
    if not any(rows):
        raise InputError(f"{name} is empty. Expected order lines or baskets.")
    shape = options.get("shape")
    score, row = recognised(rows, options)
    remarks = next((i for i, row in enumerate(rows) if row and not _is_remark(rows, i)), 0)
    first = remarks + _below_title(rows[remarks:])
    if score < 2 and not (score and named_columns(options)):
        row = first
    if shape != "baskets" and (
        score > 1 or shape or named_columns(options) or _heads_a_table(grid, rows, row)
    ):
        return Start(row + 1, [cell.strip(SPACES) for cell in grid[row]])
    if len(rows[first]) == 1 and plain(rows[first][0]) in vocabulary.HEADERS["list"]:
        first += 1
    body = [row for row in rows[first:] if row]
    if shape != "baskets":
        _refuse_headless_table(name, body)
    titles = [" ".join(row) for row in rows[:first] if row]
    return Start(first, None, (f"Skipped the heading {listed(titles, 1)}.",) if titles else ())


def _is_remark(rows: Grid, row: int) -> bool:
    """Say whether a row is a comment. NumPy writes a one-hot header as if it were one."""
    cells = rows[row]
    return bool(re.match(vocabulary.REMARK, cells[0])) and not _is_one_hot(cells, rows[row + 1 :])


def _trimmed(row: Sequence[str]) -> list[str]:
    cells = [cell.strip(SPACES) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _below_title(rows: Grid) -> int:
    """Skip what stands above a one-hot header, or above a lone gap if it is not seen again."""
    filled = [i for i, row in enumerate(rows) if row]
    top = filled[0]
    for row in filled[:8]:
        if all(len(rows[i]) < len(rows[row]) for i in range(row)) and _is_one_hot(
            rows[row], rows[row + 1 :]
        ):
            return row
    resumed = [row for above, row in pairwise(filled) if row > above + 1]
    if not resumed or resumed[0] > top + 10 or len(resumed) > max(2, len(filled) // 10):
        return top
    above = [cell for row in rows[: resumed[0]] for cell in row]
    below = {cell for row in rows[resumed[0] :] for cell in row}
    wordy = any(" " in cell or cell.endswith(":") for cell in above) or len(above) == 1
    return (
        resumed[0] if wordy and below.isdisjoint(above) and not _NUMBER.fullmatch(above[0]) else top
    )


def _is_one_hot(header: Sequence[str], body: Grid) -> bool:
    """Say whether all but the first few columns hold only yes, no, or counts with many zeros."""
    ids = min(3, len(header) // 3 + (plain(header[0]) in ("", "id"))) if header else 0
    rows = [row for row in body[:50] if row]
    cells = {cell.lower() for row in rows for cell in row[ids:]}
    if not cells or len(header) < 2 or any(len(row) > len(header) for row in rows):
        return False
    if all(map(_NUMBER.fullmatch, header[ids:])):  # products with numbers for ids
        return cells <= {"0", "1", "", "true", "false"} and not cells >= set(header[ids:])
    marked = all(cell in _MARKS or _NUMBER.fullmatch(cell) for cell in cells)
    return marked and cells.isdisjoint(cell.lower() for cell in header if cell)


def _heads_a_table(grid: Grid, rows: Grid, row: int) -> bool:
    header, body = rows[row], [each for each in rows[row + 1 :] if each]
    if numbered_columns(tuple(header)):
        words = {cell for each in body for cell in each if not cell.isdigit()}
        # A row of 0, 1, 2 above more numbers is only the first basket.
        numbers = header[-1].isdigit() and any(_NUMBER.fullmatch(each[-1]) for each in body)
        if words.isdisjoint(header) and not numbers:
            return True
    if _is_one_hot(header, body):
        return True
    even = all(len(each) == len(grid[row]) for each in grid[row + 1 :] if any(each))
    names = [plain(cell) for cell in header]
    known = [vocabulary.ROLE_OF.get(name) for name in names]
    if len(header) == 1 and known == ["list"]:
        return even
    if not even or not set(header).isdisjoint(cell for each in body for cell in each):
        return False
    if any(known) or "id" in names:
        return True
    # Words above a column of numbers or dates are a header, even if they are not understood.
    return bool(body) and any(
        not re.search(r"\d", cell)
        and all(
            len(each) > i and (_NUMBER.fullmatch(each[i]) or _DATE.fullmatch(each[i]))
            for each in body
        )
        for i, cell in enumerate(header)
    )


def _refuse_headless_table(name: str, body: Grid) -> None:
    """Refuse rows whose columns each hold their own kind of thing, which baskets never do."""
    while body and is_foot(body[-1][0]):
        body = body[:-1]
    if len(body) > 10 and len(body[-1]) == 1:  # perhaps a foot in words that are not known
        body = body[:-1]
    if len(body) < 5:
        return
    firsts = [row[0] for row in body]
    numeric = [
        sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) / max(len(cells), 1)
        for cells in (firsts, [cell for row in body for cell in row[1:]])
    ]
    numbered = numeric[0] == 1 and numeric[1] < 0.5 and any(row[1:] for row in body)
    dated = all(any(map(_DATE.fullmatch, row)) for row in body[1:])
    width = len(body[0])
    apart = 2 <= width <= 12 and all(len(row) == width for row in body)
    if apart:
        repeats = Counter(firsts)
        like_lines = len(repeats) > 2 and len(repeats) < len(set(map(tuple, body))) * 0.8
        apart = like_lines and all(re.search(r"\d", cell) for cell in firsts[1:])
        apart = apart and (
            repeats.keys().isdisjoint(row[1] for row in body)
            or firsts == sorted(firsts, key=lambda c: (len(c), c))
        )
    flags = sum(cell.lower() in ("true", "false") for row in body for cell in row) > len(body)
    if numbered or dated or apart or flags:
        raise InputError(
            f"{name} has no header that is recognised, and starts with {listed(body[0], 5)}. Add a "
            "first line such as order_id,product; or name its columns with "
            f"{option('order_column')} "
            f"and {option('product_column')}; or, if every cell is a product, give "
            f"{option('shape', 'baskets')}."
        )
