"""What a technician should do first with a case that is handed over to them."""

from typing import Literal

from shared.run.reasons import EndingReason

NextStep = Literal[
    "by_hand",
    "get_approval",
    "find_cause",
    "look_elsewhere",
    "check_first",
    "read_latest",
    "read_whole",
    "see_attachments",
    "call",
    "contain",
    "make_safe",
    "confirm_withdrawal",
    "tell_denial",
    "clarify",
    "confirm_repair",
    "finish",
]
"""Each is the key of a sentence under `next` in the locale files."""

_REASONS: dict[NextStep, tuple[EndingReason, ...]] = {
    "by_hand": ("no_fix", "may_not_resolve", "gateway_down"),
    "get_approval": ("refused", "unapproved", "urgent_unapproved"),
    "find_cause": ("failed", "cooling", "recurring", "relapsed"),
    "look_elsewhere": ("healthy",),
    "check_first": ("unknown", "inconclusive"),
    "read_latest": ("disputed", "restless", "reopened", "offer_lapsed"),
    "read_whole": ("abridged",),
    "see_attachments": ("unreadable",),
    "call": ("wants_person",),
    "contain": ("security",),
    "make_safe": ("danger",),
    "confirm_withdrawal": ("withdrawn",),
    "tell_denial": ("denied", "approver_denied"),
    "clarify": ("unclear_now", "unclear_date", "unknown_requester", "unpicked"),
    "confirm_repair": ("repaired_already",),
    "finish": ("partial", "rest_remains", "left_open"),
}
NEXT_STEPS: dict[EndingReason, NextStep] = {reason: step for step, reasons in _REASONS.items() for reason in reasons}
"""A reason that is not here says nothing of what to do. The case's own evidence may."""
