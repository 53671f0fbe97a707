"""Temporary folders, which are removed even if a signal ends the command."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_in_use: set[Path] = set()


@contextmanager
def scratch_folder(
    parent: Path | None = None, name: str = "alsobought-{}", mode: int = 0o700
) -> Iterator[Path]:
    """Lend a new folder, by default in TMPDIR. Random digits take the place of `{}` in its name."""
    start, _, end = name.rpartition("{}")
    folder = Path(parent or tempfile.gettempdir(), f"{start}{os.urandom(6).hex()}{end}")
    _in_use.add(folder)
    try:
        folder.mkdir(mode)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _in_use.discard(folder)


def remove_scratch_folders() -> None:
    """Remove them all now, for a process that is about to end."""
    for folder in list(_in_use):
        shutil.rmtree(folder, ignore_errors=True)
