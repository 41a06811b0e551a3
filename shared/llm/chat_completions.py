"""Prompts and replies in the shape of OpenAI's chat completions, which OpenRouter and most other servers speak too."""

import json
from collections.abc import Iterator

from shared.llm.model import Json
from shared.llm.sdk import Endpoint, Prompt, Tokens

PATH = "/chat/completions"
_STOPS = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}
_THOUGHT = "reasoning_details"
"""OpenRouter's copy of a model's thinking, which Claude wants back with the results of its calls."""


def is_routed_claude(endpoint: Endpoint) -> bool:
    return endpoint.provider == "openrouter" and endpoint.name.removeprefix("~").startswith("anthropic/")


def request(prompt: Prompt, endpoint: Endpoint, effort: str | None) -> Json:
    system: str | list[Json] = prompt.system
    if is_routed_claude(endpoint):  # Other models cache a prefix unasked.
        system = [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}]
    opening = [{"role": "system", "content": system}] if prompt.system else []
    body: Json = {
        "model": endpoint.name,
        "messages": [*opening, *(each for message in prompt.messages for each in _chat_messages(message))],
        "max_completion_tokens" if endpoint.provider == "openai" else "max_tokens": prompt.max_tokens,
    }
    if prompt.tools:
        body["tools"] = [_function(tool) for tool in prompt.tools]
    if effort:
        body |= {"reasoning": {"effort": effort}} if endpoint.provider == "openrouter" else {"reasoning_effort": effort}
    return body


def tokens(completion: Json) -> Tokens:
    counts = completion.get("usage") or {}
    return split_tokens(
        counts.get("prompt_tokens", 0), counts.get("prompt_tokens_details"), counts.get("completion_tokens", 0)
    )


def split_tokens(read: int, details: Json | None, output: int) -> Tokens:
    """OpenAI counts the cache's tokens among all that were read."""
    cached, written = ((details or {}).get(key) or 0 for key in ("cached_tokens", "cache_write_tokens"))
    return Tokens(fresh=read - cached - written, cached=cached, written=written, output=output)


def content(completion: Json) -> tuple[list[Json], str]:
    """The reply's blocks and its stop reason."""
    choice = completion["choices"][0]
    message = choice["message"]
    stop_reason = "refusal" if message.get("refusal") else _STOPS.get(choice["finish_reason"], "end_turn")
    blocks: list[Json] = [{"type": "text", "text": message["content"]}] if message.get("content") else []
    if message.get(_THOUGHT):
        blocks.append({"type": _THOUGHT, "details": message[_THOUGHT]})
    calls = [(call["id"], call["function"]) for call in message.get("tool_calls") or []]
    return with_calls(blocks, calls, stop_reason)


def with_calls(blocks: list[Json], calls: list[tuple[str, Json]], stop_reason: str) -> tuple[list[Json], str]:
    """Adds a block for each call, which is an id with a function's `name` and `arguments`."""
    try:
        used = [
            {
                "type": "tool_use",
                "id": call_id,
                "name": call["name"],
                "input": dict(json.loads(call["arguments"] or "{}")),
            }
            for call_id, call in calls
        ]
    except (ValueError, TypeError):
        return blocks, "max_tokens" if stop_reason == "max_tokens" else "schema_enforcement_failed"
    # Some servers say `stop` after a whole tool call.
    return [*blocks, *used], "tool_use" if used and stop_reason == "end_turn" else stop_reason


def _function(tool: Json) -> Json:
    described = {key: tool[key] for key in ("name", "description", "strict") if key in tool}
    return {"type": "function", "function": {**described, "parameters": tool["input_schema"]}}


def text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(each["text"] for each in content if "text" in each)


def pictures_of(content: str | list[Json]) -> list[str]:
    """Each as a `data:` address."""
    sources = [] if isinstance(content, str) else [each["source"] for each in content if each["type"] == "image"]
    return [f"data:{each['media_type']};base64,{each['data']}" for each in sources]


def _chat_messages(message: Json) -> Iterator[Json]:
    blocks = [] if isinstance(message["content"], str) else message["content"]
    for block in blocks:
        if block["type"] == "tool_result":
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": text_of(block.get("content", ""))}
    calls = [
        {
            "id": each["id"],
            "type": "function",
            "function": {"name": each["name"], "arguments": json.dumps(each["input"])},
        }
        for each in blocks
        if each["type"] == "tool_use"
    ]
    text = text_of(message["content"])
    if calls:
        details = [detail for each in blocks if each["type"] == _THOUGHT for detail in each["details"]]
        thought = {_THOUGHT: details} if details else {}
        yield {"role": message["role"], "content": text or None, "tool_calls": calls, **thought}
    elif pictures := pictures_of(message["content"]):
        shown = [{"type": "image_url", "image_url": {"url": url}} for url in pictures]
        yield {"role": message["role"], "content": [*shown, {"type": "text", "text": text}]}
    elif text:
        yield {"role": message["role"], "content": text}
