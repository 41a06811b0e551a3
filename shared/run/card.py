"""A case in brief, for the console's lists: what it says, and how it stands now. No clock or Redis in here."""

from typing import Literal, NamedTuple

from shared.case import Case
from shared.frozen_model import FrozenModel
from shared.ownership import WORKABLE
from shared.run.record import CaseState, Run

CardState = Literal[
    "resolved",
    "escalated",
    "offered",
    "approval",
    "waiting",
    "unclear",
    "scheduled",
    "retry",
    "reopened",  # The fleet resolved it, and it is open again.
    "released",  # A person has it.
    "closed",  # People ended it on the desk.
    "would_resolve",  # This and the next two are of shadow mode.
    "would_wait",
    "would_escalate",
]
TEXT_LENGTH, COMMENT_LENGTH, MOST_COMMENTS = 1_500, 500, 5


class Remark(FrozenModel):
    """A comment that a person wrote on the case."""

    by: Literal["requester", "technician", "other"]
    text: str


class CaseText(NamedTuple):
    text: str
    remarks: tuple[Remark, ...]


class Card(FrozenModel):
    """Its subject, text and remarks are untrusted."""

    format: Literal[1] = 1
    id: int
    number: str
    subject: str = ""
    requester: str = ""
    text: str = ""
    remarks: tuple[Remark, ...] = ()
    """The latest few, oldest first."""
    state: CardState
    at: float
    """When it came to this state."""
    reason: str = ""
    group: int | None = None
    runbook: str | None = None
    target: str = ""
    was_proved: bool = False
    was_offered: bool = False
    was_accepted: bool = False
    was_reopened: bool = False


def card_after(earlier: Card | None, run: Run, case: Case | None, left: CaseState) -> Card | None:
    """The card once this run has ended, or None for a case that the fleet has only ever left alone.

    `case` is None if the run did not read it.
    """
    row = run.entry.row
    if earlier and earlier.number != row.number:
        earlier = None  # A restored desk has given the Id to another case.
    if earlier is None and left.status == "left" and not run.ending:
        return None
    is_open_again = earlier is not None and earlier.state == "resolved" and case is not None and case.state in WORKABLE
    card = earlier or Card(id=row.id, number=row.number, state="retry", at=left.at, reason=left.note[:COMMENT_LENGTH])
    card = card.model_copy(update={"subject": row.subject, "requester": row.requester})
    if is_open_again:
        card = card.model_copy(update={"was_reopened": True})
    if case:
        card = card.model_copy(update=what_it_says(case)._asdict())
    if run.ending:
        card = card.model_copy(update=_what_was_done(card, run, left))
    state = _state(card, run, case, left)
    has_moved = earlier is not None and (state != earlier.state or run.ending is not None)
    return card.model_copy(update={"state": state, "at": left.checked if has_moved else card.at})


def what_it_says(case: Case) -> CaseText:
    remarks = [Remark(by=each.by, text=_cut(each.text, COMMENT_LENGTH)) for each in case.comments if each.by != "fleet"]
    text = "\n".join(filter(None, (case.description, case.other_text)))
    return CaseText(_cut(text, TEXT_LENGTH), tuple(remarks[-MOST_COMMENTS:]))


def _what_was_done(card: Card, run: Run, left: CaseState) -> dict[str, object]:
    repair, answer = run.repair, run.terms.answer
    # Only an answer counts. A case on offer can also come by a proof through another case's repair.
    is_accepted = answer is not None and answer.choice != "decline"
    done: dict[str, object] = {
        "reason": _cut(run.reason, COMMENT_LENGTH),
        "group": run.group,
        "was_proved": card.was_proved or (repair is not None and repair.is_proof),
        "was_offered": card.was_offered or left.offer is not None,
        "was_accepted": card.was_accepted or is_accepted,
    }
    if runbook := getattr(run.verdict, "runbook", None):
        values = getattr(run.verdict, "params", {}).values()
        target = ", ".join(each if isinstance(each, str) else ", ".join(each) for each in values)
        if repair and repair.parts:  # The directory's own names for what the case's words meant.
            target = "; ".join(part.what for part in repair.parts)
        done |= {"runbook": runbook, "target": _cut(target, COMMENT_LENGTH)}
    return done


def _state(card: Card, run: Run, case: Case | None, left: CaseState) -> CardState:
    if left.status == "shadow":
        if run.ending == "resolved":
            return "would_resolve"
        return "would_escalate" if run.ending in ("escalated", "released", "retry") else "would_wait"
    if left.status == "resolved":
        return "resolved"
    if card.was_reopened and left.status in ("left", "released", "escalated"):
        return "reopened"
    if left.status == "left":
        return "closed" if case and case.state in ("resolved", "closed") else "released"
    return "offered" if left.offer and left.offer.standing == "open" else left.status


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
