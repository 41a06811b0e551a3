"""Reading a request within its limits. Whatever is refused here leaves its key unused."""

import asyncio
import math
import re
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.requests import Request

from gateway.errors import RequestRefusedError
from shared.toml_file import mistakes

BODY_SECONDS = 10
MAX_NESTING = 64
MAX_WAIT_SECONDS = 600
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WAIT = re.compile(r"\bwait\s*=\s*([0-9]{1,9}(?:\.[0-9]{1,9})?)")

Shape = TypeVar("Shape", bound=BaseModel)


class Preference(NamedTuple):
    """RFC 7240's `Prefer: respond-async, wait=N`."""

    is_async: bool = False
    wait: float | None = None
    """None is for as long as it takes."""


SYNCHRONOUS = Preference()


def preference(request: Request) -> Preference:
    said = request.headers.get("prefer", "").lower()
    if "respond-async" not in said:
        return SYNCHRONOUS
    wait = _WAIT.search(said)
    return Preference(True, min(float(wait[1]), MAX_WAIT_SECONDS) if wait else 0)


def idempotency_key(request: Request) -> str:
    keys = request.headers.getlist("idempotency-key")
    if len(keys) != 1 or not _UUID.fullmatch(keys[0].lower()):
        raise RequestRefusedError(
            400, "invalid_invocation_id", "send exactly one Idempotency-Key header, holding a UUID"
        )
    return keys[0].lower()


async def read_body(request: Request, limit: int) -> bytes:
    body, declared = bytearray(), int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(BODY_SECONDS):
            while max(declared, len(body)) <= limit:
                message = await request.receive()
                if message["type"] == "http.disconnect":
                    raise RequestRefusedError(400, "incomplete_body", "the connection closed before the body ended")
                body += message.get("body", b"")
                if not message.get("more_body") and len(body) <= limit:
                    return bytes(body)
    except TimeoutError:
        raise RequestRefusedError(408, "slow_body", f"the body did not arrive within {BODY_SECONDS} s") from None
    raise RequestRefusedError(413, "too_large", f"the body is larger than {limit} bytes")


def parse_json(body: bytes | str) -> Any:
    try:
        value = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise RequestRefusedError(400, "invalid_json", f"the body is not valid JSON: {error}") from None
    level = [value]
    for _ in range(MAX_NESTING + 1):
        if any(isinstance(each, float) and not math.isfinite(each) for each in level):
            raise RequestRefusedError(400, "invalid_json", "the body holds a number that is too large")
        holders = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        if not holders:
            return value
        level = [inner for each in holders for inner in each]
    raise RequestRefusedError(400, "invalid_json", f"the body nests more than {MAX_NESTING} deep")


def parse_form(body: bytes) -> Any:
    """Slack's commands come as a form. So do GitHub's events by default, as JSON in `payload`."""
    fields = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    return parse_json(fields["payload"]) if "payload" in fields else fields


def parse_as(shape: type[Shape], value: Any) -> Shape:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        raise RequestRefusedError(400, "invalid_request", ": ".join(mistakes(error)[0])[:200]) from None
