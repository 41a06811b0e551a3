"""Sending one desk write exactly once: its `request_id` and body are saved before it leaves."""

import json
import uuid
from typing import Any

import structlog

from shared.desk.errors import (
    InvalidRequestError,
    PayloadTooLargeError,
    RefusedError,
    TransitionNotAllowedError,
    WriteInFlightError,
)
from shared.desk.permissions import SCOPE_OF, has_scope
from shared.desk.retry import Tries
from shared.errors import RunFailedError, UnavailableError
from shared.run.outbox import Pending
from shared.run.writes import AddComment, Claim, Diagnosis, Escalate, Release, Write, sets_state
from shared.verdict import Repair
from workers.context import RunContext
from workers.decisions.corrections import Refused, confirmed, correct, fitted
from workers.desk_io.wire import to_wire
from workers.errors import ProofAgedError

log = structlog.get_logger()
MOST_REFUSALS = 30
IN_FLIGHT_SECONDS = 300
PROOF_SECONDS = 15


def send(context: RunContext, write: Write) -> Any:
    """The desk's answer, once it has accepted the write or a corrected form of it. None if it is left out."""
    outbox = context.run.outbox
    if not outbox.pending and _is_left_out(context, write):
        return None
    while True:
        is_new = outbox.pending is None
        pending = outbox.pending or _prepare(context, write)
        try:
            answer = _deliver(context, write, pending, is_new=is_new)
        except (PayloadTooLargeError, InvalidRequestError, TransitionNotAllowedError) as refusal:
            _correct(context, write, pending, refusal)
        else:
            for correction in confirmed(write, outbox.corrections):
                context.deps.store.desk_traits.learn_correction(correction)
            return answer


def may_have_landed(context: RunContext) -> bool:
    """A saved write that is safe to send with no new read. One that has landed would look like a person's edit."""
    pending = context.run.outbox.pending
    if pending is None:
        return False
    if pending.landed or "case_version" in pending.body or not context.is_stale:
        return True
    if context.deps.desk.took_effect(pending.request_id) is False:
        return False
    context.run.outbox.note_landed()
    return True


def _is_left_out(context: RunContext, write: Write) -> bool:
    """A write that the credential has no scope for is never sent. The ending goes on if it can do without."""
    if isinstance(write, Escalate | Release) or has_scope(context.deps.desk.capabilities(), write.operation):
        return False
    why = f"the credential lacks the scope {SCOPE_OF[write.operation]}"
    is_side_note = isinstance(write, AddComment | Diagnosis) and context.run.ending in ("escalated", "approval")
    if not (is_side_note or sets_state(write, "working")):
        raise RunFailedError(why)
    context.note("left out", f"{write.operation}: {why}")
    return True


def _prepare(context: RunContext, write: Write) -> Pending:
    """Give the write its body and `request_id`, and save them."""
    run, outbox = context.run, context.run.outbox
    if outbox.refusals >= MOST_REFUSALS and not isinstance(write, Release):
        raise RunFailedError(f"the desk refused {outbox.refusals} requests")
    corrections = [*context.deps.store.desk_traits.traits().corrections, *outbox.corrections]
    wire = to_wire(context, write, corrections)
    _check_proof(context, write)
    body = {"agent_id": run.agent_id, **fitted(wire, corrections)}
    # Derived and not random: the same step with the same body is the same operation, whoever prepares it again.
    step = json.dumps([run.id, len(outbox.written), outbox.refusals, wire.operation, body], sort_keys=True)
    body["request_id"] = str(uuid.uuid5(uuid.NAMESPACE_URL, step))
    pending = Pending(operation=wire.operation, body=body, at=context.clock())
    outbox.hold(pending)
    context.save()
    return pending


def _check_proof(context: RunContext, write: Write) -> None:
    run = context.run
    tells_requester = run.ending == "resolved" and isinstance(write, AddComment) and write.type == "public"
    rests_on_proof = (sets_state(write, "resolved") or tells_requester) and isinstance(run.verdict, Repair)
    if rests_on_proof and run.repairs.proof_age(context.clock()) > max(PROOF_SECONDS, 6 * context.request_seconds):
        raise ProofAgedError


def _check_still_wanted(context: RunContext, write: Write, pending: Pending) -> None:
    """Called at the last moment before each try, since waiting for the budget and retrying take time."""
    if pending.landed:
        return
    _check_proof(context, write)
    # These two set a state and carry no version.
    if pending.operation in ("claim", "escalate") and context.is_stale:
        raise UnavailableError("the case must be read again first", 0)


def _deliver(context: RunContext, write: Write, pending: Pending, *, is_new: bool) -> Any:
    outbox, has_left = context.run.outbox, not is_new

    def save_failures(failed: int) -> None:
        outbox.note_failed_tries(failed)
        context.save()

    def check() -> None:
        nonlocal has_left
        _check_still_wanted(context, write, pending)
        has_left = True

    tries = Tries(pending.failed, save_failures, check)
    try:
        answer = context.deps.desk.write(pending.operation, context.id, pending.body, context.order, tries)
    except ProofAgedError:
        if not has_left:
            outbox.drop_pending()  # So that no request is spent on asking the desk about it.
        raise
    except WriteInFlightError as error:
        raise _still_in_flight(context, pending, error) from None
    except RefusedError as refusal:
        _note_refused(context, pending, refusal)
        raise
    _note_accepted(context, pending)
    return answer


def _still_in_flight(context: RunContext, pending: Pending, error: WriteInFlightError) -> Exception:
    waited = context.clock() - pending.at
    if waited > IN_FLIGHT_SECONDS:
        return RunFailedError(f"`{pending.operation}` never finished on the desk")
    context.run.outbox.note_landed()
    return UnavailableError(str(error), max(waited / 2, 1))


def _note_refused(context: RunContext, pending: Pending, refusal: RefusedError) -> None:
    operation = pending.operation
    log.info("write_refused", operation=operation, request_id=pending.request_id, code=refusal.code, said=refusal.said)
    context.run.outbox.refuse()
    context.note("refused", f"{operation}: {refusal.code} {refusal.said}".strip())


def _note_accepted(context: RunContext, pending: Pending) -> None:
    log.debug("written", operation=pending.operation, request_id=pending.request_id)
    context.run.outbox.accept(pending)
    context.run.view.note_write(pending.operation)
    if "group_id" in pending.body:
        context.conclusion.note_group(pending.body["group_id"])
    context.note(pending.operation, pending.request_id)


def _correct(context: RunContext, write: Write, pending: Pending, refusal: RefusedError) -> None:
    """Choose what the next try does differently, or raise the refusal if nothing is left to try."""
    run, desk = context.run, context.deps.desk
    found = correct(Refused(pending.operation, pending.body, refusal, desk.fields, desk.capabilities()))
    if fresh := run.outbox.adopt(found):
        context.note("corrected", ". ".join(each.describe() for each in fresh))
        return
    if not isinstance(write, Claim | Release) and not isinstance(refusal, TransitionNotAllowedError):
        run.attempts.rule_out_retries()  # Another run would only send the same again, which the guide forbids.
    raise refusal
