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


def send(job: RunContext, write: Write) -> Any:
    """The desk's answer, once it has accepted the write or a corrected form of it. None if it is left out."""
    if not job.run.pending and _is_left_out(job, write):
        return None
    while True:
        pending = job.run.pending or _prepare(job, write)
        try:
            answer = _send(job, pending)
        except (PayloadTooLargeError, InvalidRequestError, TransitionNotAllowedError) as refusal:
            _correct(job, pending, refusal)
        else:
            for correction in confirmed(write, job.run.corrections):
                job.kit.store.lessons.learn_correction(correction)
            return answer


def _is_left_out(job: RunContext, write: Write) -> bool:
    """A write that the credential has no scope for is never sent. The ending goes on if it can do without."""
    operation = write.operation
    if operation in ("escalate", "release") or has_scope(job.kit.desk.profile(), operation):
        return False
    why = f"the credential lacks the scope {SCOPE_OF[operation]}"
    is_note = operation in ("comment", "diagnosis") and job.run.ending in ("escalated", "approval")
    if not is_note and write.fields.get("to_status") != "working":
        raise RunFailedError(why)
    job.note("left out", f"{operation}: {why}")
    return True


def may_have_landed(job: RunContext) -> bool:
    """A saved write that is safe to send with no new read. One that has landed would look like a person's edit."""
    pending = job.run.pending
    if pending is None:
        return False
    if pending.landed or "case_version" in pending.body or not job.is_stale:
        return True
    landed = job.kit.desk.took_effect(pending.body["request_id"]) is not False
    job.run.pending = pending.model_copy(update={"landed": landed})
    return landed


def _accepted(job: RunContext) -> None:
    run = job.run
    if run.pending:
        operation, body = run.pending.write.operation, run.pending.body
        run.written.append(Write(operation=operation, fields=body))
        run.writes_since_read.append(operation)
        run.group = body.get("group_id", run.group)
        run.pending = None
        job.note(operation, body["request_id"])


def _prepare(job: RunContext, write: Write) -> Pending:
    run = job.run
    if run.refusals >= MOST_REFUSALS and write.operation != "release":
        raise RunFailedError(f"the desk refused {run.refusals} requests")
    corrections = [*job.kit.store.lessons.traits().corrections, *run.corrections]
    concrete = _concrete(job, write, corrections)
    body = {"agent_id": run.agent_id, **fitted(concrete, corrections)}
    # Derived and not random: the same step with the same body is the same operation, whoever prepares it again.
    step = json.dumps([run.id, len(run.written), run.refusals, concrete.operation, body], sort_keys=True)
    body["request_id"] = str(uuid.uuid5(uuid.NAMESPACE_URL, step))
    run.pending = Pending(write=concrete, body=body, at=job.clock())
    job.save()
    return run.pending


def _concrete(job: RunContext, write: Write, corrections: list[Correction]) -> Write:
    """Fill in what only the moment of sending can know."""
    operation, fields = write.operation, write.fields
    if operation == "changeStatus":
        fields = fields | _states(job, write, corrections) | {"case_version": expected_version(job)}
    if operation == "escalate":
        if not has_scope(job.kit.desk.profile(), operation):
            job.note("left out", "escalate: the credential lacks its scope, so the case is released")
            return Write(operation="release", fields={"reason": fields["reason"]})
        if not (recipient := _recipient(job, fields["group_id"])):
            said = next((each.refusal for each in corrections[::-1] if each.remedy == "avoid_group"), "none is set")
            raise RunFailedError(f"no group takes the case ({said})")
        fields = {"reason": fields["reason"]} | recipient
    if operation == "requestApproval" and fields["operation"] in remedies(corrections, "note_instead", operation):
        return Write(operation="comment", fields={"type": "internal", "message": fields["justification"]})
    return Write(operation=operation, fields=fields)


def _states(job: RunContext, write: Write, corrections: list[Correction]) -> dict[str, Any]:
    profile, target, source = job.kit.desk.profile(), write.fields["to_status"], job.run.state
    to_status = remedies(corrections, "spell_state", write.operation).get(target, profile.states[target])
    source_id = profile.states.get(source) if source else None
    by_name = isinstance(to_status, str) and source_id
    return {"from_status": profile.state_names.get(source_id or 0) if by_name else source_id, "to_status": to_status}


def _recipient(job: RunContext, routed: int | None) -> dict[str, int]:
    """The first that the desk has not refused for this case, or nothing."""
    settings, refused = job.kit.settings, remedies(job.run.corrections, "avoid_group", "escalate")
    for group in (routed, job.case.group, settings.fallback_group):
        if group and str(group) not in refused:
            return {"group_id": group}
    return {"assignee_id": settings.fallback_assignee} if settings.fallback_assignee else {}


def _send(job: RunContext, pending: Pending) -> Any:
    def save(failed: int) -> None:
        job.run.pending = pending.model_copy(update={"failed": failed})
        job.save()

    def check() -> None:
        job.check_proof(pending)
        # These two set a state and carry no version, and waiting or retrying may have taken a while.
        if pending.write.operation in ("claim", "escalate") and job.is_stale and not pending.landed:
            raise UnavailableError("the case must be read again first", 0)

    operation, request_id = pending.write.operation, pending.body["request_id"]
    try:
        answer = job.kit.desk.write(operation, job.id, pending.body, job.order, Tries(pending.failed, save, check))
    except WriteInFlightError as error:
        waited = job.clock() - pending.at
        if waited > IN_FLIGHT_SECONDS:
            raise RunFailedError(f"`{operation}` never finished on the desk") from None
        job.run.pending = (job.run.pending or pending).model_copy(update={"landed": True})
        raise UnavailableError(str(error), max(waited / 2, 1)) from None
    except RefusedError as refusal:
        log.info("write_refused", operation=operation, request_id=request_id, code=refusal.code, said=refusal.said)
        job.run.pending, job.run.refusals = None, job.run.refusals + 1
        job.note("refused", f"{operation}: {refusal.code} {refusal.said}".strip())
        raise
    log.debug("written", operation=operation, request_id=request_id)
    _accepted(job)
    return answer


def _correct(job: RunContext, pending: Pending, refusal: RefusedError) -> None:
    run, desk, operation = job.run, job.kit.desk, pending.write.operation
    found = correct(Refused(operation, pending.body, refusal, desk.fields, desk.profile()))
    tried = {(each.topic, each.value) for each in run.corrections}
    if fresh := [each for each in found if (each.topic, each.value) not in tried]:
        run.corrections += fresh
        job.note("corrected", ". ".join(each.describe() for each in fresh))
        return
    if operation not in ("claim", "release") and not isinstance(refusal, TransitionNotAllowedError):
        # Another run would only send the same again, which the guide forbids.
        run.failures = max(run.failures, MOST_FAILURES - 1)
    raise refusal
