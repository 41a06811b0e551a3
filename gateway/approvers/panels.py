"""Between the directory's people, the terms in which consent is asked, and the answers that the fleet is told."""

from collections.abc import Iterable, Sequence

from gateway.consent.terms import Approver, ConsentProgress, Panel, PlannedChange, PlanSummary
from gateway.directory.entries import Person
from shared.gateway.schemas import ApproverAnswer, RepairRequest, RequestContext

OPERATOR_NAME = "operator"


def approver_of(person: Person) -> Approver:
    return Approver(account=person.account, name=person.name, address=person.mail or "", language=person.language)


def panel_of(people: Iterable[Person], position: int) -> Panel:
    return Panel(approvers=tuple(map(approver_of, people)), covers=(position,))


def summary_of(
    title: str, request: RepairRequest, requester: Person | None, changes: Sequence[PlannedChange]
) -> PlanSummary:
    context = request.context or RequestContext()
    return PlanSummary(
        case=request.case,
        title=title,
        changes=tuple(changes),
        requester=approver_of(requester).label if requester else context.requester,
        subject=context.subject,
        text=context.excerpt,
        language=context.language,
    )


def awaited(person: Approver) -> ApproverAnswer:
    return ApproverAnswer(name=person.name, account=person.account, mail=person.address)


def decided(progress: ConsentProgress, position: int | None = None) -> list[ApproverAnswer]:
    """The decisions on the change at this position, or on any."""
    answers = []
    for decision in progress.decisions:
        if position is None or position in decision.covers:
            who = awaited(decision.by) if decision.by else ApproverAnswer(name=OPERATOR_NAME)
            said = {"decision": "approved" if decision.approved else "denied", "reason": decision.reason}
            answers.append(who.model_copy(update=said))
    return answers


def answers_of(progress: ConsentProgress) -> tuple[ApproverAnswer, ...]:
    return tuple(dict.fromkeys([*decided(progress), *map(awaited, progress.waiting_for)]))


def denial_text(answers: Iterable[ApproverAnswer]) -> str:
    denier = next((each for each in answers if each.decision == "denied"), None)
    if denier is None or not denier.account:
        return "an operator denied it"
    return f"{denier.name} ({denier.account}) denied it"
