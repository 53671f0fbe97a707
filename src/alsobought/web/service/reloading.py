"""Follow a model file as it changes, without failing a request.

One process reads the model into memory of its own. Several share it by mapping a file, and a mapped
file that is overwritten in place would change under them, or crash them. So they map a private
copy, which is replaced only by a whole and checked one.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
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
                f"Cannot copy {source} to {self.folder}: {error.strerror}. Workers share a "
                "copy; TMPDIR chooses another folder for it."
            ) from None
        try:
            model = load(draft, mapped=True)
        except AlsoboughtError as error:
            raise InputError(str(error).replace(str(draft), str(source))) from None
        draft.replace(self.path)
        return model

    def _renew(self, source: Path) -> None:
        _announce(source, self._copy(source))

    def following(self) -> AbstractContextManager[None]:
        return self._watch.running() if self._watch else nullcontext()


class Stock:
    """What one process serves. A request reads `shop` once, and keeps that one to its end."""

    def __init__(self, source: Model | Path, settings: Settings, *, mapped: bool = False) -> None:
        self.settings, self._mapped, self._watch = settings, mapped, None
        if isinstance(source, Path):
            self._watch = _Watch(source, partial(self._renew, source))
            source = load(source, mapped=mapped)
        self.shop = Shop(source, settings)

    def _renew(self, path: Path) -> None:
        self.shop = Shop(load(path, mapped=self._mapped), self.settings)
        if not self._mapped:
            _announce(path, self.shop.model)

    def following(self) -> AbstractContextManager[None]:
        return self._watch.running() if self._watch else nullcontext()


def _announce(path: Path, model: Model) -> None:
    log.info("Took up the new %s: %s.", path, model.orders.totals())
