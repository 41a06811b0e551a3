"""The `analyse` stage: an engine judges the case, and holds nothing that changes anything."""

from shared.errors import FleetError, RunBlockedError, RunFailedError, UnavailableError
from shared.verdict import Referral, Repair, Verdict
from workers.context import RunContext

JUDGED = "kf:judged"
PATIENCE_SECONDS = 10


def work(context: RunContext) -> None:
    run, judge = context.run, context.deps.judge
    earlier = run.verdict
    run.engine_asked = run.engine_asked or context.clock()
    try:
        run.verdict, run.usage = judge.judge(context.case, run.usage)
    except UnavailableError as error:
        raise _model_down(context, error) from None
    context.defer(("SET", JUDGED, context.clock()))
    run.engine_asked = None
    run.engine = judge.engine_name
    context.note("judged", _gist(run.verdict))
    # A thank-you or a new priority leaves a repair standing. Another target calls for one of its own.
    if _gist(earlier) != _gist(run.verdict):
        run.attempt = None
    context.go_to("diagnose")


def _model_down(context: RunContext, error: UnavailableError) -> FleetError:
    """A blip is waited out. An outage gives the case back, and counts against it only if other cases get through."""
    store = context.deps.store
    if context.clock() + error.wait < (context.run.engine_asked or 0) + PATIENCE_SECONDS:
        return error
    earlier = store.case_states.get(context.id)
    others_pass = earlier and context.run.delays >= 3 and float(store.redis.get(JUDGED) or 0) > earlier.at
    return RunFailedError(str(error)) if others_pass else RunBlockedError(str(error))


def _gist(verdict: Verdict | None) -> str:
    if isinstance(verdict, Repair):
        return " ".join(["repair", verdict.runbook, *(f"{name}={value}" for name, value in verdict.params.items())])
    if isinstance(verdict, Referral):
        return f"referral {verdict.reason}"
    return verdict.kind if verdict else ""
