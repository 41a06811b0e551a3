"""Probing again before a case is resolved on a proof that has aged."""

from shared.errors import RunFailedError, UnavailableError
from shared.gateway.schemas import RepairResult
from shared.verdict import Repair
from workers.context import RunContext
from workers.gateway_io import repair

MOST_RECHECKS = 10


def recheck(context: RunContext) -> RepairResult:
    """The probe's fresh result. If it is `healthy`, the proof is fresh again."""
    run = context.run
    if not isinstance(run.verdict, Repair) or run.rechecks >= MOST_RECHECKS:
        raise RunFailedError("the proof keeps ageing before the desk takes the change of state")
    if run.recheck is None:
        run.recheck = repair.new_attempt(context, run.verdict, f"recheck {run.rechecks}", probe_only=True)
    attempt = run.recheck
    result = repair.ask(context, attempt).result
    if result is None:
        raise UnavailableError("the probe is still running", 0)
    run.recheck, run.rechecks = None, run.rechecks + 1
    context.note("rechecked", result.outcome)
    if result.outcome == "healthy":
        run.proved_at = attempt.probed
    return result
