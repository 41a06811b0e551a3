"""An offer as the case's thread shows it, and whether anybody has accepted it.

The fleet's note of an offer bears a tag, and so does its note of the answer. Both outlive Redis.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import NamedTuple, cast

from judgement.advice import disputes
from judgement.mail.replies import is_automatic
from shared.case import Case, Comment
from shared.markers import MARK, TAG, marks
from shared.project.runbook import Runbook
from shared.run.offers import Answer, Choice
from shared.verdict import Offer, Repair, Verdict
from workers.decisions.thread import choice_in, says_run, text_digest

_OFFER = re.compile(r"\[kleefleet:offer:([0-9a-f]{8}):(\d{1,6})\]")
_ANSWER = re.compile(r"\[kleefleet:(run|run-and-leave-open|decline):([0-9a-f]{8}):(\d{1,6})\]")
FIRST_LOOK_SECONDS, LONGEST_LOOK_SECONDS = 120, 3_600


class PostedOffer(NamedTuple):
    id: str
    comments: int
    """How many comments the case had when it was judged."""
    position: int
    """Of the offer's note among the comments."""
    at: float
    note: str


def offer_id(case: Case, fix: Repair | Offer, runbook: Runbook) -> str:
    """Changes with the case's text, with the target, and with what the runbook would do to it."""
    steps = [(step.tool, step.args) for step in runbook.fix]
    what = json.dumps([text_digest(case), fix.runbook, fix.params, steps], sort_keys=True)
    return hashlib.sha256(what.encode()).hexdigest()[:8]


def offer_tag(id: str, case: Case) -> str:
    return f"[kleefleet:offer:{id}:{len(case.comments)}]"


def answer_tag(answer: Answer) -> str:
    return f"[kleefleet:{answer.choice.replace('_', '-')}:{answer.offer}:{answer.comments}]"


def posted_offer(case: Case) -> PostedOffer | None:
    """The offer that is still the fleet's last word on the case."""
    for position, note in reversed(_own_notes(case)):
        if _ANSWER.search(note.text):
            return None
        if (tag := _OFFER.search(note.text)) and (at := _marked_at(note)):
            if any(each.at > at and each.ending != "retry" for each in marks(case)):
                return None
            text = TAG.sub("", note.text).strip()
            return PostedOffer(tag[1], int(tag[2]), position, at, text)
    return None


def posted_answer(case: Case) -> Answer | None:
    """The answer that an earlier run wrote down, if the case has only waited or been retried since."""
    notes = [note for _, note in _own_notes(case)]
    offered = {tag[1] for note in notes if (tag := _OFFER.search(note.text))}
    for note in reversed(notes):
        if _OFFER.search(note.text):
            return None
        if (tag := _ANSWER.search(note.text)) and tag[2] in offered and (at := _marked_at(note)):
            if any(each.at > at and each.ending in ("resolved", "escalated", "released") for each in marks(case)):
                return None
            return Answer(offer=tag[2], choice=cast(Choice, tag[1].replace("-", "_")), comments=int(tag[3]))
    return None


def given_answer(case: Case, posted: PostedOffer, operators: Answer | None) -> Answer | None:
    """An operator's answer to this offer, or else a technician's latest note that accepts it."""
    # The same fix may be offered again, and what was said to the earlier offer is no answer to this one.
    if operators and operators.offer == posted.id and operators.comments > posted.position:
        return operators
    for count in range(len(case.comments), posted.position + 1, -1):
        note = case.comments[count - 1]
        if note.internal and note.is_surely_staff and (choice := choice_in(note)):
            return Answer(offer=posted.id, choice=choice, comments=count)
    return None


def leaves_open(case: Case, answer: Answer) -> bool:
    """Whether the answer says so, or a technician has corrected it to that since."""
    later = (choice_in(each) for each in case.comments[answer.comments :] if each.by == "technician")
    return "run_and_leave_open" in (answer.choice, *later)


def said_since(case: Case, comments: int) -> list[Comment]:
    """What people have written after that many comments, apart from automatic replies and the word that accepts."""
    later = (each for each in case.comments[comments:] if each.by != "fleet" and not says_run(each))
    return [each for each in later if each.internal or not is_automatic(each.text)]


def is_overtaken(case: Case, answer: Answer) -> bool:
    """Whether somebody has said more than thanks since the answer. Whoever gave it has not read that."""
    return disputes(said_since(case, answer.comments))


def asked_digest(case: Case) -> str:
    """Changes whenever the case may have come to ask for something else."""
    files = (each.id for each in case.files)
    return " ".join([text_digest(case), str(len(_from_outside(said_since(case, 0)))), *files])


def still_fits(case: Case, posted: PostedOffer, fix: Repair | Offer, runbook: Runbook) -> bool:
    """Whether a fresh verdict is the offered fix, and nobody has since called it off or asked for more."""
    if offer_id(case, fix, runbook) != posted.id:
        return False
    wants_otherwise = fix.doubt in ("withdrawn", "asks_more") if isinstance(fix, Offer) else bool(fix.asks_more)
    return not (wants_otherwise and disputes(_from_outside(said_since(case, posted.comments))))


def fix_of(verdict: Verdict | None) -> Repair | None:
    if isinstance(verdict, Offer):
        return verdict.as_repair()
    return verdict if isinstance(verdict, Repair) else None


def next_look(since: float, now: float) -> float:
    """On some desks a note changes nothing that a poll can see, so the case is also read, less often as it ages."""
    return now + min(max(now - since, FIRST_LOOK_SECONDS), LONGEST_LOOK_SECONDS)


def _own_notes(case: Case) -> list[tuple[int, Comment]]:
    return [(position, each) for position, each in enumerate(case.comments) if each.by == "fleet" and each.internal]


def _marked_at(note: Comment) -> float | None:
    mark = MARK.search(note.text)
    return int(mark[2], 16) / 1000 if mark else None


def _from_outside(comments: Sequence[Comment]) -> list[Comment]:
    return [each for each in comments if each.by != "technician"]
