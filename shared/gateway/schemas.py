"""What the fleet and the gateway say to each other about repairs and requests."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field

from shared.frozen_model import FrozenModel
from shared.gateway.holds import Held
from shared.gateway.incidents import IncidentSummary

HELD_PROBES = 3
"""The fewest healthy probes after a fix that make a proof."""

MAX_SUBJECT = 300
MAX_EXCERPT = 2000

ProbeReading = Literal["faulty", "healthy"]
Params = dict[str, str | list[str]]
"""A person or a group is given in the case's own words, and a date as 2027-01-31."""


def call_text(tool: str, args: Mapping[str, str]) -> str:
    """A tool's call, as notes and alerts name it."""
    return f"{tool}({', '.join(filter(None, args.values()))})"


class RequestContext(FrozenModel):
    """What approvers are shown of the case. None of it is consent."""

    requester: str = Field("", max_length=MAX_SUBJECT)
    """As the desk's metadata gives them: an address if it has one."""
    subject: str = Field("", max_length=MAX_SUBJECT)
    excerpt: str = Field("", max_length=MAX_EXCERPT)
    """The requester's text, with secrets redacted."""
    language: str = Field("es", max_length=20)


class RepairRequest(FrozenModel):
    runbook: str
    params: Params
    case: str
    """The case's number."""
    first_seen: float
    """When the fleet first saw the case, by the fleet's clock."""
    filed: float | None = None
    """When the case was filed, by the desk's clock. It tells apart two cases that were given one number."""
    requester: str | None = None
    """Who filed the case, by the desk's word. It goes into the audit log, and decides nothing."""
    probe_only: bool = False
    takes_proof: bool | None = None
    """With `probe_only`: if another report's repair is proved for this case's outage, the outcome is `proved`."""
    context: RequestContext | None = None
    """For a request, and for a repair whose runbook names approvers."""

    @property
    def language(self) -> str:
        """The language in which a refusal is explained."""
        return self.context.language if self.context else "en"


class Ticket(FrozenModel):
    """The gateway's word that a fix is ready, and waits to be cleared."""

    boot: str
    """The gateway process that issued it."""
    issued: float
    """By that process's monotonic clock."""
    target: str
    remember_seconds: float
    """For how long a second fix of this target would be a repeat."""


class ClearedFix(FrozenModel):
    """A fix that the fleet has told a gateway process to start."""

    invocation: str
    boot: str
    age: float


class Clearance(FrozenModel):
    """The fleet's word that the fix may start, if it does so within `seconds` of the ticket's issue."""

    ticket: Ticket
    seconds: float
    earlier: tuple[ClearedFix, ...] = ()
    """The target's recent fixes. A gateway that has no record of one is not the gateway that was asked."""


RepairOutcome = Literal[
    "proved",  # Faulty, repaired, healthy: by this run, or by an earlier one plus a fresh probe.
    "faulty",  # Only for `probe_only`: the repair would have run.
    "healthy",  # The probe found no fault.
    "inconclusive",  # The probe failed or matched neither pattern, so nothing was repaired.
    "failed",  # The repair was tried and is not proved: a step failed, or the probe did not turn healthy.
    "cooling",  # The fault is there, but this target was repaired too recently to try again.
    "recurring",  # The fault is there, and this target has had all its repairs for the week.
    "unknown",  # A repair of this target started, and nobody knows how it ended.
    "needs_approval",
    "refused",  # By policy, by an argument's type, or by an operator's denial.
    "paused",
    "scheduled",  # The request is approved and its day has not come, or the fix is `held`.
    "unclear",  # Some words of the request name no one entry of the directory. Nobody was asked.
    "partial",  # Some parts of the request are done and proved, and the others were denied, refused or failed.
]


class ToolRun(FrozenModel):
    role: Literal["probe", "fix"]
    tool: str
    args: dict[str, str]
    ok: bool
    output: str
    saw: ProbeReading | None = None
    at: str
    """RFC 3339, by the gateway's clock."""


class Audit(FrozenModel):
    run_id: str
    path: str
    public_key: str


def shows_proof(steps: Sequence[ToolRun]) -> bool:
    """A probe saw the fault, the fix ran, and every probe since the target settled saw health."""
    fixes = [step for step in steps if step.role == "fix"]
    if not fixes or not all(fix.ok for fix in fixes):
        return False
    return steps[0].saw == "faulty" and [step.saw for step in steps[-HELD_PROBES:]] == ["healthy"] * HELD_PROBES


class DirectoryEntry(FrozenModel):
    """A person or a group of the directory."""

    dn: str
    name: str
    account: str = ""
    mail: str = ""
    description: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.account})" if self.account else self.name


class ApproverAnswer(FrozenModel):
    """Somebody who is asked to approve, and what they have said."""

    name: str
    account: str = ""
    """Empty for an operator."""
    mail: str = ""
    decision: Literal["approved", "denied"] | None = None
    reason: str = ""


class Unclear(FrozenModel):
    """Words of a case that a technician or the requester must settle."""

    case: str
    param: str
    """The runbook's parameter, or `requester`."""
    type: Literal["person", "group", "date"]
    words: str
    level: str = ""
    candidates: tuple[DirectoryEntry, ...] = ()
    """Empty if nothing in the directory is like the words, and for a date that cannot be meant."""


class RememberedGroup(FrozenModel):
    """An operator's word that these words, with this level, mean this group."""

    words: str
    level: str = ""
    group: str
    """Its distinguished name."""
    case: str
    """The case for which it was picked."""


PartState = Literal[
    "done",  # Missing, granted, and proved.
    "extended",  # The person had it until an earlier day, and that end was moved or lifted.
    "already",  # It was so before, and was left alone.
    "missing",  # Only for `probe_only`.
    "waiting",  # For an approver.
    "approved",  # It waits for its day, or for the approvers of the other parts.
    "denied",
    "refused",  # It may not be touched, or policy forbids it.
    "inconclusive",  # Its probe failed, or showed neither state.
    "failed",
    "unknown",
]


class RequestPart(FrozenModel):
    """One thing that a request asks for: one person, and one group if it is about access."""

    what: str
    """In no language, such as `Luis Vega (luis.vega): FS-Compras-RO`. The runbook's title says what is done to it."""
    state: PartState
    detail: str = ""
    person: DirectoryEntry | None = None
    group: DirectoryEntry | None = None
    approvers: tuple[ApproverAnswer, ...] = ()
    """Empty while it waits means that an operator decides. Empty when it is done means one's own unlock."""
    secret_to: DirectoryEntry | None = None
    """Who gets the link to the new password."""
    steps: tuple[ToolRun, ...] = ()
    shared_with: str | None = None
    """The number of the other case that had it done."""

    @property
    def is_proved(self) -> bool:
        if self.state == "extended":
            return bool(self.steps) and self.steps[-1].saw == "healthy"
        return self.state == "done" and shows_proof(self.steps)


class RepairResult(FrozenModel):
    outcome: RepairOutcome
    detail: str = ""
    steps: tuple[ToolRun, ...] = ()
    """In order. With a shared repair, that run's steps come first."""
    audit: Audit | None = None
    shared_with: str | None = None
    """The number of the other case whose repair, proved or failed, this outcome rests on."""
    shared_audit: Audit | None = None
    fixed_in: str | None = None
    """The invocation that started the fix which this outcome rests on."""
    approval: str | None = None
    """The id of the approval that it waits for, or ran on."""
    approvers: tuple[ApproverAnswer, ...] = ()
    """Everybody who was asked, or with `probe_only` would be, over all parts."""
    parts: tuple[RequestPart, ...] = ()
    """What a request asks for, and how each thing stands. A repair has none."""
    unclear: tuple[Unclear, ...] = ()
    on: str | None = None
    """The request's day, as 2027-01-31, if it names one."""
    until: str | None = None
    """The last day of the access, after which the gateway takes it back."""
    held: Held | None = None
    """The hold, or the runbook's hours, for which a `scheduled` fix waits."""
    incident: IncidentSummary | None = None
    """The outage that the case reports. A request has none."""

    @property
    def fixes(self) -> list[ToolRun]:
        return [step for step in self.steps if step.role == "fix"]

    @property
    def is_proof(self) -> bool:
        """A probe saw the fault, the fix ran, every probe since the target settled saw health, and it is journalled."""
        if self.outcome != "proved" or self.audit is None:
            return False
        if not self.parts:
            return shows_proof(self.steps)
        changed = [part for part in self.parts if part.state != "already"]
        return bool(changed) and all(part.is_proved for part in changed)


class Approval(FrozenModel):
    id: str
    case: str | None
    runbook: str | None
    steps: tuple[tuple[str, dict[str, str]], ...]
    """Exactly what will run: each tool with its arguments."""
    status: Literal["pending", "approved", "denied", "expired", "used"]
    created: float
    expires: float
    decided: float | None = None
    agent: str | None = None
    """The agent that asks, for an approval that belongs to no case."""
    by_consent: bool = False
    """It is a request's, or its runbook names approvers."""
    approvers: tuple[ApproverAnswer, ...] = ()
    """Who has decided, and who is asked now."""
    needs_operator: bool = False
    """With `by_consent`: there is nobody to ask for some part, so an operator decides it."""


class ScheduledCase(FrozenModel):
    """An approved request that waits for its day, or a fix that is held."""

    case: str
    runbook: str
    day: str
    is_due: bool
    held: Held | None = None
    """What the case was told that it waits for. `day` is then the day on which that ends."""


class GatewayState(FrozenModel):
    paused: bool
    runbooks: tuple[str, ...] = ()
    distrusted: tuple[str, ...] = ()
    """Runbooks that have lost their trust and need approval again."""
    unavailable: dict[str, str] = {}
    """Runbooks that cannot run for now, each with the reason."""
    editions: dict[str, str] = {}
    """The digest of each runbook that is in force."""
    broken_edit: str = ""
    """What is wrong with the project's files, which are therefore not in force as they are."""


class Unresolved(FrozenModel):
    """A repair or an agent's run whose effects nobody knows."""

    invocation: str
    case: str | None
    runbook: str | None
    agent: str | None
    steps: tuple[tuple[str, dict[str, str]], ...]
    """The fix that was started. Empty for an agent, whose journal says what it did."""
    started: float
