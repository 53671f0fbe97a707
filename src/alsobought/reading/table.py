"""What every file format and in-memory frame is reduced to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

SAMPLE_ROWS = 1000

# Batches are jobs, so that they are parsed on the thread that goes on to code them.
Batch = Callable[[], list[pl.Series]]


@dataclass(frozen=True)
class Table:
    """A header, the first rows to judge it by, and a way to read chosen columns in batches.

    A table of bare baskets has no header. Each of its batches is two columns of unequal length:
    the number of cells in each basket, and all the cells. Its sample is the first cells.
    `encodings` gains each guess at the text's encoding, as the file is read. `height` is the number
    of rows, if that is known before they are read.
    """

    name: str
    header: list[str] | None
    sample: Callable[[int], pl.Series]
    batches: Callable[[Sequence[int]], Iterator[Batch]]
    named_by_user: bool = True
    notes: tuple[str, ...] = ()
    in_memory: bool = False
    origin: Path | None = None
    encodings: list[str] = field(default_factory=list)
    height: int | None = None


def bare_baskets(
    name: str,
    batches: Callable[[], Iterator[Batch]],
    notes: tuple[str, ...] = (),
    first_rows: Sequence[Sequence[str]] = (),
) -> Table:
    def sample(_: int) -> pl.Series:
        return pl.Series([cell for row in first_rows for cell in row], dtype=pl.String)

    return Table(name, None, sample, lambda _: batches(), notes=notes)
