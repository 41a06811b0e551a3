"""The `analyse` stage: an engine judges the case, and holds nothing that changes anything."""

from shared.errors import FleetError, RunBlockedError, RunFailedError, UnavailableError
from shared.verdict import Referral, Repair, Verdict
from workers.context import RunContext

JUDGED = "kf:judged"
PATIENCE_SECONDS = 10


def work(job: RunContext) -> None:
    run, judge = job.run, job.kit.judge
    earlier = run.verdict
    run.engine_asked = run.engine_asked or job.clock()
    try:
        run.verdict, run.usage = judge.judge(job.case, run.usage)
    except UnavailableError as error:
        raise _model_down(job, error) from None
    job.later(("SET", JUDGED, job.clock()))
    run.engine_asked = None
    run.engine = judge.engine_name
    job.note("judged", _gist(run.verdict))
    # A thank-you or a new priority leaves a repair standing. Another target calls for one of its own.
    if _gist(earlier) != _gist(run.verdict):
        run.attempt = None
    job.go_to("diagnose")


def _model_down(job: RunContext, error: UnavailableError) -> FleetError:
    """A blip is waited out. An outage gives the case back, and counts against it only if other cases get through."""
    store = job.kit.store
    if job.clock() + error.wait < (job.run.engine_asked or 0) + PATIENCE_SECONDS:
        return error
    earlier = store.standings.get(job.id)
    others_pass = earlier and job.run.delays >= 3 and float(store.redis.get(JUDGED) or 0) > earlier.at
    return RunFailedError(str(error)) if others_pass else RunBlockedError(str(error))


def _gist(verdict: Verdict | None) -> str:
    if isinstance(verdict, Repair):
        return " ".join(["repair", verdict.runbook, *(f"{name}={value}" for name, value in verdict.params.items())])
    if isinstance(verdict, Referral):
        return f"referral {verdict.reason}"
    return verdict.kind if verdict else ""
