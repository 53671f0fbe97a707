"""Keep calls working in a forked child.

Polars' threads do not survive a fork, and a child that needs them waits for ever. So a child
of a process that had Polars loaded hands each call to a fresh interpreter of its own.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import IO, Any, cast

_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from alsobought.runtime import fork; fork.serve()"


class StandIn:
    """A fresh interpreter that runs calls for this process, and ends when this process does."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[..., Any], args: object, kwargs: object) -> Any:
        request = pickle.dumps((os.getcwd(), function, args, kwargs))  # noqa: PTH109
        with self._lock:
            process = self._process or subprocess.Popen(
                [sys.executable, "-c", _BOOT, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            self._process = None  # an interrupted exchange leaves the pipes out of step
            try:
                _send(cast("IO[bytes]", process.stdin), request)
                result, error = pickle.load(cast("IO[bytes]", process.stdout))
            except BaseException:
                process.kill()
                raise
            self._process = process
        if error:
            raise error
        return result


stand_in: StandIn | None = None


def _after_fork() -> None:
    global stand_in
    stand_in = StandIn() if "polars" in sys.modules else None


def watch() -> None:
    """Notice forks from now on."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_after_fork)


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(message)
    pipe.flush()


def serve() -> None:
    """Answer the calls that arrive on standard input until it closes."""
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        folder, function, args, kwargs = pickle.load(sys.stdin.buffer)
        answer: tuple[object, Exception | None]
        try:
            os.chdir(folder)
            answer = function(*args, **kwargs), None
        except Exception as error:
            answer = None, error
        _send(sys.stdout.buffer, pickle.dumps(answer))
