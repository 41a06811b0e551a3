"""Taking the lease, and making sure that it and the last read still hold before anything is done."""

import math

from shared.errors import UnavailableError
from shared.run.writes import Claim
from workers.context import RunContext
from workers.desk_io import outbox
from workers.desk_io.conflicts import confirm_detail, reread
from workers.desk_io.versions import check_version
from workers.heartbeat import tick


def claim(context: RunContext) -> None:
    run, desk = context.run, context.deps.desk
    knows_longest = bool(desk.capabilities().max_lease_minutes)
    minutes = desk.lease_minutes()
    # By duration from before it was asked for, never by the desk's dates.
    asked_at = run.outbox.pending.at if run.outbox.pending else context.clock()
    answer = desk.fields.of(outbox.send(context, Claim(lease_minutes=minutes)))
    # A desk may cut a lease short without saying so. Unless its longest is known, only a minute is sure.
    asked = run.written[-1].fields.get("lease_minutes") if knows_longest else None
    granted = answer.number("lease_minutes") or asked or 1
    run.lease.grant(asked_at=asked_at, seconds=60 * min(granted, minutes))
    run.view.expect_state("working")
    check_version(context, answer.number("version"))
    # Most runs end before their first heartbeat, so the chain is only begun when that is nearly due.
    context.held.keep_lease(run, first_beat_at=asked_at + tick(run.lease.seconds) - 3)
    context.save()


def settle_claim(context: RunContext) -> None:
    """Read the case once more if that is the only way to know what the claim did."""
    case = context.seen
    if case is None or context.run.view.writes_since_read[-1:] != ["claim"]:
        return
    learns = _is_to_learn_identity(context)
    # Before the claim, a policy may forbid an ending only because the case is not held yet.
    unsettled = case.state == "waiting" or not (case.may_resolve and case.may_wait)
    if learns or (unsettled and not context.run.lease.must_claim):
        reread(context, after_claim=True, learns_identity=learns)


def _is_to_learn_identity(context: RunContext) -> bool:
    """Whether this run finds out, for all, under what name the desk shows the fleet."""
    desk_traits = context.deps.store.desk_traits
    if not _is_just_claimed(context) or desk_traits.is_sure_of_identity():
        return False
    if desk_traits.may_learn_identity():
        return True
    if desk_traits.identity() is None:
        raise UnavailableError("another run is finding out how the desk shows the fleet", 0.2)
    return False


def _is_just_claimed(context: RunContext) -> bool:
    """Only so soon is the technician on show surely the fleet: later a person may have it, or the lease be gone."""
    run = context.run
    if run.verdict is not None or run.lease.must_claim:
        return False
    return context.clock() - run.lease.asked_at < max(3, 3 * context.request_seconds)


def ensure_current(context: RunContext, *, read_within: float = math.inf) -> None:
    """Hold a live lease, and have read the case lately."""
    run = context.run
    is_claiming = run.outbox.is_claiming
    if is_claiming and outbox.may_have_landed(context):
        claim(context)
    settle_claim(context)
    is_stale = context.is_stale or run.view.age(context.clock()) > read_within
    if not (is_stale or run.lease.must_claim):
        return
    if context.clock() > context.deps.store.runs.last_renewal(context.id).at + run.lease.seconds:
        run.lease.require()
    if context.seen:
        reread(context)
    if run.lease.must_claim:
        if not is_claiming:
            run.outbox.drop_pending()
        claim(context)
        settle_claim(context)


def ensure_detail_within(context: RunContext, seconds: float) -> None:
    """As `ensure_current`, and the case's state and technician were seen no longer ago than this."""
    view = context.run.view
    is_fresh = view.detail_age(context.clock()) <= seconds
    ensure_current(context, read_within=math.inf if is_fresh else seconds)
    if view.detail_age(context.clock()) > seconds:
        if view.doubted or view.writes_since_read:
            reread(context)  # Only a whole read can tell the fleet's own writes from a person's.
        if view.detail_age(context.clock()) > seconds:
            confirm_detail(context)
