"""Putting a planned write in this desk's own terms, with what only the moment of sending can know."""

from shared.desk.permissions import has_scope
from shared.errors import RunFailedError
from shared.run.writes import AddComment, ChangeStatus, Escalate, Release, RequestApproval, WireWrite, Write
from shared.traits import Correction
from workers.context import RunContext
from workers.decisions.corrections import remedies
from workers.desk_io import versions
from workers.desk_io.conflicts import reread


def to_wire(context: RunContext, write: Write, corrections: list[Correction]) -> WireWrite:
    match write:
        case ChangeStatus():
            return _change_of_status(context, write, corrections)
        case Escalate() if not has_scope(context.deps.desk.capabilities(), "escalate"):
            context.note("left out", "escalate: the credential lacks its scope, so the case is released")
            return _as_it_is(Release(reason=write.reason))
        case Escalate():
            return WireWrite(operation="escalate", fields={"reason": write.reason} | _recipient(context, write))
        case RequestApproval() if write.name in remedies(corrections, "note_instead", write.operation):
            return _as_it_is(AddComment(message=write.justification))
        case _:
            return _as_it_is(write)


def _as_it_is(write: Write) -> WireWrite:
    return WireWrite(operation=write.operation, fields=write.fields)


def _change_of_status(context: RunContext, write: ChangeStatus, corrections: list[Correction]) -> WireWrite:
    capabilities, source = context.deps.desk.capabilities(), context.run.view.state
    spellings = remedies(corrections, "spell_state", write.operation)
    to_status = spellings.get(write.to_status, capabilities.states[write.to_status])
    source_id = capabilities.states.get(source) if source else None
    by_name = isinstance(to_status, str)
    from_status = capabilities.state_names.get(source_id) if by_name and source_id else source_id
    known_now = {"to_status": to_status, "from_status": from_status, "case_version": _expected_version(context)}
    return WireWrite(operation=write.operation, fields=write.fields | known_now)


def _expected_version(context: RunContext) -> int:
    """The version read, plus the fleet's own writes as far as this desk is known to count them."""
    added = versions.added_by_fleet(context)
    if added is None:
        reread(context)
    return (context.case.version or 0) + (added or 0)


def _recipient(context: RunContext, write: Escalate) -> dict[str, int]:
    """The first that the desk has not refused for this case."""
    settings, corrections = context.deps.settings, context.run.outbox.corrections
    refused = remedies(corrections, "avoid_group", "escalate")
    for group in (write.group_id, context.case.group, settings.fallback_group):
        if group and str(group) not in refused:
            return {"group_id": group}
    if settings.fallback_assignee:
        return {"assignee_id": settings.fallback_assignee}
    said = next((each.refusal for each in reversed(corrections) if each.remedy == "avoid_group"), "none is set")
    raise RunFailedError(f"no group takes the case ({said})")
