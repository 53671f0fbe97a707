"""Refuse to serve from a forked process, where search, the explorer and reloading would hang."""

from alsobought.errors import AlsoboughtError
from alsobought.runtime import fork

FORKED = (
    "The service cannot run in a process that was forked after Polars had started its threads. "
    "Make the app in each worker: start gunicorn without --preload. "
    "To share one copy of the model between workers, use alsobought serve --workers N."
)


def refuse_fork() -> None:
    if fork.polars_is_stuck():
        raise AlsoboughtError(FORKED)
