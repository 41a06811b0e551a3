"""A scripted model on loopback. It speaks Anthropic's Messages API and OpenAI's chat completions."""

import json
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]
CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Answer:
    text: str = ""
    calls: tuple[tuple[str, Any], ...] = ()
    stop_reason: str | None = None
    """In Anthropic's words. By default `tool_use` or `end_turn`."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None
    """Sent in place of a well-formed reply."""
    delay: float = 0
    trickle: bool = False


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]
    body: Json

    @property
    def text(self) -> str:
        """Every message, as JSON."""
        return json.dumps(self.body["messages"], ensure_ascii=False)

    @property
    def tools(self) -> list[str]:
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]


Script = Answer | Callable[[Request], Answer]


def say(text: str, **more: Any) -> Answer:
    return Answer(text=text, **more)


def call(tool: str, arguments: Any, **more: Any) -> Answer:
    return Answer(calls=((tool, arguments),), **more)


def fail(status: int, retry_after: float | None = None) -> Answer:
    return Answer(status=status, headers={} if retry_after is None else {"Retry-After": str(retry_after)})


def verdict(*, delay: float = 0, stop_reason: str | None = None, **fields: Any) -> Answer:
    """A well-formed verdict for the fleet: a hand-over, but for the `fields` given."""
    whole = {"decision": "person", "reason": "no_runbook", "runbook": "", "params": [], "quote": "", "confidence": 0.95}
    whole |= {"asked": "", "likely_cause": "", "reply": "", "sources": [], "worth_checking": False, "group": None}
    whole |= fields
    if isinstance(whole["params"], dict):
        whole["params"] = [{"name": name, "value": value} for name, value in whole["params"].items()]
    return call("record_verdict", whole, delay=delay, stop_reason=stop_reason)


REFUSAL = Answer(stop_reason="refusal")
CUT_OFF = Answer(text="The case is about", stop_reason="max_tokens")
OVERLOADED = fail(529)
HANG = Answer(delay=3600)
TRICKLE = Answer(text="slowly " * 2000, trickle=True)


class ScriptedModel:
    """Gives the answers of `script` in order, and then `default` for ever."""

    def __init__(self, *script: Script, default: Script | None = None, port: int = 0) -> None:
        self.script = deque(script)
        self.default = default or say("ok")
        self.requests: list[Request] = []
        self.stopping = threading.Event()
        self._prefixes: set[str] = set()
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), name="scripted-model", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def environment(self, provider: str = "anthropic") -> dict[str, str]:
        url = self.url if provider == "anthropic" else f"{self.url}/v1"
        return {f"{provider.upper()}_API_KEY": "practice-key", f"{provider.upper()}_BASE_URL": url}

    def answer(self, request: Request) -> tuple[Answer, bytes]:
        with self._lock:
            self.requests.append(request)
            step = self.script.popleft() if self.script else self.default
            number = len(self.requests)
        answer = step(request) if callable(step) else step
        if answer.body is not None:
            return answer, answer.body
        if answer.status != 200:
            reply: Json = {"type": "error", "error": {"type": "api_error", "message": "scripted failure"}}
        elif request.path.endswith("/chat/completions"):
            reply = _completion(answer, request, number)
        else:
            reply = _message(answer, request, number, self._usage(request, answer))
        return answer, json.dumps(reply).encode()

    def _usage(self, request: Request, answer: Answer) -> Json:
        """Tools and a system prompt marked for caching count as cached once their exact bytes have been seen."""
        prefix = json.dumps([request.body.get("tools"), request.body.get("system")], ensure_ascii=False)
        marked, seen = '"cache_control"' in prefix, prefix in self._prefixes
        self._prefixes.add(prefix)
        return {
            "input_tokens": _tokens(request.text) + (0 if marked else _tokens(prefix)),
            "cache_read_input_tokens": _tokens(prefix) if marked and seen else 0,
            "cache_creation_input_tokens": _tokens(prefix) if marked and not seen else 0,
            "output_tokens": _tokens(answer.text + json.dumps(answer.calls)),
        }


def _tokens(text: str) -> int:
    return len(text) // CHARACTERS_A_TOKEN + 1


def _stop_reason(answer: Answer) -> str:
    return answer.stop_reason or ("tool_use" if answer.calls else "end_turn")


def _message(answer: Answer, request: Request, number: int, usage: Json) -> Json:
    content: list[Json] = [{"type": "text", "text": answer.text}] if answer.text else []
    for at, (name, arguments) in enumerate(answer.calls):
        content.append({"type": "tool_use", "id": f"toolu_{number}_{at}", "name": name, "input": arguments})
    opening = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request.body["model"]}
    return opening | {"content": content, "stop_reason": _stop_reason(answer), "usage": usage}


def _completion(answer: Answer, request: Request, number: int) -> Json:
    message: Json = {"role": "assistant", "content": answer.text or None}
    for at, (name, arguments) in enumerate(answer.calls):
        function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
        message.setdefault("tool_calls", []).append(
            {"id": f"call_{number}_{at}", "type": "function", "function": function}
        )
    finish = {"tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}.get(_stop_reason(answer))
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "model": request.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish or "stop"}],
        "usage": {"prompt_tokens": _tokens(request.text), "completion_tokens": _tokens(json.dumps(message))},
    }


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024
    model: ScriptedModel


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # A client that gives up is the point of several scripts.
            super().handle()

    def do_POST(self) -> None:
        model = self.server.model
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer, reply = model.answer(Request(self.path, headers, body))
        if model.stopping.wait(answer.delay):
            self.close_connection = True
            return
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(reply), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        while answer.trickle and reply and not model.stopping.wait(0.05):
            self.wfile.write(reply[:1])
            reply = reply[1:]
        self.wfile.write(reply)

    def log_message(self, format: str, *args: Any) -> None:
        pass
