"""What a worker does on finding that the desk was restored from a backup."""

from shared.case import Case, Row
from shared.ownership import is_same_case, may_be_row_of
from shared.run import restores
from shared.run.record import CaseState
from shared.run.restores import Restore
from shared.store.cases import archive, states
from workers.context import RunContext
from workers.decisions.remembering import least_version

FOUND: dict[Restore, str] = {
    "another_case": "is not the case that had its Id before",
    "went_back": "has gone back to an earlier state",
}


def was_restored_under(context: RunContext, after: Case) -> bool:
    """Whether a fresh read shows that the case which this run has been working is no longer on the desk."""
    if context.seen is None:
        return False
    return not is_same_case(context.seen, after) or (after.version or 0) < (
        least_version(context.seen, context.run) or 0
    )


def valid_case_state(context: RunContext, case_state: CaseState | None) -> CaseState | None:
    """The fleet's record of the case just read, unless a restore has voided it. The desk's own marks then decide."""
    if case_state is None:
        return None
    desk_traits = context.deps.store.desk_traits
    log_shows_fleet = desk_traits.is_sure_of_identity() and not desk_traits.traits().anonymous_log
    found = restores.found_by_read(context.case, case_state, log_shows_fleet=log_shows_fleet)
    if found is None:
        return case_state
    read_at = case_state.checked if case_state.read_at is None else case_state.read_at
    # A record that rests on no read, such as that of a case which had vanished, dates nothing.
    announce(context, FOUND[found], known_at=read_at if case_state.words else 0)
    context.held.defer(*states.forget(context.id))
    return None


def part_from_earlier_case(context: RunContext, queued: Row) -> None:
    """Let the case just read inherit nothing from another that had its Id: no re-queue, no age and no history."""
    matches = is_same_case if context.run.entry.requeued else may_be_row_of  # A re-queue comes from a read.
    if not matches(queued, context.case):
        context.run.treat_as_new_case(context.clock())
        # A task that comes after this one begins from the stored entry.
        context.held.keep_entry(context.run.entry)
    earlier = context.deps.store.archive.last_row(context.id)
    if earlier and not is_same_case(earlier, context.case):
        context.held.defer(*archive.forget(earlier))


def announce(context: RunContext, finding: str, *, known_at: float) -> None:
    """One alert for each restore, however many cases show it."""
    store = context.deps.store
    context.note("restored", f"the desk was restored from a backup: this case {finding}")
    if store.restores.notice(context.clock(), known_at=known_at):
        store.alerts.send(
            "desk_restored",
            f"The desk seems to have been restored from a backup: case {context.case.number} {finding}."
            " The fleet reads its pending cases again and works them as they are now."
            " Repairs that ran since the backup are no longer on the desk, but the gateway's journals have them.",
        )
