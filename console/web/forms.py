"""What the pages' forms post to."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from console.incidents.operations import lift_hold, set_hold
from console.operations import pausing
from console.operations.actions import Operator, Result, UnseenNotesError
from console.operations.format import as_sentence
from console.operations.offers import UnseenCommentsError, answer_offer
from console.web.auth import same
from console.web.rendering import ThisConsole
from shared.errors import FleetError
from shared.gateway.people import NotAllowedError
from shared.run.offers import Choice

Text = Annotated[str, Form()]
MOST_AT_ONCE = 50


class EarlierLoginError(Exception):
    """The form's CSRF token is not this session's."""


async def check_origin(request: Request) -> None:
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise HTTPException(403, "This form was sent from another site.")


def check_csrf(request: Request, console: ThisConsole, csrf: Text = "") -> None:
    if not same(csrf, console.auth.csrf(request)):
        raise EarlierLoginError


def _form_actions(request: Request, console: ThisConsole, back: Text = "/") -> "FormActions":
    return FormActions(request, console, back)


class FormActions:
    def __init__(self, request: Request, console: ThisConsole, back: str) -> None:
        self._say = console.words(request)
        self.operator = Operator(console.fleet, console.auth.actor(request), self._say)
        self._files = console.files
        self._finish = partial(console.back, request, back)
        self._ask_again = partial(console.page, request, "inbox/overrule", back=back)

    def perform(self, steps: Sequence[Callable[[], Result]]) -> Response:
        results = []
        try:
            for step in steps:
                results.append(step())
        except UnseenNotesError as unread:
            return self._ask_again(approval=unread.approval, review=unread.review, catalogue=self._files.catalogue())
        except UnseenCommentsError as unread:
            return self._ask_again(approval=None, review=unread.review)
        except NotAllowedError:
            raise
        except FleetError as error:
            cause = as_sentence(self._say.reason(error))
            results.append(Result(status="refused", message=self._say("problem.not_done", cause=cause)))
        return self._finish(results)


router = APIRouter(dependencies=[Depends(check_origin), Depends(check_csrf)])
TheseActions = Annotated[FormActions, Depends(_form_actions)]


@router.post("/requeue")
def requeue(
    actions: TheseActions,
    case: Annotated[list[str], Form(max_length=MOST_AT_ONCE)],
    shown_at: Annotated[float, Form()] = math.inf,
) -> Response:
    return actions.perform([partial(actions.operator.requeue, name, shown_at) for name in case])


@router.post("/decide")
def decide(
    actions: TheseActions,
    approval: Text,
    verb: Annotated[Literal["approve", "deny"], Form()],
    seen: Annotated[int, Form()] = 0,
    reason: Text = "",
) -> Response:
    return actions.perform([partial(actions.operator.decide_by_id, approval, verb, seen, reason)])


@router.post("/offer")
def answer(
    actions: TheseActions,
    case: Text,
    offer: Text,
    choice: Annotated[Choice, Form()],
    seen: Annotated[int | None, Form()] = None,
    reason: Text = "",
) -> Response:
    return actions.perform(
        [partial(answer_offer, actions.operator, case, choice, offer=offer, seen=seen, reason=reason)]
    )


@router.post("/sent")
def mark_sent(actions: TheseActions, case: Text) -> Response:
    return actions.perform([partial(actions.operator.mark_sent, case)])


@router.post("/dismiss")
def dismiss(actions: TheseActions, case: Text) -> Response:
    return actions.perform([partial(actions.operator.dismiss, case)])


@router.post("/trust")
def trust(actions: TheseActions, runbook: Text) -> Response:
    return actions.perform([partial(actions.operator.trust, runbook)])


@router.post("/pick")
def pick(actions: TheseActions, case: Text, words: Text, name: Text) -> Response:
    return actions.perform([partial(actions.operator.pick, case, words, name)])


@router.post("/picks/forget")
def forget_group(actions: TheseActions, words: Text) -> Response:
    return actions.perform([partial(actions.operator.forget_group, words)])


@router.post("/pause")
def pause(actions: TheseActions, reason: Text = "") -> Response:
    return actions.perform([partial(pausing.pause, actions.operator, reason)])


@router.post("/resume")
def resume(actions: TheseActions) -> Response:
    return actions.perform([partial(pausing.resume, actions.operator)])


@router.post("/holds")
def hold(actions: TheseActions, until: Text, reason: Text, runbook: Text = "", target: Text = "") -> Response:
    fleet, actor, say = actions.operator.fleet, actions.operator.actor, actions.operator.say
    step = partial(
        set_hold, fleet, actor, until=until, reason=reason, runbook=runbook or None, target=target or None, say=say
    )
    return actions.perform([step])


@router.post("/holds/lift")
def lift(actions: TheseActions, hold: Text) -> Response:
    fleet, actor, say = actions.operator.fleet, actions.operator.actor, actions.operator.say
    return actions.perform([partial(lift_hold, fleet, actor, hold, say)])


@router.post("/traits/clear")
def clear_traits(actions: TheseActions) -> Response:
    return actions.perform([actions.operator.clear_traits])
