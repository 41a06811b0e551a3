"""Whether a case that was just read is the fleet's to take. No clock, Redis or network in here."""

from typing import Literal, NamedTuple

from shared.answers import is_automatic
from shared.case import Case, Comment, Ending
from shared.custody import holder, in_scope, obstacle
from shared.marks import Mark, has_open_claim, last_mark, was_worked
from shared.repair import Approval
from shared.run import Entry, Errand, Standing
from shared.settings import Settings


class Take(NamedTuple):
    why: str
    errand: Errand | None = None
    approved: bool = False


class Leave(NamedTuple):
    why: str
    status: Ending | Literal["left"] = "left"
    look_at: float | None = None


def last_word(case: Case, standing: Standing | None) -> Mark | None:
    """How the fleet last left the case, by the desk's marks or by its own record, whichever is later."""
    marks = [last_mark(case)]
    # A failed run whose release was refused may have got its last write through: only the desk knows.
    if standing and standing.status != "left" and standing.status != "shadow":
        marks.append(Mark(standing.status, standing.at) if standing.status != "retry" or standing.current else None)
    return max(filter(None, marks), key=lambda mark: mark.at, default=None)


def answers(case: Case, heard: int = 0) -> list[Comment]:
    """What people outside the desk have said since the fleet last spoke, out-of-office replies aside."""
    spoke = max(
        (n for n, each in enumerate(case.comments, 1) if each.by == "fleet" and "[kleefleet:" in each.text), default=0
    )
    # An abridged thread is a moving window, so a count says nothing about it.
    since = case.comments[spoke if case.abridged else max(spoke, heard) :]
    return [each for each in since if each.by in ("requester", "other") and not is_automatic(each.text)]


def next_look(since: float, now: float, settings: Settings) -> float:
    """On some desks a reply changes nothing that a poll can see, so a waiting case is also read now and then."""
    patience = settings.waiting_hours * 3600
    return min(since + patience, now + patience / 8)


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
    mark = last_word(case, standing)
    ending = mark.ending if mark else None
    held_by = holder(case, identity)
    if why := obstacle(case, identity):
        return Leave(why, "escalated" if ending == "escalated" else "left")
    # Some desks' logs do not say which agent acted, and then any agent's unfinished case may be the fleet's.
    ours = was_worked(case) or anonymous_log or not case.log
    failed = standing is not None and standing.status == "retry"
    orphan = case.state == "working" and (failed or (ours and (held_by == "agent" or has_open_claim(case))))
    if held_by == "stranger" and not (orphan or was_worked(case)):
        return Leave(f"a technician holds it ({case.assignee})")
    if entry.requeued and (not mark or ending == "retry" or mark.at < entry.first_seen):
        return Take("an operator re-queued it")
    if case.state == "working":
        again = now + 60 * settings.desk.lease_minutes if held_by == "agent" else None
        return Take("an earlier run left it unfinished") if orphan else Leave("another has it in hand", look_at=again)
    if mark and ending == "waiting":
        return _waiting(case, standing, mark.at, settings, now)
    if mark and ending == "approval":
        return _awaiting_approval(approval, mark.at + settings.waiting_hours * 3600, now)
    if ending == "escalated" or ending == "released":
        return Leave("the fleet has handed it over", ending)
    if case.state == "waiting" and ending != "retry":
        return Leave("a person set it waiting")
    if ending == "resolved":
        return Take("it was reopened", "reopened")
    if not ending and not in_scope(case, settings.scope, now):
        return Leave("it is outside the fleet's scope")
    return Take("an earlier run failed" if ending else "nobody holds it")


def _waiting(case: Case, standing: Standing | None, since: float, settings: Settings, now: float) -> Take | Leave:
    if answers(case, standing.comments if standing else 0):
        return Take("the requester answered")
    if now >= since + settings.waiting_hours * 3600:
        return Take("nobody answered", "unanswered")
    return Leave("no answer yet", "waiting", next_look(since, now, settings))


def _awaiting_approval(approval: Approval | None, deadline: float, now: float) -> Take | Leave:
    status = approval.status if approval else None
    if status in ("approved", "used"):
        return Take("the repair was approved", approved=True)
    if status == "denied":
        return Take("the repair was denied", "denied")
    if status == "expired" or (status is None and now >= deadline):
        return Take("nobody approved it in time", "unapproved")
    return Leave("not approved yet", "approval", max(approval.expires, now + 5) if approval else deadline)
