"""Run the app on Uvicorn, in this process or in several."""

import multiprocessing
import os
import shutil
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from functools import partial
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors.multiprocess import SIGNALS, Multiprocess

from alsobought.errors import OptionError, check_whole, option
from alsobought.web.service.reloading import Stock
from alsobought.web.settings import Settings

_GRACE_SECONDS = 20


def listen(host: str, port: int) -> socket.socket:
    """Take the address. Callers that come before the model is loaded wait for it."""
    check_whole("port", port, 0)
    if port > 65_535:
        raise OptionError(f"{option('port')} is {port}; give a number up to 65535.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        problem = os.strerror(number) if number > 0 else "No such address"
        raise OptionError(
            f"Cannot listen on {host}, port {port}: {problem}. Choose another with "
            f"{option('port')} or {option('host')}."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def ending_quietly() -> Iterator[None]:
    """Let SIGTERM and Ctrl-C end the block as a return would, so that its files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handlers = {each: signal.getsignal(each) for each in SIGNALS}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for each, handler in handlers.items():
            if handler is not None and handler is not signal.getsignal(each):
                signal.signal(each, handler)


def run_alone(stock: Stock, listener: socket.socket, *, access_log: bool) -> None:
    server = uvicorn.Server(_config(partial(_app, stock), 1, access_log))
    # A fresh context, so that refusals spell options as a request does, not as a command.
    Context().run(server.run, [listener])


def run_workers(
    copies: Path, settings: Settings, listener: socket.socket, workers: int, *, access_log: bool
) -> None:
    config = _config(partial(_worker_app, copies, settings), workers, access_log)
    Multiprocess(config, [listener]).run()


def _config(factory: Callable[[], FastAPI], workers: int, access_log: bool) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=workers,
        lifespan="on",
        ws="none",
        access_log=access_log,
        log_config=uvicorn.config.LOGGING_CONFIG if access_log else None,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
        timeout_worker_healthcheck=60,
    )


def _app(stock: Stock) -> FastAPI:
    from alsobought.web.service.app import build_app

    return build_app(stock)


def _worker_app(copies: Path, settings: Settings) -> FastAPI:
    threading.Thread(target=_stop_with_parent, args=[copies], daemon=True).start()
    # Workers pool their metrics in files. The library reads this when it is first imported.
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(copies)
    return _app(Stock(copies, settings, shared=True))


def _stop_with_parent(copies: Path) -> None:
    """If the parent is killed, stop this worker, and remove what the parent would have."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    shutil.rmtree(copies, ignore_errors=True)
    signal.raise_signal(signal.SIGTERM)
