"""Giving the lease back, and making sure that this did not undo the state just set."""

from typing import Any

from shared.case import PARKED, Comment
from shared.desk.errors import (
    AlreadyClaimedError,
    AssignedToHumanError,
    CaseNotFoundError,
    LeaseLostError,
    RefusedError,
)
from shared.errors import RunFailedError
from shared.markers import MARK
from shared.run.writes import Release
from workers.context import RunContext
from workers.desk_io import lease, outbox
from workers.desk_io.versions import check_version

MOST_REFUSALS, MOST_FAILURES = 2, 3


def release(context: RunContext, write: Release) -> None:
    """Take one step towards it. The plan is empty once there is no more to try."""
    run = context.run
    if run.outbox.is_claiming:
        lease.ensure_current(context)
    elif run.lease.is_released or (_has_set_state(context) and _would_undo(context)):
        _finish(context)
    else:
        _send(context, write)


def _send(context: RunContext, write: Release) -> None:
    try:
        answer = outbox.send(context, write)
    except (LeaseLostError, AlreadyClaimedError, AssignedToHumanError, CaseNotFoundError) as refusal:
        _without_lease(context, refusal)
    except RunFailedError as error:
        _try_again(context, write, error)
    else:
        context.run.lease.note_released()
        _finish(context, answer)


def _finish(context: RunContext, answer: Any = None) -> None:
    run, facts = context.run, context.deps.desk.fields.of(answer)
    check_version(context, facts.number("version"))
    if run.lease.is_released and _has_set_state(context):
        _check_state(context, facts.text("state"))
    run.lease.end()
    context.conclusion.drop_plan()


def _has_set_state(context: RunContext) -> bool:
    state, ending = context.run.view.state, context.run.ending
    return ending in PARKED if state == "waiting" else ending == state == "resolved"


def _would_undo(context: RunContext) -> bool:
    """Then a lease that runs out by itself does less harm than a proved case that is open again."""
    return not context.deps.settings.desk.release_after_status or "release_undoes" in context.deps.store.halts.current()


def _without_lease(context: RunContext, refusal: RefusedError) -> None:
    """If the lease ran out, the case would stay in progress under nobody, so it is claimed once more."""
    run = context.run
    sets_no_state = run.ending in ("approval", "scheduled", "retry") and not _has_set_state(context)
    stays_in_progress = refusal.code == "CLAIM_EXPIRED" and sets_no_state
    if stays_in_progress and not run.lease.reclaimed_to_release:
        run.lease.require_for_release()
        lease.ensure_current(context)
    else:
        _finish(context)


def _try_again(context: RunContext, write: Release, error: RunFailedError) -> None:
    """As a new request, with the barest of reasons."""
    run = context.run
    run.outbox.refuse()
    run.lease.note_release_failed()
    if run.lease.release_failures < (MOST_REFUSALS if isinstance(error, RefusedError) else MOST_FAILURES):
        mark = MARK.search(write.reason)
        context.conclusion.replace_next(Release(reason=mark[0] if mark else "kleefleet"))
        return
    message = f"Case {context.case.number} stays claimed until its lease runs out: {error}."
    context.deps.store.alerts.send("case_stuck", message)
    _finish(context)


def _check_state(context: RunContext, answered: str) -> None:
    """Find out whether the release kept the state. The guide draws it as leading to Abierto, yet uses it so."""
    desk, store, state = context.deps.desk, context.deps.store, context.run.view.state
    said = desk.capabilities().state_of(answered) if answered else None
    if said == state or (said is None and state in store.desk_traits.traits().release_keeps):
        return
    try:
        case = desk.case(context.id, order=context.order)
    except RunFailedError:
        return  # The next release is looked at instead.
    if case.state and case.state == state:
        store.desk_traits.learn_release_keeps(case.state)
    elif case.state in ("new", "open") and (said or _same_thread(context, case.comments)):
        context.note("undone", f"release turned {state} into {case.state}")
        context.conclusion.note_undone()
        store.halts.begin(
            "release_undoes",
            f"Releasing case {case.number} undid its state ({state}), so the fleet claims nothing more. Ask the"
            " desk's administrator to fix it, or set desk.release_after_status = false; then `kleefleet resume`.",
        )


def _same_thread(context: RunContext, comments: tuple[Comment, ...]) -> bool:
    """Some desks reopen a case when its requester writes."""
    return all(each.by == "fleet" or each in context.case.comments for each in comments)
