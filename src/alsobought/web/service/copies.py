"""The copies of a model that several workers map, and so share in memory.

A mapped file that is overwritten changes under its readers, or crashes them, and Windows refuses to
rename or remove one. So each copy has a name of its own for life, and an empty file beside it
marks it as whole and checked. Workers take the marked copy with the highest number.
"""

import os
import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from alsobought.errors import AlsoboughtError, InputError, OutputError
from alsobought.recommender import Model, load
from alsobought.runtime.scratch import scratch_folder

_PREFIX = "alsobought-workers-"


def newest_copy(folder: Path) -> Path:
    """Return the copy to serve. Before the first is marked, that is a file that does not exist."""
    number = max((int(each.stem) for each in folder.glob("*.checked")), default=0)
    return folder / f"{number}.model"


class Copies:
    """A temporary folder of numbered copies. Leaving its `with` block removes it."""

    def __enter__(self) -> Self:
        self._count, self._cleanup = 0, ExitStack()
        self.folder = self._cleanup.enter_context(scratch_folder(name=_PREFIX + "{}"))
        _lock(self.folder, self._cleanup)
        _remove_abandoned(self.folder.parent)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def add(self, source: Model | Path) -> Model:
        """Copy a model, check it, and offer it to the workers."""
        self._count += 1
        path = self.folder / f"{self._count}.model"
        try:
            if isinstance(source, Model):
                source.save(path)
            else:
                shutil.copyfile(source, path)
        except OSError as error:
            raise OutputError(
                f"Cannot copy {source} to {self.folder}: {error.strerror}. Workers share a "
                "copy; TMPDIR chooses another folder for it."
            ) from None
        try:
            model = load(path, mapped=True)
        except AlsoboughtError as error:
            raise InputError(str(error).replace(str(path), str(source))) from None
        path.with_suffix(".checked").touch()
        return model

    def prune(self) -> None:
        """Remove all but the newest sound copy. One that cannot go yet is left for next time."""
        newest = newest_copy(self.folder)
        for each in (*self.folder.glob("*.checked"), *self.folder.glob("*.model")):
            if each.stem != newest.stem:
                with suppress(OSError):
                    each.unlink()


def _lock(folder: Path, stack: ExitStack) -> bool:
    """Lock a folder until the stack closes or this process ends, if that can be done."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        stack.callback(os.close, handle)
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _remove_abandoned(parent: Path) -> None:
    """Remove the folders of services that were killed together with their workers."""
    # A folder is locked before it gets its first copy, so one that has a copy and no lock is dead.
    for folder in {each.parent for each in parent.glob(f"{_PREFIX}*/*.model")}:
        with ExitStack() as stack:
            if _lock(folder, stack):
                shutil.rmtree(folder, ignore_errors=True)
