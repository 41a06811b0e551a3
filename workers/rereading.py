"""Reading a held case again, so that nothing is done over a person's edit."""

from shared.case import State
from shared.marks import was_worked
from workers.changes import change
from workers.job import Job


class StandBackError(Exception):
    """A person has stepped in: do nothing more, and release the case."""


class JudgeAgainError(Exception):
    """The case no longer says what it said when it was judged."""


def own_writes(job: Job) -> str:
    """Names the writes since the last read. What a claim adds to the version may depend on where it starts."""
    return ",".join([str(job.case.state), *job.run.writes_since_read])


def reread(job: Job, *, just_claimed: bool = False) -> None:
    run, store, before = job.run, job.kit.store, job.case
    renewed, beats = store.runs.lease(job.id)
    after = job.kit.desk.case(job.id, order=job.order)
    identity = store.lessons.identity()
    # The claim has this moment succeeded, so the technician on show is the fleet.
    if just_claimed and identity is None and job.clock() - renewed < 10 and after.assignee_is_agent is not False:
        identity = after.assignee or ""
        store.lessons.learn_identity(identity)
        if not was_worked(after):
            store.lessons.learn("anonymous_log")
    if just_claimed and before.state == after.state == "waiting":
        run.state = "waiting"
    expected: set[State | None] = {run.state, "open"} if run.lease_lost else {run.state}
    sent = [*(each.fields for each in run.written), *([run.pending.body] if run.pending else [])]
    own = [fields[name] for fields in sent for name in ("summary", "diagnosis", "reason") if name in fields]
    found = change(before, after, expected, identity, own)
    undisturbed = not (run.pending or run.lease_lost) and store.runs.lease(job.id)[1] == run.beats_at_read
    if found == "none" and undisturbed and run.writes_since_read and None not in (before.version, after.version):
        store.lessons.saw_versions_added(own_writes(job), job.id, (after.version or 0) - (before.version or 0))
    job.saw(after, at=job.clock(), beats=beats)
    if found == "stand_back":
        raise StandBackError
    if found == "judge_again":
        raise JudgeAgainError


def expected_version(job: Job) -> int:
    """The version read, plus the fleet's own writes as far as this desk is known to count them."""
    added = job.kit.store.lessons.versions_added(own_writes(job)) if job.run.writes_since_read else 0
    if added is None:
        reread(job)
    return (job.case.version or 0) + (added or 0)


def heed_version(job: Job, answered: int | None) -> None:
    """Some desks give the version in a write's answer. More than the fleet's own writes explain means a person."""
    run, lessons, read = job.run, job.kit.store.lessons, job.case.version
    run.version = None
    if answered is None or read is None:
        return
    known = lessons.versions_added(own_writes(job))
    if known is None and run.plan[:1] and run.plan[0].operation == "changeStatus":
        lessons.saw_versions_added(own_writes(job), job.id, answered - read)
    if answered - read <= (len(run.writes_since_read) if known is None else known):
        run.version = answered
    else:
        run.read_at = 0
