"""Find the files behind a path: folders, zip archives, gzip and standard input."""

import gzip
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, cast

from alsobought.errors import InputError, LimitError
from alsobought.reading import limits

_DATA_FILE = re.compile(
    r"\.(csv|tsv|tab|psv|txt|dat|parquet|pq|jsonl?|ndjson|xls[xmb]?|ods|gz|zip)$", re.IGNORECASE
)
_NOT_DATA = re.compile(r"(^|/)([._~]|readme|licen[cs]e|sample_submission)", re.IGNORECASE)
UNPACKING_ERRORS = (EOFError, NotImplementedError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)
_BLOCK, _NEAR = 4 << 20, 1 << 12


@dataclass(frozen=True)
class Source:
    """Unpacked bytes that can be read more than once. `origin` is the file on disk."""

    name: str
    opener: Callable[[], AbstractContextManager[IO[bytes]]]
    stored_size: int
    unpacked_size: int
    origin: Path | None = None
    named_by_user: bool = True
    packed: bool = False
    encodings: list[str] = field(default_factory=list)  # the guesses so far

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except UNPACKING_ERRORS as error:
            raise InputError(
                f"{self.name} is cut short or damaged ({error}). Fetch it again."
            ) from None
        except (OSError, RuntimeError) as error:  # zipfile's word for "needs a password"
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"{self.name} cannot be read: {reason}.") from None

    def head(self, size: int = 8) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def blocks(self, size: int = _BLOCK) -> Iterator[bytes]:
        """Yield the bytes, and stop an archive that unpacks past the limit."""
        total = 0
        with self.open() as stream:
            while block := self._whole_lines(stream, size):
                total += len(block)
                if self.packed:
                    self.check_unpacked(total)
                yield block

    def _whole_lines(self, stream: IO[bytes], size: int) -> bytes:
        """Read about `size` bytes, and on to a line end if one is near."""
        if self.packed:
            return stream.read(size) + stream.readline(_NEAR)
        start = stream.tell()  # looking ahead spares a copy of the block
        stream.seek(start + size)
        size += len(stream.readline(_NEAR))
        stream.seek(start)
        return stream.read(size)

    def check_unpacked(self, size: int, most: int = limits.MAX_UNPACKED_BYTES) -> None:
        plausible = max(limits.FREELY_UNPACKED_BYTES, limits.MAX_PACKING_RATIO * self.stored_size)
        if size > min(most, plausible):
            raise LimitError(
                f"{self.name} unpacks to more than {min(most, plausible) >> 20:,} MB. The limit is "
                f"{limits.MAX_PACKING_RATIO} times the packed size, and {most >> 30} GB in all. "
                "If it really holds orders, give them as plain CSV or Parquet."
            )


def data_files(path: Path) -> list[Path]:
    """Return the files that reading this path would open."""
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if _is_data(file.relative_to(path).as_posix()) and file.is_file()
    )


def _is_data(name: str) -> bool:
    return bool(_DATA_FILE.search(name)) and not _NOT_DATA.search(name)


def find_sources(location: str | os.PathLike[str], stack: ExitStack) -> list[Source]:
    """Return the files at a location. They stay readable until `stack` closes."""
    if location == "-":
        return _unpack(_spooled("standard input", sys.stdin.buffer, stack))
    path = Path(os.path.expanduser(location))  # noqa: PTH111 (this one never raises)
    if not os.path.exists(location and path):  # noqa: PTH110 (nor does this one)
        raise InputError(f"There is no file or folder at {str(location)[:200]!r}. Check the path.")
    sources = []
    for file in data_files(path):
        name, size = str(file), file.stat().st_size
        source = Source(name, lambda file=file: file.open("rb"), size, size, file, file == path)  # type: ignore[misc]
        if not file.is_file():  # a pipe can be read only once
            with source.open() as stream:
                source = _spooled(name, stream, stack)
        sources += _unpack(source)
    if not sources:
        raise InputError(f"{path} holds no data file. Expected CSV, Parquet, Excel or JSON Lines.")
    return sources


def _spooled(name: str, stream: IO[bytes], stack: ExitStack) -> Source:
    copy = stack.enter_context(tempfile.SpooledTemporaryFile(32 << 20))  # noqa: SIM115
    try:
        shutil.copyfileobj(stream, copy)
        copy.flush()
    except OSError as error:
        with suppress(OSError):
            copy.close()
        raise InputError(
            f"Cannot copy {name} to {tempfile.gettempdir()}: {error.strerror}. Give a file, or "
            "choose another folder with TMPDIR."
        ) from None

    @contextmanager
    def rewound() -> Iterator[IO[bytes]]:
        copy.seek(0)
        yield copy

    return Source(name, rewound, copy.tell(), copy.tell())


def _unpack(source: Source, depth: int = 0) -> list[Source]:
    magic = source.head()
    if not magic.startswith((b"\x1f\x8b", b"PK\x03\x04", b"PK\x05\x06")):
        return [source]
    if depth == limits.MAX_NESTING:
        raise LimitError(f"{source.name} is packed more than {depth} times over. Unpack it first.")
    if magic.startswith(b"PK"):
        return _unzip(source, depth)

    @contextmanager
    def gunzipped() -> Iterator[IO[bytes]]:
        with source.open() as packed, gzip.open(packed) as stream:
            yield cast("IO[bytes]", stream)

    guess = 8 * source.stored_size  # for the progress bar alone
    inner = replace(source, opener=gunzipped, unpacked_size=guess, packed=True)
    return _unpack(inner, depth + 1)


def _unzip(source: Source, depth: int) -> list[Source]:
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.filename)
    size = sum(member.file_size for member in members)
    if any(member.filename in ("[Content_Types].xml", "content.xml") for member in members):
        source.check_unpacked(size, limits.MAX_WORKBOOK_BYTES)
        return [source]
    source.check_unpacked(size)
    sources = []
    for member in members:

        @contextmanager
        def unzipped(member: zipfile.ZipInfo = member) -> Iterator[IO[bytes]]:
            with source.open() as packed, zipfile.ZipFile(packed).open(member) as stream:
                yield stream

        if _is_data(member.filename):
            name, stored = (
                f"{source.name}/{member.filename}",
                min(member.compress_size, source.stored_size),
            )
            sources += _unpack(
                Source(name, unzipped, stored, member.file_size, source.origin, False, True),
                depth + 1,
            )
    if not sources:
        raise InputError(
            f"{source.name} holds no data file. Expected CSV, Parquet, Excel or JSON Lines."
        )
    return sources
