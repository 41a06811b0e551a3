"""Giving the lease back, and making sure that this did not undo the state just set."""

from shared.case import Comment
from shared.desk_errors import RefusedError
from shared.errors import GiveUpRunError
from workers import writes
from workers.job import Job
from workers.rereading import heed_version

ROUNDS = 3


def release(job: Job) -> None:
    run = job.run
    has_status = run.state in ("waiting", "resolved") and run.ending == run.state
    answer = None
    if not run.released and (job.kit.settings.desk.release_after_status or not has_status):
        try:
            answer = writes.send(job, run.plan[0])
            run.released = True
        except RefusedError:
            pass  # Whatever the code, the fleet holds no lease.
        except GiveUpRunError:
            run.pending, run.refusals = None, run.refusals + 1
            run.corrected.append("release")
            if run.corrected.count("release") < ROUNDS:
                return
            job.note("unreleased", "the lease will run out by itself")
    facts = job.kit.desk.fields.of(answer)
    heed_version(job, facts.number("version"))
    if run.released and has_status:
        _check_state(job, facts.text("state"))
    run.claimed, run.plan = False, []


def _check_state(job: Job, answered: str) -> None:
    """The guide draws `release` as leading to Abierto, yet releases after En espera and after Resuelto."""
    run, desk, store = job.run, job.kit.desk, job.kit.store
    quirk = f"release_keeps:{run.state}"
    said = desk.profile().state_of(answered) if answered else None
    if said == run.state or (said is None and quirk in store.lessons.quirks()):
        return
    try:
        case = desk.case(job.id, order=job.order)
    except GiveUpRunError:
        return  # The next release is looked at instead.
    if case.state == run.state:
        store.lessons.learn(quirk)
    elif case.state in ("new", "open") and (said or _same_thread(job, case.comments)):
        job.note("undone", f"release turned {run.state} into {case.state}")
        run.corrected.append("undone")
        store.halts.begin(
            "release_undoes",
            f"Releasing case {case.number} undid its state ({run.state}), so the fleet claims nothing more. Ask the"
            " desk's administrator to fix it, or set desk.release_after_status = false; then `kleefleet resume`.",
        )


def _same_thread(job: Job, comments: tuple[Comment, ...]) -> bool:
    """Some desks reopen a case when its requester writes."""
    return all(each.by == "fleet" or each in job.case.comments for each in comments)
