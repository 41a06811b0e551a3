"""What the gateway and the console say to each other about a link."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from gateway.consent.terms import PlanSummary
from shared.frozen_model import FrozenModel

LINK_PATH = "/link/"
"""A mailed link is `console.url`, this, and a token."""
TOKEN = r"[0-9a-f]{48}"
"""Only letters and digits, which no mail program takes for the end of a link."""
MOST_REASON = 500

LinkKind = Literal["approval", "secret"]
InvitationState = Literal[
    "open",
    "used",  # By this person.
    "settled",  # By somebody else's decision.
    "withdrawn",  # The plan or its approvers changed, or a newer password was set.
    "expired",
    "undeliverable",
]
LinkResult = Literal["approved", "denied", "shown"]


class LinkAnswer(FrozenModel):
    """The body of a POST to a link. A password's link needs no decision."""

    decision: Literal["approve", "deny"] | None = None
    reason: str = Field("", max_length=MOST_REASON * 8)


class LinkView(FrozenModel):
    kind: LinkKind
    state: InvitationState
    case: str
    language: str | None
    """The person's own, if the directory has one."""
    desk_language: str
    result: LinkResult | None = None
    """What this very request did."""
    person: str = ""
    """Whom the link was sent to. This and the rest are left out once the link is dead."""
    summary: PlanSummary | None = None
    """Of its changes, only those that this person decides on."""
    approved_by: tuple[str, ...] = ()
    expires: datetime | None = None
    """In the desk's time zone."""
    is_final: bool = False
    """This request's decision was the last that the case waited for."""
    account: str = ""
    secret: str | None = Field(None, repr=False)
