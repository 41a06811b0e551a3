"""What the stages do for a case that goes to a person: its group, its alert, and whether to claim it at all."""

from shared.gateway.incidents import IncidentSummary
from shared.markers import marks
from shared.verdict import Briefing, Question, Referral, Verdict
from workers.context import RunContext
from workers.gateway_io.approvals import latest_incidents
from workers.incidents import look_alikes, nearby
from workers.stages.attachments import as_judged, judge_case


def raise_alarm(context: RunContext, verdict: Verdict) -> None:
    """Alert about a security incident or a danger. The alert leaves the desk, so it has none of the case's words."""
    if not isinstance(verdict, Referral) or context.run.shadow:
        return
    alerts, number = context.deps.store.alerts, context.case.number
    if verdict.reason == "security":
        alerts.send("security_incident", f"Case {number} may be a security incident. Read it now.")
    elif verdict.reason == "danger":
        alerts.send("danger", f"Case {number} may report a danger to people. Read it now.")


def routed(context: RunContext, verdict: Verdict, briefing: Briefing) -> Briefing:
    """The briefing, with the operator's own group for a security incident or a danger."""
    settings = context.deps.settings.handover
    was_handed_over = any(mark.ending == "escalated" for mark in marks(context.case))
    if context.run.entry.repaired_in or (was_handed_over and not context.run.entry.requeued):
        briefing = briefing.model_copy(update={"group": None})  # Somebody may have moved it since its first hand-over.
    groups = {"security": settings.security_group, "danger": settings.danger_group}
    group = groups.get(verdict.reason) if isinstance(verdict, Referral) else None
    return briefing.model_copy(update={"group": group, "confidence": 1.0}) if group else briefing


def outage_of(context: RunContext, verdict: Verdict) -> IncidentSummary | None:
    """Count a case that no runbook covers among the recent ones, and return the incident that they make, if any."""
    if context.run.shadow or not (isinstance(verdict, Referral) and verdict.reason in ("no_runbook", "ambiguous")):
        return None
    return look_alikes.join(context.deps.store, context.deps.settings.incidents, context.case)


def nearby_incidents(context: RunContext, verdict: Verdict) -> tuple[IncidentSummary, ...]:
    """The gateway is asked only about a case that could belong to one."""
    codes = nearby.codes_in(context.case, verdict, context.deps.runbooks)
    if not (codes or isinstance(verdict, Question)):
        return ()
    return nearby.nearby(latest_incidents(context.deps), verdict, codes, context.clock())


def has_nothing_to_add(context: RunContext) -> bool:
    """Judge a case before it is claimed. If it is then claimed, the run goes on with this verdict."""
    run, judge, case = context.run, context.deps.judge, context.case
    verdict, usage = judge_case(context)
    run.judgement.note_verdict(judge.engine_name if usage.calls > run.usage.calls else "offline", verdict, usage)
    if not (isinstance(verdict, Referral) and verdict.reason in ("no_runbook", "ambiguous", "unreadable")):
        return False
    if outage_of(context, verdict) or nearby_incidents(context, verdict):
        return False
    briefing, usage = judge.brief(
        as_judged(context), verdict, usage, investigate=verdict.reason == "no_runbook" and not run.shadow
    )
    run.judgement.note_briefing(briefing, usage)
    is_routed = briefing.group not in (None, case.group)
    return not (is_routed or briefing.checks or briefing.reply or briefing.sources or briefing.similar)
