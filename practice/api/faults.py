"""What can go wrong with one call, and the answer as it goes on the wire."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote

from practice.records import Json, LedgerEntry

Kind = Literal[
    "401",
    "429",
    "500",
    "503",
    "proxy",  # A proxy's HTML page. The desk never saw the call.
    "cut_before",
    "lease_lost",  # The case's lease runs out just before the call.
    # With the rest, the call is carried out and only its answer is harmed.
    "500_after",
    "proxy_after",
    "cut_after",
    "garbled",
    "trickle",
    "notices",
    "in_flight",
]
REFUSALS = {"401": "UNAUTHORIZED", "429": "RATE_LIMITED", "500": "INTERNAL_ERROR", "503": "SERVICE_DISABLED"}
UNHEARD = ("proxy", "cut_before")
PROXY_PAGE = b"<html><head><title>502 Bad Gateway</title></head><body><h1>Bad Gateway</h1></body></html>"
NOTICE = b'<br />\n<b>Deprecated</b>: Using ${var} in {"strings"} in <b>/var/www/mesa/Caso.php</b> on line 88<br />\n'


@dataclass
class FaultTrigger:
    """Picks calls: `times` of those that match, each with this chance. With no `times` it never stops."""

    op: str | None = None
    case: int | None = None
    times: int | None = 1
    chance: float = 1
    fired: int = 0

    def fires(self, call: LedgerEntry, dice: Callable[[], float]) -> bool:
        matches = self.op in (None, call.op, call.method) and self.case in (None, call.case)
        if not matches or self.fired == self.times or dice() >= self.chance:
            return False
        self.fired += 1
        return True

    def stop(self) -> None:
        self.times = self.fired


@dataclass(frozen=True)
class Fault:
    kind: Kind
    seconds: float
    """How long a trickle lasts, an operation stays in flight, or a 429 asks for."""


@dataclass
class RawResponse:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)
    cut: bool = False
    """The connection closes with no answer."""
    trickle_seconds: float = 0


def as_json(status: int, envelope: Json) -> RawResponse:
    return RawResponse(status, json.dumps(envelope).encode(), {"Content-Type": "application/json; charset=utf-8"})


def as_file(name: str, content: bytes) -> RawResponse:
    headers = {"Content-Type": "application/octet-stream"}
    return RawResponse(200, content, headers | {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"})


def harm(answer: RawResponse, fault: Fault) -> RawResponse:
    match fault.kind:
        case "proxy" | "proxy_after":
            return RawResponse(502, PROXY_PAGE, {"Content-Type": "text/html"})
        case "cut_before" | "cut_after":
            answer.cut = True
        case "garbled":
            answer.body = answer.body[: len(answer.body) // 2]
        case "trickle":
            answer.trickle_seconds = fault.seconds
        case "notices":
            answer.body, answer.headers["Content-Type"] = NOTICE + answer.body + NOTICE, "text/html; charset=UTF-8"
    return answer
