"""Running a runbook: probe, fix, probe, with one attempt for each outage however many cases report it."""

from contextlib import suppress
from dataclasses import replace
from enum import Enum
from functools import partial
from uuid import uuid4

from gateway import metrics
from gateway.errors import InvalidCallError, PausedError, StorageDownError
from gateway.gate import PREVIEW_BYTES, DeniedError, Gate, Grant
from gateway.invocations import Reason, Run
from gateway.policy.approvals import case_holder
from gateway.policy.cedar import Principal
from gateway.repairs import proving
from gateway.repairs.clearances import check_fresh
from gateway.repairs.ledger import Attempt, Target
from gateway.services import Services
from gateway.storage.canonical import cut, timestamp
from gateway.tools.call import Call, prepare
from gateway.tools.outputs import Outcome as ToolOutcome
from shared.errors import UnavailableError
from shared.gateway.schemas import (
    Approval,
    Audit,
    Clearance,
    ClearedFix,
    Outcome,
    Reading,
    RepairRequest,
    RepairResult,
    ToolRun,
    call_text,
)
from shared.project.runbook import Runbook

LONGEST_REPAIR_SECONDS = 3_600
COOLING_AFTER = {
    "failed": "failed",
    "fixed": "ran, and was never proved",
    "proved": "was proved, and the fault is back",
    "relapsed": "was proved, and the fault is back",
    "ruled": "was interrupted, and an operator found that it had run",
}


class Need(Enum):
    """Why a fix needs a person's approval."""

    POLICY = ""
    DISTRUST = "the runbook has lost its trust"
    HOURLY_LIMIT = "the runbook has reached its limit of repairs an hour"


async def run_repair(services: Services, request: RepairRequest, run: Run) -> Reason:
    """`request.first_seen` is in the records' time."""
    run.journal.write("RepairRequested", **request.model_dump())
    if request.filed is not None:
        services.cases.identify(request.case, request.filed)
    try:
        result = await Repair(services, request, run).work()
    except (InvalidCallError, DeniedError) as refusal:
        result = RepairResult(outcome="refused", detail=str(refusal), audit=Audit(**run.journal.audit))
    run.result["repair"] = result.model_dump()
    run.journal.write("RepairConcluded", **result.model_dump(exclude={"steps", "audit"}))
    metrics.REPAIRS.labels(result.outcome).inc()
    if result.outcome == "proved":
        services.trust.note_proof(request.case, request.runbook)
    return "Completed"


def _params(runbook: Runbook, given: dict[str, str]) -> dict[str, str]:
    params = {name: param.canonical(given[name]) or "" for name, param in runbook.params.items()}
    if misfits := [name for name, value in params.items() if not value]:
        raise InvalidCallError(f"{misfits[0]} does not fit the runbook")
    return params


class Repair:
    def __init__(self, services: Services, request: RepairRequest, run: Run) -> None:
        project = services.project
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
            if last and last.awaits_proof(self._target, self._services.clock.now()):
                async with slots:
                    result = await self._resume_proof(last)
                if last.case == self._request.case:
                    return result
                self._steps, last = [], targets.last_attempt(self._target)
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
            raise UnavailableError("the gateway is shutting down")

    async def _rehearse(self) -> RepairResult:
        if ending := await self._look(None):
            return ending
        refusals = [ruling.why for ruling in map(self._gate.weigh, self._fixes) if ruling.verdict == "deny"]
        return self._result("refused", refusals[0]) if refusals else self._result("faulty")

    async def _look(self, last: Attempt | None) -> RepairResult | None:
        """The ending, unless the probe shows the fault."""
        before = self._services.targets.last_attempt(self._target)
        saw = await self._probe_once()
        if saw == "faulty":
            if before and before.state == "proved" and before.reading == self._target.reading:
                self._services.targets.note_relapse(before)
            return None
        case, asked = self._request.case, self._approval()
        if saw and not self._request.probe_only:
            # Consent to repair this outage must not be kept for the next one.
            self._services.approvals.withdraw(self._holder)
            self._services.controls.spend_override(case)
        # A case that waited for approval has had its own probe see the fault.
        times = [self._request.first_seen, *([asked.created] if asked else [])]
        concerned = last is not None and last.concerns(case, times, self._services.clock.now())
        if last and last.is_unknown and (concerned or last.case == case):
            return self._barred(last)
        if not saw:
            trouble = "matched neither pattern, or both" if self._steps[-1].ok else "failed"
            return self._result("inconclusive", f"the probe {trouble}")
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
        if ending := self._obstacle(last):
            return ending
        remember_seconds = max(self._runbook.cooldown_minutes * 60, LONGEST_REPAIR_SECONDS)
        clearance = await self._services.clearances.wait(self._run.claim.id, self._target.fix, remember_seconds)
        # Asked again, with nothing awaited before the ledger's row, so that no limit is passed and no denial missed.
        if ending := self._obstacle(last):
            return ending
        if foreign := self._foreign_fix(clearance, last):
            return self._leave_in_doubt(foreign)
        attempt, grants = self._begin()
        return await self._fix(attempt, grants, clearance) or await self._prove(attempt)

    def _obstacle(self, last: Attempt | None) -> RepairResult | None:
        """The ending, if the fix may not start now."""
        self._stop_if_told()
        if last and self._is_barred(last):  # An approval that lifted the bar may have been denied since.
            return self._barred(last)
        rulings = [self._gate.weigh(fix) for fix in self._fixes]
        for fix, ruling in zip(self._fixes, rulings, strict=True):
            if ruling.verdict == "deny":
                return self._result("refused", str(self._gate.denial(fix.name, "fix", ruling.why, fix.args)))
        approval = self._approval()
        if approval and approval.status == "denied":
            return self._result("refused", "an operator denied this repair")
        if approval and approval.status == "approved":
            return None
        if last and (recurring := self._recurring(last)):
            return recurring
        need = self._need(by_policy=any(each.verdict == "ask" for each in rulings))
        return self._ask(need, approval) if need else None

    def _recurring(self, last: Attempt) -> RepairResult | None:
        if self._services.controls.overridden_at(self._request.case) > last.ended:
            return None
        repairs = self._services.limits.repairs_this_week(self._target)
        if repairs < self._runbook.repairs_per_target_week:
            return None
        return self._result("recurring", f"{repairs} repairs in 7 days, the last for case {last.case}")

    def _need(self, *, by_policy: bool) -> Need | None:
        if self._runbook.name in self._services.trust.distrusted():
            return Need.DISTRUST
        if by_policy:
            return Need.POLICY
        return Need.HOURLY_LIMIT if self._services.limits.is_hour_spent(self._runbook) else None

    def _ask(self, need: Need, pending: Approval | None) -> RepairResult:
        services, case = self._services, self._request.case
        approval = pending or services.approvals.ask(
            self._holder, self._fixes, self._target.probe, case=case, runbook=self._runbook.name
        )
        self._run.journal.write("ApprovalRequested", id=approval.id)
        if need is Need.HOURLY_LIMIT:
            services.limits.report_hour_spent(self._runbook)
        if need is Need.POLICY and not pending and services.approvals.is_first_of_its_kind(approval):
            services.alerts.send(
                "approval_needed",
                f"Case {case} waits for approval of {self._calls()}. See `kleefleet approve {case}`, or deny it.",
            )
        return self._result("needs_approval", need.value)

    def _foreign_fix(self, clearance: Clearance, last: Attempt | None) -> ClearedFix | None:
        """A fix of this target that another gateway process was told to start, and that left no record here."""
        services = self._services
        for fix in clearance.earlier:
            is_superseded = last is not None and last.ended > services.clock.now() - fix.age
            if not (fix.boot == services.clearances.boot or is_superseded or services.targets.knows(fix.invocation)):
                return fix
        return None

    def _leave_in_doubt(self, foreign: ClearedFix) -> RepairResult:
        """Records the other gateway's fix as of unknown outcome, which bars the target until an operator rules."""
        services, key = self._services, self._run.claim.id
        detail = f"another gateway was told to run {self._calls()} {foreign.age:.0f} s ago, and this one has no record"
        result = self._result("unknown", detail, fixed=True)
        with services.store.transaction():
            attempt = services.targets.begin(key, self._request, self._target, self._fixes, result, approved=False)
            services.targets.end(attempt, self._target, result)
        self._run.in_doubt = True
        services.alerts.send(
            "gateway_changed",
            f"Case {self._request.case} is not repaired: {detail} of it. Either two gateways share one address, or"
            " this one's folder was replaced or restored from a backup, or it was killed at that very moment."
            " Check the target, and that only one gateway runs.",
        )
        return result

    def _begin(self) -> tuple[int, list[Grant]]:
        """Spends the case's approval and override, and puts the fix in the ledger."""
        services, approval = self._services, self._approval()
        with services.store.transaction():
            used = approval.id if approval and services.approvals.use(approval.id) else None
            services.approvals.withdraw(self._holder)
            services.controls.spend_override(self._request.case)
            grants = [self._gate.grant(fix, f"fix-{n}", approval=used) for n, fix in enumerate(self._fixes, 1)]
            so_far = self._result("unknown", fixed=True)
            attempt = services.targets.begin(
                self._run.claim.id, self._request, self._target, self._fixes, so_far, approved=bool(used)
            )
        return attempt, grants

    def _calls(self) -> str:
        return ", ".join(call_text(fix.name, fix.shown_args) for fix in self._fixes)

    async def _fix(self, attempt: int, grants: list[Grant], clearance: Clearance) -> RepairResult | None:
        """Runs the fix. Returns the ending, unless every step succeeded."""
        targets, run = self._services.targets, self._run
        run.in_doubt = True
        try:
            failure = await self._run_steps(grants, clearance)
            # Other cases will rest on this record, so it is on the disk before the ledger points to it.
            await run.journal.sync()
        except BaseException:
            run.in_doubt = run.acted
            interrupted = self._result("unknown", "the repair was interrupted", fixed=True)
            run.result["repair"] = interrupted.model_dump()
            with suppress(StorageDownError):
                if run.acted:
                    targets.end(attempt, self._target, interrupted)
                else:
                    targets.forget(attempt)
            raise
        if failure:
            self._end(attempt, failure)
            run.in_doubt = failure.outcome == "unknown"
            return failure
        targets.note_fixed(attempt, self._target, self._result("unknown", fixed=True))
        # The ledger answers for the fix from here on, so this key may be asked again if the watch is cut short.
        run.in_doubt = run.acted = False
        return None

    async def _run_steps(self, grants: list[Grant], clearance: Clearance) -> RepairResult | None:
        for grant in grants:
            # Only the first step is held to the clearance: a fix that has begun is finished.
            last_check = partial(check_fresh, clearance) if grant is grants[0] else lambda: None
            outcome = await self._gate.dispatch(grant, last_check=last_check)
            self._steps.append(_step(grant.call, outcome))
            if outcome.cut_short:
                return self._result("unknown", f"{grant.call.name}: {outcome.problem}", fixed=True)
            if not outcome.ok:
                await self._probe_once()
                return self._result("failed", f"{grant.call.name}: {outcome.problem}", fixed=True)
        return None

    async def _prove(self, attempt: int, *, of: Attempt | None = None) -> RepairResult:
        """Watches the target after this run's fix, or after the one `of` an earlier attempt."""
        disproof = await proving.disproof(self._probe_once, self._runbook.probe)
        result = self._result("failed" if disproof else "proved", disproof or "", on=of, fixed=of is None)
        await self._run.journal.sync()
        self._end(attempt, result)
        return result

    async def _resume_proof(self, last: Attempt) -> RepairResult:
        """For a fix whose gateway stopped while it watched the target."""
        fixed_in = last.result.audit.model_dump() if last.result.audit else None
        self._run.journal.write("ProofResumed", invocation=last.invocation, fix_audit=fixed_in)
        return await self._prove(last.row, of=last)

    def _end(self, attempt: int, result: RepairResult) -> None:
        self._services.targets.end(attempt, self._target, result)
        self._services.trust.review(self._request.runbook)

    async def _probe_once(self) -> Reading | None:
        outcome = await self._gate.dispatch(self._gate.grant(replace(self._probe, scan_id=uuid4().hex), "probe"))
        saw = None if outcome.code is None or outcome.truncated else self._runbook.probe.reads(outcome.output)
        # Status commands exit non-zero to report a fault, but only a probe that succeeded can show health.
        saw = saw if outcome.ok or saw == "faulty" else None
        self._run.journal.write("ProbeRead", saw=saw)
        shown = replace(outcome, problem="") if saw else outcome
        self._steps.append(_step(self._probe, shown).model_copy(update={"saw": saw}))
        return saw

    def _result(
        self, outcome: Outcome, detail: str = "", *, on: Attempt | None = None, fixed: bool = False
    ) -> RepairResult:
        """`on` is an earlier attempt that the outcome rests on. With `fixed`, the attempt is this run's own."""
        return RepairResult(
            outcome=outcome,
            detail=detail,
            steps=(*(on.result.steps if on else ()), *self._steps),
            audit=Audit(**self._run.journal.audit),
            shared_with=on.case if on and on.case != self._request.case else None,
            shared_audit=on.result.audit if on else None,
            fixed_in=self._run.claim.id if fixed else on.invocation if on else None,
        )


def _step(call: Call, outcome: ToolOutcome) -> ToolRun:
    return ToolRun(
        role="fix" if call.changes else "probe",
        tool=call.name,
        args=call.shown_args,
        ok=outcome.ok,
        # It is repeated in the case's notes.
        output=cut(outcome.summary, PREVIEW_BYTES),
        at=timestamp(),
    )
