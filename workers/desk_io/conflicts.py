"""Reading a case, and reading it again while it is held, so that nothing is done over a person's edit."""

import time

from shared.case import Case, State
from shared.errors import UnavailableError
from shared.markers import was_worked
from shared.run.view import Read
from shared.store.fleet.rate_limit import Priority
from workers.context import RunContext
from workers.decisions.changes import Change, another_agent_acted, change, detail_changed, new_comments
from workers.desk_io import versions
from workers.desk_io.restores import was_restored_under
from workers.errors import CaseChangedError, DeskRestoredError, PersonSteppedInError


def read_case(context: RunContext, priority: Priority = Priority.WORK) -> tuple[Case, Read]:
    """The case, and how old each part of it is. It takes several requests where the detail lacks a part."""
    desk, beats = context.deps.desk, context.deps.store.runs.last_renewal(context.id).beats
    case = desk.case(context.id, priority, order=context.order)
    now, rest_took = context.clock(), time.monotonic() - desk.this_thread.detail_came
    return case, Read(at=now, detail_at=now - rest_took, beats=beats)


def reread(context: RunContext, *, after_claim: bool = False, learns_identity: bool = False) -> None:
    """Read the case and compare. Raises if anybody has done something to it that the run must heed."""
    before = context.case
    after, read = read_case(context)
    if was_restored_under(context, after):
        raise DeskRestoredError
    if learns_identity and _shows_fleet(context, after):
        _learn_identity(context, after)
        if any(each.by == "technician" for each in after.comments):
            after, read = read_case(context)  # Some of them may turn out to be the fleet's own.
    if after_claim and before.state == after.state == "waiting":
        context.run.view.expect_state("waiting")
    found = _compare(context, before, after)
    if found == "none":
        versions.learn_from_quiet_read(context, after)
    elif any(not each.internal for each in new_comments(before, after, [])):
        versions.learn_from_reply(context, after)
    context.record_read(after, read)
    if found == "stand_back":
        raise PersonSteppedInError
    if found == "judge_again":
        raise CaseChangedError


def confirm_detail(context: RunContext) -> None:
    """Make sure with one request that the case's state and technician are as the last read showed them."""
    detail = context.deps.desk.case(context.id, comments=False, order=context.order)
    if detail_changed(context.case, detail):
        context.run.view.doubt()
        raise UnavailableError("the case must be read again first", 0)
    context.run.view.confirm_detail(context.clock())


def _compare(context: RunContext, before: Case, after: Case) -> Change:
    run = context.run
    expected: set[State | None] = {run.view.state}
    if run.lease.must_claim:
        in_doubt = [run.outbox.pending.operation] if run.outbox.pending else []
        if another_agent_acted(before, after, [*run.view.writes_since_read, *in_doubt]):
            return "stand_back"
        expected |= {"open", "working"} if run.outbox.is_claiming else {"open"}
    return change(before, after, expected, context.deps.store.desk_traits.identity(), _own_texts(context))


def _own_texts(context: RunContext) -> list[str]:
    outbox = context.run.outbox
    sent = [each.fields for each in outbox.written]
    if outbox.pending:
        sent.append(outbox.pending.body)
    return [fields[name] for fields in sent for name in ("summary", "diagnosis", "reason") if name in fields]


def _shows_fleet(context: RunContext, held: Case) -> bool:
    """Whether the technician on show can be taken for the fleet."""
    since_claim = context.clock() - context.run.lease.asked_at
    return held.assignee_is_agent is not False and since_claim <= context.fresh_seconds


def _learn_identity(context: RunContext, held: Case) -> None:
    desk_traits = context.deps.store.desk_traits
    desk_traits.learn_identity(held.assignee or "", held.assignee_aliases if held.assignee else ())
    if not was_worked(held):
        desk_traits.learn_anonymous_log()
