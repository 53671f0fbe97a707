"""Replace a file whole or not at all."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from alsobought.errors import OutputError
from alsobought.runtime.feedback import log
from alsobought.runtime.scratch import scratch_folder


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot take a file, or that is one of the job's inputs."""
    if not path.parent.is_dir():
        raise OutputError(
            f"Cannot write {path}: there is no folder {path.parent}. Create it first."
        )
    if path.exists() and not path.is_file():
        raise OutputError(f"Cannot write {path}: it is not a file. Choose another name.")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise OutputError(
            f"{path} is part of the input, and is not overwritten. Choose another name."
        )


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Lend a new file, which takes the place of `path` once it is complete. See `drafting`."""
    with drafting(path, private=private) as draft, draft.open("xb") as file:
        yield file


@contextmanager
def drafting(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Lend a name for a file that then takes the place of `path`, in a scratch folder beside it.

    A new file that is `private` is its owner's alone. A replacement has the old file's access.
    """
    target = path.resolve()
    name, mode = f".{target.name[:48]}.{{}}.part", 0o700 if private or target.exists() else 0o777
    try:
        with scratch_folder(target.parent, name, mode) as folder:
            yield (draft := folder / "draft")
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                _copy_access(target, draft)
            elif private:
                with suppress(PermissionError):  # a file system that has no modes
                    draft.chmod(0o600)
            draft.replace(target)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from None


def _copy_access(target: Path, draft: Path) -> None:
    """Give the draft the target's owner, group, mode and access list, as far as this user may."""
    old = target.stat()
    if hasattr(os, "chown"):
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                os.chown(draft, owner, group)
    shutil.copystat(target, draft)
    os.utime(draft)
    new = draft.stat()
    if new.st_gid != old.st_gid:  # this group gets no more than everyone else had
        draft.chmod(stat.S_IMODE(old.st_mode) & ~0o070 | (old.st_mode & 0o007) << 3)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid) and not old.st_mode & stat.S_IROTH:
        log.warning(
            "%s could not keep its owner and group, %d:%d. Check who can read it now.",
            *(target, old.st_uid, old.st_gid),
        )
