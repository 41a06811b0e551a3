"""Probing again before a case is resolved on a proof that has aged."""

from shared.errors import GiveUpRunError, TryLaterError
from shared.repair import RepairResult
from shared.verdict import Repair
from workers import repairing
from workers.job import Job

MOST_RECHECKS = 10


def recheck(job: Job) -> RepairResult:
    """The probe's fresh result. If it is `healthy`, the proof is fresh again."""
    run = job.run
    if not isinstance(run.verdict, Repair) or run.rechecks >= MOST_RECHECKS:
        raise GiveUpRunError("the proof keeps ageing before the desk takes the change of state")
    if run.recheck is None:
        run.recheck = repairing.new_attempt(job, run.verdict, f"recheck {run.rechecks}", probe_only=True)
    attempt = run.recheck
    result = repairing.ask(job, attempt).result
    if result is None:
        raise TryLaterError("the probe is still running", 0)
    run.recheck, run.rechecks = None, run.rechecks + 1
    job.note("rechecked", result.outcome)
    if result.outcome == "healthy":
        run.proved_at = attempt.probed
    return result
