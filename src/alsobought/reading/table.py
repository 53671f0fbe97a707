"""What every file format and in-memory frame is reduced to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

SAMPLE_ROWS = 1000

# Batches are jobs, so that they are parsed on the thread that goes on to code them.
Batch = Callable[[], list[pl.Series]]


@dataclass(frozen=True)
class Table:
    """A header, the first rows to judge it by, and a way to read chosen columns in batches.

    A table of bare baskets has no header. Each of its batches is two columns of unequal length:
    the number of cells in each basket, and all the cells.
    """

    name: str
    header: list[str] | None
    sample: Callable[[int], pl.Series]
    batches: Callable[[Sequence[int]], Iterator[Batch]]
    named_by_user: bool = True
    notes: tuple[str, ...] = ()
    in_memory: bool = False
    origin: Path | None = None


def bare_baskets(
    name: str, batches: Callable[[], Iterator[Batch]], notes: tuple[str, ...] = ()
) -> Table:
    return Table(name, None, lambda _: pl.Series(), lambda _: batches(), notes=notes)
