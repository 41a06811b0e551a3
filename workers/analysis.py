"""The `analyse` stage: an engine judges the case, and holds nothing that changes anything."""

from shared.errors import GiveBackError, TryLaterError
from shared.verdict import Referral, Repair, Verdict
from workers.job import Job


def work(job: Job) -> None:
    run, judge = job.run, job.kit.judge
    earlier = run.verdict
    try:
        run.verdict, run.usage = judge.judge(job.case, run.usage)
    except TryLaterError as error:
        raise GiveBackError(str(error)) from None
    run.engine = judge.engine_name
    job.note("judged", _gist(run.verdict))
    # A thank-you or a new priority leaves a proved repair standing, and what is written need not be written again.
    if run.ending == "resolved" and run.plan and _gist(earlier) == _gist(run.verdict) and not run.errand:
        job.go_to("resolve")
    else:
        if _gist(earlier) != _gist(run.verdict):
            run.repair_asked, run.repair_running = None, False
        job.go_to("diagnose")


def _gist(verdict: Verdict | None) -> str:
    if isinstance(verdict, Repair):
        return " ".join(["repair", verdict.runbook, *(f"{name}={value}" for name, value in verdict.params.items())])
    if isinstance(verdict, Referral):
        return f"referral {verdict.reason}"
    return verdict.kind if verdict else ""
