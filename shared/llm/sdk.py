"""What the providers' clients share: a deadline for the whole call, errors, and prices."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from shared.llm.failures import Rejection, error_for
from shared.llm.model import Json, ModelDownError, Reply
from shared.settings.model import ModelSettings
from shared.text.plain import shorten
from shared.verdict import Usage

CACHE_WRITE_PREMIUM = 0.25
SHORTEST_KEY = 6
"""A shorter one is a placeholder such as `x`. Blanking it out would garble a message that the code goes by."""
PRICES = {"input_price", "cached_price", "output_price"}


@dataclass(frozen=True)
class Endpoint:
    """Which model to call, where, and as whom."""

    provider: str
    name: str
    url: str
    credential: str
    """What an operator should check when the provider refuses the caller."""
    key: str = field(default="", repr=False)
    region: str = ""
    account: str = ""
    """Anthropic's workspace, or Vertex's project."""


class Prompt(NamedTuple):
    system: str
    messages: list[Json]
    tools: list[Json]
    max_tokens: int


class Tokens(NamedTuple):
    fresh: int
    cached: int
    written: int
    """To the cache."""
    output: int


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
        call = asyncio.wait_for(self._complete(Prompt(system, messages, tools, max_tokens)), seconds)
        try:
            return asyncio.run_coroutine_threadsafe(call, self._loop).result()
        except TimeoutError:
            raise ModelDownError(f"{self.provider} did not answer in {seconds:.3g} s") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelDownError(f"{self.provider} sent a reply that cannot be read") from None

    @abstractmethod
    async def _complete(self, prompt: Prompt) -> Reply: ...

    def _rejected(self, status: int, body: object, headers: Mapping[str, str]) -> Exception:
        rejection = Rejection.read(status, body, headers)
        if len(key := self._endpoint.key) >= SHORTEST_KEY:
            rejection = rejection._replace(said=rejection.said.replace(key, "[key]"))
        return error_for(rejection, provider=self.provider, model=self.name, credential=self._endpoint.credential)

    def _unreachable(self, error: Exception) -> ModelDownError:
        cause = error.__cause__ or error
        return ModelDownError(f"{self.provider} cannot be reached ({shorten(f'{type(cause).__name__}: {cause}', 200)})")

    def _usage(self, counted: Tokens) -> Usage:
        prices = self._settings
        fresh, cached, written, output = (max(0, int(count)) for count in counted)
        paid_input = fresh + written * (1 + CACHE_WRITE_PREMIUM)
        usd = (paid_input * prices.input_price + cached * prices.cached_price + output * prices.output_price) / 1e6
        is_free = self.provider == "local" and not PRICES & prices.model_fields_set
        return Usage(
            calls=1,
            input_tokens=fresh + written,
            cached_tokens=cached,
            output_tokens=output,
            usd=0.0 if is_free else usd,
        )
