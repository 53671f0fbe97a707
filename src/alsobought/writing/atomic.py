"""Replace a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from alsobought.errors import OutputError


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
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Lend a new file beside `path`, which takes its place once it is complete."""
    target = path.resolve()
    draft = target.with_name(f".{target.name[:64]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
