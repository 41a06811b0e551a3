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


def work(job: RunContext) -> None:
    run, kit = job.run, job.kit
    verdict = run.verdict or Referral(reason="unreadable")
    if isinstance(verdict, Repair) and may_repair(job.case, run) and not (run.repair and run.attempt):
        if (result := repair.repair(job, verdict)) is None:
            return
        _keep(job, result)
    found = outcome(job.case, run, verdict)
    if found.needs_briefing:
        investigate = found.reason == "no_runbook" and not run.shadow
        try:
            run.briefing, run.usage = kit.judge.brief(job.case, verdict, run.usage, investigate=investigate)
        except UnavailableError as error:
            raise RunBlockedError(str(error)) from None
        found = outcome(job.case, run, verdict, run.briefing)
    _adopt(job, found)


def _keep(job: RunContext, result: RepairResult) -> None:
    run = job.run
    run.repair, run.relapse = result, None
    run.proved_at = run.attempt.probed if run.attempt else 0
    if run.comments_before_fix is None:
        run.comments_before_fix = len(job.case.comments)
    job.note("repair", result.outcome)
    if result.outcome != "proved" and result.fixes:
        run.read_at = 0  # `escalate` carries no version, and the repair took a while.


def _adopt(job: RunContext, found: Outcome) -> None:
    run, kit = job.run, job.kit
    runbook = kit.runbooks.get(getattr(run.verdict, "runbook", ""))
    notes = Notes(kit.settings.language, job.case, run, runbook, found.reason, Mark(found.ending, job.clock()))
    run.group = (run.briefing and run.briefing.group) or job.case.group or kit.settings.fallback_group
    plan = plans.plan(found, notes, run)
    if unwritten := fix_records.unwritten(run, plan):
        plan.insert(0, plans.comment(fix_records.account(kit.settings.language, unwritten)))
    execute.adopt(job, found.ending, notes.why(), plan)
