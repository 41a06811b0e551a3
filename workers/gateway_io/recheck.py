"""Probing again before a case is resolved on a proof that has aged."""

from shared.errors import RunFailedError, UnavailableError
from shared.gateway.schemas import RepairResult
from shared.verdict import Repair
from workers.context import RunContext
from workers.gateway_io import repair

MOST_RECHECKS = 10


def recheck(context: RunContext) -> RepairResult:
    """The probe's fresh result. If it is `healthy`, the proof is fresh again."""
    repairs, verdict = context.run.repairs, context.run.verdict
    if not isinstance(verdict, Repair) or repairs.rechecks >= MOST_RECHECKS:
        raise RunFailedError("the proof keeps ageing before the desk takes the change of state")
    call = repairs.recheck or repair.new_call(context, verdict, f"recheck {repairs.rechecks}", probe_only=True)
    repairs.begin_recheck(call)
    result = repair.ask(context, call).result
    if result is None:
        raise UnavailableError("the probe is still running", 0)
    repairs.settle_recheck(call, result)
    context.note("rechecked", result.outcome)
    return result
