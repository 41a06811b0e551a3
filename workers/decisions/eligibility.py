"""Whether a case that was just read is the fleet's to take. No clock, Redis or network in here.

`triage` asks each rule in turn, and the first that has an answer decides.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from judgement.mail.messages import sort
from judgement.mail.replies import is_automatic
from judgement.screens.safety import concern
from shared.case import URGENT, Case, Comment, Ending
from shared.gateway.schemas import Approval
from shared.markers import Mark, has_open_claim, marks, was_worked
from shared.ownership import Holder, holder, in_scope, obstacle
from shared.run.record import CaseState, Entry, HandOverReason
from shared.settings import Settings

GATEWAY_RETRY_SECONDS = 60
CLOCK_SLACK_SECONDS = 3_600
LOOKS_IN_A_WAIT = 8


class Take(NamedTuple):
    why: str
    errand: HandOverReason | None = None
    permit: Literal["requeue", "approval"] | None = None
    """How an operator said to go on. The technicians' notes that they had seen then do not stand in the way."""


class Leave(NamedTuple):
    why: str
    status: Ending | Literal["left"] = "left"
    look_at: float | None = None
    news: str = ""
    """What was said on the case that an operator must hear of."""


Decision = Take | Leave


@dataclass(frozen=True)
class Situation:
    """All that the decision rests on."""

    case: Case
    entry: Entry
    case_state: CaseState | None
    settings: Settings
    now: float
    identity: str | None = None
    anonymous_log: bool = False
    """This desk's log does not say which agent acted, so any agent's unfinished case may be the fleet's."""
    approval: Approval | Literal["unknown"] | None = None
    """The case's latest request at the gateway, or `unknown` if the gateway did not answer."""

    @cached_property
    def last_word(self) -> Mark | None:
        """How the fleet last left the case, by the desk's marks or by its own record, whichever is later."""
        found = [mark for mark in marks(self.case) if mark.at < self.now + CLOCK_SLACK_SECONDS]
        if remembered := _remembered(self.case_state):
            found.append(remembered)
        return max(reversed(found), key=lambda mark: mark.at, default=None)

    @cached_property
    def in_force(self) -> Mark | None:
        """The last word, unless that is a failed run and what came before it still holds."""
        if self.last_word and self.last_word.ending == "retry":
            return _behind_retry(self.case, self.case_state) or self.last_word
        return self.last_word

    @property
    def ending(self) -> Ending | None:
        return self.in_force.ending if self.in_force else None

    @property
    def held_by(self) -> Holder:
        return holder(self.case, self.identity)

    @property
    def errand(self) -> HandOverReason | None:
        return "reopened" if self.ending == "resolved" else None

    @property
    def heard(self) -> int:
        """How many comments the fleet has taken into account."""
        return self.case_state.comments if self.case_state else 0

    @property
    def was_edited(self) -> bool:
        return self.case_state is not None and self.case_state.words not in ("", words(self.case))

    @property
    def patience(self) -> float:
        return self.settings.waiting_hours * 3600


def triage(facts: Situation) -> Decision:
    return (
        out_of_reach(facts)
        or requeued(facts)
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
    if why := obstacle(case, facts.identity):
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
            return Take("the repair was approved", permit="approval")
        case "denied":
            return Take("the repair was denied", "denied")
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
    # On some desks a note changes nothing that a poll can see.
    again = min(deadline, facts.now + facts.patience / LOOKS_IN_A_WAIT)
    return Leave("not approved yet", "approval", max(again, facts.now + 5), news(facts))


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
    return Take("an earlier run left it unfinished", facts.errand) if is_orphan(facts) else None


def is_orphan(facts: Situation) -> bool:
    """A run of the fleet's claimed it, and never brought it to an end."""
    case, case_state = facts.case, facts.case_state
    ending = facts.last_word.ending if facts.last_word else None
    ours = was_worked(case) or facts.anonymous_log
    claim_stands = ours and has_open_claim(case)
    if case.state == "open":
        # A lease that ran out may have reopened it, after a note had already announced the ending.
        may_be_unreleased = case_state is None or case_state.holds_lease
        return claim_stands and may_be_unreleased and ending in ("escalated", "waiting")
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
    if facts.was_edited:
        return Take("its text was edited")
    if case.priority == URGENT:
        return Take("it became urgent")
    if facts.now >= mark.at + facts.patience:
        return Take("nobody answered", "unanswered")
    return Leave("no answer yet", "waiting", next_look(case, mark.at, facts.now, facts.settings))


def handed_over(facts: Situation) -> Leave | None:
    ending = facts.ending
    return Leave("the fleet has handed it over", ending) if ending in ("escalated", "released") else None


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


def _remembered(case_state: CaseState | None) -> Mark | None:
    if case_state is None or case_state.status == "left" or case_state.status == "shadow":
        return None
    # A failed run whose release was refused may have got its last write through: only the desk knows.
    if case_state.status == "retry" and not case_state.current:
        return None
    return Mark(case_state.status, case_state.at)


def _behind_retry(case: Case, case_state: CaseState | None) -> Mark | None:
    """A failed run does not undo a resolution or a wait that came before it, or that its last write got through."""
    earlier = next((each for each in reversed(marks(case)) if each.ending != "retry"), None)
    if earlier is None or earlier.ending == "resolved":
        return earlier
    if case.state != "waiting":
        return None
    if earlier.ending == "approval":
        return earlier
    return earlier if earlier.ending == "waiting" and not _wait_has_ended(case_state) else None


def _wait_has_ended(case_state: CaseState | None) -> bool:
    """The fleet saw the case leave the wait that it had set, so a wait that it is in now is a person's."""
    if case_state is None:
        return False
    return case_state.status == "left" or (case_state.was_waiting and case_state.entry.row.state != "waiting")


def words(case: Case) -> str:
    """A digest of the case's own text, by which an edit is noticed."""
    parts = [case.subject, case.description, *([case.other_text] if case.other_text else [])]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]


def replies(case: Case, heard: int = 0) -> list[Comment]:
    """What anybody outside the desk has said since the fleet last spoke, out-of-office replies aside."""
    spoke = max(
        (n for n, each in enumerate(case.comments, 1) if each.by == "fleet" and "[kleefleet:" in each.text), default=0
    )
    # An abridged thread is a moving window, so a count says nothing about it.
    since = case.comments[spoke if case.abridged else max(spoke, heard) :]
    return [each for each in since if each.by in ("requester", "other") and not is_automatic(each.text)]


def answers(case: Case, heard: int = 0) -> list[Comment]:
    """The replies that are the requester's own. Another's may call for a new look, but never speak for them."""
    return [each for each in replies(case, heard) if each.by == "requester"]


def next_look(case: Case, since: float, now: float, settings: Settings) -> float:
    """On some desks a reply changes nothing that a poll can see, so a waiting case is also read now and then."""
    patience = settings.waiting_hours * 3600
    pause = patience / LOOKS_IN_A_WAIT
    # Sooner with no dates, or dates to the minute; and once on any desk, for a reply that came before the next poll.
    if not case.updated or case.updated % 60 == 0 or now == since:
        pause = min(pause, max(now - since, 65))
    return min(since + patience, now + pause)
