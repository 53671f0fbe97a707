"""Assemble the FastAPI app."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware

from alsobought.errors import AlsoboughtError
from alsobought.web.service import answers
from alsobought.web.service.api import add_api
from alsobought.web.service.explorer import add_explorer
from alsobought.web.service.forks import refuse_fork
from alsobought.web.service.gate import OPEN, Gate
from alsobought.web.service.metrics import Metered, Metrics
from alsobought.web.service.reloading import Stock
from alsobought.web.service.schemas import Problem

_TAGS = {
    "shop": "For a shop's programs.",
    "operations": "For load balancers and monitoring.",
    "explorer": "For the page at `/` alone. These may change in any release.",
}


def build_app(stock: Stock) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        refuse_fork()
        with stock.following():
            yield

    settings, metrics = stock.settings, Metrics(stock)
    app = FastAPI(
        title="alsobought",
        summary="Check-out recommendations from a shop's orders.",
        version=version("alsobought"),
        openapi_tags=[{"name": name, "description": text} for name, text in _TAGS.items()],
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        responses={"4XX": {"model": Problem, "description": "The request was refused."}},
        exception_handlers={
            RequestValidationError: answers.refuse_request,
            AlsoboughtError: answers.refuse_option,
        },
        generate_unique_id_function=lambda route: route.name,
    )
    add_api(app, stock, metrics)
    add_explorer(app, stock)
    app.add_middleware(Gate, settings=settings)
    if settings.origins:  # outside the gate, since a browser's preflight carries no key
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "X-API-Key"],
        )
    app.add_middleware(Metered, metrics=metrics)
    if settings.api_key:
        _document_key(app.openapi())
    return app


def _document_key(schema: dict[str, Any]) -> None:
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if OPEN.fullmatch(path) else [{"key": []}]
