"""Why an invocation ended, and what its caller is told. The keys here are those on the wire and in saved results."""

from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, Required, TypedDict


class Stop(Enum):
    """An end that needs no further words."""

    COMPLETED = "Completed"
    TIMEOUT = "Timeout"
    MAX_ITERATIONS = "MaxIterations"
    MAX_TOKENS = "MaxTokens"
    UNCONFIRMED_EFFECTS = "UnconfirmedEffects"


@dataclass(frozen=True)
class Errored:
    message: str


@dataclass(frozen=True)
class PolicyDenial:
    reason: str


Termination = Stop | Errored | PolicyDenial
TerminationJson = str | dict[str, dict[str, str]]


def termination_json(termination: Termination) -> TerminationJson:
    match termination:
        case Errored(message):
            return {"Error": {"message": message}}
        case PolicyDenial(reason):
            return {"PolicyDenial": {"reason": reason}}
        case Stop():
            return termination.value


class TokenUsage(TypedDict):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class BudgetReport(TypedDict):
    root_id: str
    scope: int
    limit: int
    usage: TokenUsage
    reserved_tokens: int
    uncertain_tokens: int
    available_tokens: int
    exceeded: bool


class ToolRunReport(TypedDict):
    tool: str
    input: Any
    output_preview: str
    ran: bool
    succeeded: bool


class CheckReport(TypedDict):
    tool: str
    args: dict[str, str]
    output: str


class WorkReport(TypedDict, total=False):
    """What the work did. A repair fills in `repair`, a check `check`, and an agent the rest."""

    response: str
    tool_runs: list[ToolRunReport]
    iterations: int
    model: str
    provider: str
    total_usage: TokenUsage
    budget: BudgetReport
    repair: dict[str, Any]
    """A `RepairResult`, dumped."""
    check: CheckReport


NoResultStatus = Literal["in_progress", "conflict", "unresolved", "reconciled"]
Status = Literal["completed", "failed", "accepted", "paused", "unavailable", "error"] | NoResultStatus


class InvocationResult(WorkReport, total=False):
    status: Required[Status]
    error: str
    replayed: bool
    # Of an invocation that ran.
    agent_id: str
    termination_reason: TerminationJson
    audit: dict[str, str] | None
    latency_ms: int
    timestamp: str
    # Of one that an operator has ruled on.
    work_repeated: bool
    resolution: dict[str, Any]
    resolution_signature: str
    # For the fleet: the gateway process that answers, and the `Ticket` of a fix that waits to be cleared.
    boot: str
    ticket: dict[str, Any]


EXPLANATIONS: dict[NoResultStatus, str] = {
    "in_progress": "this key's work is still going on; ask again with the same key",
    "conflict": "this key was used for another caller, URI, body or agent source",
    "unresolved": "the run's effects are not known; an operator must reconcile it",
    "reconciled": "an operator has ruled on this run, and it is never run again",
}


def explained(status: NoResultStatus) -> InvocationResult:
    """The answer for a key that has no result to give."""
    return {"status": status, "error": EXPLANATIONS[status]}
