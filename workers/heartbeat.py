"""The chain of countdown tasks that keeps a run's lease. It ends with the run, or when the run stops advancing."""

from contextlib import suppress

import structlog

from shared.desk.errors import InvalidRequestError, RefusedError
from shared.errors import FleetError
from shared.runtime.broker import LONGEST_COUNTDOWN
from shared.store.cases.runs import BEATS, RUN, RunLostError, TaskMessage
from workers.dependencies import Dependencies

log = structlog.get_logger()
STALL_SECONDS = 600
RETRY_SECONDS = 3


def tick(lease_seconds: float) -> float:
    return min(lease_seconds / 3, LONGEST_COUNTDOWN)


def beat(deps: Dependencies, case_id: int, link: int) -> None:
    """`link` moves on at once, so a message that arrives twice cannot start a second chain."""
    with suppress(RunLostError):
        _beat(deps, case_id, link)


def _beat(deps: Dependencies, case_id: int, link: int) -> None:
    runs, key = deps.store.runs, f"{RUN}{case_id}"
    reading = ("HMGET", key, "entry", "agent", "lease", "renewed", "touched")
    moved = [("HINCRBY", key, "beat", 1), runs.deadline(case_id, RETRY_SECONDS, BEATS), reading]
    link, _, (entry, agent_id, *times) = runs.commit(case_id, link, moved, guard="beat")
    lease, renewed, touched = map(float, times)
    began = runs.clock()
    if began - touched > STALL_SECONDS:
        runs.commit(case_id, link, [("ZREM", BEATS, case_id)], guard="beat")
        return
    wait = min(renewed + lease / 3 - began, tick(lease))
    if wait < 1:
        # Counted before and after, so that a read on either side knows that the version may have moved.
        counted = ("HINCRBY", key, "beats", 1)
        runs.commit(case_id, link, [counted], guard="beat")
        try:
            _renew(deps, case_id, agent_id, int(lease // 60))
            renewed, wait = began, tick(lease)
        except RefusedError as refusal:
            # A lease does not revive. The run finds out before its next step, and claims again or stands back.
            log.info("lease_lost", code=refusal.code, said=refusal.said)
            runs.commit(case_id, link, [("HSET", key, "renewed", 0), ("ZREM", BEATS, case_id)], guard="beat")
            return
        except FleetError:
            wait = RETRY_SECONDS
        runs.commit(case_id, link, [counted, ("HSET", key, "renewed", renewed)], guard="beat")
    runs.commit(case_id, link, [runs.deadline(case_id, wait, BEATS)], guard="beat")
    runs.send(TaskMessage("heartbeat", case_id, link, runs.number(case_id, entry), wait))


def _renew(deps: Dependencies, case_id: int, agent_id: str, minutes: int) -> None:
    """A desk that refuses the length of a lease is left to choose it."""
    corrections = deps.store.desk_traits.traits().corrections
    if not any(each.remedy == "omit" and each.about == "lease_minutes" for each in corrections):
        with suppress(InvalidRequestError):
            deps.desk.write("heartbeat", case_id, {"agent_id": agent_id, "lease_minutes": minutes})
            return
    deps.desk.write("heartbeat", case_id, {"agent_id": agent_id})
