"""The `analyse` stage: an engine judges the case, and holds nothing that changes anything."""

from shared.errors import FleetError, RunBlockedError, RunFailedError, UnavailableError
from shared.run.transitions import Trigger
from shared.store.desk import reads
from shared.verdict import Offer, Referral, Repair, Verdict, shown_value
from workers.context import RunContext
from workers.stages.attachments import judge_case, read_attachments
from workers.stages.hand_over import outage_of
from workers.stages.offers import with_answer

PATIENCE_SECONDS = 10
DELAYS_BEFORE_BLAME = 3


def work(context: RunContext) -> None:
    run = context.run
    # `claim` has a verdict for a case whose offer was answered, and for one that it judged before claiming.
    if run.verdict is None or run.judgement.round:
        _judge(context)
    else:
        context.note("judged", _gist(run.verdict))
    if run.verdict:
        outage_of(context, run.verdict)  # Already now, so that the notes of cases in hand together all name it.
    context.move(Trigger.JUDGED)


def _judge(context: RunContext) -> None:
    run, judge = context.run, context.deps.judge
    earlier = run.verdict
    read_attachments(context)  # First, since a wait for the desk is no outage of the model.
    asked_at = run.judgement.ask(context.clock())
    try:
        verdict, usage = judge_case(context)
    except UnavailableError as error:
        raise _model_down(context, error, asked_at) from None
    # The screens, and the offline engine once a cap is reached, judge with no call to the model.
    engine = judge.engine_name if usage.calls > run.usage.calls else "offline"
    verdict = with_answer(context, verdict)
    run.judgement.note_verdict(engine, verdict, usage)
    context.held.defer(reads.judged(context.clock()))
    context.note("judged", _gist(verdict))
    # A thank-you or a new priority leaves a repair as it is. Another target calls for one of its own.
    if _gist(earlier) != _gist(verdict):
        run.repairs.retarget()


def _model_down(context: RunContext, error: UnavailableError, asked_at: float) -> FleetError:
    """A blip is waited out. An outage gives the case back, and counts against it only if other cases get through."""
    store = context.deps.store
    if context.clock() + error.wait < asked_at + PATIENCE_SECONDS:
        return error
    earlier = store.case_states.get(context.id)
    others_pass = earlier is not None and reads.last_judged(store.redis) > earlier.at
    if others_pass and context.run.attempts.delays >= DELAYS_BEFORE_BLAME:
        return RunFailedError(str(error))
    return RunBlockedError(str(error))


def _gist(verdict: Verdict | None) -> str:
    if isinstance(verdict, Repair | Offer):
        values = (f"{name}={shown_value(value)}" for name, value in verdict.params.items())
        return " ".join([verdict.kind, verdict.runbook, *values])
    if isinstance(verdict, Referral):
        return f"referral {verdict.reason}"
    return verdict.kind if verdict else ""
