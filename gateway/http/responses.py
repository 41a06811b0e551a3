"""An invocation's state as an HTTP reply."""

import asyncio
from typing import Any

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from gateway.canonical import timestamp
from gateway.http.requests import SYNCHRONOUS, Preference
from gateway.invocations.lifecycle import Invocations
from gateway.invocations.results import InvocationResult, Status, explained

STATUS_CODES: dict[Status, int] = {"completed": 200, "failed": 422, "unavailable": 503, "error": 500}


def json_reply(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    # Keys keep their order, which a receipt's signature depends on.
    return Response(to_json(body), status, {"Cache-Control": "no-store", **(headers or {})}, "application/json")


def internal_error(status: int, **more: Any) -> Response:
    return json_reply({"error": "internal error", "timestamp": timestamp(), **more}, status)


def invocation_headers(key: str, result: InvocationResult) -> dict[str, str]:
    replayed = "true" if result.get("replayed") else "false"
    return {"Idempotency-Key": key, "Idempotency-Replayed": replayed, "Cache-Control": "no-store"}


def invocation_reply(
    key: str, result: InvocationResult, prefer: Preference = SYNCHRONOUS, status: int | None = None
) -> Response:
    if prefer.is_async and result["status"] == "in_progress":
        status = 202
    body = {"invocation_id": key, "replayed": False, **result}
    return json_reply(body, status or STATUS_CODES.get(result["status"], 409), invocation_headers(key, result))


async def outcome(
    invocations: Invocations, key: str, wait: float | None, owner: Request | None = None
) -> InvocationResult:
    """Waits for the key's run. If `owner` hangs up meanwhile, the run is cancelled and its key stays taken."""
    if not (task := invocations.pending(key)):
        return explained("in_progress")
    watch = owner and asyncio.create_task(_cancel_on_disconnect(invocations, key, owner))
    await asyncio.wait([task], timeout=wait)
    if watch:
        watch.cancel()
    return task.result() if task.done() else explained("in_progress")


async def outcome_or(event: asyncio.Event, invocations: Invocations, key: str, wait: float | None) -> InvocationResult:
    """Waits for the key's run, but only until `event` is set."""
    if not (task := invocations.pending(key)):
        return explained("in_progress")
    woken = asyncio.create_task(event.wait())
    await asyncio.wait([task, woken], timeout=wait, return_when=asyncio.FIRST_COMPLETED)
    woken.cancel()
    return task.result() if task.done() else explained("in_progress")


async def _cancel_on_disconnect(invocations: Invocations, key: str, request: Request) -> None:
    await request.receive()
    invocations.cancel(key, "the caller hung up")
