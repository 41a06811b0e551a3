"""One request while it is worked: its parts, each a repair job of its own, and how each stands."""

from dataclasses import dataclass, field
from datetime import date

from gateway.approvers.lookup import entry_of
from gateway.approvers.rules import Relations
from gateway.canonical import digest
from gateway.consent.terms import Approver
from gateway.consent.vault import Vault
from gateway.directory.entries import Change, Group, Person
from gateway.invocations.invocation import Invocation
from gateway.repairs.job import RepairJob, RepairServices
from gateway.repairs.ledger import Attempt
from gateway.requests.calendar import RequestCalendar
from gateway.requests.decisions import Need, outcome_of
from gateway.requests.ends import AccessEnds
from gateway.requests.picks import Picks
from gateway.requests.records import RequestRecords
from shared.gateway.holds import Held
from shared.gateway.schemas import (
    ApproverAnswer,
    Audit,
    DirectoryEntry,
    PartState,
    RepairRequest,
    RepairResult,
    RequestPart,
)
from shared.project.runbook import Runbook

SETS_PASSWORD = ("create_account", "reset_password")


@dataclass(frozen=True)
class RequestServices:
    """The long-lived parts that requests use."""

    repairs: RepairServices
    records: RequestRecords
    picks: Picks
    calendar: RequestCalendar
    ends: AccessEnds
    vault: Vault
    shadow: bool


@dataclass(eq=False)
class WantedPart:
    """One person, with one group if the request is about access."""

    job: RepairJob
    subject: str
    """The digest of what it changes, which no other request may change meanwhile."""
    what: str
    change: Change | None
    """What it does to the directory, if anything."""
    person: Person | None = None
    group: Group | None = None
    relations: Relations = field(default_factory=Relations)
    panels: tuple[tuple[Person, ...], ...] = ()
    """Who may approve it, at each stage."""

    need: Need | None = None
    state: PartState | None = None
    detail: str = ""
    approvers: tuple[ApproverAnswer, ...] = ()
    last: Attempt | None = None
    """The target's last attempt before this request looked."""
    attempt: int | None = None
    """The ledger's row of the fix that this request started."""
    secret_to: Approver | None = None

    @property
    def key(self) -> str:
        return digest([self.job.target.probe, *(fix.fingerprint for fix in self.job.fixes)])

    @property
    def account(self) -> str:
        return self.person.account if self.person else self.job.fixes[0].args.get("account", "")

    @property
    def names(self) -> set[str]:
        """All that an operator may call its person and its group."""
        entries = [entry_of(each) for each in (self.person, self.group) if each]
        return self.job.names | {name for each in entries for name in (each.name, each.account, each.mail) if name}

    @property
    def rests_on(self) -> Attempt | None:
        return self.last if self.need in (Need.PROOF, Need.EARLIER_PROOF, Need.RULING) else None

    def end(self, state: PartState, detail: str = "") -> None:
        self.state, self.detail = state, detail

    def report(self) -> RequestPart:
        earlier, recipient = self.rests_on, self.secret_to
        return RequestPart(
            what=self.what,
            state=self.state or "failed",
            detail=self.detail,
            person=entry_of(self.person) if self.person else None,
            group=entry_of(self.group) if self.group else None,
            approvers=self.approvers,
            secret_to=_recipient_entry(recipient) if recipient else None,
            steps=(*(earlier.result.steps if earlier else ()), *self.job.tool_runs),
            shared_with=earlier.case if earlier and earlier.case != self.job.request.case else None,
        )


def _recipient_entry(recipient: Approver) -> DirectoryEntry:
    return DirectoryEntry(dn="", name=recipient.name, account=recipient.account, mail=recipient.address)


@dataclass
class RequestJob:
    services: RequestServices
    runbook: Runbook
    request: RepairRequest
    invocation: Invocation
    parts: list[WantedPart]
    stages: tuple[str, ...] = ()
    requester: Person | None = None
    on: date | None = None
    until: date | None = None
    is_own_unlock: bool = False
    approval: str | None = None
    held: Held | None = None

    @property
    def plan(self) -> str:
        """What an approval is bound to: the resolved calls, the dates and the stages, and none of the wording."""
        keys = sorted(part.key for part in self.parts)
        return digest([self.runbook.name, keys, str(self.on), str(self.until), self.stages])

    def wanted(self) -> list[WantedPart]:
        """The parts that would change something, and that nothing has ruled out."""
        return [part for part in self.parts if part.need in (Need.FIX, Need.LATER_END) and part.state != "refused"]

    def result(self) -> RepairResult:
        parts = tuple(part.report() for part in self.parts)
        earlier = next((part.rests_on for part in self.parts if part.rests_on), None)
        has_fixed = any(part.attempt is not None for part in self.parts)
        shared = None if has_fixed else earlier
        return RepairResult(
            outcome=outcome_of([part.state for part in parts]),
            detail="; ".join(f"{part.what}: {part.detail}" for part in parts if part.detail),
            steps=tuple(step for part in parts for step in part.steps),
            audit=Audit(**self.invocation.journal.audit),
            shared_with=shared.case if shared and shared.case != self.request.case else None,
            shared_audit=earlier.result.audit if earlier else None,
            fixed_in=self._fixed_in(has_fixed=has_fixed),
            approval=self.approval,
            approvers=tuple(dict.fromkeys(each for part in parts for each in part.approvers)),
            parts=parts,
            held=self.held,
            on=self.on.isoformat() if self.on else None,
            until=self.until.isoformat() if self.until else None,
        )

    def _fixed_in(self, *, has_fixed: bool) -> str | None:
        """This invocation, also if it began a fix before a restart, or else the one whose fix it rests on."""
        key = self.invocation.record.id
        earlier = [part.rests_on.invocation for part in self.parts if part.rests_on]
        if (
            has_fixed
            or key in earlier
            or any(part.need is Need.LATER_END and part.state == "extended" for part in self.parts)
        ):
            return key
        return next(iter(earlier), None)
