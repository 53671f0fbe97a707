"""Follow a model file as it changes, without failing a request.

One process reads the model into memory of its own. Several map a private copy: see `copies`.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from threading import Event, Thread

from alsobought.recommender import Model, load
from alsobought.runtime.feedback import log
from alsobought.web.service.copies import Copies, newest_copy
from alsobought.web.service.shop import Shop
from alsobought.web.settings import Settings

_POLL_SECONDS = 0.25


class _Watch:
    """Calls `changed` once the file that `locate` names has changed and come to rest.

    It polls, because events miss network drives and the swapped links of a mounted volume.
    """

    def __init__(self, locate: Callable[[], Path], changed: Callable[[], None]) -> None:
        self._locate, self._changed = locate, changed
        self._handled = self._stamp()

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            found = self._locate().stat()
        except OSError:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns

    def _poll(self, stop: Event, between: Callable[[], None]) -> None:
        last = self._handled
        while not stop.wait(_POLL_SECONDS):
            between()
            before, last = last, self._stamp()
            if last and last == before != self._handled:
                self._handled = last
                try:
                    self._changed()
                except Exception as error:  # whatever a file holds, the next one must be seen
                    log.warning("The old model stays in service. %s", error)

    @contextmanager
    def running(self, between: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Poll while the block runs, and call `between` before each look."""
        stop = Event()
        thread = Thread(target=self._poll, args=[stop, between], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


@contextmanager
def copied(source: Model | Path) -> Iterator[Path]:
    """Lend a folder that has a copy of the model, and gets each sound new version of its file."""
    with Copies() as copies:
        following: AbstractContextManager[None] = nullcontext()
        if isinstance(path := source, Path):
            watch = _Watch(lambda: path, lambda: _announce(path, copies.add(path)))
            following = watch.running(copies.prune)
        copies.add(source)
        with following:
            yield copies.folder


class Stock:
    """What one process serves. A request reads `shop` once, and keeps that one to its end.

    With `shared`, the source is a folder from `copied`.
    """

    def __init__(self, source: Model | Path, settings: Settings, *, shared: bool = False) -> None:
        self.settings, self._shared, self._watch = settings, shared, None
        if isinstance(path := source, Path):
            self._locate: Callable[[], Path] = lambda: newest_copy(path) if shared else path
            self._watch = _Watch(self._locate, self._renew)
        self.shop = Shop(source if isinstance(source, Model) else self._load(), settings)

    def _load(self) -> Model:
        return load(self._locate(), mapped=self._shared)

    def _renew(self) -> None:
        self.shop = Shop(self._load(), self.settings)
        if not self._shared:
            _announce(self._locate(), self.shop.model)

    def following(self) -> AbstractContextManager[None]:
        return self._watch.running() if self._watch else nullcontext()


def _announce(path: Path, model: Model) -> None:
    log.info("Took up the new %s: %s.", path, model.orders.totals())
