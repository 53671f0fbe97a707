"""Prometheus metrics. A label holds a route's pattern, never anything that a caller sent."""

import os
from time import perf_counter

import prometheus_client as prometheus
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from alsobought.web.service.reloading import Stock

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5)


class Metrics:
    def __init__(self, stock: Stock) -> None:
        self._stock = stock
        self._registry = registry = prometheus.CollectorRegistry()
        self.requests = prometheus.Counter(
            "alsobought_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.seconds = prometheus.Histogram(
            "alsobought_request_seconds",
            "Time to answer a request.",
            ["route"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self.lists = prometheus.Counter(
            "alsobought_lists", "Lists of recommendations made.", ["customer"], registry=registry
        )
        self._loaded = prometheus.Gauge(
            "alsobought_model_loaded_timestamp_seconds",
            "When the model in service was loaded.",
            registry=registry,
            multiprocess_mode="max",
        )
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # any worker reports for them all
            self._registry = prometheus.CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        else:
            prometheus.ProcessCollector(registry=registry)

    def page(self) -> Response:
        self._loaded.set(self._stock.shop.loaded_at)
        text = prometheus.generate_latest(self._registry)
        return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")


class Metered:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = perf_counter(), 500

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, send_noted)
        finally:
            route = getattr(scope.get("route"), "path_format", "other")
            self._metrics.requests.labels(route, status).inc()
            self._metrics.seconds.labels(route).observe(perf_counter() - start)
