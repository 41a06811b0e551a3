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
from shared.run.record import Pending, Write
from shared.traits import Correction
from workers.context import RunContext
from workers.decisions.corrections import Refused, confirmed, correct, fitted, remedies
from workers.desk_io.conflicts import expected_version
from workers.stages.finalize import MOST_FAILURES

log = structlog.get_logger()
MOST_REFUSALS = 30
IN_FLIGHT_SECONDS = 300


def send(context: RunContext, write: Write) -> Any:
    """The desk's answer, once it has accepted the write or a corrected form of it. None if it is left out."""
    if not context.run.pending and _is_left_out(context, write):
        return None
    while True:
        pending = context.run.pending or _prepare(context, write)
        try:
            answer = _send(context, pending)
        except (PayloadTooLargeError, InvalidRequestError, TransitionNotAllowedError) as refusal:
            _correct(context, pending, refusal)
        else:
            for correction in confirmed(write, context.run.corrections):
                context.deps.store.desk_traits.learn_correction(correction)
            return answer


def _is_left_out(context: RunContext, write: Write) -> bool:
    """A write that the credential has no scope for is never sent. The ending goes on if it can do without."""
    operation = write.operation
    if operation in ("escalate", "release") or has_scope(context.deps.desk.capabilities(), operation):
        return False
    why = f"the credential lacks the scope {SCOPE_OF[operation]}"
    is_note = operation in ("comment", "diagnosis") and context.run.ending in ("escalated", "approval")
    if not is_note and write.fields.get("to_status") != "working":
        raise RunFailedError(why)
    context.note("left out", f"{operation}: {why}")
    return True


def may_have_landed(context: RunContext) -> bool:
    """A saved write that is safe to send with no new read. One that has landed would look like a person's edit."""
    pending = context.run.pending
    if pending is None:
        return False
    if pending.landed or "case_version" in pending.body or not context.is_stale:
        return True
    landed = context.deps.desk.took_effect(pending.body["request_id"]) is not False
    context.run.pending = pending.model_copy(update={"landed": landed})
    return landed


def _accepted(context: RunContext) -> None:
    run = context.run
    if run.pending:
        operation, body = run.pending.write.operation, run.pending.body
        run.written.append(Write(operation=operation, fields=body))
        run.writes_since_read.append(operation)
        run.group = body.get("group_id", run.group)
        run.pending = None
        context.note(operation, body["request_id"])


def _prepare(context: RunContext, write: Write) -> Pending:
    run = context.run
    if run.refusals >= MOST_REFUSALS and write.operation != "release":
        raise RunFailedError(f"the desk refused {run.refusals} requests")
    corrections = [*context.deps.store.desk_traits.traits().corrections, *run.corrections]
    concrete = _concrete(context, write, corrections)
    body = {"agent_id": run.agent_id, **fitted(concrete, corrections)}
    # Derived and not random: the same step with the same body is the same operation, whoever prepares it again.
    step = json.dumps([run.id, len(run.written), run.refusals, concrete.operation, body], sort_keys=True)
    body["request_id"] = str(uuid.uuid5(uuid.NAMESPACE_URL, step))
    run.pending = Pending(write=concrete, body=body, at=context.clock())
    context.save()
    return run.pending


def _concrete(context: RunContext, write: Write, corrections: list[Correction]) -> Write:
    """Fill in what only the moment of sending can know."""
    operation, fields = write.operation, write.fields
    if operation == "changeStatus":
        fields = fields | _states(context, write, corrections) | {"case_version": expected_version(context)}
    if operation == "escalate":
        if not has_scope(context.deps.desk.capabilities(), operation):
            context.note("left out", "escalate: the credential lacks its scope, so the case is released")
            return Write(operation="release", fields={"reason": fields["reason"]})
        if not (recipient := _recipient(context, fields["group_id"])):
            said = next((each.refusal for each in corrections[::-1] if each.remedy == "avoid_group"), "none is set")
            raise RunFailedError(f"no group takes the case ({said})")
        fields = {"reason": fields["reason"]} | recipient
    if operation == "requestApproval" and fields["operation"] in remedies(corrections, "note_instead", operation):
        return Write(operation="comment", fields={"type": "internal", "message": fields["justification"]})
    return Write(operation=operation, fields=fields)


def _states(context: RunContext, write: Write, corrections: list[Correction]) -> dict[str, Any]:
    capabilities, target, source = context.deps.desk.capabilities(), write.fields["to_status"], context.run.state
    to_status = remedies(corrections, "spell_state", write.operation).get(target, capabilities.states[target])
    source_id = capabilities.states.get(source) if source else None
    by_name = isinstance(to_status, str) and source_id
    return {
        "from_status": capabilities.state_names.get(source_id or 0) if by_name else source_id,
        "to_status": to_status,
    }


def _recipient(context: RunContext, routed: int | None) -> dict[str, int]:
    """The first that the desk has not refused for this case, or nothing."""
    settings, refused = context.deps.settings, remedies(context.run.corrections, "avoid_group", "escalate")
    for group in (routed, context.case.group, settings.fallback_group):
        if group and str(group) not in refused:
            return {"group_id": group}
    return {"assignee_id": settings.fallback_assignee} if settings.fallback_assignee else {}


def _send(context: RunContext, pending: Pending) -> Any:
    def save(failed: int) -> None:
        context.run.pending = pending.model_copy(update={"failed": failed})
        context.save()

    def check() -> None:
        context.check_proof(pending)
        # These two set a state and carry no version, and waiting or retrying may have taken a while.
        if pending.write.operation in ("claim", "escalate") and context.is_stale and not pending.landed:
            raise UnavailableError("the case must be read again first", 0)

    operation, request_id = pending.write.operation, pending.body["request_id"]
    try:
        answer = context.deps.desk.write(
            operation, context.id, pending.body, context.order, Tries(pending.failed, save, check)
        )
    except WriteInFlightError as error:
        waited = context.clock() - pending.at
        if waited > IN_FLIGHT_SECONDS:
            raise RunFailedError(f"`{operation}` never finished on the desk") from None
        context.run.pending = (context.run.pending or pending).model_copy(update={"landed": True})
        raise UnavailableError(str(error), max(waited / 2, 1)) from None
    except RefusedError as refusal:
        log.info("write_refused", operation=operation, request_id=request_id, code=refusal.code, said=refusal.said)
        context.run.pending, context.run.refusals = None, context.run.refusals + 1
        context.note("refused", f"{operation}: {refusal.code} {refusal.said}".strip())
        raise
    log.debug("written", operation=operation, request_id=request_id)
    _accepted(context)
    return answer


def _correct(context: RunContext, pending: Pending, refusal: RefusedError) -> None:
    run, desk, operation = context.run, context.deps.desk, pending.write.operation
    found = correct(Refused(operation, pending.body, refusal, desk.fields, desk.capabilities()))
    tried = {(each.topic, each.value) for each in run.corrections}
    if fresh := [each for each in found if (each.topic, each.value) not in tried]:
        run.corrections += fresh
        context.note("corrected", ". ".join(each.describe() for each in fresh))
        return
    if operation not in ("claim", "release") and not isinstance(refusal, TransitionNotAllowedError):
        # Another run would only send the same again, which the guide forbids.
        run.failures = max(run.failures, MOST_FAILURES - 1)
    raise refusal
