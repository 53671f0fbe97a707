"""Standard output that takes all of a result or says why not. Standard error may fail."""

import io
import os
import sys
from typing import Any, TextIO

from alsobought.errors import OutputError


class _Descriptor(io.FileIO):
    """After a failure it drops the rest, so that the flush at exit does not fail again."""

    failed = False
    holds_results = False

    def write(self, data: Any, /) -> int:
        try:
            return len(data) if self.failed else super().write(data)
        except OSError as error:
            self.failed = True
            if not self.holds_results:
                return len(data)
            if isinstance(error, BrokenPipeError):  # as after `head`: Click exits quietly
                raise
            raise OutputError(f"Cannot write to standard output: {error.strerror}.") from None


def guard_streams() -> None:
    sys.stdout = _guarded(sys.stdout, holds_results=True)
    sys.stderr = _guarded(sys.stderr, holds_results=False)


def _guarded(stream: TextIO | None, *, holds_results: bool) -> TextIO:
    """Put a buffer before a file or a pipe. With PYTHONUNBUFFERED, a short write would be lost."""
    if stream is None:  # closed by the caller, so every write is to fail
        stream = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w", closefd=False)
    if not stream.isatty():
        raw = _Descriptor(stream.fileno(), "w", closefd=False)
        raw.holds_results = holds_results
        stream = io.TextIOWrapper(io.BufferedWriter(raw), stream.encoding, line_buffering=True)
    stream.reconfigure(errors="backslashreplace")  # type: ignore[attr-defined]
    return stream
