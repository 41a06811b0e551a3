"""Step 5: watch the target after its fix. It must turn healthy in time, and then stay so."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from functools import partial

from gateway.repairs.decisions import Conclusion
from gateway.repairs.job import RepairJob
from gateway.repairs.ledger import Attempt
from gateway.repairs.steps.probe import probe_once
from shared.gateway.schemas import HELD_PROBES, ProbeReading, RepairOutcome, RepairResult
from shared.locales.explanations import Explanation
from shared.project.runbook import Probe

FIRST_SETTLE_PAUSE = 0.1
LONGEST_SETTLE_PAUSE = 5.0
MOST_HELD_PROBES = 20

Look = Callable[[], Awaitable[ProbeReading | None]]


async def prove(job: RepairJob, attempt: int) -> RepairResult:
    """Watches the target after this job's own fix."""
    return await _record(job, attempt, job.fix_result(*await _watch(job)))


async def resume(job: RepairJob, last: Attempt) -> RepairResult:
    """Watches the target after an earlier fix, whose gateway stopped before the proof was done."""
    fix_audit = last.result.audit.model_dump() if last.result.audit else None
    job.invocation.journal.write("ProofResumed", invocation=last.invocation, fix_audit=fix_audit)
    outcome, detail = await _watch(job)
    return await _record(job, last.row, job.result(Conclusion(outcome, detail, on=last)))


async def _watch(job: RepairJob) -> tuple[RepairOutcome, str]:
    why_not = await disproof(partial(probe_once, job), job.runbook.probe)
    return ("failed", why_not) if why_not else ("proved", "")


async def _record(job: RepairJob, attempt: int, result: RepairResult) -> RepairResult:
    await job.invocation.journal.sync()
    job.end_attempt(attempt, result)
    return result


async def disproof(look: Look, probe: Probe, language: str = "en") -> str | None:
    """Why the fix is not proved, or None if it is."""
    saw = await _settle(look, probe.settle_seconds)
    if saw != "healthy":
        return (Explanation("still_faulty") if saw else Explanation("no_longer_either")).text(language)
    # One relapse is final. With second chances, a service that flaps would pass in the end.
    if not await _holds(look, probe.hold_seconds):
        return Explanation("relapsed").text(language)
    return None


def hold_schedule(seconds: float) -> list[float]:
    """When to probe again, in seconds after the first healthy probe: about once a second, and last at `seconds`."""
    count = min(max(math.ceil(seconds) + 1, HELD_PROBES), MOST_HELD_PROBES) - 1
    return [seconds * n / count for n in range(1, count + 1)]


async def _settle(look: Look, seconds: float) -> ProbeReading | None:
    deadline, pause = time.monotonic() + seconds, FIRST_SETTLE_PAUSE
    while (saw := await look()) != "healthy" and (left := deadline - time.monotonic()) > 0:
        await asyncio.sleep(min(pause, left))
        pause = min(pause * 2, LONGEST_SETTLE_PAUSE)
    return saw


async def _holds(look: Look, seconds: float) -> bool:
    began = time.monotonic()
    for healthy, due in enumerate(hold_schedule(seconds), 2):
        await asyncio.sleep(began + due - time.monotonic())
        is_past_hold = time.monotonic() - began >= seconds
        if await look() != "healthy":
            return False
        if is_past_hold and healthy >= HELD_PROBES:
            break  # A slow probe has used up the time with fewer turns.
    return True
