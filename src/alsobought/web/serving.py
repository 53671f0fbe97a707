"""The two ways to serve a model: as an app for any ASGI server, or on a server of its own."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from alsobought.errors import check_whole
from alsobought.orders.ids import as_list
from alsobought.reading import ReadOptions
from alsobought.recommender import Model, fit, load
from alsobought.recommender.requests import model_file, refuse_for_model
from alsobought.runtime.entry import plain_options
from alsobought.runtime.extras import need
from alsobought.runtime.feedback import log
from alsobought.web.service.copies import newest_copy
from alsobought.web.service.forks import refuse_fork
from alsobought.web.service.reloading import Stock, copied
from alsobought.web.service.shop import Shop
from alsobought.web.settings import KEY_VARIABLE, Settings, hosts_for, in_address, lowered
from alsobought.web.views.rules import MAX_RULES, RuleOptions

if TYPE_CHECKING:
    from fastapi import FastAPI

HOST, PORT = "127.0.0.1", 8000


@plain_options
def create_app(
    source: Any,
    *,
    api_key: str | None = None,
    allow_host: str | Sequence[str] = (),
    cors: str | Sequence[str] = (),
    title: str | None = None,
    exclude: Any = None,
    min_support: float | str | None = None,
    min_count: int | None = None,
    max_results: int = MAX_RULES,
) -> "FastAPI":
    """Return the service as an ASGI app. The options are those of `serve`.

    The app cannot know where it listens. So with no API key it answers only requests that are
    addressed to this machine, or to a name in `allow_host`.

    >>> from fastapi.testclient import TestClient
    >>> app = create_app([["tea", "milk"], ["tea", "milk"], ["jam"]])
    >>> with TestClient(app, base_url="http://localhost") as client:
    ...     answer = client.post("/v1/recommendations", json={"cart": ["tea"], "n": 1})
    >>> answer.json()["recommendations"][0]["name"]
    'milk'
    """
    _check_can_serve()
    from alsobought.web.service.app import build_app

    key = _key(api_key)
    hosts = hosts_for("*" if key else HOST, lowered(allow_host), key)
    rules = RuleOptions(min_support, min_count, max_results)
    settings = Settings(key, hosts, lowered(cors), title, rules, as_list(exclude))
    return build_app(Stock(_model(source, {}), settings))


@plain_options
def serve(
    source: Any,
    *,
    host: str = HOST,
    port: int = PORT,
    workers: int = 1,
    api_key: str | None = None,
    allow_host: str | Sequence[str] = (),
    cors: str | Sequence[str] = (),
    access_log: bool = False,
    title: str | None = None,
    exclude: Any = None,
    min_support: float | str | None = None,
    min_count: int | None = None,
    max_results: int = MAX_RULES,
    method: str | None = None,
    on_ready: Callable[[str], object] | None = None,
    **options: Unpack[ReadOptions],
) -> None:
    """Serve recommendations and the explorer until Ctrl-C or SIGTERM.

    `source` is a model, or its file, which is watched for a newer one. Anything else is fitted
    first, with `method` and the options of `read_orders`. `api_key` defaults to the variable
    ALSOBOUGHT_API_KEY, and a `host` that other machines can reach needs one. The thresholds choose
    the explorer's rules. Products in `exclude` are in no rule or offer. `on_ready` is called with
    the service's address; port 0 takes a free one.
    """
    _check_can_serve()
    from alsobought.web.service import server

    check_whole("workers", workers)
    key = _key(api_key)
    hosts = hosts_for(host, lowered(allow_host), key)
    rules = RuleOptions(min_support, min_count, max_results)
    settings = Settings(key, hosts, lowered(cors), title, rules, as_list(exclude))
    # The port is taken first: a clash should not wait for a long fit.
    with server.ending_quietly(), server.listen(host, port) as listener:
        address = f"http://{in_address(host)}:{listener.getsockname()[1]}"

        def announce(shop: Shop) -> None:
            if rules.threshold().given:
                shop.rules()  # too low a threshold is refused now, not in the explorer
            log.info("Serving %s, by the method %s.", shop.model.orders.totals(), shop.model.method)
            log.info("The explorer is at %s/ and the API's docs at %s/docs", address, address)
            if on_ready:
                on_ready(address)

        fitting = {"method": method, **options}
        if workers == 1:
            stock = Stock(_model(source, fitting), settings)
            announce(stock.shop)
            server.run_alone(stock, listener, access_log=access_log)
        else:
            with copied(_model(source, fitting)) as folder:
                # Warmed here first, kernels compile once and not in each worker.
                announce(Shop(load(newest_copy(folder), mapped=True), settings))
                server.run_workers(folder, settings, listener, workers, access_log=access_log)


def _check_can_serve() -> None:
    refuse_fork()
    for module in ("fastapi", "uvicorn", "prometheus_client"):
        need(module, "web")


def _key(given: str | None) -> str | None:
    return given if given is not None else os.environ.get(KEY_VARIABLE) or None


def _model(source: Any, options: dict[str, Any]) -> Model | Path:
    """Return a model, or the path of one."""
    if model := source if isinstance(source, Model) else model_file(source):
        refuse_for_model(options)
        return model
    return fit(source, **{name: value for name, value in options.items() if value is not None})
