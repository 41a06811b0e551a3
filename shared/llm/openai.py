"""OpenAI, OpenRouter and local servers, through OpenAI's SDK and its chat completions."""

import json
from collections.abc import Iterator

import openai

from shared.llm.model import Json, Reply
from shared.llm.sdk import Endpoint, SdkModel
from shared.settings.model import ModelSettings

_STOPS = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}


class OpenAiModel(SdkModel):
    def __init__(self, endpoint: Endpoint, settings: ModelSettings, key: str) -> None:
        super().__init__(endpoint, settings)
        self._client = openai.AsyncOpenAI(api_key=key, base_url=endpoint.url, max_retries=0)

    async def _complete(self, system: str, messages: list[Json], tools: list[Json], max_tokens: int) -> Reply:
        opening = [{"role": "system", "content": system}] if system else []
        body: Json = {
            "model": self.name,
            "messages": [*opening, *(each for message in messages for each in _chat_messages(message))],
            "max_completion_tokens" if self.provider == "openai" else "max_tokens": max_tokens,
        }
        if tools:
            body["tools"] = [_function(tool) for tool in tools]
        try:
            completion = json.loads(await self._client.post("/chat/completions", body=body, cast_to=bytes))
        except openai.APIStatusError as error:
            raise self._failure(error.status_code, error.response.headers) from None
        except openai.APIError:
            raise self._failure(None, {}) from None
        counts = completion.get("usage") or {}
        cached = (counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        fresh = counts.get("prompt_tokens", 0) - cached
        usage = self._usage(fresh=fresh, cached=cached, written=0, output=counts.get("completion_tokens", 0))
        blocks, stop_reason = _blocks(completion["choices"][0])
        return Reply(blocks=blocks, stop_reason=stop_reason, usage=usage)


def _function(tool: Json) -> Json:
    described = {key: tool[key] for key in ("name", "description", "strict") if key in tool}
    return {"type": "function", "function": {**described, "parameters": tool["input_schema"]}}


def _text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(each["text"] for each in content if "text" in each)


def _chat_messages(message: Json) -> Iterator[Json]:
    blocks = [] if isinstance(message["content"], str) else message["content"]
    for block in blocks:
        if block["type"] == "tool_result":
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": _text(block.get("content", ""))}
    calls = [
        {
            "id": each["id"],
            "type": "function",
            "function": {"name": each["name"], "arguments": json.dumps(each["input"])},
        }
        for each in blocks
        if each["type"] == "tool_use"
    ]
    text = _text(message["content"])
    if calls:
        yield {"role": message["role"], "content": text or None, "tool_calls": calls}
    elif text:
        yield {"role": message["role"], "content": text}


def _blocks(choice: Json) -> tuple[list[Json], str]:
    message = choice["message"]
    stop_reason = "refusal" if message.get("refusal") else _STOPS.get(choice["finish_reason"], "end_turn")
    blocks: list[Json] = [{"type": "text", "text": message["content"]}] if message.get("content") else []
    for call in message.get("tool_calls") or []:
        try:
            arguments = dict(json.loads(call["function"]["arguments"] or "{}"))
        except (ValueError, TypeError):
            return blocks, "max_tokens" if stop_reason == "max_tokens" else "schema_enforcement_failed"
        blocks.append({"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": arguments})
        # Some servers say `stop` after a whole tool call.
        stop_reason = "tool_use" if stop_reason == "end_turn" else stop_reason
    return blocks, stop_reason
