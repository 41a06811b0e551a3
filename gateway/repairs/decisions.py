"""A repair's decisions, as pure functions of what the ledger and the operator's records say.

Every time here is by the gateway's own clock, and 0 stands for never.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from gateway.repairs.ledger import Attempt, AttemptState, Target
from shared.gateway.holds import Held
from shared.gateway.schemas import Approval, ClearedFix, ProbeReading, RepairOutcome

PROOF_SECONDS = 1800
"""For how long after a repair its proof may serve a case, and how long before it that case may have been seen."""
LONGEST_UNSEEN_SECONDS = 300
"""The most by which a desk's date of filing is believed to come before the fleet's first sight of the case."""
COOLING_AFTER: dict[AttemptState, str] = {
    "failed": "failed",
    "sent": "was sent, and never answered",
    "fixed": "ran, and was never proved",
    "proved": "was proved, and the fault is back",
    "relapsed": "was proved, and the fault is back",
    "ruled": "was interrupted, and an operator found that it had run",
}


@dataclass(frozen=True)
class Conclusion:
    """How a repair ends with no fix of its own."""

    outcome: RepairOutcome
    detail: str = ""
    on: Attempt | None = None
    """The earlier attempt that the outcome rests on."""
    held: Held | None = None


@dataclass(frozen=True)
class RequestFacts:
    """What the gateway knows, at one moment, of the case that asks for a repair."""

    case: str
    invocation: str
    now: float
    first_seen: float
    cooldown_seconds: float
    approval: Approval | None = None
    """The case's open approval of this very fix, or a denial of it."""
    overridden_at: float = 0
    reopened_at: float = 0
    unseen_seconds: float = 0
    """For how long the case is known to have been filed before the fleet first saw it."""
    repaired_in: str = ""
    """The invocation that repaired an incident to which the case already belonged."""

    @property
    def approval_status(self) -> str | None:
        return self.approval.status if self.approval else None

    @property
    def approved_at(self) -> float:
        if self.approval and self.approval.status == "approved":
            return self.approval.decided or 0
        return 0


@dataclass(frozen=True)
class StartFacts:
    """What else bears on starting a fix."""

    policy: Literal["allow", "ask", "deny"]
    """The strictest verdict on any of the fix's steps."""
    is_distrusted: bool
    repairs_this_hour: int
    most_per_hour: int
    repairs_this_week: int
    most_per_week: int


class Start(Enum):
    ALLOWED = auto()
    DENIED_BY_POLICY = auto()


class ApprovalNeed(Enum):
    """Why a fix needs a person's approval. The value is the result's detail."""

    POLICY = ""
    DISTRUST = "the runbook has lost its trust"
    HOURLY_LIMIT = "the runbook has reached its limit of repairs an hour"


def unseen_seconds(filed: float | None, first_seen: float) -> float:
    """How long a case waited for a poll. A gap that a wrong time zone could explain counts as none."""
    if filed is None:
        return 0
    filed_by = filed + (60 if filed % 60 == 0 else 1)  # Desks cut their dates to the second, or to the minute.
    return first_seen - filed_by if 0 < first_seen - filed_by <= LONGEST_UNSEEN_SECONDS else 0


def awaits_proof(last: Attempt, target: Target, now: float) -> bool:
    """Whether the attempt's fix ran, and its gateway stopped while it watched the target."""
    return last.state == "fixed" and last.reading == target.reading and now - last.ended <= PROOF_SECONDS


def is_barred(last: Attempt, facts: RequestFacts) -> bool:
    """Whether the target's last attempt rules out another. An operator's word counts only if it came after it."""
    if last.invocation == facts.invocation and last.state in COOLING_AFTER:
        return True  # The gateway died between this key's fix and the saving of its result.
    if last.state == "cleared" or facts.overridden_at > last.ended:
        return False
    if last.is_unknown:
        return True
    is_cooling = facts.now < last.ended + facts.cooldown_seconds
    return is_cooling and facts.approved_at <= last.ended


def barred_by(last: Attempt, facts: RequestFacts) -> Conclusion:
    """What a case is told whose fix is ruled out by `last`."""
    if last.is_unknown:
        return Conclusion("unknown", f"nobody knows how invocation {last.invocation} ended", on=last)
    if last.state == "failed" and last.case == facts.case:
        return Conclusion("failed", last.result.detail, on=last)
    return _cooling(last, facts.now)


def _cooling(last: Attempt, now: float) -> Conclusion:
    minutes = (now - last.ended) / 60
    return Conclusion("cooling", f"a repair {minutes:.0f} min ago {COOLING_AFTER[last.state]}", on=last)


def may_start(last: Attempt | None, facts: RequestFacts, start: StartFacts) -> Start | ApprovalNeed | Conclusion:
    """Whether a fix may start now, given that the probe shows the fault. The first rule that applies decides."""
    if last and is_barred(last, facts):
        return barred_by(last, facts)
    if start.policy == "deny":
        return Start.DENIED_BY_POLICY
    if facts.approval_status == "denied":
        return Conclusion("refused", "an operator denied this repair")
    if facts.approval_status == "approved":
        return Start.ALLOWED
    if last and start.repairs_this_week >= start.most_per_week and facts.overridden_at <= last.ended:
        return Conclusion("recurring", f"{start.repairs_this_week} repairs in 7 days, the last for case {last.case}")
    if start.is_distrusted:
        return ApprovalNeed.DISTRUST
    if start.policy == "ask":
        return ApprovalNeed.POLICY
    if start.repairs_this_hour >= start.most_per_hour:
        return ApprovalNeed.HOURLY_LIMIT
    return Start.ALLOWED


def without_fault(
    saw: ProbeReading | None, last: Attempt | None, target: Target, facts: RequestFacts, *, probe_ok: bool
) -> Conclusion:
    """What it means for this case that the probe shows health, or shows nothing."""
    if last and last.is_unknown and (last.case == facts.case or _reported_its_outage(last, facts)):
        return barred_by(last, facts)
    if saw is None:
        return _inconclusive(probe_ok)
    if last and _reported_its_outage(last, facts) and _is_proof(last, target, facts):
        return Conclusion("proved", on=last)
    return Conclusion("healthy")


def probed_only(saw: ProbeReading | None, last: Attempt | None, now: float, *, probe_ok: bool) -> Conclusion:
    """The same for a request that only probes.

    The fleet takes `healthy` to mean that a proof still holds, so that is not said of a target whose fault has come
    back since its last proof.
    """
    if saw is None:
        return _inconclusive(probe_ok)
    if last and last.state in ("relapsed", "fixed", "failed") and now - last.ended <= PROOF_SECONDS:
        return _cooling(last, now)
    return Conclusion("healthy")


def _inconclusive(probe_ok: bool) -> Conclusion:
    return Conclusion("inconclusive", "the probe matched neither pattern, or both" if probe_ok else "the probe failed")


def _reported_its_outage(last: Attempt, facts: RequestFacts) -> bool:
    """Whether the case reported the outage of this attempt, and not a later one."""
    if facts.case == last.case and facts.now - last.ended <= PROOF_SECONDS:
        return True
    if facts.repaired_in == last.invocation:
        return True
    seen = [facts.first_seen, facts.first_seen - facts.unseen_seconds]
    if facts.approval:
        seen.append(facts.approval.created)  # A case that waited for approval has had its own probe see the fault.
    return any(0 <= last.ended - each <= PROOF_SECONDS for each in seen)


def _is_proof(last: Attempt, target: Target, facts: RequestFacts) -> bool:
    """Whether the attempt proves this very fault gone. It proves nothing for a case that was reopened since."""
    stands = last.state == "proved" and last.result.is_proof
    return stands and last.reading == target.reading and facts.reopened_at <= last.ended


def foreign_fix(
    earlier: Sequence[ClearedFix], last: Attempt | None, *, now: float, boot: str, in_ledger: Collection[str]
) -> ClearedFix | None:
    """A fix of this target that another gateway process was told to start, and that left no record here."""
    for fix in earlier:
        is_superseded = last is not None and last.ended > now - fix.age
        if not (fix.boot == boot or is_superseded or fix.invocation in in_ledger):
            return fix
    return None
