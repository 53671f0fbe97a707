"""What every request passes first: the checks on its host, its key and its size."""

import re
from hmac import compare_digest

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from alsobought.runtime import fork
from alsobought.web.service.answers import Json, refusal
from alsobought.web.service.forks import FORKED
from alsobought.web.service.schemas import MAX_BODY
from alsobought.web.settings import Settings

# These hold none of the shop's data. Every other path needs the key, present or future.
OPEN = re.compile(r"/(|healthz|docs|openapi\.json|static/.*)")
_TOO_LARGE = f"The body is too large: the limit is {MAX_BODY:,} bytes."
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"no-referrer"),
]


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._hosts = {host.encode() for host in settings.hosts}
        self._key = settings.api_key.encode() if settings.api_key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        caching = b"no-cache" if path.startswith("/static/") else b"no-store"
        size = 0

        async def receive_some() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BODY:  # a chunked body states no length beforehand
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS, (b"cache-control", caching)]
            await send(message)

        app = self._objection(path, dict(scope["headers"])) or self._app
        return await app(scope, receive_some, send_marked)

    def _objection(self, path: str, headers: dict[bytes, bytes]) -> Json | None:
        if fork.polars_is_stuck():  # under a server that skips the app's start-up, or ignores it
            return refusal(503, FORKED)
        # A web page can point a name of its own at 127.0.0.1, but cannot hide that name.
        host = re.sub(rb":\d+$", b"", headers.get(b"host", b"")).lower()
        if self._hosts and host not in self._hosts:
            return refusal(
                400,
                "The Host header is not a name of this service. Use localhost, or start the "
                "service with --allow-host NAME.",
            )
        if self._key and not OPEN.fullmatch(path):
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            given = token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
            if not compare_digest(given, self._key):
                problem = "is wrong" if given else "is missing"
                return refusal(
                    401,
                    f"The API key {problem}. Send the header Authorization: Bearer KEY.",
                    {"WWW-Authenticate": "Bearer"},
                )
        length = headers.get(b"content-length", b"")
        return refusal(413, _TOO_LARGE) if length.isdigit() and int(length) > MAX_BODY else None
