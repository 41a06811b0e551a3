"""A script's answer in the shape of each API."""

import json
from typing import Any, NamedTuple

from practice.model.script import Answer, Json, Request

CHARACTERS_A_TOKEN = 4


class Counts(NamedTuple):
    fresh: int
    cached: int
    written: int
    output: int

    def in_openais_words(self, read: str, wrote: str) -> Json:
        details = {"cached_tokens": self.cached, "cache_write_tokens": self.written}
        return {read: self.fresh + self.cached + self.written, f"{read}_details": details, wrote: self.output}


class PromptCache:
    """Tools and a system prompt marked for caching count as cached once their exact bytes have been seen."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def count(self, request: Request, answer: Answer) -> Counts:
        body = request.body
        system, said = body.get("system") or body.get("instructions"), request.text
        if request.api == "chat" and body["messages"][0]["role"] == "system":
            system, said = body["messages"][0], json.dumps(body["messages"][1:], ensure_ascii=False)
        prefix = json.dumps([body.get("tools"), system], ensure_ascii=False)
        marked, seen = '"cache_control"' in prefix, prefix in self._seen
        self._seen.add(prefix)
        return Counts(
            fresh=_tokens(said) + (0 if marked else _tokens(prefix)),
            cached=_tokens(prefix) if marked and seen else 0,
            written=_tokens(prefix) if marked and not seen else 0,
            output=_tokens(answer.text + json.dumps(answer.calls)),
        )


def reply_to(request: Request, answer: Answer, number: int, cache: PromptCache) -> Json:
    if answer.status != 200:
        return _error(request, answer)
    shape = {"messages": _message, "chat": _completion, "responses": _response}[request.api]
    return {"model": request.model, **shape(answer, number, cache.count(request, answer))}


def _tokens(text: str) -> int:
    return len(text) // CHARACTERS_A_TOKEN + 1


def _stop_reason(answer: Answer) -> str:
    return answer.stop_reason or ("tool_use" if answer.calls else "end_turn")


def _error(request: Request, answer: Answer) -> Json:
    error: Json = {"type": "invalid_request_error" if answer.status == 400 else "api_error", "message": answer.error}
    if request.api != "messages":
        return {"error": error | {"code": answer.error_code or None}}
    details = {"details": {"error_code": answer.error_code}} if answer.error_code else {}
    return {"type": "error", "error": error | details}


def _message(answer: Answer, number: int, counts: Counts) -> Json:
    content: list[Json] = [{"type": "text", "text": answer.text}] if answer.text else []
    for at, (name, arguments) in enumerate(answer.calls):
        content.append({"type": "tool_use", "id": f"toolu_{number}_{at}", "name": name, "input": arguments})
    usage = {
        "input_tokens": counts.fresh,
        "cache_read_input_tokens": counts.cached,
        "cache_creation_input_tokens": counts.written,
        "output_tokens": counts.output,
    }
    opening = {"id": f"msg_{number}", "type": "message", "role": "assistant"}
    return opening | {"content": content, "stop_reason": _stop_reason(answer), "usage": usage}


def _function(name: str, arguments: Any) -> Json:
    return {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}


def _completion(answer: Answer, number: int, counts: Counts) -> Json:
    message: Json = {"role": "assistant", "content": answer.text or None}
    if answer.calls:
        message["tool_calls"] = [
            {"id": f"call_{number}_{at}", "type": "function", "function": _function(*call)}
            for at, call in enumerate(answer.calls)
        ]
    finish = {"tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}.get(_stop_reason(answer))
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": finish or "stop"}],
        "usage": counts.in_openais_words("prompt_tokens", "completion_tokens"),
    }


def _response(answer: Answer, number: int, counts: Counts) -> Json:
    output: list[Json] = [{"type": "reasoning", "id": f"rs_{number}", "summary": []}]
    if answer.text:
        output.append({"type": "message", "content": [{"type": "output_text", "text": answer.text}]})
    for at, call in enumerate(answer.calls):
        output.append({"type": "function_call", "call_id": f"call_{number}_{at}", **_function(*call)})
    cut_by = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}.get(_stop_reason(answer))
    return {
        "id": f"resp_{number}",
        "object": "response",
        "status": "incomplete" if cut_by else "completed",
        "incomplete_details": {"reason": cut_by} if cut_by else None,
        "error": None,
        "output": output,
        "usage": counts.in_openais_words("input_tokens", "output_tokens"),
    }
