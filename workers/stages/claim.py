"""The `claim` stage. A claim is visible and cannot be undone, so the case is read first, at no extra cost."""

from dataclasses import replace

from shared.case import Row
from shared.desk.preflight import await_preflight
from shared.errors import RunBlockedError, UnavailableError
from shared.gateway.schemas import Approval
from shared.markers import was_worked
from shared.ownership import WORKABLE, holder
from shared.run.record import CaseState
from shared.runtime.metrics import REOPENED
from shared.store import tenancy
from shared.store.cases import archive, waivers
from shared.store.fleet.rate_limit import Priority
from workers.context import RunContext
from workers.decisions.eligibility import Leave, Situation, Take, triage, words
from workers.desk_io import lease, outbox, restores
from workers.gateway_io.approvals import latest_approval, report_reopened
from workers.stages import finalize


def work(context: RunContext) -> None:
    run = context.run
    if not (run.claimed or outbox.may_have_landed(context) or _wanted(context)):
        return
    if not (run.claimed or run.shadow):
        lease.claim(context)
    lease.take_up(context)
    context.go_to("analyse")


def _wanted(context: RunContext) -> bool:
    run, deps = context.run, context.deps
    _check_ready(context)
    case_state = deps.store.case_states.get(context.id)
    polled = run.entry.row
    if (
        case_state
        and case_state.status == "waiting"
        and polled.version is None
        and context.clock() < context.queued_at + 1
    ):
        # Polls of this desk go by dates in whole seconds, and would never show a reply in the second of the read.
        raise UnavailableError("its last change is too recent to be told from the next", 1)
    if case_state and _still_awaits_gateway(context, case_state):
        context.finish(case_state, context.clock() + finalize.GATEWAY_LOOK_SECONDS)
        return False
    case_state = _read(context, case_state)
    _compare_names(context, polled)
    facts = _situation(context, case_state)
    decision = triage(facts)
    if isinstance(decision, Take):
        _check_not_halted(context)
    if _is_newly_reopened(facts) and not (run.shadow or run.errand):
        _count_reopened(context)
    if isinstance(decision, Leave):
        _leave(context, decision, facts, current=polled.version is not None or polled.updated == context.case.updated)
        return False
    _take(context, decision, facts)
    if not run.errand:
        _check_gateway_can_repair(context)
    return True


def _still_awaits_gateway(context: RunContext, case_state: CaseState) -> bool:
    """Then reading the case again would only spend a request."""
    if case_state.awaits_runbook is None or context.run.entry.requeued:
        return False
    return context.deps.gateway_obstacle(case_state.awaits_runbook) is not None


def _check_gateway_can_repair(context: RunContext) -> None:
    """A case that needs a repair is not claimed while the gateway cannot run it."""
    if runbook := context.deps.awaited_runbook(context.case):
        context.run.awaits_runbook = runbook
        raise RunBlockedError(context.deps.gateway_obstacle(runbook) or "the gateway is down")


def _read(context: RunContext, case_state: CaseState | None) -> CaseState | None:
    """Read the case, and go on from the fleet's record of it, if that is still a record of this case."""
    queued = context.run.entry.row
    try:
        case = context.deps.desk.case(context.id, Priority.CLAIM, order=context.order)
    except UnavailableError:
        raise
    except Exception:
        _inherit(context, case_state)  # Failures to read it add up like any others.
        raise
    context.record_read(case, at=context.clock(), beats=0)
    restores.part_from_earlier_case(context, queued)
    case_state = restores.valid_case_state(context, case_state)
    _inherit(context, case_state)
    return case_state


def _compare_names(context: RunContext, polled: Row) -> None:
    case, desk_traits = context.case, context.deps.store.desk_traits
    renamed = polled.updated == case.updated and polled.assignee != case.assignee
    if renamed and polled.assignee and case.assignee and case.assignee == desk_traits.identity():
        desk_traits.learn_alias(polled.assignee, case.assignee)
    if case.assignee and holder(case, desk_traits.identity()) == "stranger" and was_worked(case):
        desk_traits.suspect(case.assignee)


def _situation(context: RunContext, case_state: CaseState | None) -> Situation:
    deps, case, desk_traits = context.deps, context.case, context.deps.store.desk_traits
    anonymous_log = case.state == "working" and desk_traits.traits().anonymous_log
    facts = Situation(
        case, context.run.entry, case_state, deps.settings, context.clock(), desk_traits.identity(), anonymous_log
    )
    if facts.ending != "approval":
        return facts
    try:
        return replace(facts, approval=latest_approval(deps, case.number))
    except UnavailableError:
        return replace(facts, approval="unknown")


def _check_ready(context: RunContext) -> None:
    deps = context.deps
    try:
        tenancy.occupy(deps.settings, deps.store.redis)
    except tenancy.ForeignDatabaseError:
        raise UnavailableError("a worker of another desk got it, and is about to stop") from None
    await_preflight(deps.settings, deps.desk, deps.store.redis, deps.store.halts)
    _check_not_halted(context)
    deps.check_gateway()
    deps.judge.check_ready()


def _check_not_halted(context: RunContext) -> None:
    """The halts that silence every request are the bucket's to enforce."""
    halts = context.deps.store.halts.current()
    if reasons := [reason for reason in ("paused", "setup", "fields", "release_undoes") if reason in halts]:
        raise UnavailableError(f"the fleet claims nothing now ({', '.join(reasons)})")


def _inherit(context: RunContext, case_state: CaseState | None) -> None:
    run = context.run
    if case_state and not run.entry.requeued and case_state.status in ("retry", "waiting", "approval"):
        requeued = case_state.status == "retry" and case_state.entry.requeued
        run.entry = run.entry.model_copy(update={"first_seen": case_state.entry.first_seen, "requeued": requeued})
    if case_state and case_state.status == "retry" and run.entry.first_seen == case_state.entry.first_seen:
        run.failures, run.delays, run.said = case_state.failures, case_state.delays, list(case_state.said)
        run.errand, run.was_waiting, run.waived = case_state.errand, case_state.was_waiting, case_state.waived


def _take(context: RunContext, decision: Take, facts: Situation) -> None:
    run, mark = context.run, facts.last_word
    context.note("taken", decision.why)
    run.errand = decision.errand or run.errand
    run.was_waiting |= bool(mark and mark.ending == "waiting" and not run.entry.requeued)
    if decision.permit and run.waived is None:
        run.waived = _comments_seen(context, decision, facts)


def _comments_seen(context: RunContext, decision: Take, facts: Situation) -> int:
    """How many comments the operator had before them. A later note is one that they never saw."""
    if decision.permit == "requeue":
        return len(context.case.comments) if facts.entry.comments is None else facts.entry.comments
    by_a_requeue = (facts.case_state.waived or 0) if facts.case_state else 0
    shown = (
        waivers.comments_seen(context.deps.store.redis, facts.approval) if isinstance(facts.approval, Approval) else 0
    )
    return max(by_a_requeue, shown)


def _is_newly_reopened(facts: Situation) -> bool:
    was_resolved = facts.last_word is not None and facts.last_word.ending == "resolved"
    uncounted = facts.case_state is None or facts.case_state.status in ("resolved", "retry")
    return was_resolved and uncounted and facts.case.state in WORKABLE


def _count_reopened(context: RunContext) -> None:
    """Whoever has the case now, it counts against the runbook that resolved it."""
    report_reopened(context.deps, context.case.number)
    REOPENED.inc()
    context.defer(*archive.count("reopened", context.clock()))
    # Or the desk has begun to undo a state on release: look again after the next one.
    context.deps.store.desk_traits.doubt_release_keeps("resolved")


def _leave(context: RunContext, decision: Leave, facts: Situation, *, current: bool) -> None:
    case, mark, store = context.case, facts.in_force, context.deps.store
    context.note("left", decision.why)
    if decision.news and not context.run.shadow:
        store.alerts.send(
            "approval_comment",
            f"Case {case.number} waits for approval, and {decision.news}. That neither approves nor denies the repair:"
            f" read the case, then run `kleefleet approve {case.number}` or `kleefleet deny {case.number}`.",
        )
    same = facts.case_state if facts.case_state and facts.case_state.status == decision.status else None
    told = [each for each in case.comments if each.by == "fleet" and f"[kleefleet:{decision.status}" in each.text]
    case_state = CaseState(
        entry=context.run.entry,
        status=decision.status,
        at=mark.at if mark and mark.ending == decision.status else context.clock(),
        checked=context.clock(),
        current=current,
        comments=len(case.comments),
        words=words(case),
        waived=same.waived if same else None,
        note=same.note if same else told[-1].text if told else decision.why,
        question_sent=same.question_sent if same else bool(told and not told[-1].internal),
    )
    still_failed = same is not None and facts.held_by != "person" and store.case_states.is_listed("failed", context.id)
    context.finish(case_state, decision.look_at, failed=still_failed)
