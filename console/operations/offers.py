"""Answering a fix that is on offer, and what an operator should read first."""

from typing import Literal

from console.operations.actions import REASON_LIMIT, Operator, Result
from console.operations.client import Fleet, as_row
from shared.case import WAITS, Row
from shared.errors import FleetError, SetupError, UnavailableError
from shared.frozen_model import FrozenModel
from shared.ownership import ineligible_reason
from shared.run.offers import OFFER_SECONDS, Answer, Choice, OpenOffer
from shared.store import Store
from shared.store.cases.audit_log import Action
from shared.store.cases.turns import turn
from workers.decisions.offers import posted_offer, said_since


class OfferReview(FrozenModel):
    row: Row
    id: str
    at: float
    note: str
    """The offer as the fleet wrote it on the desk."""
    offer: OpenOffer | None = None
    """None while Redis lacks it. It can be answered all the same."""
    notes: tuple[str, ...] = ()
    """What technicians had written before the offer. Like `later`, it is untrusted text."""
    later: tuple[str, ...] = ()
    """What people have written since."""
    comments: int
    """How many comments of any kind the case had. A later one is not overruled."""
    objection: str = ""
    """Why an answer could not be carried out."""


class UnseenCommentsError(FleetError):
    """Accepting would overrule comments that the operator has not been shown. Show them, and ask again."""

    def __init__(self, review: OfferReview) -> None:
        super().__init__(f"people have written on {review.row.number} since its offer; read that before accepting")
        self.review = review


def review_offer(fleet: Fleet, typed: str) -> OfferReview | None:
    """Read the case from the desk. None if no offer is open on it."""
    case = fleet.read(typed)
    if (posted := posted_offer(case)) is None:
        return None
    store = fleet.store
    case_state = store.case_states.get(case.id)
    offer = case_state.offer if case_state and case_state.offer and case_state.offer.id == posted.id else None
    objection = ineligible_reason(case, store.desk_traits.identity()) or ""
    is_lapsed = offer is not None and offer.standing == "lapsed"
    if not objection and (is_lapsed or store.clock() > posted.at + OFFER_SECONDS):
        objection = f"its offer has lapsed; `kleefleet requeue {case.number}` has the case judged again"
    return OfferReview(
        row=as_row(case),
        id=posted.id,
        at=posted.at,
        note=posted.note,
        offer=offer,
        notes=tuple(each.text for each in case.comments[: posted.comments] if each.by == "technician"),
        later=tuple(each.text for each in said_since(case, posted.comments)),
        comments=len(case.comments),
        objection=objection,
    )


def awaited_offer(fleet: Fleet, typed: str) -> OfferReview | None:
    """The offer that `approve` or `deny` would answer. None if they are about an approval, which needs no desk."""
    known = fleet.known(typed)
    case_state = fleet.store.case_states.get(known.id) if known else None
    if case_state and case_state.status in WAITS:
        return None
    try:
        return review_offer(fleet, typed)
    except (UnavailableError, SetupError):
        if case_state and case_state.offer:
            raise
        return None


def answer_offer(
    operator: Operator, typed: str, choice: Choice, *, offer: str = "", seen: int | None = None, reason: str = ""
) -> Result:
    """Have a worker carry out the answer. `offer` is the id, and `seen` the number of comments, that were shown.

    Raises UnseenCommentsError if accepting would overrule comments that were not.
    """
    verb = _verb(choice)
    operator.actor.require(verb)
    fleet, say, row = operator.fleet, operator.say, operator.fleet.row(typed)
    with turn(fleet.redis, row.id):
        review = review_offer(fleet, typed)
        earlier = _earlier_answer(fleet.store, row, review)
        if earlier:
            message = say(f"offer.already.{earlier.verb}", case=row.number, name=earlier.by)
            return Result(status="done" if earlier.verb == verb else "refused", case=row.number, message=message)
        if review is None:
            return Result(status="refused", case=row.number, message=say("offer.none", case=row.number))
        if why := review.objection or (say("offer.replaced") if offer and offer != review.id else ""):
            return Result(status="refused", case=row.number, message=say("offer.refused", case=row.number, why=why))
        if verb == "accept" and review.later and seen != review.comments:
            raise UnseenCommentsError(review)
        _hand_to_worker(operator, review, choice, reason.strip()[:REASON_LIMIT])
    leaves_rest = choice == "run" and review.offer is not None and bool(review.offer.repair.asks_more)
    return operator.queued(row, say(f"offer.done.{'run_and_leave_open' if leaves_rest else choice}", case=row.number))


def _hand_to_worker(operator: Operator, review: OfferReview, choice: Choice, reason: str) -> None:
    detail = "; ".join(filter(None, (f"offer {review.id}", choice.replace("_", " "), reason)))
    operator.sign(_verb(choice), review.row.number, detail)
    answer = Answer(
        offer=review.id,
        choice=choice,
        by=operator.actor.name,
        comments=review.comments,
        reason=reason,
        saw_parked=review.row.state == "waiting",
    )
    operator.fleet.store.backlog.wake(review.row, answer=answer)
    operator.record(_verb(choice), review.row, detail)


def _verb(choice: Choice) -> Literal["accept", "decline"]:
    return "decline" if choice == "decline" else "accept"


def _earlier_answer(store: Store, row: Row, review: OfferReview | None) -> Action | None:
    """An operator's answer that has ended the case's offer, or that a worker is about to carry out."""
    last = next((each for each in store.audit_log.latest(case_id=row.id) if each.verb in ("accept", "decline")), None)
    if last is None or review is None:
        return last
    case_state = store.case_states.get(row.id)
    is_retried = case_state is not None and case_state.status == "retry"
    is_queued = store.backlog.position(row.id) is not None or store.backlog.is_in_flight(row.id)
    return last if last.at > review.at and (is_queued or is_retried) else None
