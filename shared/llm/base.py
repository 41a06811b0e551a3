"""One way to call a model, whoever provides it. Messages and replies have the shape of Anthropic's blocks."""

import asyncio
import math
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from shared.errors import RunFailedError, SetupError, UnavailableError
from shared.frozen_model import FrozenModel
from shared.settings.model import ModelSettings
from shared.verdict import Usage

Json = dict[str, Any]
LONGEST_WAIT = 600.0
CACHE_WRITE_PREMIUM = 0.25


class ModelDownError(UnavailableError):
    """The provider gave no usable answer. `status` is its HTTP status, if it sent one."""

    def __init__(self, why: str, wait: float = 2.0, status: int | None = None) -> None:
        super().__init__(why, wait)
        self.status = status

    @property
    def needs_operator(self) -> bool:
        return self.status in (401, 402, 403, 404)


class ModelRefusedRequestError(RunFailedError):
    """The provider rejected this request, and would again."""


class Reply(FrozenModel):
    blocks: list[Json]
    stop_reason: str
    """Tool calls may be run only when this is `tool_use`."""
    usage: Usage

    @property
    def text(self) -> str:
        return "".join(str(block.get("text", "")) for block in self.blocks if block.get("type") == "text")

    @property
    def tool_calls(self) -> list[Json]:
        complete = self.stop_reason == "tool_use"
        return [block for block in self.blocks if complete and block.get("type") == "tool_use"]


class Endpoint(NamedTuple):
    provider: str
    name: str
    url: str
    key_variable: str


_DEFAULTS = {
    "anthropic": ("ANTHROPIC_MODEL", "claude-sonnet-5-6", "https://api.anthropic.com"),
    "openrouter": ("OPENROUTER_MODEL", "anthropic/claude-sonnet-4", "https://openrouter.ai/api/v1"),
    "openai": ("CHAT_MODEL", "gpt-4o", "https://api.openai.com/v1"),
}


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Calls run on one event loop, because only a coroutine can be stopped part-way through a trickling reply."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model", daemon=True).start()
    return loop


class Model(ABC):
    """Thread-safe. It never retries: its callers know what a retry costs."""

    def __init__(self, endpoint: Endpoint, settings: ModelSettings) -> None:
        self.provider, self.name = endpoint.provider, endpoint.name
        self._endpoint, self._settings = endpoint, settings
        self._loop = _loop()

    def complete(
        self, *, system: str, messages: list[Json], tools: list[Json], seconds: float, max_tokens: int
    ) -> Reply:
        """`system` and `tools` are the cached prefix. Returns or raises within `seconds`."""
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
        """The provider's own message is left out: it may repeat the case's text."""
        if status is None:
            return ModelDownError(f"{self.provider} cannot be reached")
        why = f"{self.provider} answered HTTP {status}"
        if status in (400, 413, 422):
            return ModelRefusedRequestError(why)
        if status in (401, 402, 403):
            why += f": check {self._endpoint.key_variable or 'the server'} and the account's credit"
        if status == 404:
            why += f": check model.url, and that it offers the model {self.name}"
        return ModelDownError(why, _retry_after(headers), status)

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


def _retry_after(headers: Mapping[str, str]) -> float:
    try:
        wait = float(headers.get("retry-after", ""))
    except ValueError:
        return 2.0
    return min(max(wait, 0.1), LONGEST_WAIT) if math.isfinite(wait) else 2.0


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{variable}: holds a character that no key has; paste it again")
    return key


def endpoint(settings: ModelSettings) -> Endpoint | None:
    """The model that the settings and the environment choose. Imports no SDK."""
    if settings.provider == "local":
        if not settings.url:
            raise SetupError("model.url: is not set, and the provider `local` has no default")
        return Endpoint("local", settings.name or "local", settings.url, "")
    for provider, (name_variable, name, url) in _DEFAULTS.items():
        key_variable, url_variable = f"{provider.upper()}_API_KEY", f"{provider.upper()}_BASE_URL"
        if settings.provider == provider and not _key(key_variable):
            raise SetupError(f"model.provider: is {provider}, but {key_variable} is not set")
        if settings.provider in ("auto", provider) and _key(key_variable):
            url = settings.url or os.environ.get(url_variable) or url
            if not url.startswith(("http://", "https://")):
                raise SetupError(f"{url_variable}: must start with https:// or http://")
            return Endpoint(provider, settings.name or os.environ.get(name_variable) or name, url, key_variable)
    return None


def connect(settings: ModelSettings) -> Model | None:
    """None when no key is set. Each SDK takes tens of MiB, so only the one in use is imported."""
    if (chosen := endpoint(settings)) is None:
        return None
    if chosen.provider == "anthropic":
        from shared.llm.anthropic import AnthropicModel

        return AnthropicModel(chosen, settings, _key(chosen.key_variable))
    from shared.llm.openai import OpenAiModel

    return OpenAiModel(chosen, settings, _key(chosen.key_variable) or "none")
