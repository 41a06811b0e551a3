"""The `resolve`, `escalate` and `park` stages: carry out the plan, one saved write at a time."""

import hashlib
from typing import Any

from shared.case import Ending
from shared.desk.errors import (
    ApprovalRequiredError,
    SolutionRequiredError,
    TransitionNotAllowedError,
    VersionConflictError,
)
from shared.errors import RunFailedError
from shared.markers import MARK, Mark
from shared.run.record import Stage, Write
from workers.context import ProofAgedError, RunContext
from workers.decisions import plans
from workers.desk_io import lease, outbox
from workers.desk_io.conflicts import check_version, reread
from workers.gateway_io import recheck
from workers.notes.wording import say
from workers.stages import finalize, release

STAGES: dict[Ending, Stage] = {"resolved": "resolve", "escalated": "escalate"}


def adopt(context: RunContext, ending: Ending, reason: str, plan: list[Write]) -> None:
    run = context.run
    run.ending, run.reason, run.pending, run.recheck = ending, reason, None, None
    run.plan = [write for write in plan if _digest(write) not in run.said]
    context.note("planned", ending)
    context.go_to(STAGES.get(ending, "park"))


def _digest(write: Write) -> str:
    return hashlib.sha256(MARK.sub("", write.model_dump_json()).encode()).hexdigest()[:12]


def work(context: RunContext) -> None:
    run = context.run
    while run.plan and not run.shadow:
        if run.recheck:
            _prove_again(context)
        elif run.plan[0].operation == "release":
            release.release(context)
        else:
            _step(context)
    if run.stage != "diagnose":
        finalize.close(context)


def _step(context: RunContext) -> None:
    run = context.run
    if run.lease_lost or not outbox.may_have_landed(context):
        lease.ensure_current(context)
    # A claim may leave a waiting case waiting, and no ending starts from there.
    if run.state == "waiting" and not run.pending and run.plan[0].fields.get("to_status") != "working":
        run.plan.insert(0, plans.status("working", say(context.deps.settings.language, "resumed")))
    write = run.plan[0]
    try:
        answer = outbox.send(context, write)
    except ProofAgedError:
        _prove_again(context)
    except VersionConflictError:
        reread(context)
    except TransitionNotAllowedError:
        reread(context)
        run.failures = max(
            run.failures, finalize.MOST_FAILURES - 1
        )  # Nothing changed, so another run would fare no better.
        raise
    except SolutionRequiredError:
        _record_again(context)
    except ApprovalRequiredError:
        _ask_approval(context, write)
    else:
        _advance(context, write, answer)


def _prove_again(context: RunContext) -> None:
    """Goes on with the plan if a fresh probe still sees health. Otherwise the case needs another ending."""
    run = context.run
    if run.pending and not run.recheck and context.deps.desk.took_effect(run.pending.body["request_id"]) is not False:
        run.pending = run.pending.model_copy(update={"landed": True})
        return
    result = recheck.recheck(context)
    if result.outcome != "healthy":
        run.relapse, run.pending, run.plan, run.read_at = result, None, [], 0
        context.go_to("diagnose")


def _advance(context: RunContext, write: Write, answer: Any) -> None:
    run, facts = context.run, context.deps.desk.fields.of(answer)
    del run.plan[0]
    if write.operation in ("comment", "diagnosis", "solution", "requestApproval"):
        run.said.append(_digest(write))
    if write.operation == "changeStatus":
        run.state = write.fields["to_status"]
    if write.operation == "escalate":
        run.claimed = False
    check_version(context, facts.number("version"))
    if write.operation == "solution" and facts.flag("can_resolve") is False:
        _record_again(context)


def _record_again(context: RunContext) -> None:
    run = context.run
    if "recorded" in run.corrected:
        raise RunFailedError("the desk does not take the diagnosis and solution as enough to resolve")
    run.corrected.append("recorded")
    latest = {each.operation: each for each in run.written if each.operation in ("diagnosis", "solution")}
    identifying = ("agent_id", "request_id")
    run.plan[:0] = [
        Write(operation=operation, fields={name: v for name, v in each.fields.items() if name not in identifying})
        for operation, each in latest.items()
    ]


def _ask_approval(context: RunContext, write: Write) -> None:
    """The desk's policy blocks this write. Never force it: ask, and leave the case."""
    # An operator who has already said yes is not asked in circles.
    if (
        write.operation in ("escalate", "requestApproval")
        or context.run.ending == "approval"
        or context.run.waived is not None
    ):
        context.run.failures = max(context.run.failures, finalize.MOST_FAILURES - 1)
        raise RunFailedError(f"the desk's policy blocks `{write.operation}`")
    language, mark = context.deps.settings.language, Mark("approval", context.clock())
    if write.fields.get("type") == "public":
        name, reason = "public_comment", say(language, "public_approval", MARK.sub("", write.fields["message"]).strip())
    else:
        name, reason = write.operation, say(language, "blocked", write.operation, context.run.reason)
    adopt(
        context,
        "approval",
        reason,
        [plans.approval(name, f"{reason}\n{mark}", {}), plans.release(f"{mark} {reason[:150]}")],
    )
