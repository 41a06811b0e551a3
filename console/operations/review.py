"""What an operator should read before approving a repair: the notes on the desk that approving would overrule."""

from console.operations.client import Fleet, UnknownCaseError
from console.operations.request_format import awaited, is_for_operator
from shared.errors import SetupError, UnavailableError
from shared.frozen_model import FrozenModel
from shared.gateway.schemas import Approval
from shared.ownership import ineligible_reason, is_same_case


class ApprovalReview(FrozenModel):
    notes: tuple[str, ...] = ()
    """What technicians have written on the case, oldest first. It is untrusted text."""
    comments: int = 0
    """How many comments of any kind the case had. A later one is not overruled."""
    trouble: str = ""
    """Why the desk could not be read."""
    objection: str = ""
    """Why approving could not lead to the repair."""


def review(fleet: Fleet, approval: Approval) -> ApprovalReview:
    """Read the case from the desk, and say what approving would overrule, or why it would be of no use."""
    if not (number := approval.case):
        return ApprovalReview()
    if not is_for_operator(approval):
        people = awaited(approval.approvers)
        return ApprovalReview(objection=f"only {people} can approve it, by mail" if people else "it is decided already")
    known = fleet.known(number)
    try:
        case = fleet.read(number)
    except UnknownCaseError as error:
        return ApprovalReview(objection=str(error))
    except (UnavailableError, SetupError) as error:
        return ApprovalReview(trouble=str(error))
    if known and not is_same_case(known, case):
        fleet.store.backlog.wake(known)
        return ApprovalReview(objection="the desk was restored from a backup, and another case has this number now")
    if why := ineligible_reason(case, fleet.store.desk_traits.identity()):
        return ApprovalReview(objection=why)
    # In this order, or a run that ends in between would be judged by the state from before it.
    in_hand = case.id in fleet.store.runs.in_flight()
    case_state = fleet.store.case_states.get(case.id)
    if case_state and case_state.status in ("escalated", "released") and not in_hand:
        return ApprovalReview(
            objection=f"it has gone to a person since it asked; `kleefleet requeue {number}` takes it back"
        )
    notes = tuple(each.text for each in case.comments if each.by == "technician")
    return ApprovalReview(notes=notes, comments=len(case.comments))
