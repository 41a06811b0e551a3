"""From the stages and the decisions so far to what is still to be asked. No clock or storage in here."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gateway.consent.terms import Approver, Decision, Panel, Stage


class OpenDecision(NamedTuple):
    """One change that one panel has still to decide on."""

    stage: int
    change: int
    panel: Panel
    askable: tuple[Approver, ...]
    """With nobody here, an operator decides."""


class Tally(NamedTuple):
    questions: tuple[OpenDecision, ...]
    """Those of the present stage."""
    granted: tuple[int, ...]
    denied: tuple[int, ...]

    @property
    def waiting_for(self) -> tuple[Approver, ...]:
        return tuple(dict.fromkeys(person for question in self.questions for person in question.askable))

    @property
    def for_operator(self) -> tuple[OpenDecision, ...]:
        return tuple(question for question in self.questions if not question.askable)

    def asked_of(self, person: Approver) -> tuple[int, ...]:
        """The changes that wait for this person."""
        mine = (each for each in self.questions if any(is_same(person, other) for other in each.askable))
        return tuple(sorted({question.change for question in mine}))


def is_same(one: Approver, other: Approver) -> bool:
    """A link went to an address, so the same account at another address must be asked anew."""
    return (one.account, one.address) == (other.account, other.address)


def tally(
    stages: Sequence[Stage], changes: int, decisions: Sequence[Decision], can_ask: Callable[[Approver], bool]
) -> Tally:
    """A change is granted when each panel that covers it has approved it. One denial of it is final."""
    denied = sorted({change for decision in decisions if not decision.approved for change in decision.covers})
    alive = [change for change in range(changes) if change not in denied]
    for number, stage in enumerate(_covering_all(stages, changes)):
        if questions := tuple(_open_questions(number, stage, alive, decisions, can_ask)):
            return Tally(questions, granted=(), denied=tuple(denied))
    return Tally((), granted=tuple(alive), denied=tuple(denied))


def _covers(panel: Panel, change: int) -> bool:
    return panel.covers is None or change in panel.covers


def _covering_all(stages: Sequence[Stage], changes: int) -> list[Stage]:
    """A change that no panel covers would pass with nobody's consent, so it goes to an operator."""
    panels = [panel for stage in stages for panel in stage]
    missed = tuple(change for change in range(changes) if not any(_covers(panel, change) for panel in panels))
    return [*stages, (Panel(approvers=(), covers=missed),)]


def _open_questions(
    number: int, stage: Stage, alive: list[int], decisions: Sequence[Decision], can_ask: Callable[[Approver], bool]
) -> Iterator[OpenDecision]:
    for panel in stage:
        for change in (each for each in alive if _covers(panel, each)):
            approvals = [each for each in decisions if each.approved and change in each.covers]
            if any(each.stage == number and _speaks_for(each, panel) for each in approvals):
                continue
            # Nobody is asked twice. Where the panel has others, a second person must agree.
            earlier = {each.by.account for each in approvals if each.by and each.stage < number}
            others = [person for person in panel.approvers if person.account not in earlier]
            if others or not panel.approvers:
                yield OpenDecision(number, change, panel, tuple(filter(can_ask, others)))


def _speaks_for(decision: Decision, panel: Panel) -> bool:
    if decision.by is None:
        return decision.instead_of == panel.accounts
    return decision.by.account in panel.accounts
