"""The `resolve`, `escalate` and `park` stages: carry out the plan, one saved write at a time."""

from typing import Any

from shared.desk.errors import (
    AlreadyClaimedError,
    ApprovalRequiredError,
    AssignedToHumanError,
    LeaseLostError,
    SolutionRequiredError,
    TransitionNotAllowedError,
    VersionConflictError,
)
from shared.errors import RunFailedError
from shared.locales import translate
from shared.markers import MARK
from shared.run.outbox import Pending
from shared.run.transitions import WRITING, Trigger
from shared.run.writes import (
    NOTES,
    AddComment,
    ChangeStatus,
    Diagnosis,
    Escalate,
    Release,
    RequestApproval,
    Solution,
    Write,
    digest,
    sets_state,
)
from workers.context import RunContext
from workers.decisions.high_risk import approval_of_message, is_courtesy
from workers.desk_io import lease, outbox
from workers.desk_io.conflicts import reread
from workers.desk_io.versions import check_version
from workers.errors import ProofAgedError
from workers.gateway_io import recheck
from workers.stages import finalize, release


def work(context: RunContext) -> None:
    run = context.run
    while (write := run.next_write) and not run.shadow:
        if run.repairs.recheck:
            _prove_again(context)
        elif isinstance(write, Release):
            release.release(context, write)
        elif is_courtesy(write, run.ending):
            _try_courtesy(context, write)
        else:
            _step(context, write)
    if run.stage in WRITING:
        finalize.close(context, Trigger.WRITTEN)


def _step(context: RunContext, write: Write) -> None:
    """Send the plan's next write, or do what must come before it."""
    run = context.run
    if run.lease.must_claim or not (outbox.may_have_landed(context) or _races_its_proof(context, write)):
        lease.ensure_current(context)
    # A claim may leave a waiting case waiting, and no ending starts from there.
    if run.view.state == "waiting" and not run.outbox.pending and not sets_state(write, "working"):
        write = ChangeStatus(to_status="working", reason=translate(context.language, "note.resumed"))
        context.conclusion.put_first(write)
    try:
        answer = outbox.send(context, write)
    except ProofAgedError:
        _prove_again(context)
    except VersionConflictError:
        reread(context)
    except TransitionNotAllowedError:
        reread(context)
        run.attempts.rule_out_retries()  # Nothing changed, so another run would fare no better.
        raise
    except SolutionRequiredError:
        _rewrite_notes(context)
    except ApprovalRequiredError:
        _ask_approval(context, write)
    else:
        _advance(context, write, answer)


def _try_courtesy(context: RunContext, write: Write) -> None:
    """Send a message or a request for approval. A refusal of either must not undo an ending that is proved."""
    run, conclusion = context.run, context.conclusion
    is_message = isinstance(write, AddComment)
    if is_message and (run.lease.must_claim or not outbox.may_have_landed(context)):
        lease.ensure_current(context)
    try:
        answer = outbox.send(context, write)
    except ProofAgedError:
        _prove_again(context)
    except RunFailedError as error:
        if is_message and isinstance(error, LeaseLostError | AlreadyClaimedError | AssignedToHumanError):
            raise
        context.note("left out", f"{write.operation}: {error}")
        run.outbox.drop_pending()
        conclusion.note_next_written()
        if isinstance(write, AddComment) and isinstance(error, ApprovalRequiredError):
            conclusion.put_before_last(approval_of_message(context.language, write.message))
    else:
        _advance(context, write, answer)


def _races_its_proof(context: RunContext, write: Write) -> bool:
    """Then a read would only age the new proof, and the version that the write carries shows any change."""
    run = context.run
    if not (sets_state(write, "resolved") and run.repairs.rechecks) or run.view.doubted:
        return False
    return not context.deps.store.desk_traits.traits().replies_uncounted


def _advance(context: RunContext, write: Write, answer: Any) -> None:
    run, facts = context.run, context.deps.desk.fields.of(answer)
    context.conclusion.note_next_written()
    if isinstance(write, NOTES):
        run.outbox.note_said([digest(write)])
    elif isinstance(write, ChangeStatus):
        run.view.expect_state(write.to_status)
    elif isinstance(write, Escalate):
        run.lease.end()
    check_version(context, facts.number("version"))
    if isinstance(write, Solution) and facts.flag("can_resolve") is False:
        _rewrite_notes(context)


def _prove_again(context: RunContext) -> None:
    """Go on with the plan if a fresh probe still sees health. Otherwise the case needs another ending."""
    run = context.run
    if run.outbox.pending and not run.repairs.recheck and _got_through(context, run.outbox.pending):
        run.outbox.note_landed()
    elif recheck.recheck(context).outcome != "healthy":
        run.outbox.drop_pending()
        run.view.doubt()
        context.conclusion.drop_plan()
        context.move(Trigger.RELAPSED)


def _got_through(context: RunContext, pending: Pending) -> bool:
    """Whether an earlier try of this write is known to have got through."""
    desk = context.deps.desk
    took_effect = desk.took_effect(pending.request_id)
    if took_effect is None:
        return desk.case(context.id, comments=False, order=context.order).state in ("resolved", "closed")
    return took_effect


def _rewrite_notes(context: RunContext) -> None:
    """The desk says that it lacks a diagnosis or a solution, so both are written once more."""
    sent = context.run.outbox
    if sent.rewrote_notes:
        raise RunFailedError("the desk does not take the diagnosis and solution as enough to resolve")
    sent.note_rewriting()
    latest = {each.operation: each.fields for each in sent.written}
    if "solution" in latest:
        context.conclusion.put_first(Solution.model_validate(latest["solution"]))
    if "diagnosis" in latest:
        context.conclusion.put_first(Diagnosis.model_validate(latest["diagnosis"]))


def _ask_approval(context: RunContext, blocked: Write) -> None:
    """The desk's policy blocks this write. Never force it: ask, and leave the case."""
    run = context.run
    # An operator who has already said yes is not asked in circles.
    has_asked = run.ending == "approval" or (run.terms.waived is not None and run.terms.answer is None)
    if has_asked or isinstance(blocked, Escalate | RequestApproval):
        run.attempts.rule_out_retries()
        raise RunFailedError(f"the desk's policy blocks `{blocked.operation}`")
    request, mark = _approval_request(context, blocked), context.new_mark("approval")
    reason = request.justification
    request = request.model_copy(update={"justification": f"{reason}\n{mark}"})
    context.conclude(Trigger.NEEDS_APPROVAL, "approval", reason, [request, Release(reason=f"{mark} {reason[:150]}")])


def _approval_request(context: RunContext, blocked: Write) -> RequestApproval:
    if isinstance(blocked, AddComment) and blocked.type == "public":
        return approval_of_message(context.language, MARK.sub("", blocked.message).strip())
    reason = translate(context.language, "note.blocked", operation=blocked.operation, reason=context.run.reason)
    return RequestApproval(name=blocked.operation, justification=reason, payload=blocked.fields)
