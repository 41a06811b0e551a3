"""What the fleet and the gateway say to each other about repairs."""

from collections.abc import Mapping
from typing import Literal

from shared.frozen_model import FrozenModel

HELD_PROBES = 3
"""The fewest healthy probes after a fix that make a proof."""

ProbeReading = Literal["faulty", "healthy"]


def call_text(tool: str, args: Mapping[str, str]) -> str:
    """A tool's call, as notes and alerts name it."""
    return f"{tool}({', '.join(args.values())})"


class RepairRequest(FrozenModel):
    runbook: str
    params: dict[str, str]
    case: str
    """The case's number."""
    first_seen: float
    """When the fleet first saw the case, by the fleet's clock."""
    filed: float | None = None
    """When the case was filed, by the desk's clock. It tells apart two cases that were given one number."""
    probe_only: bool = False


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

    @property
    def fixes(self) -> list[ToolRun]:
        return [step for step in self.steps if step.role == "fix"]

    @property
    def is_proof(self) -> bool:
        """A probe saw the fault, the fix ran, every probe since the target settled saw health, and it is journalled."""
        if self.outcome != "proved" or self.audit is None or not self.fixes:
            return False
        saw_fault = self.steps[0].saw == "faulty"
        held = [step.saw for step in self.steps[-HELD_PROBES:]] == ["healthy"] * HELD_PROBES
        return saw_fault and held and all(fix.ok for fix in self.fixes)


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


class GatewayState(FrozenModel):
    paused: bool
    runbooks: tuple[str, ...] = ()
    distrusted: tuple[str, ...] = ()
    """Runbooks that have lost their trust and need approval again."""


class Unresolved(FrozenModel):
    """A repair or an agent's run whose effects nobody knows."""

    invocation: str
    case: str | None
    runbook: str | None
    agent: str | None
    steps: tuple[tuple[str, dict[str, str]], ...]
    """The fix that was started. Empty for an agent, whose journal says what it did."""
    started: float
