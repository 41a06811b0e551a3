"""What the fleet and the gateway say to each other about repairs."""

from typing import Literal

from shared.case import Value


class RepairRequest(Value):
    runbook: str
    params: dict[str, str]
    case: str
    """The case's number."""
    first_seen: float
    """When the fleet first saw the case, by the fleet's clock."""
    probe_only: bool = False


Outcome = Literal[
    "proved",  # Faulty, repaired, healthy: by this run, or by an earlier one plus a fresh probe.
    "faulty",  # Only for `probe_only`: the repair would have run.
    "healthy",  # The probe found no fault.
    "inconclusive",  # The probe failed or matched neither pattern, so nothing was repaired.
    "failed",  # The repair was tried and is not proved: a step failed, or the probe did not turn healthy.
    "cooling",  # The fault is there, but this target was repaired too recently to try again.
    "unknown",  # A repair of this target started, and nobody knows how it ended.
    "needs_approval",
    "refused",  # By policy, by an argument's type, or by an operator's denial.
    "paused",
]


class ToolRun(Value):
    role: Literal["probe", "fix"]
    tool: str
    args: dict[str, str]
    ok: bool
    output: str
    saw: Literal["faulty", "healthy"] | None = None
    at: str
    """RFC 3339, by the gateway's clock."""


class Audit(Value):
    run_id: str
    path: str
    public_key: str


class RepairResult(Value):
    outcome: Outcome
    detail: str = ""
    steps: tuple[ToolRun, ...] = ()
    """In order. With a shared repair, that run's steps come first."""
    audit: Audit | None = None
    shared_with: str | None = None
    """The number of the other case whose repair, proved or failed, this outcome rests on."""
    shared_audit: Audit | None = None


class Approval(Value):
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


class GatewayState(Value):
    paused: bool
    distrusted: tuple[str, ...] = ()
    """Runbooks that have lost their trust and need approval again."""


class Unresolved(Value):
    """A repair or an agent's run whose effects nobody knows."""

    invocation: str
    case: str | None
    runbook: str | None
    agent: str | None
    steps: tuple[tuple[str, dict[str, str]], ...]
    """The fix that was started. Empty for an agent, whose journal says what it did."""
    started: float
