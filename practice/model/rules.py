"""What the real APIs refuse, as their SDKs, manuals and users' reports tell it. The wording of each refusal is ours."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from practice.model.script import Answer, Api, Json, Request, fail

FIELDS: dict[Api, set[str]] = {
    "messages": {
        *("model", "anthropic_version", "max_tokens", "messages", "system", "tools", "tool_choice"),
        *("output_config", "metadata", "stop_sequences", "cache_control"),
    },
    "chat": {
        *("model", "messages", "max_tokens", "max_completion_tokens", "tools", "tool_choice"),
        *("reasoning_effort", "reasoning"),
    },
    "responses": {"model", "input", "instructions", "max_output_tokens", "tools", "tool_choice", "reasoning", "store"},
}
"""Sampling settings and `thinking` are left out, since current models refuse them."""
RETIRED = re.compile(r"claude-(3|(sonnet|opus)-4(-\d{8})?$)")
THINKS = re.compile(r"gpt-[5-9]|o\d")
THINKS_UNASKED = re.compile(r"gpt-(5\.[6-9]|[6-9])")
TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
NOT_IN_STRICT_SCHEMAS = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems", "oneOf"}
CLAUDES_EFFORTS = (None, "low", "medium", "high", "xhigh", "max")
MOST_CACHE_MARKS = 4
LEAST_TOKENS_TO_THINK = 64


@dataclass(frozen=True)
class Account:
    """What differs from one customer to another."""

    key: str | None = None
    """The one key that is accepted. None accepts any."""
    workspace: str | None = None
    """For a key that is tied to none, the workspace that a request must name."""
    has_strict_tools: bool = True


def refusal(request: Request, account: Account) -> Answer | None:
    credential = request.headers.get("x-api-key") or request.headers.get("authorization", "").removeprefix("Bearer ")
    if not credential or account.key not in (None, credential):
        return fail(401, error=f"The key {credential} is not valid.")
    if RETIRED.search(request.model):
        return fail(404, error=f"model: {request.model} has been retired.")
    mistake = next(_mistakes(request, account), None)
    return fail(400, error=mistake) if mistake else None


def _mistakes(request: Request, account: Account) -> Iterator[str]:
    for name in sorted(request.body.keys() - FIELDS[request.api]):
        yield f"{name}: no such field is accepted."
    if not request.model:
        yield "model: is required."
    if account.workspace and request.headers.get("anthropic-workspace-id") != account.workspace:
        yield "This key belongs to no one workspace, so the request must name one in anthropic-workspace-id."
    yield from _tool_mistakes(request, account)
    check = {"messages": _messages_mistakes, "chat": _chat_mistakes, "responses": _responses_mistakes}[request.api]
    yield from check(request)


def _tool_mistakes(request: Request, account: Account) -> Iterator[str]:
    if len(set(request.tools)) < len(request.tools):
        yield "tools: two have one name."
    for at, given in enumerate(request.body.get("tools", [])):
        tool = given.get("function", given)
        schema = tool.get("input_schema" if request.api == "messages" else "parameters") or {}
        if not TOOL_NAME.fullmatch(tool["name"]):
            yield f"tools.{at}.name: must match {TOOL_NAME.pattern}."
        if schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf"}:
            yield f"tools.{at}: the schema must be one object."
        if "strict" in tool and not account.has_strict_tools:
            yield f"tools.{at}.custom.strict: no such field is accepted."
        if tool.get("strict", request.api == "responses"):
            yield from (f"tools.{at}: {each}" for each in _schema_mistakes(schema, request.api))


def _schema_mistakes(schema: Json, api: Api) -> Iterator[str]:
    properties = schema.get("properties", {})
    for keyword in sorted(schema.keys() & NOT_IN_STRICT_SCHEMAS):
        yield f"{keyword} cannot be enforced."
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        yield "every object must set additionalProperties to false."
    if api != "messages" and set(schema.get("required", [])) != set(properties):
        yield "every property must be required."
    for inner in [*properties.values(), *schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]:
        yield from _schema_mistakes(inner, api)


def _messages_mistakes(request: Request) -> Iterator[str]:
    body, turns = request.body, request.body.get("messages", [])
    if "anthropic-version" not in request.headers and "anthropic_version" not in body:
        yield "anthropic-version: is required."
    if body.get("max_tokens", 0) < 1:
        yield "max_tokens: must be at least 1."
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "tool_choice: this model cannot be forced to use a tool."
    if body.get("output_config", {}).get("effort") not in CLAUDES_EFFORTS:
        yield "output_config.effort: must be low, medium, high, xhigh or max."
    if json.dumps(body).count('"cache_control": {') > MOST_CACHE_MARKS:
        yield f"At most {MOST_CACHE_MARKS} blocks may have cache_control."
    if not turns or turns[-1]["role"] != "user":
        yield "messages: must end with a turn of the user's."
    for at, turn in enumerate(turns):
        blocks = _blocks(turn)
        if not blocks or any(each["type"] == "text" and not each["text"].strip() for each in blocks):
            yield f"messages.{at}: holds an empty text."
    nothing: Json = {"content": []}
    for at, (before, turn) in enumerate(pairwise([nothing, *turns])):
        called = {each["id"] for each in _blocks(before) if each["type"] == "tool_use"}
        if called != {each["tool_use_id"] for each in _blocks(turn) if each["type"] == "tool_result"}:
            yield f"messages.{at}: must hold a tool_result for each tool_use of the turn before, and no other."


def _blocks(turn: Json) -> list[Json]:
    content: str | list[Json] = turn["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _chat_mistakes(request: Request) -> Iterator[str]:
    body, model, turns = request.body, request.model, request.body.get("messages", [])
    thinks = body.get("reasoning_effort", "medium" if THINKS_UNASKED.match(model) else "none") != "none"
    if not turns:
        yield "messages: is empty."
    if THINKS.match(model) and "max_tokens" in body:
        yield "max_tokens: this model takes max_completion_tokens."
    if model.startswith("gpt-4") and "reasoning_effort" in body:
        yield "reasoning_effort: this model takes none."
    if THINKS.match(model) and thinks and body.get("tools"):
        yield f"{model} cannot think and use tools here. Use /v1/responses, or set reasoning_effort to 'none'."
    if THINKS.match(model) and body.get("max_completion_tokens", LEAST_TOKENS_TO_THINK) < LEAST_TOKENS_TO_THINK:
        yield "The message could not be finished within max_completion_tokens."
    called = [call["id"] for turn in turns for call in turn.get("tool_calls", [])]
    if sorted(called) != sorted(turn["tool_call_id"] for turn in turns if turn["role"] == "tool"):
        yield "messages: each tool call needs one tool message."


def _responses_mistakes(request: Request) -> Iterator[str]:
    items = request.body.get("input", [])
    called, answered = (
        sorted(item["call_id"] for item in items if item.get("type") == kind)
        for kind in ("function_call", "function_call_output")
    )
    if not items:
        yield "input: is empty."
    if called != answered:
        yield "input: each function_call needs one function_call_output."
