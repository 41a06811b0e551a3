"""Taking the lease, and making sure that it and the last read still hold before anything is done."""

import math

from shared.errors import UnavailableError
from shared.run.record import Write
from shared.store.cases.runs import BEATS
from workers.context import RunContext
from workers.desk_io import outbox
from workers.desk_io.conflicts import heed_version, is_just_claimed, reread
from workers.heartbeat import tick


def claim(job: RunContext) -> None:
    run, kit = job.run, job.kit
    kit.desk.profile()
    minutes = kit.desk.lease_minutes()
    # By duration from before it was asked for, never by the desk's dates.
    began = run.pending.at if run.pending else job.clock()
    answer = kit.desk.fields.of(outbox.send(job, Write(operation="claim", fields={"lease_minutes": minutes})))
    run.claimed, run.lease_lost, run.state = True, False, "working"
    run.claim_asked = began
    # A desk may cut a lease short without saying so. Unless its longest is known, only a minute is sure.
    asked = run.written[-1].fields.get("lease_minutes") if kit.desk.profile().max_lease_minutes else None
    run.lease_seconds = 60 * min(answer.number("lease_minutes") or asked or 1, minutes)
    heed_version(job, answer.number("version"))
    lease = ("agent", run.agent_id, "lease", run.lease_seconds, "renewed", began, "beat", int(job.clock() * 1000))
    # Most runs end before their first heartbeat, so the chain is only begun when that is nearly due.
    job.save(("HSET", job.key, *lease), ("ZADD", BEATS, began + tick(run.lease_seconds) - 3, job.id))


def take_up(job: RunContext) -> None:
    """Read the case once more if that is the only way to know what the claim did."""
    if not job.seen or job.run.writes_since_read[-1:] != ["claim"]:
        return
    lessons = job.kit.store.lessons
    learns = is_just_claimed(job) and not lessons.is_sure_of_identity()
    if learns and not lessons.may_learn_identity():
        if lessons.identity() is None:
            raise UnavailableError("another run is finding out how the desk shows the fleet", 0.2)
        learns = False
    # Before the claim, a policy may forbid an ending only because the case is not held yet.
    unsettled = job.case.state == "waiting" or not (job.case.may_resolve and job.case.may_wait)
    if learns or (unsettled and not job.run.lease_lost):
        reread(job, after_claim=True, learns=learns)


def be_current(job: RunContext, *, read_within: float = math.inf) -> None:
    """Hold a live lease, and have read the case lately."""
    run = job.run
    claiming = run.pending is not None and run.pending.write.operation == "claim"
    if claiming and outbox.may_have_landed(job):
        claim(job)
    take_up(job)
    stale = job.is_stale or job.clock() - run.read_at > read_within
    if not (stale or run.lease_lost):
        return
    renewed, _ = job.kit.store.runs.lease(job.id)
    run.lease_lost |= job.clock() > renewed + run.lease_seconds
    if job.seen:
        reread(job)
    if run.lease_lost:
        run.pending = run.pending if claiming else None
        claim(job)
        take_up(job)
