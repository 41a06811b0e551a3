"""A closed case cut down to what is worth keeping, and whether its group can be believed."""

from shared.case import Case
from shared.frozen_model import FrozenModel
from shared.markers import MARK, last_mark, was_worked
from shared.text.plain import shorten

SUBJECT_CHARS = 200
TEXT_CHARS = 1000
OUTCOME_CHARS = 240
SHORT_NOTE = 25
"""Characters. "Se cierra el caso" says nothing of how it ended."""


class ClosedCase(FrozenModel):
    id: int
    number: str
    subject: str
    description: str = ""
    group: int | None = None
    """Set only when a person stands behind it."""
    outcome: str = ""
    created: float | None = None
    closed: float | None = None
    """The last change, which is no earlier than the closing."""
    requester: str = ""
    priority: int = 2
    abridged: bool = False
    type: str | None = None
    category: int | None = None

    @property
    def recency(self) -> tuple[float, int]:
        return self.closed or 0.0, self.id

    def as_it_arrived(self) -> Case:
        """With nothing that people added later: no group, no comments."""
        known = {"id", "number", "subject", "description", "created", "requester", "priority", "abridged"}
        return Case(state="new", **self.model_dump(include=known))


def resolved_by_fleet(case: Case) -> bool:
    mark = last_mark(case)
    return mark is not None and mark.ending == "resolved"


def is_confirmed(case: Case, identity: str | None) -> bool:
    """Whether the group is people's choice. Learning from its own guesses would only make the fleet surer of them.

    `identity` is the technician that a case shows while the fleet holds it, if that is known.
    """
    if not (was_worked(case) or last_mark(case)):
        return True
    if resolved_by_fleet(case):
        return False
    is_person = case.assignee_is_agent is False or (case.assignee_is_agent is None and identity is not None)
    taken = is_person and case.assignee not in (None, identity)
    return taken or any(comment.by == "technician" for comment in case.comments)


def _outcome(case: Case) -> str:
    notes = [comment.text for comment in case.comments if comment.by in ("technician", "other")]
    telling = [note for note in notes if len(note) >= SHORT_NOTE] or notes
    return shorten(MARK.sub("", telling[-1]), OUTCOME_CHARS) if telling else ""


def condense(case: Case, identity: str | None, listed_as_updated: float | None) -> ClosedCase:
    return ClosedCase(
        id=case.id,
        number=case.number,
        subject=case.subject[:SUBJECT_CHARS],
        description=case.description[:TEXT_CHARS],
        group=case.group if is_confirmed(case, identity) else None,
        outcome=_outcome(case),
        created=case.created,
        closed=max(filter(None, (case.updated, listed_as_updated)), default=None),
        requester=case.requester[:SUBJECT_CHARS],
        priority=case.priority,
        type=case.type,
        category=case.category,
        abridged=case.abridged or len(case.description) > TEXT_CHARS,
    )
