"""Carrying out a call that the gate has let through."""

import asyncio
import time
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from gateway.tools.call import Call
from gateway.tools.command import Processes
from gateway.tools.manifest import Http
from gateway.tools.outputs import Outcome
from shared.runtime.alerts import Alerts

if TYPE_CHECKING:
    import httpx


class Effects:
    def __init__(self, processes: Processes, alerts: Alerts, slots: int) -> None:
        self._processes, self._alerts = processes, alerts
        self.slots = asyncio.Semaphore(slots)

    async def carry_out(self, call: Call, seconds: float, *, sandbox: bool) -> Outcome:
        began = time.monotonic()
        if call.manifest.command:
            outcome = await self._processes.run(call, seconds, sandbox=sandbox)
        elif call.manifest.http:
            outcome = await self._request(call, call.manifest.http, seconds)
        else:
            self._alerts.send("published", f"{call.args['topic']}: {call.args['message']}")
            outcome = Outcome("published", code=0)
        seconds = time.monotonic() - began
        return replace(outcome, seconds=seconds, secrets=call.secrets, is_secret=call.manifest.output.secret)

    async def _request(self, call: Call, http: Http, seconds: float) -> Outcome:
        import httpx

        limit, body = call.manifest.output.max_bytes, bytearray()
        # Uncompressed, so that the size limit holds before anything is expanded.
        headers = {"accept-encoding": "identity", **call.headers}
        try:
            request = httpx.Request(http.method, call.url, headers=headers, content=call.body.encode())
            request.extensions["timeout"] = {"connect": seconds * 0.9}
            async with asyncio.timeout(seconds):
                response = await self._transport.handle_async_request(request)
                try:
                    async for chunk in response.aiter_raw():
                        body += chunk
                        if len(body) > limit:
                            break
                finally:
                    await response.aclose()
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL) as error:
            return Outcome(problem=f"could not connect ({type(error).__name__})", ran=False)
        except TimeoutError:
            return Outcome(problem=f"timed out after {seconds:.3g} s")
        except httpx.HTTPError as error:
            return Outcome(problem=f"the connection broke ({type(error).__name__})")
        status = response.status_code
        succeeded = status in http.success_status if http.success_status else response.is_success
        text = body[:limit].decode(errors="replace")
        if status in (502, 504) and not succeeded:
            return Outcome(text, problem=f"HTTP {status}: a proxy lost the answer")
        return Outcome(text, code=status, problem="" if succeeded else f"HTTP {status}", truncated=len(body) > limit)

    @cached_property
    def _transport(self) -> "httpx.AsyncHTTPTransport":
        """A bare transport follows no redirect, keeps no cookie and uses no proxy."""
        import httpx

        # A kept connection that the server has just closed would make a fix's outcome unknown.
        return httpx.AsyncHTTPTransport(limits=httpx.Limits(max_connections=None, max_keepalive_connections=0))
