"""What a scripted model is asked, and the answers that a script is made of."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import unquote

Json = dict[str, Any]
Api = Literal["messages", "chat", "responses"]


@dataclass(frozen=True)
class Answer:
    text: str = ""
    calls: tuple[tuple[str, Any], ...] = ()
    stop_reason: str | None = None
    """In Anthropic's words. By default `tool_use` or `end_turn`."""
    status: int = 200
    error: str = "scripted failure"
    error_code: str = ""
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
    def api(self) -> Api:
        if self.path.endswith("/chat/completions"):
            return "chat"
        return "responses" if self.path.endswith("/responses") else "messages"

    @property
    def model(self) -> str:
        """Vertex, and Bedrock's older endpoint, name it in the path."""
        in_path = re.search(r"/models?/([^/]+)(/invoke|:rawPredict)$", self.path)
        return unquote(in_path[1]) if in_path else str(self.body.get("model", ""))

    @property
    def text(self) -> str:
        """Every message, as JSON."""
        return json.dumps(self.body["input" if self.api == "responses" else "messages"], ensure_ascii=False)

    @property
    def tools(self) -> list[str]:
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]


Script = Answer | Callable[[Request], Answer]


def say(text: str, **more: Any) -> Answer:
    return Answer(text=text, **more)


def call(tool: str, arguments: Any, **more: Any) -> Answer:
    return Answer(calls=((tool, arguments),), **more)


def fail(status: int, retry_after: float | None = None, **more: Any) -> Answer:
    return Answer(status=status, headers={} if retry_after is None else {"Retry-After": str(retry_after)}, **more)


def verdict(*, delay: float = 0, stop_reason: str | None = None, **fields: Any) -> Answer:
    """A well-formed verdict for the fleet: a hand-over, but for the `fields` given."""
    whole = {"decision": "person", "reason": "no_runbook", "runbook": "", "params": [], "quote": "", "confidence": 0.95}
    whole |= {"asked": "", "likely_cause": "", "reply": "", "sources": [], "worth_checking": False, "group": None}
    if fields.get("decision") == "runbook":
        whole["reason"] = "none"
    whole |= fields
    if isinstance(whole["params"], dict):
        whole["params"] = [{"name": name, "value": value} for name, value in whole["params"].items()]
    return call("record_verdict", whole, delay=delay, stop_reason=stop_reason)


REFUSAL = Answer(stop_reason="refusal")
CUT_OFF = Answer(text="The case is about", stop_reason="max_tokens")
OVERLOADED = fail(529)
MONTHLY_CAP = fail(429, error="This month's usage is spent.", error_code="enforced_spend_limit_reached")
HANG = Answer(delay=3600)
TRICKLE = Answer(text="slowly " * 2000, trickle=True)
