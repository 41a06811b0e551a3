"""The `claim` stage. A claim is visible and cannot be undone, so the case is read first, at no extra cost."""

from dataclasses import replace

from shared.case import Row
from shared.desk.preflight import await_vetting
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


def work(job: RunContext) -> None:
    run = job.run
    if not (run.claimed or outbox.may_have_landed(job) or _wanted(job)):
        return
    if not (run.claimed or run.shadow):
        lease.claim(job)
    lease.take_up(job)
    job.go_to("analyse")


def _wanted(job: RunContext) -> bool:
    run, kit = job.run, job.kit
    _check_ready(job)
    standing = kit.store.standings.get(job.id)
    polled = run.entry.row
    if standing and standing.status == "waiting" and polled.version is None and job.clock() < job.queued_at + 1:
        # Polls of this desk go by dates in whole seconds, and would never show a reply in the second of the read.
        raise UnavailableError("its last change is too recent to be told from the next", 1)
    if standing and _still_awaits_gateway(job, standing):
        job.finish(standing, job.clock() + finalize.GATEWAY_LOOK_SECONDS)
        return False
    standing = _read(job, standing)
    _compare_names(job, polled)
    facts = _situation(job, standing)
    decision = triage(facts)
    if isinstance(decision, Take):
        _check_not_halted(job)
    if _is_newly_reopened(facts) and not (run.shadow or run.errand):
        _count_reopened(job)
    if isinstance(decision, Leave):
        _leave(job, decision, facts, current=polled.version is not None or polled.updated == job.case.updated)
        return False
    _take(job, decision, facts)
    if not run.errand:
        _check_gateway_can_repair(job)
    return True


def _still_awaits_gateway(job: RunContext, standing: CaseState) -> bool:
    """Then reading the case again would only spend a request."""
    if standing.awaits_runbook is None or job.run.entry.requeued:
        return False
    return job.kit.gateway_obstacle(standing.awaits_runbook) is not None


def _check_gateway_can_repair(job: RunContext) -> None:
    """A case that needs a repair is not claimed while the gateway cannot run it."""
    if runbook := job.kit.awaited_runbook(job.case):
        job.run.awaits_runbook = runbook
        raise RunBlockedError(job.kit.gateway_obstacle(runbook) or "the gateway is down")


def _read(job: RunContext, standing: CaseState | None) -> CaseState | None:
    """Read the case, and go on from the fleet's record of it, if that is still a record of this case."""
    queued = job.run.entry.row
    try:
        case = job.kit.desk.case(job.id, Priority.CLAIM, order=job.order)
    except UnavailableError:
        raise
    except Exception:
        _inherit(job, standing)  # Failures to read it add up like any others.
        raise
    job.saw(case, at=job.clock(), beats=0)
    restores.part_from_earlier_case(job, queued)
    standing = restores.valid_standing(job, standing)
    _inherit(job, standing)
    return standing


def _compare_names(job: RunContext, polled: Row) -> None:
    case, lessons = job.case, job.kit.store.lessons
    renamed = polled.updated == case.updated and polled.assignee != case.assignee
    if renamed and polled.assignee and case.assignee and case.assignee == lessons.identity():
        lessons.learn_alias(polled.assignee, case.assignee)
    if case.assignee and holder(case, lessons.identity()) == "stranger" and was_worked(case):
        lessons.suspect(case.assignee)


def _situation(job: RunContext, standing: CaseState | None) -> Situation:
    kit, case, lessons = job.kit, job.case, job.kit.store.lessons
    anonymous_log = case.state == "working" and lessons.traits().anonymous_log
    facts = Situation(case, job.run.entry, standing, kit.settings, job.clock(), lessons.identity(), anonymous_log)
    if facts.ending != "approval":
        return facts
    try:
        return replace(facts, approval=latest_approval(kit, case.number))
    except UnavailableError:
        return replace(facts, approval="unknown")


def _check_ready(job: RunContext) -> None:
    kit = job.kit
    try:
        tenancy.occupy(kit.settings, kit.store.redis)
    except tenancy.ForeignDatabaseError:
        raise UnavailableError("a worker of another desk got it, and is about to stop") from None
    await_vetting(kit.settings, kit.desk, kit.store.redis, kit.store.halts)
    _check_not_halted(job)
    kit.check_gateway()
    kit.judge.check_ready()


def _check_not_halted(job: RunContext) -> None:
    """The halts that silence every request are the bucket's to enforce."""
    halts = job.kit.store.halts.current()
    if reasons := [reason for reason in ("paused", "setup", "fields", "release_undoes") if reason in halts]:
        raise UnavailableError(f"the fleet claims nothing now ({', '.join(reasons)})")


def _inherit(job: RunContext, standing: CaseState | None) -> None:
    run = job.run
    if standing and not run.entry.requeued and standing.status in ("retry", "waiting", "approval"):
        requeued = standing.status == "retry" and standing.entry.requeued
        run.entry = run.entry.model_copy(update={"first_seen": standing.entry.first_seen, "requeued": requeued})
    if standing and standing.status == "retry" and run.entry.first_seen == standing.entry.first_seen:
        run.failures, run.delays, run.said = standing.failures, standing.delays, list(standing.said)
        run.errand, run.was_waiting, run.waived = standing.errand, standing.was_waiting, standing.waived


def _take(job: RunContext, decision: Take, facts: Situation) -> None:
    run, mark = job.run, facts.last_word
    job.note("taken", decision.why)
    run.errand = decision.errand or run.errand
    run.was_waiting |= bool(mark and mark.ending == "waiting" and not run.entry.requeued)
    if decision.permit and run.waived is None:
        run.waived = _comments_seen(job, decision, facts)


def _comments_seen(job: RunContext, decision: Take, facts: Situation) -> int:
    """How many comments the operator had before them. A later note is one that they never saw."""
    if decision.permit == "requeue":
        return len(job.case.comments) if facts.entry.comments is None else facts.entry.comments
    by_a_requeue = (facts.standing.waived or 0) if facts.standing else 0
    shown = waivers.comments_seen(job.kit.store.redis, facts.approval) if isinstance(facts.approval, Approval) else 0
    return max(by_a_requeue, shown)


def _is_newly_reopened(facts: Situation) -> bool:
    was_resolved = facts.last_word is not None and facts.last_word.ending == "resolved"
    uncounted = facts.standing is None or facts.standing.status in ("resolved", "retry")
    return was_resolved and uncounted and facts.case.state in WORKABLE


def _count_reopened(job: RunContext) -> None:
    """Whoever has the case now, it counts against the runbook that resolved it."""
    report_reopened(job.kit, job.case.number)
    REOPENED.inc()
    job.later(*archive.count("reopened", job.clock()))
    # Or the desk has begun to undo a state on release: look again after the next one.
    job.kit.store.lessons.doubt_release_keeps("resolved")


def _leave(job: RunContext, decision: Leave, facts: Situation, *, current: bool) -> None:
    case, mark, store = job.case, facts.in_force, job.kit.store
    job.note("left", decision.why)
    if decision.news and not job.run.shadow:
        store.alerts.send(
            "approval_comment",
            f"Case {case.number} waits for approval, and {decision.news}. That neither approves nor denies the repair:"
            f" read the case, then run `kleefleet approve {case.number}` or `kleefleet deny {case.number}`.",
        )
    same = facts.standing if facts.standing and facts.standing.status == decision.status else None
    told = [each for each in case.comments if each.by == "fleet" and f"[kleefleet:{decision.status}" in each.text]
    standing = CaseState(
        entry=job.run.entry,
        status=decision.status,
        at=mark.at if mark and mark.ending == decision.status else job.clock(),
        checked=job.clock(),
        current=current,
        comments=len(case.comments),
        words=words(case),
        waived=same.waived if same else None,
        note=same.note if same else told[-1].text if told else decision.why,
        question_sent=same.question_sent if same else bool(told and not told[-1].internal),
    )
    still_failed = same is not None and facts.held_by != "person" and store.standings.is_listed("failed", job.id)
    job.finish(standing, decision.look_at, failed=still_failed)
