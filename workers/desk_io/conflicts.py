"""Reading a held case again, so that nothing is done over a person's edit."""

from shared.case import Case, State
from shared.markers import was_worked
from workers.context import RunContext
from workers.decisions.changes import another_agent_acted, change
from workers.desk_io.restores import was_restored_under


class PersonSteppedInError(Exception):
    """A person has stepped in: do nothing more, and release the case."""


class DeskRestoredError(Exception):
    """The desk was restored from a backup, and the case that this run was working is no longer on it."""


class CaseChangedError(Exception):
    """The case no longer says what it said when it was judged."""


def own_writes(context: RunContext) -> str:
    """Names the writes since the last read. What a claim adds to the version may depend on where it starts."""
    return ",".join([str(context.case.state), *context.run.writes_since_read])


def is_just_claimed(context: RunContext) -> bool:
    """Only so soon is the technician on show surely the fleet: later a person may have it, or the lease be gone."""
    run = context.run
    return (
        run.verdict is None
        and not run.lease_lost
        and context.clock() - run.claim_asked < max(3, 3 * context.request_seconds)
    )


def reread(context: RunContext, *, after_claim: bool = False, learns: bool = False) -> None:
    run, store, before = context.run, context.deps.store, context.case
    _, beats = store.runs.lease(context.id)
    after = context.deps.desk.case(context.id, order=context.order)
    if was_restored_under(context, after):
        raise DeskRestoredError
    if learns and after.assignee_is_agent is not False and not context.is_stale_since(run.claim_asked):
        _learn_identity(context, after)
        if any(each.by == "technician" for each in after.comments):
            after = context.deps.desk.case(
                context.id, order=context.order
            )  # Some of them may turn out to be the fleet's own.
    identity = store.desk_traits.identity()
    if after_claim and before.state == after.state == "waiting":
        run.state = "waiting"
    expected: set[State | None] = {run.state, "open"} if run.lease_lost else {run.state}
    in_doubt = [run.pending.write.operation] if run.pending else []
    if run.lease_lost and "claim" in in_doubt:
        expected.add("working")
    sent = [*(each.fields for each in run.written), *([run.pending.body] if run.pending else [])]
    own = [fields[name] for fields in sent for name in ("summary", "diagnosis", "reason") if name in fields]
    found = change(before, after, expected, identity, own)
    if run.lease_lost and another_agent_acted(before, after, [*run.writes_since_read, *in_doubt]):
        found = "stand_back"
    undisturbed = not (run.pending or run.lease_lost) and store.runs.lease(context.id)[1] == run.beats_at_read
    if found == "none" and undisturbed and run.writes_since_read and None not in (before.version, after.version):
        store.desk_traits.saw_versions_added(
            own_writes(context), context.id, (after.version or 0) - (before.version or 0)
        )
    context.record_read(after, at=context.clock(), beats=beats)
    if found == "stand_back":
        raise PersonSteppedInError
    if found == "judge_again":
        raise CaseChangedError


def _learn_identity(context: RunContext, held: Case) -> None:
    desk_traits = context.deps.store.desk_traits
    desk_traits.learn_identity(held.assignee or "", held.assignee_aliases if held.assignee else ())
    if not was_worked(held):
        desk_traits.learn_anonymous_log()


def expected_version(context: RunContext) -> int:
    """The version read, plus the fleet's own writes as far as this desk is known to count them."""
    added = context.deps.store.desk_traits.versions_added(own_writes(context)) if context.run.writes_since_read else 0
    if added is None:
        reread(context)
    return (context.case.version or 0) + (added or 0)


def check_version(context: RunContext, answered: int | None) -> None:
    """Some desks give the version in a write's answer. More than the fleet's own writes explain means a person."""
    run, desk_traits, read = context.run, context.deps.store.desk_traits, context.case.version
    run.version = None
    if answered is None or read is None:
        return
    decisive = bool(run.plan) and run.plan[0].operation == "changeStatus"
    known = (
        desk_traits.versions_added(own_writes(context))
        if decisive or answered - read > len(run.writes_since_read)
        else None
    )
    if known is None and decisive:
        desk_traits.saw_versions_added(own_writes(context), context.id, answered - read)
    if answered - read <= (len(run.writes_since_read) if known is None else known):
        run.version = answered
    else:
        run.read_at = 0
