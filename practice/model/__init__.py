"""A scripted model on loopback. It speaks Anthropic's Messages API, and OpenAI's chat completions and Responses."""

from practice.model.rules import Account
from practice.model.script import (
    CUT_OFF,
    HANG,
    MONTHLY_CAP,
    OVERLOADED,
    REFUSAL,
    TRICKLE,
    Answer,
    Request,
    Script,
    call,
    fail,
    say,
    verdict,
)
from practice.model.server import ScriptedModel

__all__ = [
    "CUT_OFF",
    "HANG",
    "MONTHLY_CAP",
    "OVERLOADED",
    "REFUSAL",
    "TRICKLE",
    "Account",
    "Answer",
    "Request",
    "Script",
    "ScriptedModel",
    "call",
    "fail",
    "say",
    "verdict",
]
