"""Whether a case that was just read is the fleet's to take. No clock, Redis or network in here."""

import hashlib
from typing import Literal, NamedTuple

from shared.answers import is_automatic
from shared.case import URGENT, Case, Comment, Ending
from shared.custody import Holder, holder, in_scope, obstacle
from shared.marks import Mark, has_open_claim, marks, was_worked
from shared.repair import Approval
from shared.run import Entry, Errand, Standing
from shared.settings import Settings


class Take(NamedTuple):
    why: str
    errand: Errand | None = None
    waives_notes: bool = False
    """An operator has said to go on, so the technicians' notes that they could see do not stand in the way."""


class Leave(NamedTuple):
    why: str
    status: Ending | Literal["left"] = "left"
    look_at: float | None = None


def last_word(case: Case, standing: Standing | None, now: float) -> Mark | None:
    """How the fleet last left the case, by the desk's marks or by its own record, whichever is later."""
    found = [mark for mark in marks(case) if mark.at < now + 3_600]
    # A failed run whose release was refused may have got its last write through: only the desk knows.
    known = standing and (standing.status != "retry" or standing.current)
    if standing and known and standing.status != "left" and standing.status != "shadow":
        found.append(Mark(standing.status, standing.at))
    return max(reversed(found), key=lambda mark: mark.at, default=None)


def words(case: Case) -> str:
    return hashlib.sha256(f"{case.subject}\n{case.description}".encode()).hexdigest()[:12]


def answers(case: Case, heard: int = 0) -> list[Comment]:
    """What people outside the desk have said since the fleet last spoke, out-of-office replies aside."""
    spoke = max(
        (n for n, each in enumerate(case.comments, 1) if each.by == "fleet" and "[kleefleet:" in each.text), default=0
    )
    # An abridged thread is a moving window, so a count says nothing about it.
    since = case.comments[spoke if case.abridged else max(spoke, heard) :]
    return [each for each in since if each.by in ("requester", "other") and not is_automatic(each.text)]


def next_look(case: Case, since: float, now: float, settings: Settings) -> float:
    """On some desks a reply changes nothing that a poll can see, so a waiting case is also read now and then."""
    patience = settings.waiting_hours * 3600
    # With no dates, or dates to the minute; and once on any desk, for a reply that came before the next poll.
    coarse = not case.updated or case.updated % 60 == 0 or now == since
    return min(since + patience, now + min(patience / 8, max(now - since, 65) if coarse else patience))


def triage(
    case: Case,
    entry: Entry,
    standing: Standing | None,
    approval: Approval | None,
    *,
    identity: str | None,
    anonymous_log: bool,
    settings: Settings,
    now: float,
) -> Take | Leave:
    mark = last_word(case, standing, now)
    ending = mark.ending if mark else None
    held_by = holder(case, identity)
    if why := obstacle(case, identity):
        stands = ending == "escalated" or (ending == "resolved" and case.state in ("resolved", "closed"))
        return Leave(why, ending if ending and stands else "left")
    orphan = _is_orphan(case, standing, ending, held_by, anonymous_log)
    if held_by == "stranger" and not (orphan or was_worked(case)):
        return Leave(f"a technician holds it ({case.assignee})")
    if entry.requeued and (not mark or ending == "retry" or mark.at < entry.first_seen):
        return Take("an operator re-queued it", waives_notes=True)
    if mark and ending == "approval" and case.state != "waiting":
        return _awaiting_approval(approval, mark.at + settings.waiting_hours * 3600, now)
    mark = _behind_retry(case, standing) or mark if ending == "retry" else mark
    ending = mark.ending if mark else None
    errand: Errand | None = "reopened" if ending == "resolved" else None
    if orphan:
        return Take("an earlier run left it unfinished", errand)
    if mark and ending == "waiting":
        return _waiting(case, standing, mark.at, settings, now)
    if ending == "escalated" or ending == "released":
        return Leave("the fleet has handed it over", ending)
    # Some desks move a case on when its requester writes. Otherwise these states are a person's doing.
    moved_by_reply = errand and case.state == "working" and (held_by == "agent" or answers(case))
    if case.state in ("working", "waiting") and not moved_by_reply:
        again = now + 60 * settings.desk.lease_minutes if held_by == "agent" else None
        return Leave("another has it in hand", look_at=again)
    if not ending and not in_scope(case, settings.scope, now):
        return Leave("it is outside the fleet's scope")
    return Take("it was reopened" if errand else "an earlier run failed" if ending else "nobody holds it", errand)


def _behind_retry(case: Case, standing: Standing | None) -> Mark | None:
    """A failed run does not undo a resolution or a wait that came before it, or that its last write got through."""
    earlier = next((each for each in reversed(marks(case)) if each.ending != "retry"), None)
    if earlier is None or earlier.ending != "waiting":
        return earlier if earlier and earlier.ending == "resolved" else None
    ended = standing and (standing.status == "left" or (standing.was_waiting and standing.entry.row.state != "waiting"))
    return earlier if case.state == "waiting" and not ended else None


def _is_orphan(case: Case, standing: Standing | None, ending: Ending | None, held_by: Holder, anonymous: bool) -> bool:
    # Some desks' logs do not say which agent acted, and then any agent's unfinished case may be the fleet's.
    ours = was_worked(case) or anonymous
    if case.state == "open":
        # A lease that ran out may have reopened it, after a note had already announced the ending.
        unfinished = standing is None or standing.holds_lease
        return ours and unfinished and has_open_claim(case) and ending in ("escalated", "waiting")
    if case.state != "working":
        return False
    unreleased = bool(standing and standing.holds_lease)
    unfinished = ending in (None, "retry") and (unreleased or (held_by == "agent" and (ours or not case.log)))
    return unfinished or (ours and has_open_claim(case))


def _waiting(case: Case, standing: Standing | None, since: float, settings: Settings, now: float) -> Take | Leave:
    if answers(case, standing.comments if standing else 0):
        return Take("the requester answered")
    if standing and standing.words not in ("", words(case)):
        return Take("its text was edited")
    if case.priority == URGENT:
        return Take("it became urgent")
    if now >= since + settings.waiting_hours * 3600:
        return Take("nobody answered", "unanswered")
    return Leave("no answer yet", "waiting", next_look(case, since, now, settings))


def _awaiting_approval(approval: Approval | None, deadline: float, now: float) -> Take | Leave:
    status = approval.status if approval else None
    if status in ("approved", "used"):
        return Take("the repair was approved", waives_notes=True)
    if status == "denied":
        return Take("the repair was denied", "denied")
    if status == "expired" or (status is None and now >= deadline):
        return Take("nobody approved it in time", "unapproved")
    return Leave("not approved yet", "approval", max(approval.expires, now + 5) if approval else deadline)
