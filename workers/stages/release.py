"""Giving the lease back, and making sure that this did not undo the state just set."""

from shared.case import Comment
from shared.desk.errors import (
    AlreadyClaimedError,
    AssignedToHumanError,
    CaseNotFoundError,
    LeaseLostError,
    RefusedError,
)
from shared.errors import RunFailedError
from shared.markers import MARK
from workers.context import RunContext
from workers.decisions import plans
from workers.desk_io import lease, outbox
from workers.desk_io.conflicts import heed_version

ROUNDS = 3


def release(job: RunContext) -> None:
    run = job.run
    has_status = run.state in ("waiting", "resolved") and run.ending == run.state
    answer = None
    if run.pending and run.pending.write.operation == "claim":
        return lease.be_current(job)
    if not run.released and not (has_status and _would_undo(job)):
        try:
            answer = outbox.send(job, run.plan[0])
            run.released = True
        except (LeaseLostError, AlreadyClaimedError, AssignedToHumanError, CaseNotFoundError) as refusal:
            # The fleet holds no lease. If it ran out, the case would stay in progress under nobody.
            if refusal.code == "CLAIM_EXPIRED" and run.ending in ("approval", "retry") and _first_try(job, "reclaim"):
                run.lease_lost = True
                return lease.be_current(job)
        except RunFailedError as error:
            if _try_again(job, error):
                return None
    facts = job.kit.desk.fields.of(answer)
    heed_version(job, facts.number("version"))
    if run.released and has_status:
        _check_state(job, facts.text("state"))
    run.claimed, run.plan = False, []
    return None


def _would_undo(job: RunContext) -> bool:
    """Then a lease that runs out by itself does less harm than a proved case that is open again."""
    return not job.kit.settings.desk.release_after_status or "release_undoes" in job.kit.store.halts.current()


def _first_try(job: RunContext, correction: str) -> bool:
    job.run.corrected.append(correction)
    return job.run.corrected.count(correction) == 1


def _try_again(job: RunContext, error: RunFailedError) -> bool:
    """As a new request, with the barest of reasons."""
    run = job.run
    run.pending, run.refusals = None, run.refusals + 1
    run.corrected.append("release")
    if run.corrected.count("release") < (2 if isinstance(error, RefusedError) else ROUNDS):
        mark = MARK.search(run.plan[0].fields["reason"])
        run.plan[0] = plans.release(mark[0] if mark else "kleefleet")
        return True
    job.kit.store.alerts.send("case_stuck", f"Case {job.case.number} stays claimed until its lease runs out: {error}.")
    return False


def _check_state(job: RunContext, answered: str) -> None:
    """The guide draws `release` as leading to Abierto, yet releases after En espera and after Resuelto."""
    run, desk, store = job.run, job.kit.desk, job.kit.store
    said = desk.profile().state_of(answered) if answered else None
    if said == run.state or (said is None and run.state in store.lessons.traits().release_keeps):
        return
    try:
        case = desk.case(job.id, order=job.order)
    except RunFailedError:
        return  # The next release is looked at instead.
    if case.state and case.state == run.state:
        store.lessons.learn_release_keeps(case.state)
    elif case.state in ("new", "open") and (said or _same_thread(job, case.comments)):
        job.note("undone", f"release turned {run.state} into {case.state}")
        run.corrected.append("undone")
        store.halts.begin(
            "release_undoes",
            f"Releasing case {case.number} undid its state ({run.state}), so the fleet claims nothing more. Ask the"
            " desk's administrator to fix it, or set desk.release_after_status = false; then `kleefleet resume`.",
        )


def _same_thread(job: RunContext, comments: tuple[Comment, ...]) -> bool:
    """Some desks reopen a case when its requester writes."""
    return all(each.by == "fleet" or each in job.case.comments for each in comments)
