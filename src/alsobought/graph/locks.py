"""Keep a graph's file from being replaced while a writer has it open.

Ladybug's writer holds a POSIX lock. That lock is invisible to the writer's own process, which loses
it by closing any handle on the file. So this process's connections are tracked here as well, and a
writer also takes an `flock`, which has neither fault, where the system allows both locks at once.
"""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from weakref import WeakSet

from alsobought.errors import OutputError
from alsobought.graph.errors import GraphError

if sys.platform != "win32":
    import fcntl


@dataclass(frozen=True, eq=False)
class Hold:
    """An open connection to a file. It ends with `release`, or when nothing refers to it."""

    file: tuple[int, int]
    write: bool
    locked: IO[bytes] | None

    def release(self) -> None:
        _holds.discard(self)
        if self.locked:
            self.locked.close()


_holds = WeakSet[Hold]()


def _identity(path: Path) -> tuple[int, int]:
    found = path.stat()
    return found.st_dev, found.st_ino


def hold(path: Path, *, write: bool) -> Hold:
    """Note that this process has opened the file."""
    locked = None
    if write and sys.platform == "linux":
        locked = path.open("rb")
        with suppress(OSError):  # on a network drive, Ladybug's own lock is in the way
            fcntl.flock(locked, fcntl.LOCK_EX | fcntl.LOCK_NB)
    _holds.add(held := Hold(_identity(path), write, locked))
    return held


def _conflicts(path: Path, *, write: bool) -> bool:
    return any(each.file == _identity(path) and (write or each.write) for each in list(_holds))


def check_unopened(path: Path, *, write: bool) -> None:
    """Refuse a second connection in this process if either one writes."""
    if _conflicts(path, write=write):
        raise GraphError(
            f"Cannot open {path}: this program has it open already, and a connection that writes "
            "must be its only one. Use the open connection, or close it first."
        )


@contextmanager
def no_writer(path: Path) -> Iterator[None]:
    """Refuse a file that a writer has open, and keep writers out until the block ends."""
    refusal = OutputError(
        f"{path} is open for writing, and is not replaced. Close that connection first."
    )
    if path.exists() and _conflicts(path, write=False):
        raise refusal
    if sys.platform == "win32" or not path.exists():  # Windows itself replaces no open file
        yield
        return
    with path.open("rb") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EAGAIN):
                raise refusal from None
            raise
        yield
