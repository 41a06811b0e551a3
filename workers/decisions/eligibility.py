"""Whether a case that was just read is the fleet's to take. No clock, Redis or network in here.

`decide` asks each rule in turn, and the first that has an answer decides.
"""

import math
from typing import Literal, NamedTuple

from judgement.mail.messages import sort
from judgement.screens.safety import concern
from judgement.technicians import was_passed_on
from shared.case import PARKED, URGENT, Case, Ending, Mark
from shared.gateway.schemas import Approval
from shared.markers import has_open_claim, marks, was_worked
from shared.ownership import in_scope, ineligible_reason
from shared.run.offers import Answer
from shared.run.reasons import HandOverReason
from shared.settings import Settings
from workers.decisions import offers
from workers.decisions.situation import Situation
from workers.decisions.thread import answers, replies
from workers.incidents.decisions import can_wait, is_to_hear_of_repair

GATEWAY_RETRY_SECONDS = 60
LOOKS_IN_A_WAIT = 8


class Take(NamedTuple):
    why: str
    hand_over: HandOverReason | None = None
    permit: Literal["requeue", "approval"] | None = None
    """How an operator said to go on. The technicians' notes that they had seen then do not stand in the way."""
    noted_wait: str = ""
    answer: Answer | None = None
    offer_lapsed: bool = False


class Leave(NamedTuple):
    why: str
    status: Ending | Literal["left"] = "left"
    look_at: float | None = None
    news: str = ""
    """What was said on the case that an operator must hear of."""
    is_passed_on: bool = False
    """The question has only now reached the requester, so their time to answer begins."""


Decision = Take | Leave


def decide(facts: Situation) -> Decision:
    return (
        out_of_reach(facts)
        or requeued(facts)
        or offer_answered(facts)
        or incident_repaired(facts)
        or awaiting_consent(facts)
        or awaiting_day(facts)
        or awaiting_pick(facts)
        or awaiting_approval(facts)
        or unfinished(facts)
        or awaiting_answer(facts)
        or handed_over(facts)
        or in_other_hands(facts)
        or free(facts)
    )


def out_of_reach(facts: Situation) -> Leave | None:
    """Its state or its technician keeps the fleet away, whatever an operator asks."""
    case = facts.case
    if why := ineligible_reason(case, facts.identity):
        if facts.ending == "escalated":
            return Leave(why, "escalated")
        stays_resolved = facts.ending == "resolved" and case.state in ("resolved", "closed")
        return Leave(why, "resolved" if stays_resolved else "left")
    if facts.held_by == "stranger" and not (is_orphan(facts) or was_worked(case)):
        return Leave(f"a technician holds it ({case.assignee})")
    return None


def requeued(facts: Situation) -> Take | None:
    """A re-queue is spent once a run has brought the case to an ending after it."""
    mark = facts.last_word
    spent = mark is not None and mark.ending != "retry" and mark.at >= facts.entry.first_seen
    return Take("an operator re-queued it", permit="requeue") if facts.entry.requeued and not spent else None


def offer_answered(facts: Situation) -> Decision | None:
    """An operator has answered the case's offer, or a technician has accepted it with a note."""
    case, posted = facts.case, offers.posted_offer(facts.case)
    answer = offers.given_answer(case, posted, facts.operators_answer) if posted else None
    if posted is None or answer is None:
        return None
    if answer.choice == "decline":
        return Take("its offer was declined", answer=answer)
    if facts.is_parked_since(answer):
        look_at = offers.next_look(posted.at, facts.now) if facts.offer else None
        return Leave("a technician has parked it", "escalated", look_at)
    if facts.offer is None or facts.offer.standing == "lapsed" or offers.is_overtaken(case, answer):
        return Take("its offer was accepted, but the case has changed", offer_lapsed=True)
    return Take("its offer was accepted", answer=answer)


def incident_repaired(facts: Situation) -> Take | None:
    """Another report's repair has ended the outage for which this case was handed over, or awaits approval."""
    case = facts.case
    if not is_to_hear_of_repair(case, facts.entry, facts.case_state, facts.ending):
        return None
    was_reopened = any(mark.ending == "resolved" for mark in marks(case))
    return Take("its incident is repaired", "reopened" if was_reopened else None)


def awaiting_consent(facts: Situation) -> Decision | None:
    """A request, or a repair with named approvers. Being urgent changes nothing: asking them is the quickest way."""
    mark, approval = facts.in_force, facts.approval
    if mark is None or mark.ending != "approval" or not facts.noted_wait or approval is None:
        return None
    if approval == "unknown":
        return _changed(facts) or Leave("the gateway does not answer", "approval", facts.now + GATEWAY_RETRY_SECONDS)
    if approval.status == "denied" and approval.expires > facts.now:
        return _go_on(facts, "it was denied")  # The gateway's answer says by whom and why.
    if is_orphan(facts) and approval.created > mark.at:
        return _go_on(facts, "an earlier run asked for approval, and did not write that down")._replace(noted_wait="")
    if decided := _decided(approval):
        return decided if approval.status == "used" else decided._replace(noted_wait=facts.noted_wait)
    return _changed(facts) or Leave("not approved yet", "approval", _next_read(facts, approval.expires))


def awaiting_day(facts: Situation) -> Decision | None:
    """A request for a later day, or a held fix. The gateway says when, and `waiting_hours` does not apply."""
    if facts.ending != "scheduled":
        return None
    scheduled = facts.scheduled
    if scheduled == "unknown":
        return _changed(facts) or Leave("the gateway does not answer", "scheduled", facts.now + GATEWAY_RETRY_SECONDS)
    if scheduled is None:
        return _go_on(facts, "the gateway keeps no day for it")
    if scheduled.is_due:
        return _go_on(facts, "its time has come")
    if scheduled.held and not can_wait(facts.case, scheduled.held, facts.now):
        return _go_on(facts, "it can no longer wait for the hold to end")
    return _changed(facts) or Leave(f"it waits for {scheduled.day}", "scheduled", _next_read(facts, math.inf))


def awaiting_pick(facts: Situation) -> Decision | None:
    """A name in a request fits no one entry of the directory. A pick settles it, and so may a reply."""
    mark = facts.in_force
    if mark is None or mark.ending != "unclear":
        return None
    if not facts.unclear:
        return _go_on(facts, "its names were picked")
    if facts.case.priority == URGENT:
        return _go_on(facts, "it became urgent")
    if not facts.case.sla_allows_wait(facts.now):
        return _go_on(facts, "its SLA is running out")
    return _changed(facts) or _wait_for_pick(facts, mark)


def _wait_for_pick(facts: Situation, mark: Mark) -> Decision:
    deadline = mark.at + facts.patience
    if facts.now >= deadline:
        return Take("nobody picked a name", "unpicked")
    return Leave("no pick yet", "unclear", _next_read(facts, min(deadline, facts.case.waits_until or math.inf)))


def _changed(facts: Situation) -> Take | None:
    """The case is judged again. Only the gateway can tell whether it still asks for the very same thing."""
    if is_orphan(facts):
        return _go_on(facts, "an earlier run left it unfinished")
    return _go_on(facts, added) if (added := news(facts)) else None


def _go_on(facts: Situation, why: str) -> Take:
    return Take(why, permit="approval", noted_wait=facts.noted_wait)


def awaiting_approval(facts: Situation) -> Decision | None:
    """Only the gateway's record decides an approval. Nothing that is written or set on the desk does."""
    mark, approval = facts.in_force, facts.approval
    if mark is None or mark.ending != "approval":
        return None
    if approval == "unknown":
        again = facts.now + GATEWAY_RETRY_SECONDS
        return cannot_wait(facts) or Leave("the gateway does not answer", "approval", again, news(facts))
    if isinstance(approval, Approval):
        return _decided(approval) or cannot_wait(facts) or _wait_for_approval(facts, approval.expires)
    # The request was for a write that the desk's policy blocks. Whoever has parked the case has seen to it.
    if facts.case.state == "waiting":
        return None
    deadline = mark.at + facts.patience
    if facts.now >= deadline:
        return Take("nobody approved it in time", "unapproved")
    return cannot_wait(facts) or _wait_for_approval(facts, deadline)


def _decided(approval: Approval) -> Take | None:
    match approval.status:
        case "approved" | "used":
            return Take("it was approved", permit="approval")
        case "denied":
            return Take("it was denied", "denied")
        case "expired":
            return Take("nobody approved it in time", "unapproved")
        case "pending":
            return None


def cannot_wait(facts: Situation) -> Take | None:
    """Something has happened while an approval waits, for which the case goes to a person now."""
    case, case_state = facts.case, facts.case_state
    if case.priority == URGENT and case_state and case_state.entry.row.priority < URGENT:
        return Take("it became urgent", "urgent_unapproved")
    if (replies(case, facts.heard) or facts.was_edited) and concern(*sort(case)):
        return Take("what was added to it is for a person")
    return None


def _wait_for_approval(facts: Situation, deadline: float) -> Leave:
    return Leave("not approved yet", "approval", _next_read(facts, deadline), news(facts))


def _next_read(facts: Situation, deadline: float) -> float:
    # On some desks a note changes nothing that a poll can see.
    return max(min(deadline, facts.now + facts.patience / LOOKS_IN_A_WAIT), facts.now + 5)


def news(facts: Situation) -> str:
    """Who has written since the fleet last read the case. Their words stay out of it, since it goes into an alert."""
    if any(each.by == "technician" for each in facts.case.comments[facts.heard :]):
        return "a technician has written on it"
    if answers(facts.case, facts.heard):
        return "its requester has written on it"
    if replies(facts.case, facts.heard):
        return "somebody has written on it"
    return "its text was edited" if facts.was_edited else ""


def unfinished(facts: Situation) -> Take | None:
    return Take("an earlier run left it unfinished", facts.hand_over) if is_orphan(facts) else None


def is_orphan(facts: Situation) -> bool:
    """A run of the fleet's claimed it, and never brought it to an end."""
    case, case_state = facts.case, facts.case_state
    ending = facts.last_word.ending if facts.last_word else None
    ours = was_worked(case) or facts.anonymous_log
    claim_stands = ours and has_open_claim(case)
    if case.state == "open":
        # A lease that ran out may have reopened it, after a note had already announced the ending.
        may_be_unreleased = case_state is None or case_state.holds_lease
        return claim_stands and may_be_unreleased and ending in ("escalated", *PARKED)
    if case.state != "working":
        return False
    if claim_stands:
        return True
    unreleased = case_state is not None and case_state.holds_lease
    under_our_name = facts.held_by == "agent" and (ours or not case.log)
    return ending in (None, "retry") and (unreleased or under_our_name)


def awaiting_answer(facts: Situation) -> Decision | None:
    case, mark = facts.case, facts.in_force
    if mark is None or mark.ending != "waiting":
        return None
    if answers(case, facts.heard):
        return Take("the requester answered")
    if replies(case, facts.heard):
        return Take("somebody other than the requester wrote")
    if any(each.position >= facts.heard for each in facts.given):
        return Take("a technician answered")
    if facts.was_edited:
        return Take("its text was edited")
    if case.priority == URGENT:
        return Take("it became urgent")
    if not case.sla_allows_wait(facts.now):
        return Take("its SLA is running out")
    if was_passed_on(case) and not (facts.case_state and facts.case_state.question_sent):
        again = next_look(case, facts.now, facts.now, facts.settings)
        return Leave("its question was passed on", "waiting", again, is_passed_on=True)
    if facts.now >= mark.at + facts.patience:
        return Take("nobody answered", "unanswered")
    return Leave("no answer yet", "waiting", next_look(case, mark.at, facts.now, facts.settings))


def bare_answers(facts: Situation) -> int:
    """How many comments hold no note but a technician's bare answer. Like `#run`, that objects to nothing."""
    bare = {each.position for each in facts.given if each.is_bare}
    notes = {n for n, each in enumerate(facts.case.comments) if each.by == "technician" and each.internal}
    return max(bare) + 1 if bare and notes <= bare else 0


def handed_over(facts: Situation) -> Leave | None:
    mark = facts.in_force
    if mark is None or mark.ending not in ("escalated", "released"):
        return None
    look_at = offers.next_look(mark.at, facts.now) if facts.offer else None
    return Leave("the fleet has handed it over", mark.ending, look_at)


def in_other_hands(facts: Situation) -> Leave | None:
    """In progress or waiting, and not by the fleet's doing."""
    case, by_an_agent = facts.case, facts.held_by == "agent"
    if case.state not in ("working", "waiting"):
        return None
    # Some desks move a resolved case on when somebody writes on it.
    if facts.ending == "resolved" and case.state == "working" and (by_an_agent or replies(case)):
        return None
    lease_over = facts.now + 60 * facts.settings.desk.lease_minutes
    return Leave("another has it in hand", look_at=lease_over if by_an_agent else None)


def free(facts: Situation) -> Decision:
    """Nobody has it. The scope limits what the fleet begins, and not what it has to finish."""
    if facts.ending == "resolved":
        return Take("it was reopened", "reopened")
    if facts.ending:
        return Take("an earlier run failed")
    if not in_scope(facts.case, facts.settings.scope, facts.now):
        return Leave("it is outside the fleet's scope")
    return Take("nobody holds it")


def next_look(case: Case, since: float, now: float, settings: Settings) -> float:
    """On some desks a reply changes nothing that a poll can see, so a waiting case is also read now and then."""
    patience = settings.waiting_hours * 3600
    pause = patience / LOOKS_IN_A_WAIT
    # Sooner with no dates, or dates to the minute; and once on any desk, for a reply that came before the next poll.
    if not case.updated or case.updated % 60 == 0 or now == since:
        pause = min(pause, max(now - since, 65))
    sla_ends_wait = case.waits_until if case.waits_until and case.waits_until > now else math.inf
    return min(since + patience, now + pause, sla_ends_wait)
