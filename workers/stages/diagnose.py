"""The `diagnose` stage: the gateway probes and repairs, or the engine briefs a technician. It ends in a plan."""

from shared.case import Ending
from shared.errors import RunBlockedError, UnavailableError
from shared.gateway.schemas import RepairResult
from shared.run.transitions import Trigger
from shared.run.writes import AddComment
from shared.verdict import Offer, Question, Referral, Repair, Verdict
from workers.context import RunContext
from workers.decisions import offers, plans
from workers.decisions.disputes import before_undated_fix
from workers.decisions.outcome import JudgedCase, Outcome, acts, joins_repair, only_probes, outcome
from workers.gateway_io import fix_records, recheck, repair
from workers.notes.render import Notes
from workers.notes.requests import RequestNotes
from workers.stages import hand_over
from workers.stages.attachments import as_judged
from workers.stages.offers import open_offer

TRIGGERS: dict[Ending, Trigger] = {
    "resolved": Trigger.SOLVED,
    "escalated": Trigger.NEEDS_PERSON,
    "waiting": Trigger.NEEDS_ANSWER,
    "approval": Trigger.NEEDS_APPROVAL,
    "scheduled": Trigger.SCHEDULED,
    "unclear": Trigger.NEEDS_PICK,
}


def work(context: RunContext) -> None:
    run = context.run
    verdict = run.verdict or Referral(reason="unreadable")
    facts, fix = _facts(context, verdict), offers.fix_of(verdict)
    if fix and acts(facts) and not run.repairs.is_settled:
        result = repair.repair(context, fix)
        if result is None:
            return
        _settle(context, result)
    elif fix and only_probes(facts) and facts.probe is None and (seen := repair.probe(context, fix)):
        _settle(context, seen)
        if joined := joins_repair(_facts(context, verdict)):
            verdict = joined
            run.judgement.note_verdict(run.engine, joined, run.usage)
    while run.repairs.has_short_proof:
        run.repairs.lengthen_proof(recheck.recheck(context))
    found = outcome(_facts(context, verdict))
    hand_over.raise_alarm(context, verdict)
    if found.needs_briefing and run.briefing is None:
        _brief(context, verdict, investigate=found.reason == "no_runbook" and not run.shadow)
    _conclude(context, _facts(context, verdict))


def _facts(context: RunContext, verdict: Verdict) -> JudgedCase:
    run, call = context.run, context.run.repairs.call
    return JudgedCase(
        context.case,
        verdict,
        run.terms,
        briefing=run.briefing,
        repair=run.repair,
        before_fix=run.repairs.before_fix,
        relapsed=run.relapse is not None,
        shadow=run.shadow,
        runbook=context.deps.runbooks.get(verdict.runbook) if isinstance(verdict, Repair | Offer | Question) else None,
        probe=run.repair if call and call.request.probe_only else None,
        now=context.clock(),
        closed=_closed_state(context) if context.deps.settings.ask_to_close else "",
    )


def _closed_state(context: RunContext) -> str:
    capabilities = context.deps.desk.capabilities()
    return capabilities.state_names.get(capabilities.states.get("closed", 0), "Cerrado")


def _settle(context: RunContext, result: RepairResult) -> None:
    run = context.run
    run.repairs.settle(result)
    context.note("repair", result.outcome)
    if result.outcome == "proved":
        run.repairs.note_before_fix(before_undated_fix(context.case, run.terms))
        if context.deps.store.desk_traits.traits().replies_uncounted:
            run.view.doubt()  # The version that `changeStatus` carries would not show a reply.
    elif result.fixes:
        run.view.doubt()  # `escalate` carries no version, and the repair took a while.


def _brief(context: RunContext, verdict: Verdict, *, investigate: bool) -> None:
    judgement = context.run.judgement
    try:
        briefing, usage = context.deps.judge.brief(
            as_judged(context), verdict, judgement.usage, investigate=investigate
        )
    except UnavailableError as error:
        raise RunBlockedError(str(error)) from None
    judgement.note_briefing(hand_over.routed(context, verdict, briefing), usage)


def _conclude(context: RunContext, facts: JudgedCase) -> None:
    found = outcome(facts)
    notes = _notes(context, facts, found)
    plan = plans.plan(found, facts, notes)
    if unwritten := fix_records.unwritten(context.run, plan):
        plan.insert(0, AddComment(message=fix_records.account(context.language, unwritten.values())))
    routed = facts.briefing.group if facts.briefing else None
    group = routed or facts.case.group or context.deps.settings.fallback_group
    context.conclude(TRIGGERS[found.ending], found.ending, notes.why(), plan, group)
    if found.is_offer and isinstance(facts.verdict, Repair | Offer):
        context.conclusion.note_offer(open_offer(context, facts.verdict, notes.offer_text()))


def _notes(context: RunContext, facts: JudgedCase, found: Outcome) -> Notes:
    runbook, repair = facts.runbook, context.run.repair
    is_request = runbook.kind == "request" if runbook else bool(repair and repair.parts)
    kind = RequestNotes if is_request else Notes
    mark, outage = context.new_mark(found.ending), hand_over.outage_of(context, facts.verdict)
    nearby = hand_over.nearby_incidents(context, facts.verdict)
    return kind(context.language, context.case, context.run, runbook, found.reason, mark, outage, nearby)
