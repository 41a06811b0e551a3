"""The agents' model, whose SDK is loaded only once an agent asks it: that doubles the gateway's memory."""

from functools import cached_property

from shared import network
from shared.llm.model import Json, Model, Reply
from shared.llm.providers import PROVIDERS
from shared.llm.sdk import Endpoint
from shared.settings.model import ModelSettings


class DeferredModel:
    def __init__(self, endpoint: Endpoint, settings: ModelSettings) -> None:
        network.proxy_for(endpoint.url)  # An unusable proxy must stop the start, and not spend each delivery's key.
        self.provider, self.name = endpoint.provider, endpoint.name
        self._endpoint, self._settings = endpoint, settings

    @cached_property
    def _client(self) -> Model:
        """First calls that come together may each make one, which does no harm."""
        return PROVIDERS[self.provider].client(self._endpoint, self._settings)

    def complete(
        self, *, system: str, messages: list[Json], tools: list[Json], seconds: float, max_tokens: int
    ) -> Reply:
        client = self._client
        return client.complete(system=system, messages=messages, tools=tools, seconds=seconds, max_tokens=max_tokens)
