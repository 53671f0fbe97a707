"""Read tables of any shape into one compact form: runs of lines that share their order's cells."""

import ast
import csv
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import numpy as np
import polars as pl

from alsobought.errors import InputError, option
from alsobought.kernels.jit import Codes, Flags, Longs
from alsobought.orders.rows import Rows, codes
from alsobought.reading import limits, vocabulary
from alsobought.reading.cells import SPACES, as_marks, as_text
from alsobought.reading.coded import Coded, Piece, compact, encode, join
from alsobought.reading.columns import FILE
from alsobought.reading.layout import LINE_ROLES, Layout
from alsobought.reading.table import Batch
from alsobought.runtime.parallel import stream


@dataclass(frozen=True)
class Lines:
    """Columns by role, and the number of lines in each run.

    The columns of `LINE_ROLES` have a row for each line, and the others a row for each run. A
    run may have no lines: that is how a separate table of orders adds its cells. Rows of totals
    have no order cells, and their labels are under `total`. `tables` counts each table's runs.
    """

    columns: dict[str, Coded]
    sizes: Codes
    tables: Codes


_Part = tuple[dict[str, Piece], Codes]


def read_lines(layouts: Sequence[Layout]) -> Lines:
    def jobs() -> Iterator[partial[_Part]]:
        for place, layout in enumerate(layouts):
            wanted = sorted({*layout.roles.values(), *layout.spread})
            for batch in layout.table.batches(wanted):
                places.append(place)
                yield partial(_read_batch, layout, wanted, batch)

    limits.check_lines(sum(layout.table.height or 0 for layout in layouts if layout.shape))
    places: list[int] = []
    parts, line_counts, total = [], [], 0
    for part in stream(jobs()):
        parts.append(part)
        line_counts.append(int(part[1].sum()))
        total += line_counts[-1]
        limits.check_lines(total)
    columns = {}
    for role in dict.fromkeys(role for pieces, _ in parts for role in pieces):
        lengths = line_counts if role in LINE_ROLES else [len(sizes) for _, sizes in parts]
        columns[role] = join(
            [
                pieces.pop(role) if role in pieces else np.full(length, -1, np.int32)
                for (pieces, _), length in zip(parts, lengths, strict=True)
            ]
        )
    tables = codes(np.bincount(codes(places), [len(sizes) for _, sizes in parts], len(layouts)))
    if FILE in layouts[0].key and FILE not in columns:
        names = pl.Series([layout.table.name for layout in layouts])
        short = pl.Series([PurePath(name).name for name in names])
        files = encode(names if short.is_duplicated().any() else short)
        columns[FILE] = Coded(np.repeat(files.codes, tables), files.values)
    sizes = np.concatenate([codes([]), *(sizes for _, sizes in parts)])
    return Lines(_with_totals_apart(columns), sizes, tables)


def _with_totals_apart(columns: dict[str, Coded]) -> dict[str, Coded]:
    """Blank the order cells of totals and remarks, so that they are no order, customer or date."""
    labels = columns.pop("total", None) or columns.get("order") or columns.get("date")
    if labels is None or labels.values.dtype != pl.String:
        return columns
    found = labels.values.str.contains(f"{vocabulary.TOTAL}|{vocabulary.REMARK}")
    if not found.any():
        return columns
    totals = labels.where(found)
    return {
        role: column if role in LINE_ROLES else column.without(totals)
        for role, column in columns.items()
    } | {"total": labels.without(~totals)}


def _read_batch(layout: Layout, wanted: list[int], batch: Batch) -> _Part:
    if layout.shape == "baskets":
        sizes, cells = batch()
        return {"product": compact(_flat(cells, "a basket"))}, codes(sizes.to_numpy())
    columns = _without_stray_rows(layout, dict(zip(wanted, batch(), strict=True)))
    headers = layout.headers()
    by_role = {
        role: _blanked(
            _flat(columns[column], f"the column {headers[role]!r} of {layout.table.name}"),
            layout.blanks(role),
        )
        for role, column in layout.roles.items()
        if role != "list"
    }
    if layout.shape == "lines":
        return _runs(by_role, partial(compact, lasting=layout.table.in_memory))
    pieces = {role: compact(column) for role, column in by_role.items()}
    if layout.shape is None:
        return pieces, np.zeros(len(columns[wanted[0]]), np.int32)
    if layout.shape == "lists":
        run_sizes, products = _listed(columns[layout.roles["list"]], layout)
    elif layout.shape == "wide":
        run_sizes, products = _wide([columns[column] for column in layout.spread])
    else:
        run_sizes, products = _one_hot(layout, [columns[column] for column in layout.spread])
    return pieces | {"product": products}, run_sizes


def _flat(column: pl.Series, place: str) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(f"Expected single values in {place}, and found {column.dtype}.")
    return column


def _blanked(column: pl.Series, blanks: list[str]) -> pl.Series:
    return column.cast(pl.String).replace(blanks, [None] * len(blanks)) if blanks else column


def _without_stray_rows(layout: Layout, columns: dict[int, pl.Series]) -> dict[int, pl.Series]:
    """Drop empty rows, and the headers that are left where files were joined."""
    header, cells = layout.table.header or [], list(columns.values())
    stray = None
    if all(column.has_nulls() for column in cells):
        stray = pl.select(pl.all_horizontal(column.is_null() for column in cells)).to_series()
    if all(column.dtype == pl.String for column in cells):
        names = [name for name in header[:200] if name]
        spellings = list(
            {
                spelling
                for name in names
                for spelling in (name, f" {name}", f"{name} ", name.lower(), name.upper())
            }
        )
        for row in cells[-1].is_in(spellings).arg_true()[:100_000]:
            found = [(column[row] or "").strip(SPACES + '"').lower() for column in cells]
            if found == [header[position].lower() for position in columns]:
                stray = (
                    pl.repeat(False, len(cells[0]), eager=True) if stray is None else stray
                ).scatter(row, True)
            elif (
                len(found) > 1
                and layout.shape == "lines"
                and set(found) <= {name.lower() for name in names}
            ):
                raise InputError(
                    f"{layout.table.name} has a second header further down, with its columns in "
                    "another sequence. Give the files that were joined one by one instead."
                )
    return (
        columns
        if stray is None
        else {position: column.filter(~stray) for position, column in columns.items()}
    )


def _runs(columns: dict[str, pl.Series], code: Callable[[pl.Series], Piece]) -> _Part:
    """Keep an order's cells once for each run of lines that share them."""
    height = len(next(iter(columns.values())))
    columns = {role: column.rechunk() for role, column in columns.items()}
    starts_run = np.zeros(height, bool)
    starts_run[:1] = True
    for role, column in columns.items():
        if role not in LINE_ROLES and height:
            starts_run[1:] |= _changes(column)
    firsts = np.flatnonzero(starts_run)
    if 2 * len(firsts) > height:
        return {role: code(column) for role, column in columns.items()}, np.ones(height, np.int32)
    pieces = {
        role: code(column) if role in LINE_ROLES else compact(_at(column, firsts))
        for role, column in columns.items()
    }
    return pieces, codes(np.diff(firsts, append=height))


def _is_plain(column: pl.Series) -> bool:
    """Say whether NumPy can see the column as it is. It is quicker at small jobs than Polars."""
    return column.dtype in (pl.Int32, pl.Int64) and not column.has_nulls()


def _at(column: pl.Series, rows: Longs) -> pl.Series:
    return pl.Series(column.to_numpy()[rows]) if _is_plain(column) else column.gather(rows)


def _changes(column: pl.Series) -> Flags:
    if _is_plain(column):
        values = column.to_numpy()
        return np.asarray(values[1:] != values[:-1])
    return column.slice(1).ne_missing(column.head(-1)).to_numpy()


def _listed(cells: pl.Series, layout: Layout) -> tuple[Codes, Piece]:
    separator = layout.list_separator
    if not cells.dtype.is_nested():
        text = as_text(cells)
        bracketed = text.str.contains(r"(?s)^(\[.*\]|\{.*\})$").fill_null(False)
        quoted = text.str.contains(r"""^[\[{]\s*["']|^"|[,;|]\s*\"""").fill_null(False)
        cells = text.str.slice(1).str.head(-1).zip_with(bracketed, text).str.split(separator)
        if quoted.any():
            rows = zip(text, quoted, cells.to_list(), strict=True)
            cells = pl.Series(
                [_quoted_list(cell, separator) if hard else easy for cell, hard, easy in rows],
                dtype=pl.List(pl.String),
            )
    cells = cells.arr.to_list() if cells.dtype == pl.Array else cells
    if cells.dtype != pl.List:
        raise InputError(
            f"Expected lists of products in {layout.table.name}, and found {cells.dtype}."
        )
    flat = cells.explode(empty_as_null=False, keep_nulls=False)
    products = compact(_flat(flat, f"the lists of products in {layout.table.name}"))
    if layout.list_quantity and isinstance(products, Coded):
        none = products.values.str.extract(layout.list_quantity).str.contains("^0+$")
        names = products.values.str.replace(layout.list_quantity, "")
        products = products.mapped(names.set(none.fill_null(False), None))
    return codes(cells.list.len().fill_null(0).to_numpy()), products


def _quoted_list(cell: str, separator: str) -> list[str]:
    """Split a list as JSON, Python or a database writes it, with quotes around its products."""
    if cell[0] + cell[-1] in ("[]", "{}"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return [str(product) for product in parse(cell)]
        cell = cell[1:-1]
    return next(
        csv.reader([cell.replace("\n", " ")], delimiter=separator[0], skipinitialspace=True), []
    )


def _wide(columns: list[pl.Series]) -> tuple[Codes, Piece]:
    cells = join([compact(_flat(column, "a column of products")) for column in columns])
    by_row = cells.codes.reshape(len(columns), -1).T
    return codes((by_row >= 0).sum(axis=1)), Coded(by_row[by_row >= 0], cells.values)


def _one_hot(layout: Layout, columns: list[pl.Series]) -> tuple[Codes, Piece]:
    names = [(layout.table.header or [])[column] for column in layout.spread]
    height = len(columns[0])
    if all(column.dtype == pl.Boolean or column.dtype.is_numeric() for column in columns):
        marked = [
            np.flatnonzero(
                column.to_numpy() > 0
                if not column.has_nulls()
                else column.cast(pl.Float64).to_numpy() > 0
            )
            for column in columns
        ]
        rows, products = (
            np.concatenate(marked),
            np.repeat(np.arange(len(marked)), list(map(len, marked))),
        )
    else:
        cells = encode(pl.concat([column.cast(pl.String).alias("") for column in columns]))
        marks = as_marks(cells.values)
        if marks.has_nulls():
            cell = int(np.argmax(cells.where(marks.is_null())))
            raise InputError(
                f"{layout.table.name} was read as one column per product, but "
                f"{names[cell // height]!r} "
                f"holds {columns[cell // height][cell % height]!r}. Expected true or false, 1 or "
                f"0, or a blank. If it has another shape, say so with {option('shape')}."
            )
        products, rows = np.divmod(np.flatnonzero(cells.where(marks)), max(height, 1))
    baskets = Rows.grouped(codes(rows), height, codes(products))
    return baskets.sizes, Coded(baskets.items, pl.Series(names)).through(encode(pl.Series(names)))
