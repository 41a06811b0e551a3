"""Prompts and replies in the shape of OpenAI's Responses API, which its newer models need in order to use tools."""

import json
from collections.abc import Iterator

from shared.llm.chat_completions import pictures_of, split_tokens, text_of, with_calls
from shared.llm.model import Json
from shared.llm.sdk import Endpoint, Prompt, Tokens

PATH = "/responses"


def request(prompt: Prompt, endpoint: Endpoint, effort: str | None) -> Json:
    body: Json = {
        "model": endpoint.name,
        "input": [each for message in prompt.messages for each in _items(message)],
        "max_output_tokens": prompt.max_tokens,
        "store": False,  # By default this API keeps the case for later calls to refer to.
    }
    if prompt.system:
        body["instructions"] = prompt.system
    if prompt.tools:
        body["tools"] = [_function(tool) for tool in prompt.tools]
    if effort:
        body["reasoning"] = {"effort": effort}
    return body


def tokens(response: Json) -> Tokens:
    counts = response.get("usage") or {}
    return split_tokens(
        counts.get("input_tokens", 0), counts.get("input_tokens_details"), counts.get("output_tokens", 0)
    )


def content(response: Json) -> tuple[list[Json], str]:
    """The reply's blocks and its stop reason."""
    output = response["output"]
    parts = [part for item in output if item["type"] == "message" for part in item["content"]]
    blocks = [{"type": "text", "text": part["text"]} for part in parts if part.get("text")]
    cut_by = (response.get("incomplete_details") or {}).get("reason")
    if cut_by == "content_filter" or any(part["type"] == "refusal" for part in parts):
        return blocks, "refusal"
    calls = [(item["call_id"], item) for item in output if item["type"] == "function_call"]
    return with_calls(blocks, calls, "end_turn" if response["status"] == "completed" else "max_tokens")


def _function(tool: Json) -> Json:
    return {
        "type": "function",
        "name": tool["name"],
        "description": tool.get("description", ""),
        "parameters": tool["input_schema"],
        "strict": tool.get("strict", False),  # Here a tool that does not say is strict.
    }


def _items(message: Json) -> Iterator[Json]:
    text = text_of(message["content"])
    if pictures := pictures_of(message["content"]):
        shown = [{"type": "input_image", "image_url": url, "detail": "auto"} for url in pictures]
        yield {"role": message["role"], "content": [*shown, {"type": "input_text", "text": text}]}
    elif text:
        yield {"role": message["role"], "content": text}
    for block in [] if isinstance(message["content"], str) else message["content"]:
        if block["type"] == "tool_use":
            arguments = json.dumps(block["input"])
            yield {"type": "function_call", "call_id": block["id"], "name": block["name"], "arguments": arguments}
        if block["type"] == "tool_result":
            output = text_of(block.get("content", ""))
            yield {"type": "function_call_output", "call_id": block["tool_use_id"], "output": output}
