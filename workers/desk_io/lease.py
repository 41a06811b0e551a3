"""Taking the lease, and making sure that it and the last read still hold before anything is done."""

import math

from shared.errors import UnavailableError
from shared.run.record import Write
from shared.store.cases.runs import BEATS
from workers.context import RunContext
from workers.desk_io import outbox
from workers.desk_io.conflicts import check_version, is_just_claimed, reread
from workers.heartbeat import tick


def claim(context: RunContext) -> None:
    run, deps = context.run, context.deps
    deps.desk.capabilities()
    minutes = deps.desk.lease_minutes()
    # By duration from before it was asked for, never by the desk's dates.
    began = run.pending.at if run.pending else context.clock()
    answer = deps.desk.fields.of(outbox.send(context, Write(operation="claim", fields={"lease_minutes": minutes})))
    run.claimed, run.lease_lost, run.state = True, False, "working"
    run.claim_asked = began
    # A desk may cut a lease short without saying so. Unless its longest is known, only a minute is sure.
    asked = run.written[-1].fields.get("lease_minutes") if deps.desk.capabilities().max_lease_minutes else None
    run.lease_seconds = 60 * min(answer.number("lease_minutes") or asked or 1, minutes)
    check_version(context, answer.number("version"))
    lease = ("agent", run.agent_id, "lease", run.lease_seconds, "renewed", began, "beat", int(context.clock() * 1000))
    # Most runs end before their first heartbeat, so the chain is only begun when that is nearly due.
    context.save(("HSET", context.key, *lease), ("ZADD", BEATS, began + tick(run.lease_seconds) - 3, context.id))


def take_up(context: RunContext) -> None:
    """Read the case once more if that is the only way to know what the claim did."""
    if not context.seen or context.run.writes_since_read[-1:] != ["claim"]:
        return
    desk_traits = context.deps.store.desk_traits
    learns = is_just_claimed(context) and not desk_traits.is_sure_of_identity()
    if learns and not desk_traits.may_learn_identity():
        if desk_traits.identity() is None:
            raise UnavailableError("another run is finding out how the desk shows the fleet", 0.2)
        learns = False
    # Before the claim, a policy may forbid an ending only because the case is not held yet.
    unsettled = context.case.state == "waiting" or not (context.case.may_resolve and context.case.may_wait)
    if learns or (unsettled and not context.run.lease_lost):
        reread(context, after_claim=True, learns=learns)


def ensure_current(context: RunContext, *, read_within: float = math.inf) -> None:
    """Hold a live lease, and have read the case lately."""
    run = context.run
    claiming = run.pending is not None and run.pending.write.operation == "claim"
    if claiming and outbox.may_have_landed(context):
        claim(context)
    take_up(context)
    stale = context.is_stale or context.clock() - run.read_at > read_within
    if not (stale or run.lease_lost):
        return
    renewed, _ = context.deps.store.runs.lease(context.id)
    run.lease_lost |= context.clock() > renewed + run.lease_seconds
    if context.seen:
        reread(context)
    if run.lease_lost:
        run.pending = run.pending if claiming else None
        claim(context)
        take_up(context)
