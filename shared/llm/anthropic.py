"""Claude, through Anthropic's SDK."""

import json

import anthropic

from shared.llm.model import Json, Reply
from shared.llm.sdk import Endpoint, SdkModel
from shared.settings.model import ModelSettings


class AnthropicModel(SdkModel):
    def __init__(self, endpoint: Endpoint, settings: ModelSettings, key: str) -> None:
        super().__init__(endpoint, settings)
        self._client = anthropic.AsyncAnthropic(api_key=key, base_url=endpoint.url, max_retries=0)

    async def _complete(self, system: str, messages: list[Json], tools: list[Json], max_tokens: int) -> Reply:
        # No sampling settings, prefill, thinking or forced tool: current models reject one or another of them.
        body: Json = {"model": self.name, "max_tokens": max_tokens, "messages": messages}
        if system:
            body["system"] = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
        if tools:
            body["tools"] = tools
        try:
            # `messages.create` would walk and rebuild every dictionary both ways, which costs more than the call.
            raw = await self._client.post("/v1/messages", body=body, cast_to=bytes)
        except anthropic.APIStatusError as error:
            raise self._failure(error.status_code, error.response.headers) from None
        except anthropic.AnthropicError:
            raise self._failure(None, {}) from None
        message = json.loads(raw)
        counts = message["usage"]
        usage = self._usage(
            fresh=counts["input_tokens"],
            cached=counts.get("cache_read_input_tokens") or 0,
            written=counts.get("cache_creation_input_tokens") or 0,
            output=counts["output_tokens"],
        )
        return Reply(blocks=message["content"], stop_reason=message["stop_reason"], usage=usage)
