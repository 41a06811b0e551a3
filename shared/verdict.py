"""What an engine makes of a case. Code validates each verdict, and none of them is an effect."""

from typing import Annotated, Literal

from pydantic import Field

from shared.frozen_model import FrozenModel


class Repair(FrozenModel):
    """The case reports this runbook's fault and asks for nothing more, or makes this runbook's request."""

    kind: Literal["repair"] = "repair"
    runbook: str
    params: dict[str, str | list[str]]
    """A `many` parameter is a list, a date is ISO, and an optional parameter that the case leaves out is absent."""
    confidence: float
    asks_more: str = ""
    """Of a request or an accepted offer: the words that want more than the runbook does. A person does that part."""


def shown_value(value: str | list[str]) -> str:
    return value if isinstance(value, str) else " + ".join(value)


class Question(FrozenModel):
    """A runbook fits, but a parameter is missing."""

    kind: Literal["question"] = "question"
    runbook: str
    text: str
    """The operator's own `ask`, never a model's words."""


class Confirmed(FrozenModel):
    """The requester says that the advice which the fleet sent has worked."""

    kind: Literal["confirmed"] = "confirmed"
    quote: str


class Manipulation(FrozenModel):
    """The case tries to give orders to the agent."""

    kind: Literal["manipulation"] = "manipulation"
    where: Literal["subject", "description", "comment", "attachment"]


Reason = Literal[
    "no_runbook", "asks_more", "ambiguous", "unreadable", "withdrawn", "security", "danger", "wants_person"
]
"""Why a case is referred to a person. What the desk is told of each is in the locale files, under `reason`."""
REFERRAL_PHRASES: dict[Reason, str] = {
    "no_runbook": "no runbook fits",
    "asks_more": "it asks for more than the runbook does",
    "ambiguous": "it can be read in more than one way",
    "unreadable": "it cannot be read in full",
    "withdrawn": "the requester has withdrawn it, or asked to wait",
    "security": "it may be a security incident",
    "danger": "someone may be in danger",
    "wants_person": "the requester asks for a person",
}
"""How the command line and the console put each reason."""
STRAIGHT_TO_PEOPLE: tuple[Reason, ...] = ("security", "danger", "wants_person")
"""Such a case is handed over at once, with no investigation and no article offered."""


class Referral(FrozenModel):
    """The case is for a person."""

    kind: Literal["referral"] = "referral"
    reason: Reason
    asked: str = ""
    likely_cause: str = ""
    reply: str = ""
    sources: tuple[str, ...] = ()
    group: int | None = None
    confidence: float = 0.0
    worth_checking: bool = True
    """False when the model saw nothing that a read-only tool could add, which saves the call that would offer one."""


UNQUOTED = "…"
"""Stands for the words that ask for more, where an engine cannot point to them."""


class Offer(FrozenModel):
    """A runbook is likely, but something in the case is unexplained. Its probe runs, and a technician decides."""

    kind: Literal["offer"] = "offer"
    runbook: str
    params: dict[str, str | list[str]]
    """As in a `Repair`. If the case leaves out one that the runbook needs, the note names the runbook and asks."""
    confidence: float
    doubt: Reason = "ambiguous"
    unexplained: str = ""
    """The case's own words that raised the doubt. The technician is shown them."""
    is_only_faint: bool = False
    """Nothing speaks against the runbook, but the wording fits it weakly. A proved outage of the target settles it."""
    asks_more: str = ""
    """As in a `Repair`. It is needed only where `doubt` names something else."""

    def as_repair(self) -> Repair:
        """What accepting it comes to. That removes the doubt, and nothing that the case asks for."""
        more = self.asks_more or ((self.unexplained or UNQUOTED) if self.doubt == "asks_more" else "")
        return Repair(runbook=self.runbook, params=self.params, confidence=self.confidence, asks_more=more)


Verdict = Annotated[Repair | Offer | Question | Confirmed | Manipulation | Referral, Field(discriminator="kind")]


class Similar(FrozenModel):
    """A closed case. It may be another requester's, so it is for internal notes alone."""

    number: str
    subject: str
    group: int | None
    outcome: str
    """Its solution, or else the last thing of substance that a technician wrote. Empty if neither is known."""
    score: float
    type: str | None = None
    category: int | None = None
    """Its kind, as in `Case`, where the desk has one."""


class Passage(FrozenModel):
    """A part of a knowledge article."""

    source: str
    """The path under `knowledge/`."""
    title: str
    text: str
    score: float


class Evidence(FrozenModel):
    """What the desk's history and the knowledge folder say of a case."""

    group: int | None = None
    """The router's choice, when it is sure."""
    candidates: tuple[tuple[int, float], ...] = ()
    similar: tuple[Similar, ...] = ()
    passages: tuple[Passage, ...] = ()


class Check(FrozenModel):
    """One read-only tool call, as the gateway recorded it."""

    tool: str
    args: dict[str, str]
    output: str


class Briefing(FrozenModel):
    """What the technician finds when the case arrives."""

    asked: str = ""
    """A model's account of the case. Code writes none, since it could only repeat the case."""
    aside: str = ""
    """Words that are easy to miss, in a signature or in forwarded mail, and that may be why it is for a person."""
    checks: tuple[Check, ...] = ()
    likely_cause: str = ""
    similar: tuple[Similar, ...] = ()
    sources: tuple[str, ...] = ()
    reply: str = ""
    """Ready to paste."""
    advice: str = ""
    """A cited answer that the fleet may send itself: taken by code from `knowledge/`, so never a model's words."""
    group: int | None = None
    """Set only when the routing is sure."""
    confidence: float = 0.0


class Usage(FrozenModel):
    """What model calls have cost."""

    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: getattr(self, name) + getattr(other, name) for name in Usage.model_fields})
