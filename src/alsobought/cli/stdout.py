"""Standard output that takes all that it is given, or says why not."""

import io
import os
import sys
from typing import Any

from alsobought.errors import OutputError


class _Descriptor(io.FileIO):
    """After a failure it drops the rest, so that the flush at exit does not fail again."""

    failed = False

    def write(self, data: Any, /) -> int:
        if self.failed:
            return len(data)
        try:
            return super().write(data)
        except BrokenPipeError:  # the reader has seen enough, and Click exits quietly
            self.failed = True
            raise
        except OSError as error:
            self.failed = True
            raise OutputError(f"Cannot write to standard output: {error.strerror}.") from None


def guard_stdout() -> None:
    """Put a buffer before a file or a pipe. With PYTHONUNBUFFERED, a short write would be lost."""
    if sys.stdout is None:  # closed by the caller, which matters only if there is output
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w", closefd=False)
    if not sys.stdout.isatty():
        buffered = io.BufferedWriter(_Descriptor(sys.stdout.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(buffered, sys.stdout.encoding, line_buffering=True)
