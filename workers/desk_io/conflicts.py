"""Reading a held case again, so that nothing is done over a person's edit."""

from shared.case import Case, State
from shared.markers import was_worked
from workers.context import RunContext
from workers.decisions.changes import another_agent_acted, change
from workers.desk_io.restores import was_restored_under


class PersonSteppedInError(Exception):
    """A person has stepped in: do nothing more, and release the case."""


class DeskRestoredError(Exception):
    """The desk was restored from a backup, and the case that this run was working is no longer on it."""


class CaseChangedError(Exception):
    """The case no longer says what it said when it was judged."""


def own_writes(job: RunContext) -> str:
    """Names the writes since the last read. What a claim adds to the version may depend on where it starts."""
    return ",".join([str(job.case.state), *job.run.writes_since_read])


def is_just_claimed(job: RunContext) -> bool:
    """Only so soon is the technician on show surely the fleet: later a person may have it, or the lease be gone."""
    run = job.run
    return (
        run.verdict is None and not run.lease_lost and job.clock() - run.claim_asked < max(3, 3 * job.request_seconds)
    )


def reread(job: RunContext, *, after_claim: bool = False, learns: bool = False) -> None:
    run, store, before = job.run, job.kit.store, job.case
    _, beats = store.runs.lease(job.id)
    after = job.kit.desk.case(job.id, order=job.order)
    if was_restored_under(job, after):
        raise DeskRestoredError
    if learns and after.assignee_is_agent is not False and not job.is_stale_since(run.claim_asked):
        _learn_identity(job, after)
        if any(each.by == "technician" for each in after.comments):
            after = job.kit.desk.case(job.id, order=job.order)  # Some of them may turn out to be the fleet's own.
    identity = store.lessons.identity()
    if after_claim and before.state == after.state == "waiting":
        run.state = "waiting"
    expected: set[State | None] = {run.state, "open"} if run.lease_lost else {run.state}
    in_doubt = [run.pending.write.operation] if run.pending else []
    if run.lease_lost and "claim" in in_doubt:
        expected.add("working")
    sent = [*(each.fields for each in run.written), *([run.pending.body] if run.pending else [])]
    own = [fields[name] for fields in sent for name in ("summary", "diagnosis", "reason") if name in fields]
    found = change(before, after, expected, identity, own)
    if run.lease_lost and another_agent_acted(before, after, [*run.writes_since_read, *in_doubt]):
        found = "stand_back"
    undisturbed = not (run.pending or run.lease_lost) and store.runs.lease(job.id)[1] == run.beats_at_read
    if found == "none" and undisturbed and run.writes_since_read and None not in (before.version, after.version):
        store.lessons.saw_versions_added(own_writes(job), job.id, (after.version or 0) - (before.version or 0))
    job.saw(after, at=job.clock(), beats=beats)
    if found == "stand_back":
        raise PersonSteppedInError
    if found == "judge_again":
        raise CaseChangedError


def _learn_identity(job: RunContext, held: Case) -> None:
    lessons = job.kit.store.lessons
    lessons.learn_identity(held.assignee or "", held.assignee_aliases if held.assignee else ())
    if not was_worked(held):
        lessons.learn_anonymous_log()


def expected_version(job: RunContext) -> int:
    """The version read, plus the fleet's own writes as far as this desk is known to count them."""
    added = job.kit.store.lessons.versions_added(own_writes(job)) if job.run.writes_since_read else 0
    if added is None:
        reread(job)
    return (job.case.version or 0) + (added or 0)


def heed_version(job: RunContext, answered: int | None) -> None:
    """Some desks give the version in a write's answer. More than the fleet's own writes explain means a person."""
    run, lessons, read = job.run, job.kit.store.lessons, job.case.version
    run.version = None
    if answered is None or read is None:
        return
    decisive = bool(run.plan) and run.plan[0].operation == "changeStatus"
    known = (
        lessons.versions_added(own_writes(job)) if decisive or answered - read > len(run.writes_since_read) else None
    )
    if known is None and decisive:
        lessons.saw_versions_added(own_writes(job), job.id, answered - read)
    if answered - read <= (len(run.writes_since_read) if known is None else known):
        run.version = answered
    else:
        run.read_at = 0
