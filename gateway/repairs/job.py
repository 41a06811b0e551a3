"""One request for a repair while it is worked: its exact calls, its target, and what has run so far."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from gateway.approvers.lookup import Lookup
from gateway.approvers.panels import answers_of
from gateway.canonical import cut, digest, timestamp
from gateway.consent.consents import Consents
from gateway.consent.terms import PlanSummary, Stage
from gateway.errors import InvalidCallError, PausedError
from gateway.gate import PREVIEW_BYTES, Gate, Toolbox
from gateway.invocations.invocation import Invocation
from gateway.policy.approvals import Approvals, case_holder
from gateway.policy.cedar import Principal
from gateway.policy.controls import Controls
from gateway.repairs.clearances import Clearances
from gateway.repairs.decisions import Conclusion, RequestFacts, unseen_seconds
from gateway.repairs.incidents import Incidents, Reporter
from gateway.repairs.known_cases import KnownCases
from gateway.repairs.ledger import RepairLedger, Target
from gateway.repairs.limits import RepairLimits
from gateway.repairs.trust import Trust
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from gateway.tools.call import ToolCall, prepare
from gateway.tools.outputs import ToolResult
from shared.gateway.incidents import alert_name
from shared.gateway.schemas import (
    Approval,
    Audit,
    Params,
    ProbeReading,
    RepairOutcome,
    RepairRequest,
    RepairResult,
    ToolRun,
    call_text,
)
from shared.project.runbook import Runbook
from shared.runtime.alerts import Alerts


@dataclass(frozen=True)
class RepairServices:
    """The long-lived parts that repairs use."""

    toolbox: Toolbox
    db: Database
    clock: SteadyClock
    alerts: Alerts
    approvals: Approvals
    controls: Controls
    ledger: RepairLedger
    limits: RepairLimits
    trust: Trust
    cases: KnownCases
    incidents: Incidents
    clearances: Clearances
    consents: Consents
    lookup: Callable[[], Lookup]
    """Makes one request's reader of the directory."""

    def snapshot(self) -> "RepairServices":
        return replace(self, toolbox=self.toolbox.snapshot())


class RepairJob:
    """Making one raises InvalidCallError if the request's parameters do not fit the runbook or its tools.

    A part of a service request comes with `resolved`, the values of its placeholders. Only such a job may change the
    directory.
    """

    def __init__(
        self,
        services: RepairServices,
        runbook: Runbook,
        request: RepairRequest,
        invocation: Invocation,
        *,
        resolved: Mapping[str, str] | None = None,
    ) -> None:
        self.services, self.runbook, self.request, self.invocation = services, runbook, request, invocation
        toolbox = services.toolbox
        self.params = _canonical_params(runbook, request.params) if resolved is None else resolved
        self.probe, *self.fixes = (
            prepare(toolbox.tools[step.tool], step.filled(self.params), toolbox.scope, probe=step is runbook.probe)
            for step in runbook.steps().values()
        )
        self.key = invocation.record.id
        self.holder = case_holder(request.case)
        self.target = Target.of(runbook, self.probe, self.fixes)
        self.gate = Gate(toolbox, invocation, Principal("Runbook", runbook.name), is_request=resolved is not None)
        self.tool_runs: list[ToolRun] = []
        self.consent_terms: tuple[list[Stage], PlanSummary] | None = None
        """For a repair whose runbook names approvers: who is to be asked, and what they are shown."""
        self.approval_id: str | None = None
        """The approval that it waits for, ran on, or was refused by."""

    @property
    def fix_text(self) -> str:
        return ", ".join(call_text(fix.name, fix.shown_args) for fix in self.fixes)

    @property
    def alert(self) -> str | None:
        """The name of the monitor's alert that asks for this repair, if no case does."""
        return alert_name(self.request.case)

    @property
    def names(self) -> set[str]:
        """All that an operator may call its target."""
        arguments = (value for call in (self.probe, *self.fixes) for value in call.shown_args.values())
        return {*self.params.values(), *arguments} - {""}

    @property
    def reporter(self) -> Reporter:
        return Reporter(self.request.case, self.runbook, self.target, ", ".join(self.params.values()))

    def stop_if_told(self) -> None:
        if self.services.controls.paused:
            raise PausedError("the gateway is paused")
        self.invocation.shutdown.refuse_if_begun()

    def approval(self) -> Approval | None:
        # The probe is part of it, so that an approval for one target never serves another that has the same fix.
        return self.services.approvals.current(self.holder, self.fixes, self.approval_target)

    @property
    def approval_target(self) -> str:
        """With the runbook's stages, so that nobody's earlier approval serves for the people that it names now."""
        rule = self.runbook.approval
        return digest([self.target.probe, rule.by]) if rule else self.target.probe

    def end_consents(self) -> None:
        """Ends the case's open approval and its override, which must not be kept for the next outage."""
        self.services.approvals.withdraw(self.holder)
        self.services.controls.spend_override(self.request.case)

    def facts(self) -> RequestFacts:
        services, case = self.services, self.request.case
        return RequestFacts(
            case=case,
            invocation=self.key,
            now=services.clock.now(),
            first_seen=self.request.first_seen,
            unseen_seconds=unseen_seconds(self.request.filed, services.clock.date(self.request.first_seen)),
            repaired_in=services.incidents.repaired_in(self.reporter),
            cooldown_seconds=self.runbook.cooldown_minutes * 60,
            approval=self.approval(),
            overridden_at=services.controls.overridden_at(case),
            reopened_at=services.trust.reopened_at(case),
        )

    def note(self, call: ToolCall, result: ToolResult, saw: ProbeReading | None = None) -> None:
        """Adds a call to those that the result lists, and that the case's notes repeat."""
        self.tool_runs.append(
            ToolRun(
                role="fix" if call.changes else "probe",
                tool=call.name,
                args=call.shown_args,
                ok=result.ok,
                output=cut(result.summary, PREVIEW_BYTES),
                saw=saw,
                at=timestamp(),
            )
        )

    def result(self, conclusion: Conclusion) -> RepairResult:
        """The result of a job that started no fix. The calls of the attempt that it rests on come first."""
        progress = self.services.consents.progress(self.approval_id) if self.approval_id else None
        own = RepairResult(
            approval=self.approval_id,
            approvers=answers_of(progress) if progress else (),
            outcome=conclusion.outcome,
            detail=conclusion.detail,
            held=conclusion.held,
            steps=tuple(self.tool_runs),
            audit=Audit(**self.invocation.journal.audit),
        )
        if not (earlier := conclusion.on):
            return own
        shared = {
            "steps": (*earlier.result.steps, *own.steps),
            "shared_with": None if earlier.case == self.request.case else earlier.case,
            "shared_audit": earlier.result.audit,
            "fixed_in": earlier.invocation,
            "approvers": earlier.result.approvers,
        }
        return own.model_copy(update=shared)

    def fix_result(self, outcome: RepairOutcome, detail: str = "") -> RepairResult:
        """The result of this job's own fix."""
        return self.result(Conclusion(outcome, detail)).model_copy(update={"fixed_in": self.key})

    def end_attempt(self, attempt: int, result: RepairResult) -> None:
        self.services.ledger.end(attempt, self.target, result)
        self.services.trust.review(self.request.runbook)


def _canonical_params(runbook: Runbook, given: Params) -> dict[str, str]:
    texts = {name: value for name, value in given.items() if isinstance(value, str)}
    params = {name: param.canonical(texts.get(name, "")) or "" for name, param in runbook.params.items()}
    if misfits := [name for name, value in params.items() if not value]:
        raise InvalidCallError(f"{misfits[0]} does not fit the runbook")
    return params
