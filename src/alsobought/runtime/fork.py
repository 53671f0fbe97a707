"""Keep calls working in a forked child.

Polars' threads do not survive a fork, and a child that needs them waits for ever. So a child
of a process that had used Polars hands each call to a fresh interpreter of its own.
"""

import io
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, MappingView
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, cast

from alsobought.errors import AlsoboughtError
from alsobought.runtime.feedback import log

_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from alsobought.runtime import fork; fork.serve()"
_SPAWN = 'Start processes with "spawn" in place of "fork".'
_PROCESS = Path("/proc/self")
_FORKED_WITHOUT_EXEC = 0x40  # among the flags that Linux keeps for a process

_forked_with_polars = False


@cache
def polars_is_stuck() -> bool:
    """Say whether this process was forked from one in which Polars had started its threads."""
    if "polars" not in sys.modules:
        return False
    if not (_PROCESS / "task").is_dir():  # only Linux shows its threads, so assume the worst
        return _forked_with_polars
    flags = int((_PROCESS / "stat").read_bytes().rpartition(b")")[2].split()[6])
    if not flags & _FORKED_WITHOUT_EXEC:
        return False
    before = _threads()
    sys.modules["polars"].thread_pool_size()  # starts the pool, unless it was started before
    after = _threads()
    return after.keys() <= before.keys() and not any(
        name.removeprefix(b"polars-").isdigit() for name in after.values()
    )


def _threads() -> dict[str, bytes]:
    """Return the name of each of this process's threads, by its id."""
    names = {}
    for task in (_PROCESS / "task").iterdir():
        with suppress(OSError):  # it has just ended
            names[task.name] = (task / "comm").read_bytes().strip()
    return names


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Send a generator, or a dict's keys or values, as the list that it yields."""
        if isinstance(value, Iterator | MappingView):
            return list, (list(cast("Iterator[Any]", value)),)
        return NotImplemented


class StandIn:
    """A fresh interpreter that runs calls for this process, and ends when this process does."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[..., Any], args: object, kwargs: object) -> Any:
        request = io.BytesIO()
        try:
            _Pickler(request).dump((Path.cwd(), function, args, kwargs))
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise AlsoboughtError(
                "Polars cannot work in this forked process, and the call cannot be handed to "
                f"another: {error}. {_SPAWN}"
            ) from error
        result, failure, records = self._exchange(request.getvalue())
        for record in records:
            if log.isEnabledFor(record.levelno):
                log.handle(record)
        if failure:
            raise failure
        return result

    def _exchange(self, request: bytes) -> Any:
        with self._lock:
            process = self._process or subprocess.Popen(
                [sys.executable, "-c", _BOOT, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            self._process = None  # an interrupted exchange leaves the pipes out of step
            try:
                _send(cast("IO[bytes]", process.stdin), request)
                answer = pickle.load(cast("IO[bytes]", process.stdout))
            except (EOFError, BrokenPipeError):
                raise AlsoboughtError(
                    f"The interpreter that runs this forked process's calls ended with status "
                    f"{process.wait()}. {_SPAWN}"
                ) from None
            except BaseException:
                process.kill()
                raise
            self._process = process
        return answer


stand_in = StandIn()


def _after_fork() -> None:
    global stand_in, _forked_with_polars
    stand_in, _forked_with_polars = StandIn(), "polars" in sys.modules
    polars_is_stuck.cache_clear()


def watch() -> None:
    """Notice forks from now on, and one by `multiprocessing` that came before."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_after_fork)
    started = sys.modules.get("multiprocessing")
    if started and started.parent_process() and "multiprocessing.popen_fork" in sys.modules:
        _after_fork()


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(message)
    pipe.flush()


def serve() -> None:
    """Answer the calls that arrive on standard input until it closes, with what each logged."""
    from logging.handlers import QueueHandler  # only this interpreter pays for loading it

    calls, sys.stdin = cast("io.BufferedReader", sys.stdin.buffer), Path(os.devnull).open()  # noqa: SIM115
    records: list[logging.LogRecord] = []
    log.setLevel(logging.DEBUG)
    log.addHandler(QueueHandler(SimpleNamespace(put_nowait=records.append)))
    while calls.peek(1):
        folder, function, args, kwargs = pickle.load(calls)
        result, failure = None, None
        try:
            os.chdir(folder)
            result = function(*args, **kwargs)
        except Exception as error:
            failure = error
        _send(sys.stdout.buffer, pickle.dumps((result, failure, records)))
        records.clear()
