"""Taking back access after its last day. The gateway does this by itself, on the consent that granted the access."""

import asyncio
import time
from collections.abc import Mapping
from functools import partial
from uuid import uuid4

import structlog

from gateway.canonical import digest
from gateway.gate import directory_operation
from gateway.invocations.invocation import Invocation
from gateway.invocations.lifecycle import Invocations
from gateway.invocations.results import Termination
from gateway.repairs.decisions import Conclusion
from gateway.repairs.job import RepairJob, RepairServices
from gateway.repairs.runner import run_to_result
from gateway.repairs.steps.probe import probe_once
from gateway.requests import change
from gateway.requests.ends import AccessEnd
from gateway.requests.job import RequestServices
from gateway.storage.idempotency import IdempotencyRecord
from gateway.tools.manifest import Manifest
from shared.gateway.schemas import RepairRequest, RepairResult
from shared.project.runbook import Runbook

log = structlog.get_logger()

NAME = "end-of-access"
RETRY_SECONDS = 3600
"""After a failure. A directory that is down is not one, and is tried again as soon as it is back."""
ALERT_SECONDS = 86_400


def take_back_runbook(tools: Mapping[str, Manifest]) -> Runbook | None:
    """It is not a file, so no edit can turn it into another change. None if the project lacks its two tools."""
    named = {directory_operation(manifest): name for name, manifest in tools.items()}
    if not {"membership", "remove_member"} <= named.keys():
        return None
    args = {"person": "{person}", "group": "{group}"}
    # Access through another group is not what was granted, and stays.
    patterns = {"faulty": "^direct", "healthy": "^(none|nested)", "hold_seconds": 1}
    return Runbook.model_validate(
        {
            "name": NAME,
            "kind": "request",
            "title": NAME,
            "symptoms": [NAME],
            "params": {name: {"type": name, "optional": True} for name in args},
            "probe": {"tool": named["membership"], "args": args, **patterns},
            "fix": [{"tool": named["remove_member"], "args": args}],
        }
    )


class TakeBack:
    def __init__(self, services: RequestServices, invocations: Invocations) -> None:
        self._services, self._invocations = services, invocations
        self._failed_at: dict[str, float] = {}
        self._alerted_at: dict[str, float] = {}

    async def take_back_due(self) -> None:
        services = self._services
        for end in services.ends.past(services.calendar.today()):
            if services.shadow or services.repairs.controls.paused or not self._invocations.ready:
                return
            if services.repairs.controls.holds.held(NAME, (end.account, end.group)):
                continue
            if not _is_within(self._failed_at.get(end.subject), RETRY_SECONDS):
                await self._take_back(end)

    async def _take_back(self, end: AccessEnd) -> None:
        repairs = self._services.repairs.snapshot()
        if (runbook := take_back_runbook(repairs.toolbox.tools)) is None:
            self._note_failure(end, "tools/ has no directory tool for membership, or none for remove_member")
            return
        record = IdempotencyRecord(str(uuid4()), "repair", NAME, "gateway", digest(end.model_dump(mode="json")))
        self._invocations.begin(record, partial(self._run, repairs, runbook, end))
        # Shielded, so that a shutdown drains this invocation like any other.
        result = await asyncio.shield(task) if (task := self._invocations.pending(record.id)) else None
        if result is None or result["status"] in ("unavailable", "paused"):
            return
        repair = RepairResult.model_validate(result.get("repair", {"outcome": "unknown"}))
        if repair.outcome in ("proved", "healthy"):
            log.info("access_ended", case=end.case, what=end.what, outcome=repair.outcome, invocation=record.id)
        else:
            self._note_failure(end, repair.detail or repair.outcome)

    async def _run(
        self, repairs: RepairServices, runbook: Runbook, end: AccessEnd, invocation: Invocation
    ) -> Termination:
        request = RepairRequest(runbook=NAME, params={}, case=end.case, first_seen=repairs.clock.now())

        async def work() -> RepairResult:
            invocation.journal.write("AccessEndReached", **end.model_dump(mode="json"))
            if not (params := await self._entries(end)):
                self._give_up(end)
                return RepairResult(outcome="healthy", detail="the person or the group is no longer in the directory")
            job = RepairJob(repairs, runbook, request, invocation, resolved=params)
            async with repairs.ledger.locked([end.subject]), repairs.ledger.held(job.target):
                if self._services.ends.find(end.subject) != end:
                    return job.result(Conclusion("healthy", "a later request has moved or lifted the end"))
                result = await _remove(job, end)
                if result.outcome in ("proved", "healthy"):
                    self._announce(end, result)  # First, so that a crash repeats the notice and does not lose it.
                    self._services.ends.drop(end.subject)
                return result

        return await run_to_result(repairs, request, invocation, work, counts_for_trust=False)

    async def _entries(self, end: AccessEnd) -> dict[str, str] | None:
        lookup = self._services.repairs.lookup()
        person, group = await lookup.account(end.account), await lookup.group(end.group)
        return {"person": person.dn, "group": group.dn} if person and group else None

    def _announce(self, end: AccessEnd, result: RepairResult) -> None:
        """The desk lets no agent write on a resolved case, so this is how the team hears of it."""
        done = "has been taken back" if result.outcome == "proved" else "was already gone"
        self._services.repairs.alerts.send(
            "access_ended",
            f"The access of case {end.case} ({end.what}) ended on {end.last_day}, and {done}.",
        )

    def _give_up(self, end: AccessEnd) -> None:
        self._services.ends.drop(end.subject)
        self._services.repairs.alerts.send(
            "access_not_ended",
            f"The access of case {end.case} ({end.what}) ended on {end.last_day}, but the directory no longer has that"
            " account or that group. If either was renamed or moved, remove the access by hand.",
        )

    def _note_failure(self, end: AccessEnd, why: str) -> None:
        self._failed_at[end.subject] = time.monotonic()
        if _is_within(self._alerted_at.get(end.subject), ALERT_SECONDS):
            return
        self._alerted_at[end.subject] = time.monotonic()
        self._services.repairs.alerts.send(
            "access_not_ended",
            f"The access of case {end.case} ({end.what}) ended on {end.last_day}, and could not be taken back: {why}."
            " Remove it by hand. The gateway tries again every hour until its probe shows it gone.",
        )


async def _remove(job: RepairJob, end: AccessEnd) -> RepairResult:
    ledger = job.services.ledger
    saw, last = await probe_once(job), ledger.last_attempt(job.target)
    is_unproved = last and last.state in ("sent", "fixed") and last.reading == job.target.reading
    if saw is None:
        return job.result(Conclusion("inconclusive", job.tool_runs[-1].output))
    if saw == "healthy":
        if not (last and is_unproved):
            return job.result(Conclusion("healthy"))
        attempt, earlier = last.row, last
    else:
        job.stop_if_told()
        with job.services.db.transaction():
            if last and is_unproved and last.state == "sent":
                ledger.forget(last.row)  # Its answer was lost, and the probe shows that it was never made.
            begun = change.begin(job, end.approval, ())
            job.services.cases.note_recorded(end.case, job.key)  # Its case was closed long ago.
        if failure := await change.send(job, begun, (), lambda: None):
            return failure
        attempt, earlier = begun.attempt, None
    why_not = await change.watch(job, attempt)
    result = job.result(Conclusion("failed" if why_not else "proved", why_not or "", on=earlier))
    job.end_attempt(attempt, result)
    return result


def _is_within(since: float | None, seconds: float) -> bool:
    return since is not None and time.monotonic() - since < seconds
