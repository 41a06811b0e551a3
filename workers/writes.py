"""Sending one desk write exactly once: its `request_id` and body are saved before it leaves."""

import json
import uuid
from typing import Any

import structlog

from shared.courier import Tries
from shared.desk_errors import AskAgainError, CorrectRequestError, RefusedError, ShortenError
from shared.errors import GiveUpRunError, TryLaterError
from shared.run import Pending, Write
from workers.corrections import fitted, size_quirk, validation_quirk
from workers.job import Job
from workers.rereading import expected_version

log = structlog.get_logger()
MOST_REFUSALS = 30
IN_FLIGHT_SECONDS = 300


def send(job: Job, write: Write) -> Any:
    """The desk's answer, once it has accepted the write or a corrected form of it."""
    while True:
        pending = job.run.pending or _prepare(job, write)
        try:
            return _send(job, pending)
        except (ShortenError, CorrectRequestError) as refusal:
            _correct(job, pending, refusal)


def may_have_landed(job: Job) -> bool:
    """A saved write that is safe to send with no new read. One that has landed would look like a person's edit."""
    pending = job.run.pending
    if pending is None:
        return False
    if pending.landed or "case_version" in pending.body or not job.is_stale:
        return True
    landed = job.kit.desk.took_effect(pending.body["request_id"]) is not False
    job.run.pending = pending.model_copy(update={"landed": landed})
    return landed


def _accepted(job: Job) -> None:
    run = job.run
    if run.pending:
        operation, body = run.pending.write.operation, run.pending.body
        run.written.append(Write(operation=operation, fields=body))
        run.writes_since_read.append(operation)
        run.group = body.get("group_id", run.group)
        run.pending = None
        job.note(operation, body["request_id"])


def _prepare(job: Job, write: Write) -> Pending:
    run = job.run
    if run.refusals >= MOST_REFUSALS and write.operation != "release":
        raise GiveUpRunError(f"the desk refused {run.refusals} requests")
    quirks = job.quirks = job.kit.store.lessons.quirks() if job.quirks is None else job.quirks
    concrete = _concrete(job, write, quirks)
    body = {"agent_id": run.agent_id, **fitted(concrete, quirks)}
    # Derived and not random: the same step with the same body is the same operation, whoever prepares it again.
    step = json.dumps([run.id, len(run.written), run.refusals, concrete.operation, body], sort_keys=True)
    body["request_id"] = str(uuid.uuid5(uuid.NAMESPACE_URL, step))
    run.pending = Pending(write=concrete, body=body, at=job.clock())
    job.save()
    return run.pending


def _concrete(job: Job, write: Write, quirks: dict[str, str]) -> Write:
    """Fill in what only the moment of sending can know."""
    fields = dict(write.fields)
    if write.operation == "changeStatus":
        profile = job.kit.desk.profile()
        state_id = profile.states[fields["to_status"]]
        fields["to_status"] = profile.state_names.get(state_id, state_id) if "states_by_name" in quirks else state_id
        fields["case_version"] = expected_version(job)
    if write.operation == "escalate":
        usable = (each for each in (fields["group_id"], job.case.group) if f"refused:group.{each}" not in quirks)
        fields["group_id"] = next(filter(None, usable), job.kit.settings.fallback_group)
    if write.operation == "requestApproval" and f"refused:approval.{fields['operation']}" in quirks:
        return Write(operation="comment", fields={"type": "internal", "message": fields["justification"]})
    return Write(operation=write.operation, fields=fields)


def _send(job: Job, pending: Pending) -> Any:
    def save(failed: int) -> None:
        job.run.pending = pending.model_copy(update={"failed": failed})
        job.save()

    def check() -> None:
        # These two set a state and carry no version, and waiting or retrying may have taken a while.
        if pending.write.operation in ("claim", "escalate") and job.is_stale and not pending.landed:
            raise TryLaterError("the case must be read again first", 0)

    operation, request_id = pending.write.operation, pending.body["request_id"]
    try:
        answer = job.kit.desk.write(operation, job.id, pending.body, job.order, Tries(pending.failed, save, check))
    except AskAgainError as error:
        waited = job.clock() - pending.at
        if waited > IN_FLIGHT_SECONDS:
            raise GiveUpRunError(f"`{operation}` never finished on the desk") from None
        job.run.pending = (job.run.pending or pending).model_copy(update={"landed": True})
        raise TryLaterError(str(error), max(waited / 2, 1)) from None
    except RefusedError as refusal:
        log.info("write_refused", operation=operation, request_id=request_id, code=refusal.code)
        job.run.pending, job.run.refusals = None, job.run.refusals + 1
        job.note("refused", f"{operation}: {refusal.code}")
        raise
    log.debug("written", operation=operation, request_id=request_id)
    _accepted(job)
    return answer


def _correct(job: Job, pending: Pending, refusal: RefusedError) -> None:
    operation, body = pending.write.operation, pending.body
    details = job.kit.desk.fields.of(refusal.details)
    # With no key for it, the field's name may stand anywhere in the details, as in {"errors": {"summary": …}}.
    named = (name for name in body if f'"{name}"' in json.dumps(refusal.details))
    field = details.text("refused_field") or next(named, "")
    if isinstance(refusal, ShortenError):
        quirk = size_quirk(operation, body, field, details.number("size_limit"))
    else:
        quirk = validation_quirk(operation, body, field, job.kit.desk.profile().groups)
    if quirk is None or quirk[0] == f"refused:group.{job.kit.settings.fallback_group}":
        raise refusal
    job.kit.store.lessons.learn(*quirk)
    job.quirks = None
