"""The `resolve`, `escalate` and `park` stages: carry out the plan, one saved write at a time."""

from typing import Any

from shared.case import Ending
from shared.desk_errors import AskApprovalError, ChangeRouteError, RecordSolutionError, RereadError
from shared.errors import GiveUpRunError
from shared.marks import MARK, Mark
from shared.run import Stage, Write
from workers import closing, leases, plans, releasing, writes
from workers.job import Job
from workers.rereading import heed_version, reread
from workers.wording import say

STAGES: dict[Ending, Stage] = {"resolved": "resolve", "escalated": "escalate"}


def adopt(job: Job, ending: Ending, reason: str, plan: list[Write]) -> None:
    run = job.run
    run.ending, run.reason, run.plan, run.pending = ending, reason, plan, None
    job.note("planned", ending)
    job.go_to(STAGES.get(ending, "park"))


def work(job: Job) -> None:
    run = job.run
    while run.plan and not run.shadow:
        if run.plan[0].operation == "release":
            releasing.release(job)
        else:
            _step(job)
    closing.close(job)


def _step(job: Job) -> None:
    run = job.run
    if not _may_have_landed(job):
        leases.be_current(job, leases.BEFORE_WRITE_SECONDS)
    # A claim may leave a waiting case waiting, and no ending starts from there.
    if run.state == "waiting" and not run.pending and run.plan[0].fields.get("to_status") != "working":
        run.plan.insert(0, plans.status("working", say(job.kit.settings.language, "resumed")))
    write = run.plan[0]
    try:
        answer = writes.send(job, write)
    except RereadError:
        reread(job)
    except ChangeRouteError:
        reread(job)
        raise
    except RecordSolutionError:
        _record_again(job)
    except AskApprovalError:
        _ask_approval(job, write)
    else:
        _advance(job, write, answer)


def _may_have_landed(job: Job) -> bool:
    """A write that the desk may hold is sent again before any read, or it would look like a person's."""
    pending = job.run.pending
    if pending is None or pending.write.operation == "claim":
        return False
    fresh = job.clock() - pending.at <= leases.BEFORE_WRITE_SECONDS
    return fresh or "case_version" in pending.body or job.kit.desk.took_effect(pending.body["request_id"])


def _advance(job: Job, write: Write, answer: Any) -> None:
    run, facts = job.run, job.kit.desk.fields.of(answer)
    del run.plan[0]
    if write.operation == "changeStatus":
        run.state = write.fields["to_status"]
    if write.operation == "escalate":
        run.claimed = False
    heed_version(job, facts.number("version"))
    if write.operation == "solution" and facts.flag("can_resolve") is False:
        _record_again(job)


def _record_again(job: Job) -> None:
    run = job.run
    if "recorded" in run.corrected:
        raise GiveUpRunError("the desk does not take the diagnosis and solution as enough to resolve")
    run.corrected.append("recorded")
    latest = {each.operation: each for each in run.written if each.operation in ("diagnosis", "solution")}
    identifying = ("agent_id", "request_id")
    run.plan[:0] = [
        Write(operation=operation, fields={name: v for name, v in each.fields.items() if name not in identifying})
        for operation, each in latest.items()
    ]


def _ask_approval(job: Job, write: Write) -> None:
    """The policy has changed since the case was read. Never force it: ask, and leave the case."""
    if write.fields.get("type") != "public":
        raise GiveUpRunError(f"the desk's policy blocks `{write.operation}`")
    language, mark = job.kit.settings.language, Mark("approval", job.clock())
    message = MARK.sub("", write.fields["message"]).strip()
    request = plans.approval("public_comment", f"{say(language, 'public_approval', message)}\n{mark}", {})
    reason = say(language, "public_approval", message)
    adopt(job, "approval", reason, [request, plans.release(f"{mark} {reason[:150]}")])
