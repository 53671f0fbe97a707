"""Follow a model file as it changes, without failing a request.

A model is mapped into memory, so a file that is overwritten in place would change under the
service, or crash it. So the service maps a private copy, which is replaced only by a whole and
checked one. Every worker maps that same copy, and they share its memory.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from time import time
from typing import Self

from alsobought.errors import AlsoboughtError, InputError, OutputError
from alsobought.recommender import Model, load
from alsobought.runtime.feedback import log
from alsobought.web.service.shop import Shop
from alsobought.web.settings import Settings

_POLL_SECONDS = 0.25


class _Watch:
    """Calls `changed` once a file has changed and come to rest.

    It polls, because events miss network drives and the swapped links of a mounted volume.
    """

    def __init__(self, path: Path, changed: Callable[[], None]) -> None:
        self._path, self._changed = path, changed
        self._handled = self._stamp()

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            found = self._path.stat()
        except OSError:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns

    def _poll(self, stop: Event) -> None:
        last = self._handled
        while not stop.wait(_POLL_SECONDS):
            before, last = last, self._stamp()
            if last and last == before != self._handled:
                self._handled = last
                try:
                    self._changed()
                except Exception as error:  # whatever a file holds, the next one must be seen
                    log.warning("The old model stays in service. %s", error)

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = Event()
        thread = Thread(target=self._poll, args=[stop], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


class SafeCopy:
    """The last sound version of a model, at `path`. Leaving its `with` block removes it."""

    def __init__(self, source: Model | Path) -> None:
        self._folder = TemporaryDirectory(prefix="alsobought-")
        self.folder = Path(self._folder.name)
        self.path = self.folder / "served.model"
        self._watch = None
        if isinstance(source, Model):
            source.save(self.path)
        else:
            self._watch = _Watch(source, lambda: self._renew(source))
            self._copy(source)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    def _copy(self, source: Path) -> Model:
        draft = self.folder / "draft.model"
        draft.unlink(missing_ok=True)
        try:
            shutil.copyfile(source, draft)
        except OSError as error:
            raise OutputError(
                f"Cannot copy {source} to {self.folder}: {error.strerror}. The service works on a "
                "copy; TMPDIR chooses another folder for it."
            ) from None
        try:
            model = load(draft, mapped=True)
        except AlsoboughtError as error:
            raise InputError(str(error).replace(str(draft), str(source))) from None
        draft.replace(self.path)
        return model

    def _renew(self, source: Path) -> None:
        log.info("Switching to the new %s: %s.", source, self._copy(source).orders.totals())

    @contextmanager
    def following(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self._watch:
                stack.enter_context(self._watch.running())
            yield


class Stock:
    """What one process serves. A request reads `shop` once, and keeps that one to its end.

    A path is that of a safe copy which another process keeps up.
    """

    def __init__(self, source: Model | SafeCopy | Path, settings: Settings) -> None:
        self.settings = settings
        self._copy = source if isinstance(source, SafeCopy) else None
        self._watch = None
        if isinstance(source, Model):
            self._use(source)
        else:
            path = source.path if isinstance(source, SafeCopy) else source
            self._watch = _Watch(path, lambda: self._use(load(path, mapped=True)))
            self._use(load(path, mapped=True))

    def _use(self, model: Model) -> None:
        self.shop = Shop(model, self.settings)
        self.loaded_at = time()

    @contextmanager
    def following(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self._copy:
                stack.enter_context(self._copy.following())
            if self._watch:
                stack.enter_context(self._watch.running())
            yield
