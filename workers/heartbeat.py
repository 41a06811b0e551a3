"""The chain of countdown tasks that keeps a run's lease. It ends with the run, or when the run stops advancing."""

from contextlib import suppress

import structlog

from shared.desk.errors import InvalidRequestError, RefusedError
from shared.errors import FleetError
from shared.store.broker import LONGEST_COUNTDOWN
from shared.store.cases.runs import HeldHeartbeat, RunLostError
from workers.dependencies import Dependencies

log = structlog.get_logger()
STALL_SECONDS = 600
RETRY_SECONDS = 3


def tick(lease_seconds: float) -> float:
    return min(lease_seconds / 3, LONGEST_COUNTDOWN)


def beat(deps: Dependencies, case_id: int, link: int) -> None:
    """One task of the chain: renew the lease if that is due, and ask for the next task."""
    with suppress(RunLostError):
        _beat(deps, case_id, HeldHeartbeat(deps.store.runs, case_id, link, hold_seconds=RETRY_SECONDS))


def _beat(deps: Dependencies, case_id: int, held: HeldHeartbeat) -> None:
    now, lease = deps.store.clock(), held.lease_seconds
    if now - held.run_saved > STALL_SECONDS:
        held.stop()
        return
    due_in = held.renewed + lease / 3 - now
    if due_in >= 1:
        held.hand_on(min(due_in, tick(lease)))
        return
    held.begin_renewal()
    try:
        _renew(deps, case_id, held.agent_id, int(lease // 60))
    except RefusedError as refusal:
        # A lease does not revive. The run finds out before its next step, and claims again or stands back.
        log.info("lease_lost", code=refusal.code, said=refusal.said)
        held.lose_lease()
    except FleetError:
        held.end_renewal(held.renewed)
        held.hand_on(RETRY_SECONDS)
    else:
        held.end_renewal(now)
        held.hand_on(tick(lease))


def _renew(deps: Dependencies, case_id: int, agent_id: str, minutes: int) -> None:
    """A desk that refuses the length of a lease is left to choose it."""
    corrections = deps.store.desk_traits.traits().corrections
    if not any(each.remedy == "omit" and each.about == "lease_minutes" for each in corrections):
        with suppress(InvalidRequestError):
            deps.desk.write("heartbeat", case_id, {"agent_id": agent_id, "lease_minutes": minutes})
            return
    deps.desk.write("heartbeat", case_id, {"agent_id": agent_id})
