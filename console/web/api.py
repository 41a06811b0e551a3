"""The JSON API. It takes a bearer token and never a cookie, so a browser's session gives another site nothing here."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse

from console.operations import pausing
from console.operations.actions import Operator, Result, UnseenNotesError
from console.operations.case_detail import read_case_detail
from console.operations.offers import UnseenCommentsError, answer_offer, review_offer
from console.operations.status import read_status
from console.web.rendering import ThisConsole
from console.words import ENGLISH
from shared.run.offers import Choice

STATUSES = {"done": 200, "partly": 502, "refused": 409, "missing": 404}
router = APIRouter(prefix="/api/v1")


def _operator(request: Request, console: ThisConsole) -> Operator:
    return Operator(console.fleet, console.auth.bearer(request))


def _waker(request: Request, console: ThisConsole) -> Operator:
    return Operator(console.fleet, console.auth.bearer(request, only_to_wake=True))


ThisOperator = Annotated[Operator, Depends(_operator)]


def _reply(result: Result) -> Response:
    return JSONResponse(result.model_dump(), STATUSES[result.status])


@router.get("/status", dependencies=[Depends(_operator)], response_model=None)
def status(console: ThisConsole) -> Any:
    return read_status(console.fleet).model_dump()


@router.get("/cases/{name}", dependencies=[Depends(_operator)], response_model=None)
def case(console: ThisConsole, name: str) -> Any:
    return read_case_detail(console.fleet, name).model_dump()


@router.post("/cases/{name}/wake")
def wake(operator: Annotated[Operator, Depends(_waker)], name: str) -> Response:
    return _reply(operator.wake(name))


@router.post("/cases/{name}/requeue")
def requeue(operator: ThisOperator, name: str) -> Response:
    return _reply(operator.requeue(name))


@router.post("/cases/{name}/sent")
def mark_sent(operator: ThisOperator, name: str) -> Response:
    return _reply(operator.mark_sent(name))


@router.post("/cases/{name}/dismiss")
def dismiss(operator: ThisOperator, name: str) -> Response:
    return _reply(operator.dismiss(name))


@router.post("/cases/{case}/pick")
def pick(operator: ThisOperator, case: str, words: str, name: str) -> Response:
    return _reply(operator.pick(case, words, name))


@router.get("/cases/{name}/offer", dependencies=[Depends(_operator)], response_model=None)
def read_offer(console: ThisConsole, name: str) -> Any:
    if review := review_offer(console.fleet, name):
        return review.model_dump(mode="json")
    return _reply(Result(status="missing", case=name, message=ENGLISH("offer.none", case=name)))


@router.post("/cases/{name}/offer/{choice}")
def answer(
    operator: ThisOperator, name: str, choice: Choice, offer: str = "", seen: int | None = None, reason: str = ""
) -> Response:
    try:
        return _reply(answer_offer(operator, name, choice, offer=offer, seen=seen, reason=reason))
    except UnseenCommentsError as unread:
        review = unread.review
        message = f"Not accepted: {unread}. To go on, send this again with ?seen={review.comments}."
        refusal = Result(status="refused", case=review.row.number, message=message).model_dump()
        return JSONResponse(refusal | {"notes": review.later, "seen": review.comments}, 409)


@router.post("/approvals/{id}/{verb}")
def decide(
    operator: ThisOperator, id: str, verb: Literal["approve", "deny"], seen: int = 0, reason: str = ""
) -> Response:
    try:
        return _reply(operator.decide_by_id(id, verb, seen, reason))
    except UnseenNotesError as unread:
        message = f"Not approved: {unread}. To overrule them, send this again with ?seen={unread.review.comments}."
        refusal = Result(status="refused", case=unread.approval.case, message=message).model_dump()
        return JSONResponse(refusal | {"notes": unread.review.notes, "seen": unread.review.comments}, 409)


@router.post("/pause")
def pause(operator: ThisOperator, reason: str = "") -> Response:
    return _reply(pausing.pause(operator, reason))


@router.post("/resume")
def resume(operator: ThisOperator) -> Response:
    return _reply(pausing.resume(operator))
