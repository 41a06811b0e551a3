"""Why a case ends as it does. Each reason is also the key of its sentence in the locale files."""

from typing import Literal

from shared import verdict
from shared.run.offers import Caution

HandOverReason = Literal[
    "unanswered", "reopened", "denied", "unapproved", "restless", "urgent_unapproved", "gateway_down", "unpicked"
]
"""Why a case goes to a person whatever an engine makes of it."""

Impediment = HandOverReason | Literal["abridged"] | Caution
"""Why no repair may run on a case."""

QuestionReason = Literal["question", "still_waiting", "urgent", "sla_near", "may_not_wait", "unclear_answer"]
ProofReason = Literal["proved", "would_repair", "relapsed", "disputed"]
NoProofReason = Literal[
    "healthy", "inconclusive", "failed", "cooling", "recurring", "unknown", "needs_approval", "refused"
]

OfferReason = Literal["offered", "unprobed", "incomplete", "no_fix", "declined", "left_open"]
"""How a case ends whose runbook is only probed or offered, and how one ends whose offer was answered."""

IncidentReason = Literal["held", "held_too_long", "repaired_already"]
"""How a case ends whose fix meets a hold, and one that its incident's repair does not settle."""

RequestReason = Literal[
    "scheduled", "unclear", "unclear_now", "unclear_date", "unknown_requester", "partial", "rest_remains"
]
"""Why a request ends as no repair does."""

RewordedReason = Literal[
    "proved",
    "would_repair",
    "offered",
    "unprobed",
    "left_open",
    "needs_approval",
    "denied",
    "healthy",
    "inconclusive",
    "failed",
    "cooling",
    "recurring",
    "relapsed",
    "disputed",
    "unknown",
    "refused",
    "gateway_down",
]
"""The reasons whose sentence speaks of a fault or a repair. A request has its own, under `request.reason`."""

EndingReason = (
    Impediment
    | QuestionReason
    | ProofReason
    | NoProofReason
    | OfferReason
    | IncidentReason
    | RequestReason
    | verdict.Reason
    | Literal["manipulation", "advice", "confirmed", "may_not_resolve", "approver_denied"]
)
