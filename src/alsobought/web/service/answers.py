"""Answers as JSON, and refusals as one sentence."""

import json
from collections.abc import Sequence
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from alsobought.errors import listed

_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=int)  # decimals
_SHOWN = 3


class Json(JSONResponse):
    """A handler that returns one of these skips FastAPI's second pass over the answer."""

    def render(self, content: Any) -> bytes:
        return _ENCODER.encode(content).encode()


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Json:
    return Json({"detail": detail}, status, headers)


async def refuse_option(_: Request, error: Exception) -> Json:
    return refusal(422, str(error))


async def refuse_request(_: Request, error: Exception) -> Json:
    """Name each field at fault. Unlike FastAPI's own answer, this never sends the input back."""
    assert isinstance(error, RequestValidationError)
    if isinstance(error.body, bytes):
        return refusal(415, "The body is not marked as JSON. Send Content-Type: application/json.")
    faults: Sequence[dict[str, Any]] = error.errors()
    if faults[0]["type"] == "json_invalid":
        problem, place = faults[0]["ctx"]["error"], faults[0]["loc"][-1]
        return refusal(400, f"The body is not valid JSON. {problem}: character {place}.")
    return refusal(422, " ".join(map(_sentence, faults[:_SHOWN])))


def _sentence(fault: dict[str, Any]) -> str:
    part, *path = fault["loc"]
    if fault["type"] == "extra_forbidden":
        return f"There is no field called {listed(path[-1:])}; see /docs."
    if not path:
        return f"The {part} should be a JSON object; see /docs."
    field = "".join(f"[{step}]" if isinstance(step, int) else step for step in path)
    message = fault["msg"].removeprefix("Value error, ").replace(" after validation", "")
    return f"{field}: {message}."
