"""Notes, warnings and progress bars, on standard error."""

import logging
import sys
from time import monotonic
from typing import TYPE_CHECKING, Any

from alsobought.cli.printable import printable
from alsobought.runtime.feedback import log, progress_listener

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE = 0.5  # seconds of work before a bar is worth showing


class Messages(logging.Handler):
    """Shows what the library reports while a command runs."""

    def __init__(self, *, quiet: bool) -> None:
        super().__init__(logging.WARNING if quiet else logging.INFO)
        self._since = monotonic()
        self._bar: Progress | None = None

    def __enter__(self) -> None:
        from alsobought.kernels.jit import on_first_compile

        log.addHandler(self)
        log.setLevel(logging.INFO)
        if sys.stderr.isatty():
            progress_listener.set(self._advance)
        on_first_compile(
            lambda: log.warning(
                "Compiling for this machine. That takes some seconds, the first time only."
            )
        )

    def __exit__(self, *_: Any) -> None:
        self._clear()
        log.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._clear()
        print(printable(record.getMessage()), file=sys.stderr)

    def _advance(self, label: str, fraction: float) -> None:
        if fraction >= 1:
            self._clear()
        elif self._bar:
            self._bar.update(self._bar.task_ids[0], description=label, completed=fraction)
        elif monotonic() - self._since > _PATIENCE:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

            columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
            self._bar = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.add_task(label, total=1, completed=fraction)  # type: ignore[arg-type]
            self._bar.start()

    def _clear(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar, self._since = None, monotonic()
