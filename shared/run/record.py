"""The records in Redis: a case that waits for a worker, one attempt at it, and how the fleet left it."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import ConfigDict, Field, computed_field

from shared.case import WAITS, Ending, Row
from shared.frozen_model import FrozenModel
from shared.gateway.schemas import RepairResult
from shared.run.attempts import Attempts, Terms
from shared.run.conclusion import RunConclusion
from shared.run.judgement import Judgement
from shared.run.lease import Lease
from shared.run.offers import Answer, OpenOffer
from shared.run.outbox import Outbox
from shared.run.part import Part
from shared.run.reasons import HandOverReason
from shared.run.repairs import BeforeFix, Repairs
from shared.run.transitions import END, Stage, Trigger, next_stage
from shared.run.view import CaseView
from shared.run.writes import WireWrite, digest
from shared.run.writes import Write as Write
from shared.verdict import Briefing, Usage, Verdict

MOST_EVENTS = 100


class Entry(FrozenModel):
    """A case in the backlog."""

    format: Literal[1] = 1
    row: Row
    first_seen: float
    requeued: bool = False
    """An operator asked for it, so the fleet's own earlier hand-over does not stand in the way."""
    comments: int | None = None
    """How many the case had when an operator asked for it."""
    answer: Answer | None = None
    """What an operator said to the case's offer."""
    repaired_in: str = ""
    """The invocation that has repaired the case's incident, if that is why the case is queued."""


class Event(FrozenModel):
    at: float
    what: str
    detail: str = ""


class CaseState(FrozenModel):
    """How the fleet last left a case. It saves reading the case again; the marks on the desk say the same."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    format: Literal[1] = 1
    entry: Entry
    """Its row is the case as last seen."""
    status: Ending | Literal["left", "shadow"]
    """`left`: not the fleet's to work, as the case stood then."""
    at: float
    """When the case came to this status."""
    checked: float
    """When the fleet last read or wrote it."""
    read_at: float | None = None
    """When the read was made that this record rests on. None if that was at `checked`."""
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
    hand_over: HandOverReason | None = Field(default=None, alias="errand")
    was_waiting: bool = False
    waived: int | None = None
    noted_wait: str = ""
    said: list[str] = []
    before_fix: BeforeFix | None = None
    awaits_runbook: str | None = None
    awaits_gateway_since: float | None = None
    awaits_for_thread: str = ""
    holds_lease: bool = False
    """A claim of the fleet's may stand, for its release was not accepted."""
    failures: int = 0
    hopeless: bool = False
    delays: int = 0
    note: str = ""
    """What a person needs to know: the question to send, or the cause of the failure."""
    question_sent: bool = False
    offer: OpenOffer | None = None
    """The fix that a technician may accept, on a case that was handed over."""

    def with_row(self, **facts: Any) -> "CaseState":
        entry = self.entry.model_copy(update={"row": self.entry.row.model_copy(update=facts)})
        return self.model_copy(update={"entry": entry})


class Run(Part):
    """One attempt at one case. This record is the truth; a Celery message is only a reminder to look at it."""

    format: Literal[2] = 2
    id: str
    entry: Entry
    agent_id: str
    started: float
    ended: float | None = None
    shadow: bool = False
    stage: Stage = "claim"
    """Once the run has ended, its last stage."""
    subject: str = ""
    """Empty until the case has been read."""

    terms: Terms = Terms()
    attempts: Attempts = Field(default_factory=Attempts)
    lease: Lease = Field(default_factory=Lease)
    view: CaseView = Field(default_factory=CaseView)
    judgement: Judgement = Field(default_factory=Judgement)
    repairs: Repairs = Field(default_factory=Repairs)
    conclusion: RunConclusion | None = None
    outbox: Outbox = Field(default_factory=Outbox)

    requests: int = 0
    events: list[Event] = []

    def move(self, trigger: Trigger, now: float) -> None:
        """Go where the table of transitions says. Nothing else changes the stage or ends a run."""
        target = next_stage(self.stage, trigger)
        if target == END:
            self.ended = now
        else:
            self.stage = target

    def conclude(self, ending: Ending, reason: str, plan: Sequence[Write] = (), group: int | None = None) -> None:
        """Settle on an ending in place of any earlier one. Notes that are on the case already leave the plan."""
        unsaid = [write for write in plan if digest(write) not in self.outbox.said]
        self.conclusion = RunConclusion(ending=ending, reason=reason, plan=unsaid, group=group or self.group)
        self.outbox.drop_pending()
        self.repairs.drop_recheck()

    def begin_round(self) -> None:
        """The case has changed, so the verdict, the proof and the write on its way may no longer hold."""
        self.judgement.begin_round()
        self.repairs.doubt_proof()
        self.outbox.drop_pending()

    def take_on(self, terms: Terms) -> None:
        self.terms = terms

    def hand_over(self, reason: HandOverReason) -> None:
        self.terms = self.terms.model_copy(update={"hand_over": reason})

    def inherit(self, earlier: CaseState) -> None:
        """Go on from the last run, if it left the case to be tried again or to wait. A re-queue begins afresh."""
        is_retry = earlier.status == "retry"
        if not self.entry.requeued and earlier.status in ("retry", *WAITS):
            carried = {"first_seen": earlier.entry.first_seen, "requeued": is_retry and earlier.entry.requeued}
            answer = self.entry.answer or (earlier.entry.answer if is_retry else None)
            self.entry = self.entry.model_copy(update=carried | {"answer": answer})
        if is_retry and self.entry.first_seen == earlier.entry.first_seen:
            self.terms = Terms(
                hand_over=earlier.hand_over,
                was_waiting=earlier.was_waiting,
                waived=earlier.waived,
                noted_wait=earlier.noted_wait,
            )
            self.attempts = Attempts(
                failures=earlier.failures,
                hopeless=earlier.hopeless,
                delays=earlier.delays,
                awaits_gateway_since=earlier.awaits_gateway_since,
            )
            self.outbox.note_said(earlier.said)
            self.repairs.note_before_fix(earlier.before_fix)

    def note_row(self, row: Row) -> None:
        self.entry, self.subject = self.entry.model_copy(update={"row": row}), row.subject

    def treat_as_new_case(self, now: float) -> None:
        self.entry = Entry(row=self.entry.row, first_seen=now)

    def count_requests(self, sent: int) -> None:
        self.requests += sent

    def note_event(self, event: Event) -> bool:
        """Add it to the timeline. False if it only repeats the last one."""
        if self.events and (self.events[-1].what, self.events[-1].detail) == (event.what, event.detail):
            return False
        self.events = [*self.events[: MOST_EVENTS - 1], event]
        return True

    # For those who only read a run. The computed fields are in its JSON for people, and are not stored.

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ending(self) -> Ending | None:
        return self.conclusion.ending if self.conclusion else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reason(self) -> str:
        return self.conclusion.reason if self.conclusion else ""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def group(self) -> int | None:
        return self.conclusion.group if self.conclusion else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def engine(self) -> str:
        return self.judgement.engine

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict | None:
        return self.judgement.verdict

    @computed_field  # type: ignore[prop-decorator]
    @property
    def briefing(self) -> Briefing | None:
        return self.judgement.briefing

    @computed_field  # type: ignore[prop-decorator]
    @property
    def usage(self) -> Usage:
        return self.judgement.usage

    @computed_field  # type: ignore[prop-decorator]
    @property
    def repair(self) -> RepairResult | None:
        return self.repairs.result

    @computed_field  # type: ignore[prop-decorator]
    @property
    def written(self) -> Sequence[WireWrite]:
        return self.outbox.written

    @property
    def plan(self) -> Sequence[Write]:
        return self.conclusion.plan if self.conclusion else []

    @property
    def next_write(self) -> Write | None:
        return next(iter(self.plan), None)

    @property
    def relapse(self) -> RepairResult | None:
        return self.repairs.relapse

    @property
    def claimed(self) -> bool:
        return self.lease.is_claimed
