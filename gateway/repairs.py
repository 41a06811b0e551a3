"""Running a runbook: probe, fix, probe, with one attempt for each outage however many cases report it."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from uuid import uuid4

from gateway import metrics
from gateway.approvals import case_holder
from gateway.calls import Call, prepare
from gateway.canonical import cut, timestamp
from gateway.errors import FixCallError, PausedError, StorageDownError
from gateway.gate import PREVIEW_BYTES, DeniedError, Gate, Grant
from gateway.invocations import Reason, Run
from gateway.outputs import Outcome as ToolOutcome
from gateway.policies import Principal
from gateway.services import Services
from gateway.targets import Attempt, Target
from shared.errors import TryLaterError
from shared.redaction import redact
from shared.repair import Approval, Audit, Outcome, RepairRequest, RepairResult, ToolRun
from shared.runbook import Runbook

FIRST_SETTLE_PAUSE = 0.1
LONGEST_SETTLE_PAUSE = 5.0
COOLING_AFTER = {
    "failed": "failed",
    "proved": "was proved, and the fault is back",
    "ruled": "was interrupted, and an operator found that it had run",
}


async def run_repair(services: Services, request: RepairRequest, run: Run) -> Reason:
    """`request.first_seen` is by this machine's clock."""
    run.journal.write("RepairRequested", **request.model_dump())
    try:
        result = await Repair(services, request, run).work()
    except (FixCallError, DeniedError) as refusal:
        result = RepairResult(outcome="refused", detail=str(refusal), audit=Audit(**run.journal.audit))
    run.result["repair"] = result.model_dump()
    run.journal.write("RepairConcluded", **result.model_dump(exclude={"steps", "audit"}))
    metrics.REPAIRS.labels(result.outcome).inc()
    if result.outcome == "proved":
        services.trust.note_proof(request.case, request.runbook)
    return "Completed"


def _params(runbook: Runbook, given: dict[str, str]) -> dict[str, str]:
    if given.keys() != runbook.params.keys():
        raise FixCallError(f"{runbook.name} takes exactly these parameters: {', '.join(runbook.params) or 'none'}")
    params = {name: param.canonical(given[name]) or "" for name, param in runbook.params.items()}
    if misfits := [name for name, value in params.items() if not value]:
        raise FixCallError(f"{misfits[0]} does not fit the runbook")
    return params


class Repair:
    def __init__(self, services: Services, request: RepairRequest, run: Run) -> None:
        project = services.project
        if request.runbook not in project.runbooks:
            raise FixCallError(f"the gateway has no runbook named {request.runbook}")
        self._services, self._request, self._run = services, request, run
        self._runbook = runbook = project.runbooks[request.runbook]
        params = _params(runbook, request.params)
        self._probe, *self._fixes = (
            prepare(project.tools[step.tool], step.filled(params), project.scope, probe=step is runbook.probe)
            for step in runbook.steps().values()
        )
        self._target = Target.of(runbook, self._probe, self._fixes)
        self._holder = case_holder(request.case)
        self._gate = Gate(services, run, Principal("Runbook", runbook.name))
        self._steps: list[ToolRun] = []

    async def work(self) -> RepairResult:
        targets, slots = self._services.targets, self._services.effects.slots
        if self._request.probe_only:
            async with slots:
                return await self._rehearse()
        async with targets.held(self._target):
            self._stop_if_told()
            last = targets.last_attempt(self._target)
            if not (last and self._is_barred(last)):
                async with slots:
                    return await self._look(last) or await self._repair(last)
        # No fix can follow, so the cases of one outage need not take their fresh probes in turn.
        async with slots:
            return await self._look(last) or self._barred(last)

    def _stop_if_told(self) -> None:
        if self._services.controls.paused:
            raise PausedError("the gateway is paused")
        if self._services.stopping:
            raise TryLaterError("the gateway is shutting down")

    async def _rehearse(self) -> RepairResult:
        if ending := await self._look(None):
            return ending
        refusals = [ruling.why for ruling in map(self._gate.weigh, self._fixes) if ruling.verdict == "deny"]
        return self._result("refused", refusals[0]) if refusals else self._result("faulty")

    async def _look(self, last: Attempt | None) -> RepairResult | None:
        """The ending, unless the probe shows the fault."""
        seen = await self._probe_once()
        if seen.saw == "faulty":
            return None
        case, asked = self._request.case, self._approval()
        if seen.saw and not self._request.probe_only:
            # Consent to repair this outage must not be kept for the next one.
            self._services.approvals.withdraw(self._holder)
            self._services.controls.spend_override(case)
        # A case that waited for approval has had its own probe see the fault.
        times = [self._request.first_seen, *([asked.created] if asked else [])]
        concerned = last is not None and last.concerns(case, times, self._services.clock.now())
        if last and last.is_unknown and (concerned or last.case == case):
            return self._barred(last)
        if not seen.saw:
            return self._result(
                "inconclusive", f"the probe {'matched neither pattern, or both' if seen.ok else 'failed'}"
            )
        if last and concerned and last.proves(self._target, reopened=self._services.trust.reopened_at(case)):
            return self._result("proved", on=last)
        return self._result("healthy")

    def _is_barred(self, last: Attempt) -> bool:
        if last.invocation == self._run.claim.id and last.state in COOLING_AFTER:
            return True  # The gateway died between this key's fix and the saving of its result.
        approval = self._approval()
        return last.bars(
            self._services.clock.now(),
            self._runbook.cooldown_minutes * 60,
            overridden=self._services.controls.overridden_at(self._request.case),
            approved=(approval.decided or 0) if approval and approval.status == "approved" else 0,
        )

    def _barred(self, last: Attempt) -> RepairResult:
        if last.is_unknown:
            return self._result("unknown", f"nobody knows how invocation {last.invocation} ended", on=last)
        if last.state == "failed" and last.case == self._request.case:
            return self._result("failed", last.result.detail, on=last)
        minutes = (self._services.clock.now() - last.ended) / 60
        return self._result("cooling", f"a repair {minutes:.0f} min ago {COOLING_AFTER[last.state]}", on=last)

    def _approval(self) -> Approval | None:
        # The probe is part of it, so that an approval for one target never serves another that has the same fix.
        return self._services.approvals.standing(self._holder, self._fixes, self._target.probe)

    async def _repair(self, last: Attempt | None) -> RepairResult:
        services, request = self._services, self._request
        self._stop_if_told()
        if last and self._is_barred(last):  # An approval that lifted the bar may have been denied during the probe.
            return self._barred(last)
        rulings = [self._gate.weigh(fix) for fix in self._fixes]
        for fix, ruling in zip(self._fixes, rulings, strict=True):
            if ruling.verdict == "deny":
                return self._result("refused", str(self._gate.denial(fix.name, "fix", ruling.why, fix.args)))
        approval = self._approval()
        if approval and approval.status == "denied":
            return self._result("refused", "an operator denied this repair")
        distrusted = request.runbook in services.trust.distrusted()
        if (distrusted or any(each.verdict == "ask" for each in rulings)) and not (approval and approval.decided):
            approval = approval or services.approvals.ask(
                self._holder, self._fixes, self._target.probe, case=request.case, runbook=request.runbook
            )
            self._run.journal.write("ApprovalRequested", id=approval.id)
            return self._result("needs_approval", "the runbook has lost its trust" if distrusted else "")
        with services.store.transaction():
            used = approval.id if approval and services.approvals.use(approval.id) else None
            services.approvals.withdraw(self._holder)
            services.controls.spend_override(request.case)
            grants = [self._gate.grant(fix, f"fix-{n}", approval=used) for n, fix in enumerate(self._fixes, 1)]
            attempt = services.targets.begin(
                self._run.claim.id, request.case, request.runbook, self._target, self._fixes, self._result("unknown")
            )
        return await self._attempt(attempt, grants)

    async def _attempt(self, attempt: int, grants: list[Grant]) -> RepairResult:
        targets, run = self._services.targets, self._run
        run.in_doubt = True
        try:
            result = await self._fix_and_prove(grants)
            # Other cases will rest on this record, so it is on the disk before the ledger points to it.
            await run.journal.sync()
        except BaseException:
            run.in_doubt = run.acted
            interrupted = self._result("unknown", "the repair was interrupted")
            run.result["repair"] = interrupted.model_dump()
            with suppress(StorageDownError):
                if run.acted:
                    targets.end(attempt, self._target, interrupted)
                else:
                    targets.forget(attempt)
            raise
        targets.end(attempt, self._target, result)
        run.in_doubt = result.outcome == "unknown"
        if result.outcome != "proved":
            self._services.trust.review(self._request.runbook)
        return result

    async def _fix_and_prove(self, grants: list[Grant]) -> RepairResult:
        for grant in grants:
            outcome = await self._gate.dispatch(grant)
            self._steps.append(_step(grant.call, outcome))
            if outcome.cut_short:
                return self._result("unknown", f"{grant.call.name}: {outcome.problem}")
            if not outcome.ok:
                await self._probe_after_fix(0)
                return self._result("failed", f"{grant.call.name}: {outcome.problem}")
        saw = await self._probe_after_fix(self._runbook.probe.settle_seconds)
        if saw == "healthy":
            return self._result("proved")
        return self._result("failed", "the fault is still there" if saw else "the probe no longer shows either state")

    async def _probe_after_fix(self, seconds: float) -> str | None:
        """Every probe is in the journal. The result keeps the last."""
        deadline, pause = time.monotonic() + seconds, FIRST_SETTLE_PAUSE
        while (saw := (await self._probe_once()).saw) != "healthy" and (left := deadline - time.monotonic()) > 0:
            await asyncio.sleep(min(pause, left))
            pause = min(pause * 2, LONGEST_SETTLE_PAUSE)
            self._steps.pop()
        return saw

    async def _probe_once(self) -> ToolRun:
        outcome = await self._gate.dispatch(self._gate.grant(replace(self._probe, scan_id=uuid4().hex), "probe"))
        saw = None if outcome.code is None or outcome.truncated else self._runbook.probe.reads(outcome.output)
        # Status commands exit non-zero to report a fault, but only a probe that succeeded can show health.
        saw = saw if outcome.ok or saw == "faulty" else None
        self._run.journal.write("ProbeRead", saw=saw)
        shown = replace(outcome, problem="") if saw else outcome
        self._steps.append(_step(self._probe, shown).model_copy(update={"saw": saw}))
        return self._steps[-1]

    def _result(self, outcome: Outcome, detail: str = "", *, on: Attempt | None = None) -> RepairResult:
        return RepairResult(
            outcome=outcome,
            detail=detail,
            steps=(*(on.result.steps if on else ()), *self._steps),
            audit=Audit(**self._run.journal.audit),
            shared_with=on.case if on and on.case != self._request.case else None,
            shared_audit=on.result.audit if on else None,
        )


def _step(call: Call, outcome: ToolOutcome) -> ToolRun:
    return ToolRun(
        role="fix" if call.changes else "probe",
        tool=call.name,
        args=dict(call.args),
        ok=outcome.ok,
        # It is repeated in the case's notes.
        output=redact(cut(outcome.summary, PREVIEW_BYTES)),
        at=timestamp(),
    )
