"""What a worker does on finding that the desk was restored from a backup."""

from shared.case import Case, Row
from shared.ownership import is_same_case, may_be_row_of
from shared.run import restores
from shared.run.record import CaseState, Entry
from shared.run.restores import Restore, Restores
from shared.store.cases import archive, states
from workers.context import RunContext

FOUND: dict[Restore, str] = {
    "another_case": "is not the case that had its Id before",
    "went_back": "has gone back to an earlier state",
}


def least_version(job: RunContext) -> int | None:
    """The version last read, plus those of the run's writes since that any desk counts: the changes of state."""
    run = job.run
    if job.seen is None or job.seen.version is None:
        return None
    claimed = "claim" in run.writes_since_read and job.seen.state in ("new", "open")
    ended = "changeStatus" in run.writes_since_read or "escalate" in run.writes_since_read
    return job.seen.version + claimed + ended


def was_restored_under(job: RunContext, after: Case) -> bool:
    """Whether a fresh read shows that the case which this run has been working is no longer on the desk."""
    if job.seen is None:
        return False
    return not is_same_case(job.seen, after) or (after.version or 0) < (least_version(job) or 0)


def valid_standing(job: RunContext, standing: CaseState | None) -> CaseState | None:
    """The fleet's record of the case just read, unless a restore has voided it. The desk's own marks then decide."""
    if standing is None:
        return None
    lessons = job.kit.store.lessons
    log_shows_fleet = lessons.is_sure_of_identity() and not lessons.traits().anonymous_log
    found = restores.found_by_read(job.case, standing, log_shows_fleet=log_shows_fleet)
    if found is None:
        return standing
    # A record that rests on no read, such as that of a case which had vanished, dates nothing.
    announce(job, FOUND[found], known_at=standing.checked if standing.words else 0)
    job.later(*states.forget(job.id))
    return None


def part_from_earlier_case(job: RunContext, queued: Row) -> None:
    """Let the case just read inherit nothing from another that had its Id: no re-queue, no age and no history."""
    matches = is_same_case if job.run.entry.requeued else may_be_row_of  # A re-queue comes from a read.
    if not matches(queued, job.case):
        job.run.entry = Entry(row=job.run.entry.row, first_seen=job.clock())
        # A task that comes after this one begins from the stored entry.
        job.later(("HSET", job.key, "entry", job.run.entry.model_dump_json()))
    earlier = job.kit.store.archive.last_row(job.id)
    if earlier and not is_same_case(earlier, job.case):
        job.later(*archive.forget(earlier))


def announce(job: RunContext, finding: str, *, known_at: float) -> None:
    """One alert for each restore, however many cases show it."""
    store = job.kit.store
    job.note("restored", f"the desk was restored from a backup: this case {finding}")
    if Restores(store.redis).notice(job.clock(), known_at=known_at):
        store.alerts.send(
            "desk_restored",
            f"The desk seems to have been restored from a backup: case {job.case.number} {finding}."
            " The fleet reads its pending cases again and works them as they are now."
            " Repairs that ran since the backup are no longer on the desk, but the gateway's journals have them.",
        )
