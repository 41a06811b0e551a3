"""What the providers' clients share: a deadline for the whole call, errors by HTTP status, and prices."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from shared.llm.model import Json, ModelDownError, ModelRefusedRequestError, Reply
from shared.runtime.retry_after import retry_after
from shared.settings.model import ModelSettings
from shared.verdict import Usage

SHORTEST_WAIT, DEFAULT_WAIT, LONGEST_WAIT = 0.1, 2.0, 600.0
CACHE_WRITE_PREMIUM = 0.25


class Endpoint(NamedTuple):
    """Which model to call, and where."""

    provider: str
    name: str
    url: str
    key_variable: str


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """The event loop for all calls. Only a coroutine can be stopped part-way through a trickling reply."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model", daemon=True).start()
    return loop


class SdkModel(ABC):
    """A `Model` that is reached through an asynchronous SDK. A subclass supplies `_complete`."""

    def __init__(self, endpoint: Endpoint, settings: ModelSettings) -> None:
        self.provider, self.name = endpoint.provider, endpoint.name
        self._endpoint, self._settings = endpoint, settings
        self._loop = _loop()

    def complete(
        self, *, system: str, messages: list[Json], tools: list[Json], seconds: float, max_tokens: int
    ) -> Reply:
        call = asyncio.wait_for(self._complete(system, messages, tools, max_tokens), seconds)
        try:
            return asyncio.run_coroutine_threadsafe(call, self._loop).result()
        except TimeoutError:
            raise ModelDownError(f"{self.provider} did not answer in {seconds:.3g} s") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelDownError(f"{self.provider} sent a reply that cannot be read") from None

    @abstractmethod
    async def _complete(self, system: str, messages: list[Json], tools: list[Json], max_tokens: int) -> Reply: ...

    def _failure(self, status: int | None, headers: Mapping[str, str]) -> Exception:
        """The error for an HTTP status. The provider's own message is left out: it may repeat the case's text."""
        if status is None:
            return ModelDownError(f"{self.provider} cannot be reached")
        why = f"{self.provider} answered HTTP {status}"
        if status in (400, 413, 422):
            return ModelRefusedRequestError(why)
        if status in (401, 402, 403):
            why += f": check {self._endpoint.key_variable or 'the server'} and the account's credit"
        if status == 404:
            why += f": check model.url, and that it offers the model {self.name}"
        asked = retry_after(headers)
        wait = DEFAULT_WAIT if asked is None else min(max(asked, SHORTEST_WAIT), LONGEST_WAIT)
        return ModelDownError(why, wait, status)

    def _usage(self, *, fresh: int, cached: int, written: int, output: int) -> Usage:
        prices = self._settings
        fresh, cached, written, output = (max(0, int(count)) for count in (fresh, cached, written, output))
        paid_input = fresh + written * (1 + CACHE_WRITE_PREMIUM)
        usd = (paid_input * prices.input_price + cached * prices.cached_price + output * prices.output_price) / 1e6
        return Usage(
            calls=1,
            input_tokens=fresh + written,
            cached_tokens=cached,
            output_tokens=output,
            usd=0.0 if self.provider == "local" else usd,
        )
