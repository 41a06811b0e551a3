"""The records in Redis: a case that waits for a worker, one attempt at it, and how the fleet left it."""

from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from shared.case import Ending, FrozenModel, Row, State
from shared.gateway.schemas import RepairRequest, RepairResult, Ticket
from shared.traits import Correction
from shared.verdict import Briefing, Usage, Verdict

Stage = Literal["claim", "analyse", "diagnose", "resolve", "escalate", "park"]
"""`park` carries out the endings that neither resolve nor escalate: a question, an approval, a plain release."""

HandOverReason = Literal["unanswered", "reopened", "denied", "unapproved", "restless", "urgent_unapproved"]
"""Why a case goes to a person whatever an engine makes of it."""


class Entry(FrozenModel):
    """A case in the backlog."""

    format: Literal[1] = 1
    row: Row
    first_seen: float
    requeued: bool = False
    """An operator asked for it, so the fleet's own earlier hand-over does not stand in the way."""
    comments: int | None = None
    """How many the case had when an operator asked for it."""


class Write(FrozenModel):
    """A desk write, before it has an `agent_id` and a `request_id`."""

    operation: str
    fields: dict[str, Any]


class Pending(FrozenModel):
    """The exact request that may already be with the desk."""

    write: Write
    body: dict[str, Any]
    at: float
    failed: int = 0
    landed: bool = False
    """The desk knows this request, so sending it again only fetches its answer."""


class RepairAttempt(BaseModel):
    """One request to the gateway, which is asked again under the same key until it has a result."""

    key: UUID
    request: RepairRequest
    asked: float
    heard: float
    """When the gateway last answered."""
    probed: float
    """The last probe ended no earlier than this."""
    cleared: Ticket | None = None
    """The ticket on which the fix was told to start, and may have."""


class StartedFix(FrozenModel):
    calls: list[str]
    ran: bool
    """False while nobody knows whether it ran to its end."""


class Event(FrozenModel):
    at: float
    what: str
    detail: str = ""


class Run(BaseModel):
    """One attempt at one case. This record is the truth; a Celery message is only a hint to look at it."""

    model_config = ConfigDict(defer_build=True)

    format: Literal[1] = 1
    id: str
    entry: Entry
    agent_id: str
    started: float
    ended: float | None = None
    shadow: bool = False
    stage: Stage = "claim"
    subject: str = ""
    failures: int = 0
    """Failed runs of this case in a row, this one included once it fails."""
    delays: int = 0
    """Runs in a row that gave the case back through no fault of its own."""
    awaits_runbook: str | None = None
    """The case was given back unclaimed, because the gateway cannot run this runbook now."""
    errand: HandOverReason | None = None
    was_waiting: bool = False
    """The fleet had asked something, so it does not ask again."""

    waived: int | None = None
    """An operator who told the fleet to go on had this many of the comments before them."""

    claimed: bool = False
    claim_asked: float = 0
    lease_lost: bool = False
    lease_seconds: int = 0
    state: State | None = None
    """What the fleet's own writes have made the case's state."""
    read_at: float = 0
    """When the case was last read. 0 when the desk has hinted that it changed."""
    beats_at_read: int = 0
    writes_since_read: list[str] = []
    version: int | None = None
    """The version that the last write's answer gave, if the fleet's own writes account for it."""

    engine: str = ""
    engine_asked: float | None = None
    round: int = 0
    """How often the case was judged again because it changed."""
    verdict: Verdict | None = None
    briefing: Briefing | None = None
    repair: RepairResult | None = None
    attempt: RepairAttempt | None = None
    fixes: dict[str, StartedFix] = {}
    """By invocation. Each must be written on the case."""
    comments_before_fix: int | None = None
    proved_at: float = 0
    """When a probe last saw health. 0 when the case has changed since."""
    recheck: RepairAttempt | None = None
    rechecks: int = 0
    relapse: RepairResult | None = None
    """A probe after the proof that did not see health."""

    ending: Ending | None = None
    """In shadow mode, the ending that the case would have had."""
    reason: str = ""
    """Why it ends so, in a sentence."""
    group: int | None = None
    """Where it was, or would be, escalated."""
    plan: list[Write] = []
    pending: Pending | None = None
    written: list[Write] = []
    said: list[str] = []
    """A digest of each note written, so that a plan made anew does not repeat one."""
    refusals: int = 0
    corrected: list[str] = []
    """Corrections that are tried once in a run."""
    corrections: list[Correction] = []
    """What this run does differently since the desk refused one of its writes."""
    released: bool = False
    may_hold_lease: bool = False
    """The run gave up while it held a claim, or while one was unanswered."""

    usage: Usage = Usage()
    requests: int = 0
    events: list[Event] = []


class CaseState(FrozenModel):
    """How the fleet last left a case. It saves reading the case again; the marks on the desk say the same."""

    format: Literal[1] = 1
    entry: Entry
    """Its row is the case as last seen."""
    status: Ending | Literal["left", "shadow"]
    """`left`: not the fleet's to work, as the case stood then."""
    at: float
    """When the case came to this status."""
    checked: float
    """When the fleet last read or wrote it."""
    current: bool = True
    """False while the row is from before the fleet's own writes, so that a change may be no more than those."""
    comments: int = 0
    """How many the fleet has taken into account."""
    words: str = ""
    """A digest of the subject and description that it took into account."""
    least_version: int | None = None
    """The case's version is never below this, unless the desk is restored from a backup."""
    read_updated: float | None = None
    """Its `updated` when it was last read, if the fleet has written to it since."""
    # What a failed run passes on to the next.
    errand: HandOverReason | None = None
    was_waiting: bool = False
    waived: int | None = None
    said: list[str] = []
    awaits_runbook: str | None = None
    holds_lease: bool = False
    """A claim of the fleet's may stand, for its release was not accepted."""
    failures: int = 0
    delays: int = 0
    note: str = ""
    """What a person needs to know: the question to send, or the cause of the failure."""
    question_sent: bool = False

    def with_row(self, **facts: Any) -> "CaseState":
        entry = self.entry.model_copy(update={"row": self.entry.row.model_copy(update=facts)})
        return self.model_copy(update={"entry": entry})
