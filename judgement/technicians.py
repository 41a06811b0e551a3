"""What technicians have done about the fleet's question: passed it on to the requester, or answered it themselves."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from judgement.parameters import mentions
from shared.case import Case, Comment
from shared.project.runbook import Param, Runbook
from shared.text.normalize import fold_name

WAITING_MARK = "[kleefleet:waiting:"
LONGEST_NOTE = 2000


class GivenValue(NamedTuple):
    position: int
    """Of the technician's note among the comments."""
    value: str
    is_bare: bool
    """The note says nothing else, so it cannot be an objection."""


def was_passed_on(case: Case) -> bool:
    """Whether the requester was written to since the question. A desk may send an approved message as the fleet."""
    since = (each for _, each in _after_question(case))
    return any(not each.internal and each.by in ("technician", "fleet") for each in since)


def given_values(case: Case, runbooks: Iterable[Runbook]) -> list[GivenValue]:
    """The values that internal notes give for what the fleet asked. Two for one parameter settle nothing."""
    asked_at = _question_position(case)
    if asked_at is None:
        return []
    question = case.comments[asked_at].text
    asked = [param for each in runbooks for param in each.params.values() if param.ask and param.ask in question]
    found = (list(_values_of(param, case)) for param in asked)
    return sorted({each for given in found if len({one.value for one in given}) == 1 for each in given})


def with_given_values(case: Case, runbooks: Iterable[Runbook]) -> Case:
    """The case as engines read it: each such note stands as the requester's answer, reduced to its values."""
    values: dict[int, list[str]] = {}
    for each in given_values(case, runbooks):
        values.setdefault(each.position, []).append(each.value)
    if not values:
        return case
    comments = list(case.comments)
    for position, given in values.items():
        comments[position] = Comment(by="requester", text=" ".join(given))
    return case.model_copy(update={"comments": tuple(comments)})


def _values_of(param: Param, case: Case) -> Iterator[GivenValue]:
    # A question may show the form of a code by an example, and a note may quote the question.
    examples = {each.value for each in mentions(param, param.ask)} if param.pattern else set()
    for position, note in _after_question(case):
        if note.internal and note.is_surely_staff and len(note.text) <= LONGEST_NOTE:
            for each in mentions(param, note.text):
                is_bare = not fold_name(note.text[: each.start] + note.text[each.end :]) and "?" not in note.text
                if each.value not in examples:
                    yield GivenValue(position, each.value, is_bare)


def _question_position(case: Case) -> int | None:
    marked = (n for n, each in enumerate(case.comments) if each.by == "fleet" and WAITING_MARK in each.text)
    return max(marked, default=None)


def _after_question(case: Case) -> list[tuple[int, Comment]]:
    asked_at = _question_position(case)
    return [] if asked_at is None else list(enumerate(case.comments))[asked_at + 1 :]
