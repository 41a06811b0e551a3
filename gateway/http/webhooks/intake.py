"""Reading a webhook and finding out who sent it, before anything is done about it."""

import asyncio
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request

from gateway.agents.hooks import Hook
from gateway.errors import RequestRefusedError
from gateway.http import requests, signatures
from gateway.http.auth import Caller, Callers, unauthorised
from shared.settings.gateway import GatewaySettings

LARGE_UNPROVED_READS = 16


@dataclass(frozen=True)
class Received:
    caller: Caller
    body: Any
    size: int

    @property
    def is_signed(self) -> bool:
        return self.caller.secret is not None and signatures.covers_body(self.caller.sender, self.caller.secret)


def hook_caller(hook: Hook) -> Caller:
    name = f"webhook:{hook.agent}/{hook.name}"
    return Caller(name=name, identity=f"sender:{name}", agents=(hook.agent,), sender=hook.sender, secret=hook.key)


class Intake:
    def __init__(self, settings: GatewaySettings, callers: Callers) -> None:
        self._settings, self._callers = settings, callers
        # A signature is proved only once the body is read, and a stranger must not fill the memory until then.
        self._large_reads = asyncio.Semaphore(LARGE_UNPROVED_READS)

    def candidates(self, request: Request, hook: Hook | None) -> list[Caller]:
        """Who it can be before the body is read. A `webhook` block's path is for that block's sender alone."""
        if not hook:
            return self._callers.candidates(request.headers)
        if hook.key is None:
            raise RequestRefusedError(503, "unavailable", "this webhook is closed; `kleefleet doctor` says why")
        return [hook_caller(hook)] if signatures.signature(hook.sender, request.headers) else []

    async def authenticate(self, request: Request, candidates: list[Caller]) -> tuple[Caller, bytes]:
        if not candidates:
            raise unauthorised()
        raw = await self._read(request, candidates)
        if not (caller := next((each for each in candidates if each.signed(request.headers, raw)), None)):
            raise unauthorised()
        return caller, raw

    async def _read(self, request: Request, candidates: list[Caller]) -> bytes:
        settings, is_sender = self._settings, any(each.sender for each in candidates)
        key = "max_delivery_bytes" if is_sender else "max_body_bytes"
        limit = settings.max_delivery_bytes if is_sender else settings.max_body_bytes
        is_large = int(request.headers.get("content-length", limit)) > settings.max_body_bytes
        is_unproved = all(each.secret for each in candidates)
        try:
            async with self._large_reads if is_large and is_unproved else nullcontext():
                return await requests.read_body(request, limit)
        except RequestRefusedError as refusal:
            if refusal.http == 413:
                raise RequestRefusedError(413, refusal.status, f"{refusal} (gateway.{key})") from None
            raise


def parse(request: Request, caller: Caller, raw: bytes) -> Received:
    is_form = "x-www-form-urlencoded" in request.headers.get("content-type", "") and raw.lstrip()[:1] != b"{"
    body = requests.parse_form(raw) if caller.sender and is_form else requests.parse_json(raw)
    return Received(caller, body, len(raw))
