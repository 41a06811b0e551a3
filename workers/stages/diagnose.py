"""The `diagnose` stage: the gateway probes and repairs, or the engine briefs a technician. It ends in a plan."""

from shared.errors import RunBlockedError, UnavailableError
from shared.gateway.schemas import RepairResult
from shared.markers import Mark
from shared.verdict import Referral, Repair
from workers.context import RunContext
from workers.decisions import plans
from workers.decisions.outcome import Outcome, may_repair, outcome
from workers.gateway_io import fix_records, repair
from workers.notes.render import Notes
from workers.stages import execute


def work(context: RunContext) -> None:
    run, deps = context.run, context.deps
    verdict = run.verdict or Referral(reason="unreadable")
    if isinstance(verdict, Repair) and may_repair(context.case, run) and not (run.repair and run.attempt):
        if (result := repair.repair(context, verdict)) is None:
            return
        _keep(context, result)
    found = outcome(context.case, run, verdict)
    if found.needs_briefing:
        investigate = found.reason == "no_runbook" and not run.shadow
        try:
            run.briefing, run.usage = deps.judge.brief(context.case, verdict, run.usage, investigate=investigate)
        except UnavailableError as error:
            raise RunBlockedError(str(error)) from None
        found = outcome(context.case, run, verdict, run.briefing)
    _adopt(context, found)


def _keep(context: RunContext, result: RepairResult) -> None:
    run = context.run
    run.repair, run.relapse = result, None
    run.proved_at = run.attempt.probed if run.attempt else 0
    if run.comments_before_fix is None:
        run.comments_before_fix = len(context.case.comments)
    context.note("repair", result.outcome)
    if result.outcome != "proved" and result.fixes:
        run.read_at = 0  # `escalate` carries no version, and the repair took a while.


def _adopt(context: RunContext, found: Outcome) -> None:
    run, deps = context.run, context.deps
    runbook = deps.runbooks.get(getattr(run.verdict, "runbook", ""))
    notes = Notes(deps.settings.language, context.case, run, runbook, found.reason, Mark(found.ending, context.clock()))
    run.group = (run.briefing and run.briefing.group) or context.case.group or deps.settings.fallback_group
    plan = plans.plan(found, notes, run)
    if unwritten := fix_records.unwritten(run, plan):
        plan.insert(0, plans.comment(fix_records.account(deps.settings.language, unwritten)))
    execute.adopt(context, found.ending, notes.why(), plan)
