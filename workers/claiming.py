"""The `claim` stage. A claim is visible and cannot be undone, so the case is read first, at no extra cost."""

from shared import archive
from shared.bucket import Priority
from shared.case import Row
from shared.custody import WORKABLE, holder
from shared.errors import TryLaterError
from shared.marks import Mark, was_worked
from shared.metrics import REOPENED
from shared.run import Standing
from shared.vetting import await_vetting
from workers import leases, writes
from workers.job import Job
from workers.triage import Leave, Take, last_word, triage, words


def work(job: Job) -> None:
    run = job.run
    if not (run.claimed or writes.may_have_landed(job) or _wanted(job)):
        return
    if not (run.claimed or run.shadow):
        leases.claim(job)
    leases.take_up(job)
    job.go_to("analyse")


def _wanted(job: Job) -> bool:
    run, kit = job.run, job.kit
    _check_ready(job)
    standing = kit.store.standings.get(job.id)
    polled = run.entry.row
    if standing and standing.status == "waiting" and polled.version is None and job.clock() < job.queued_at + 1:
        # Polls of this desk go by dates in whole seconds, and would never show a reply in the second of the read.
        raise TryLaterError("its last change is too recent to be told from the next", 1)
    _inherit(job, standing)
    case = kit.desk.case(job.id, Priority.CLAIM, order=job.order)
    job.saw(case, at=job.clock(), beats=0)
    _compare_names(job, polled)
    mark = last_word(case, standing, job.clock())
    decision = _triage(job, standing, mark)
    if isinstance(decision, Take):
        _check_not_halted(job)
    was_resolved = mark and mark.ending == "resolved" and (not standing or standing.status in ("resolved", "retry"))
    if was_resolved and case.state in WORKABLE and not (run.shadow or run.errand):
        _count_reopened(job)
    if isinstance(decision, Leave):
        since = mark.at if mark and mark.ending == decision.status else job.clock()
        _leave(job, decision, standing, since, current=polled.version is not None or polled.updated == case.updated)
        return False
    _take(job, decision, standing, mark)
    return True


def _compare_names(job: Job, polled: Row) -> None:
    case, lessons = job.case, job.kit.store.lessons
    renamed = polled.updated == case.updated and polled.assignee != case.assignee
    if renamed and polled.assignee and case.assignee and case.assignee == lessons.identity():
        lessons.learn_alias(polled.assignee, case.assignee)
    if case.assignee and holder(case, lessons.identity()) == "stranger" and was_worked(case):
        lessons.suspect(case.assignee)


def _triage(job: Job, standing: Standing | None, mark: Mark | None) -> Take | Leave:
    kit, case, lessons = job.kit, job.case, job.kit.store.lessons
    asked = kit.gateway.approvals(case.number) if kit.gateway and mark and mark.ending == "approval" else []
    return triage(
        case,
        job.run.entry,
        standing,
        next(iter(asked), None),
        identity=lessons.identity(),
        anonymous_log=case.state == "working" and "anonymous_log" in lessons.quirks(),
        settings=kit.settings,
        now=job.clock(),
    )


def _check_ready(job: Job) -> None:
    kit = job.kit
    await_vetting(kit.settings, kit.desk, kit.store.redis, kit.store.halts)
    _check_not_halted(job)
    kit.check_gateway()
    kit.judge.check_ready()


def _check_not_halted(job: Job) -> None:
    """The halts that silence every request are the bucket's to enforce."""
    halts = job.kit.store.halts.current()
    if reasons := [reason for reason in ("paused", "setup", "fields", "release_undoes") if reason in halts]:
        raise TryLaterError(f"the fleet claims nothing now ({', '.join(reasons)})")


def _inherit(job: Job, standing: Standing | None) -> None:
    run = job.run
    if standing and not run.entry.requeued and standing.status in ("retry", "waiting", "approval"):
        requeued = standing.status == "retry" and standing.entry.requeued
        run.entry = run.entry.model_copy(update={"first_seen": standing.entry.first_seen, "requeued": requeued})
    if standing and standing.status == "retry" and run.entry.first_seen == standing.entry.first_seen:
        run.failures, run.delays, run.said = standing.failures, standing.delays, list(standing.said)
        run.errand, run.was_waiting, run.waived = standing.errand, standing.was_waiting, standing.waived


def _take(job: Job, decision: Take, standing: Standing | None, mark: Mark | None) -> None:
    run = job.run
    job.note("taken", decision.why)
    run.errand = decision.errand or run.errand
    run.was_waiting |= bool(mark and mark.ending == "waiting" and not run.entry.requeued)
    if decision.waives_notes and run.waived is None:
        # A note that came while the case sat in the backlog is one that the operator never saw.
        late = standing and standing.status == "approval" and job.clock() - job.queued_at > 60
        known = standing.comments if standing and late else len(job.case.comments)
        run.waived = known if run.entry.comments is None else run.entry.comments


def _count_reopened(job: Job) -> None:
    """Whoever has the case now, it counts against the runbook that resolved it."""
    if job.kit.gateway:
        job.kit.gateway.report_reopened(job.case.number)
    REOPENED.inc()
    job.later(*archive.count("reopened", job.clock()))
    # Or the desk has begun to undo a state on release: look again after the next one.
    job.kit.store.lessons.forget("release_keeps:resolved")


def _leave(job: Job, decision: Leave, standing: Standing | None, since: float, *, current: bool) -> None:
    job.note("left", decision.why)
    same = standing if standing and standing.status == decision.status else None
    told = [each for each in job.case.comments if each.by == "fleet" and f"[kleefleet:{decision.status}" in each.text]
    job.finish(
        Standing(
            entry=job.run.entry,
            status=decision.status,
            at=since,
            checked=job.clock(),
            current=current,
            comments=len(job.case.comments),
            words=words(job.case),
            note=same.note if same else told[-1].text if told else decision.why,
            question_sent=same.question_sent if same else bool(told and not told[-1].internal),
        ),
        decision.look_at,
    )
