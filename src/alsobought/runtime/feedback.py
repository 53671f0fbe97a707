"""What a call tells its caller along the way. Nothing is shown unless the caller listens."""

import logging
from collections.abc import Callable
from contextvars import ContextVar

log = logging.getLogger("alsobought")
log.addHandler(logging.NullHandler())

progress_listener: ContextVar[Callable[[str, float], None] | None] = ContextVar(
    "progress_listener", default=None
)


def report_progress(label: str | None, fraction: float) -> None:
    """Say that the step with this label is `fraction` done. Unlabelled steps stay quiet."""
    listener = progress_listener.get()
    if listener and label:
        listener(label, fraction)
