"""The `claim` stage. A claim is visible and cannot be undone, so the case is read first, at no extra cost."""

from dataclasses import replace

from judgement.technicians import given_values
from shared.case import PARKED, WAITS, Row
from shared.desk.preflight import await_preflight
from shared.errors import RunBlockedError, UnavailableError
from shared.gateway.schemas import Approval
from shared.markers import was_worked
from shared.ownership import WORKABLE, owner_of
from shared.run.attempts import Terms
from shared.run.record import CaseState
from shared.run.transitions import Trigger
from shared.runtime.metrics import REOPENED
from shared.store import tenancy
from shared.store.cases import archive, waivers
from shared.store.fleet.rate_limit import Priority
from workers import bookkeeping
from workers.context import RunContext
from workers.decisions import gateway_wait, offers
from workers.decisions.disputes import is_only_acknowledged
from workers.decisions.eligibility import Leave, Take, bare_answers, decide, is_orphan
from workers.decisions.outcome import impediment
from workers.decisions.remembering import GATEWAY_LOOK_SECONDS, after_leaving
from workers.decisions.situation import Situation
from workers.decisions.thread import replies, thread_digest
from workers.dependencies import Dependencies
from workers.desk_io import lease, outbox, restores
from workers.desk_io.conflicts import read_case
from workers.gateway_io.approvals import latest_approval, report_reopened, scheduled_day, unclear_words
from workers.stages.hand_over import has_nothing_to_add
from workers.stages.offers import learn_from, report_barred, report_unheeded, sign_note, standing_offer


def work(context: RunContext) -> None:
    run = context.run
    if not (run.claimed or outbox.may_have_landed(context) or _is_wanted(context)):
        return
    if not (run.claimed or run.shadow):
        lease.claim(context)
    lease.settle_claim(context)
    context.move(Trigger.CLAIMED)


def _is_wanted(context: RunContext) -> bool:
    """Read the case and decide whether to take it. If not, the run has ended."""
    run = context.run
    _check_ready(context)
    polled, case_state = run.entry.row, context.deps.store.case_states.get(context.id)
    if case_state:
        _check_not_too_soon(context, case_state)
        if _still_awaits_gateway(context, case_state):
            context.finish(Trigger.LEFT, case_state, context.clock() + GATEWAY_LOOK_SECONDS)
            return False
    case_state = _read(context, case_state)
    _compare_names(context, polled)
    facts = _situation(context, case_state)
    decision = decide(facts)
    if isinstance(decision, Take):
        _check_not_halted(context)
        if _may_stay_unclaimed(facts) and has_nothing_to_add(context):
            decision = Leave("the fleet has nothing to add to it")
    if _is_newly_reopened(facts) and not (run.shadow or run.terms.hand_over):
        _count_reopened(context)
    if isinstance(decision, Leave):
        _leave(context, decision, facts, polled)
        return False
    _take(context, decision, facts)
    _check_gateway_can_repair(context, case_state)
    return True


def _may_stay_unclaimed(facts: Situation) -> bool:
    """A case that the fleet has begun, or that an operator gave it, is always brought to an end."""
    is_untouched = facts.last_word is None and facts.case.state in ("new", "open") and not was_worked(facts.case)
    return facts.settings.handover.leave_unclaimed and is_untouched and not facts.entry.requeued


def _check_not_too_soon(context: RunContext, case_state: CaseState) -> None:
    """Polls of a desk that lists no versions go by whole seconds, and would miss a reply in the second of the read."""
    goes_by_dates = context.run.entry.row.version is None
    if case_state.status in PARKED and goes_by_dates and context.clock() < context.held.entry.first_seen + 1:
        raise UnavailableError("its last change is too recent to be told from the next", 1)


def _still_awaits_gateway(context: RunContext, case_state: CaseState) -> bool:
    """Then reading the case again would only spend a request."""
    entry, deps = context.run.entry, context.deps
    if case_state.awaits_runbook is None or entry.requeued:
        return False
    if not gateway_wait.may_skip_read(entry.row, case_state, context.clock(), deps.settings):
        return False
    return deps.gateway_obstacle(case_state.awaits_runbook) is not None


def _check_gateway_can_repair(context: RunContext, case_state: CaseState | None) -> None:
    """A case that needs a repair is not claimed while the gateway cannot run it, unless it has waited too long."""
    run, deps, now = context.run, context.deps, context.clock()
    is_declined = run.terms.answer is not None and run.terms.answer.choice == "decline"
    runbook = None if is_declined or impediment(context.case, run.terms) else _awaited_runbook(context, case_state)
    if runbook is None:
        run.attempts.stop_awaiting_gateway()
    elif gateway_wait.is_overdue(context.case, run.attempts.awaits_gateway_since, now, deps.settings):
        run.hand_over("gateway_down")
    else:
        run.attempts.await_gateway(runbook, now, thread_digest(context.case))
        raise RunBlockedError(deps.gateway_obstacle(runbook) or "the gateway is down")


def _awaited_runbook(context: RunContext, case_state: CaseState | None) -> str | None:
    """What an earlier run found the case to need still holds while nobody adds to it. Otherwise it is a guess."""
    is_unchanged = case_state is not None and case_state.awaits_for_thread == thread_digest(context.case)
    known = case_state.awaits_runbook if case_state and is_unchanged else None
    return known if known and context.deps.is_held_up(known) else context.deps.awaited_runbook(context.case)


def _read(context: RunContext, case_state: CaseState | None) -> CaseState | None:
    """Read the case, and go on from the fleet's record of it, if that is still a record of this case."""
    queued = context.run.entry.row
    try:
        case, read = read_case(context, Priority.CLAIM)
    except UnavailableError:
        raise
    except Exception:
        if case_state:
            context.run.inherit(case_state)  # Failures to read it add up like any others.
        raise
    context.record_read(case, read)
    restores.part_from_earlier_case(context, queued)
    case_state = restores.valid_case_state(context, case_state)
    if case_state:
        context.run.inherit(case_state)
        _notice_uncounted_reply(context, case_state)
    return case_state


def _notice_uncounted_reply(context: RunContext, case_state: CaseState) -> None:
    case = context.case
    was_waiting = case_state.status in WAITS and case_state.current
    is_same_version = case.version is not None and case.version == case_state.entry.row.version
    if was_waiting and is_same_version and replies(case, case_state.comments):
        context.deps.store.desk_traits.learn_replies_uncounted()


def _compare_names(context: RunContext, polled: Row) -> None:
    """Learn how a listing names the fleet, and which names may be its own."""
    case, desk_traits = context.case, context.deps.store.desk_traits
    if not case.assignee:
        return
    renamed = polled.updated == case.updated and polled.assignee != case.assignee
    if renamed and polled.assignee and case.assignee == desk_traits.identity():
        desk_traits.learn_alias(polled.assignee, case.assignee)
    if owner_of(case, desk_traits.identity()) == "stranger" and was_worked(case):
        desk_traits.suspect(case.assignee)


def _situation(context: RunContext, case_state: CaseState | None) -> Situation:
    deps, case, desk_traits = context.deps, context.case, context.deps.store.desk_traits
    anonymous_log = case.state == "working" and desk_traits.traits().anonymous_log
    facts = Situation(
        case, context.run.entry, case_state, deps.settings, context.clock(), desk_traits.identity(), anonymous_log
    )
    given = given_values(case, deps.runbooks.values())
    return _with_gateway_record(deps, replace(facts, offer=standing_offer(context, case_state), given=given))


def _with_gateway_record(deps: Dependencies, facts: Situation) -> Situation:
    """Add what the gateway keeps of the wait that the case is in."""
    number = facts.case.number
    try:
        match facts.ending:
            case "approval":
                return replace(facts, approval=latest_approval(deps, number))
            case "scheduled":
                return replace(facts, scheduled=scheduled_day(deps, number))
            case "unclear":
                return replace(facts, unclear=unclear_words(deps, number))
            case _:
                return facts
    except UnavailableError:
        return replace(facts, approval="unknown", scheduled="unknown", unclear="unknown")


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


def _take(context: RunContext, decision: Take, facts: Situation) -> None:
    inherited, mark = context.run.terms, facts.last_word
    context.note("taken", decision.why)
    has_asked = mark is not None and mark.ending == "waiting" and not facts.entry.requeued
    waived = inherited.waived
    if decision.permit and waived is None:
        waived = _comments_seen(context, decision, facts)
    if bare := bare_answers(facts):
        waived = max(waived or 0, bare)
    # An accepted fix may have had to wait, for an approver or for its day, or its run may have been lost.
    goes_on = (facts.ending in (*WAITS, "retry") or is_orphan(facts)) and not facts.entry.requeued
    answer = decision.answer or (offers.posted_answer(facts.case) if goes_on else None)
    if answer:
        waived = max(waived or 0, answer.comments)
    terms = Terms(
        hand_over=decision.hand_over or inherited.hand_over,
        was_waiting=inherited.was_waiting or has_asked,
        waived=waived,
        noted_wait=decision.noted_wait or inherited.noted_wait,
        answer=answer,
        offer_lapsed=decision.offer_lapsed,
    )
    context.run.take_on(terms)
    sign_note(context, decision.answer)
    if decision.answer and facts.offer:
        context.run.judgement.note_verdict("technician", facts.offer.repair, context.run.usage)
        learn_from(context, decision.answer, facts.offer.repair)


def _comments_seen(context: RunContext, decision: Take, facts: Situation) -> int:
    """How many comments the operator had before them. A later note is one that they never saw."""
    if decision.permit == "requeue":
        return len(context.case.comments) if facts.entry.comments is None else facts.entry.comments
    by_a_requeue = facts.case_state.waived if facts.case_state else None
    shown = 0
    if isinstance(facts.approval, Approval):
        shown = waivers.comments_seen(context.deps.store.redis, facts.approval)
    return max(by_a_requeue or 0, shown)


def _is_newly_reopened(facts: Situation) -> bool:
    was_resolved = facts.last_word is not None and facts.last_word.ending == "resolved"
    uncounted = facts.case_state is None or facts.case_state.status in ("resolved", "retry")
    return was_resolved and uncounted and facts.case.state in WORKABLE


def _count_reopened(context: RunContext) -> None:
    """Whoever has the case now, it counts against the runbook that resolved it. Some desks reopen on any reply."""
    if not is_only_acknowledged(context.case):
        report_reopened(context.deps, context.case.number)
        context.deps.judge.learn(context.case, "reopened")
    REOPENED.inc()
    context.held.defer(*archive.count("reopened", context.clock()))
    context.held.defer(*bookkeeping.record_reopening(context.deps.store.redis, context.case.number, context.clock()))
    # Or the desk has begun to undo a state on release: look again after the next one.
    context.deps.store.desk_traits.doubt_release_keeps("resolved")


def _leave(context: RunContext, decision: Leave, facts: Situation, polled: Row) -> None:
    case, store = context.case, context.deps.store
    context.note("left", decision.why)
    if decision.news and not context.run.shadow:
        store.alerts.send(
            "approval_comment",
            f"Case {case.number} waits for approval, and {decision.news}. That neither approves nor denies the repair:"
            f" read the case, then run `kleefleet approve {case.number}` or `kleefleet deny {case.number}`.",
        )
    report_barred(context, facts)
    report_unheeded(context, facts)
    remembered = after_leaving(facts, decision, polled)
    is_unchanged = facts.case_state is not None and facts.case_state.status == decision.status
    still_failed = is_unchanged and facts.held_by != "person" and store.case_states.is_listed("failed", context.id)
    context.finish(Trigger.LEFT, remembered, decision.look_at, failed=still_failed)
