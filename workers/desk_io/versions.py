"""Telling the fleet's own part in a case's version from a person's."""

from shared.case import Case
from shared.run.writes import ChangeStatus
from workers.context import RunContext


def _own_writes(context: RunContext) -> str:
    """Names the writes since the last read. What a claim adds to the version may depend on where it starts."""
    return ",".join([str(context.case.state), *context.run.view.writes_since_read])


def added_by_fleet(context: RunContext) -> int | None:
    """How far the run's writes since its last read raise the version. None while that is not known of this desk."""
    if not context.run.view.writes_since_read:
        return 0
    return context.deps.store.desk_traits.versions_added(_own_writes(context))


def check_version(context: RunContext, answered: int | None) -> None:
    """Some desks give the version in a write's answer. More than the fleet's own writes explain means a person."""
    view, desk_traits, read = context.run.view, context.deps.store.desk_traits, context.case.version
    view.expect_version(None)
    if answered is None or read is None:
        return
    added, writes = answered - read, len(view.writes_since_read)
    is_decisive = isinstance(context.run.next_write, ChangeStatus)
    known = desk_traits.versions_added(_own_writes(context)) if is_decisive or added > writes else None
    if known is None and is_decisive:
        desk_traits.saw_versions_added(_own_writes(context), context.id, added)
    if added <= (writes if known is None else known):
        view.expect_version(answered)
    else:
        view.doubt()


def learn_from_quiet_read(context: RunContext, after: Case) -> None:
    """No person has changed the case, so what its version has gained is the fleet's, unless a heartbeat came too."""
    run, store, before = context.run, context.deps.store, context.case
    if run.outbox.pending or run.lease.must_claim or not run.view.writes_since_read:
        return
    if before.version is None or after.version is None or run.view.read is None:
        return
    if store.runs.last_renewal(context.id).beats == run.view.read.beats:
        store.desk_traits.saw_versions_added(_own_writes(context), context.id, after.version - before.version)


def learn_from_reply(context: RunContext, after: Case) -> None:
    """Somebody has replied. If the fleet's own writes explain the whole version, this desk does not count replies."""
    before, added = context.case.version, added_by_fleet(context)
    if before is not None and added is not None and after.version == before + added:
        context.deps.store.desk_traits.learn_replies_uncounted()
