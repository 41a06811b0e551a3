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
from workers.desk_io.conflicts import check_version

ROUNDS = 3


def release(context: RunContext) -> None:
    run = context.run
    has_status = run.state in ("waiting", "resolved") and run.ending == run.state
    answer = None
    if run.pending and run.pending.write.operation == "claim":
        return lease.ensure_current(context)
    if not run.released and not (has_status and _would_undo(context)):
        try:
            answer = outbox.send(context, run.plan[0])
            run.released = True
        except (LeaseLostError, AlreadyClaimedError, AssignedToHumanError, CaseNotFoundError) as refusal:
            # The fleet holds no lease. If it ran out, the case would stay in progress under nobody.
            if (
                refusal.code == "CLAIM_EXPIRED"
                and run.ending in ("approval", "retry")
                and _first_try(context, "reclaim")
            ):
                run.lease_lost = True
                return lease.ensure_current(context)
        except RunFailedError as error:
            if _try_again(context, error):
                return None
    facts = context.deps.desk.fields.of(answer)
    check_version(context, facts.number("version"))
    if run.released and has_status:
        _check_state(context, facts.text("state"))
    run.claimed, run.plan = False, []
    return None


def _would_undo(context: RunContext) -> bool:
    """Then a lease that runs out by itself does less harm than a proved case that is open again."""
    return not context.deps.settings.desk.release_after_status or "release_undoes" in context.deps.store.halts.current()


def _first_try(context: RunContext, correction: str) -> bool:
    context.run.corrected.append(correction)
    return context.run.corrected.count(correction) == 1


def _try_again(context: RunContext, error: RunFailedError) -> bool:
    """As a new request, with the barest of reasons."""
    run = context.run
    run.pending, run.refusals = None, run.refusals + 1
    run.corrected.append("release")
    if run.corrected.count("release") < (2 if isinstance(error, RefusedError) else ROUNDS):
        mark = MARK.search(run.plan[0].fields["reason"])
        run.plan[0] = plans.release(mark[0] if mark else "kleefleet")
        return True
    context.deps.store.alerts.send(
        "case_stuck", f"Case {context.case.number} stays claimed until its lease runs out: {error}."
    )
    return False


def _check_state(context: RunContext, answered: str) -> None:
    """The guide draws `release` as leading to Abierto, yet releases after En espera and after Resuelto."""
    run, desk, store = context.run, context.deps.desk, context.deps.store
    said = desk.capabilities().state_of(answered) if answered else None
    if said == run.state or (said is None and run.state in store.desk_traits.traits().release_keeps):
        return
    try:
        case = desk.case(context.id, order=context.order)
    except RunFailedError:
        return  # The next release is looked at instead.
    if case.state and case.state == run.state:
        store.desk_traits.learn_release_keeps(case.state)
    elif case.state in ("new", "open") and (said or _same_thread(context, case.comments)):
        context.note("undone", f"release turned {run.state} into {case.state}")
        run.corrected.append("undone")
        store.halts.begin(
            "release_undoes",
            f"Releasing case {case.number} undid its state ({run.state}), so the fleet claims nothing more. Ask the"
            " desk's administrator to fix it, or set desk.release_after_status = false; then `kleefleet resume`.",
        )


def _same_thread(context: RunContext, comments: tuple[Comment, ...]) -> bool:
    """Some desks reopen a case when its requester writes."""
    return all(each.by == "fleet" or each in context.case.comments for each in comments)
