"""What people have said on a case."""

import hashlib

from judgement.mail.replies import is_automatic
from shared.case import Case, Comment
from shared.run.offers import Choice

RUN_WORDS: dict[str, Choice] = {
    "#ejecutar": "run",
    "#run": "run",
    "#ejecutar-abierto": "run_and_leave_open",
    "#run-open": "run_and_leave_open",
}


def choice_in(comment: Comment) -> Choice | None:
    """What it says to an offer, if it is only one of the words for that."""
    return RUN_WORDS.get(comment.text.strip().rstrip(".!").lower())


def says_run(comment: Comment) -> bool:
    """Whether it is only the word that accepts an offer. Whoever wrote it, it objects to nothing."""
    return choice_in(comment) is not None


def begins_with_run(comment: Comment) -> bool:
    """Whether its writer may believe that it accepts an offer."""
    return comment.text.lstrip().lower().startswith(tuple(RUN_WORDS))


def text_digest(case: Case) -> str:
    """A digest of the case's own text, by which an edit is noticed."""
    parts = [case.subject, case.description, *([case.other_text] if case.other_text else [])]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]


def thread_digest(case: Case) -> str:
    """Changes with the case's text, and with every comment that is not the fleet's."""
    return f"{text_digest(case)} {sum(each.by != 'fleet' for each in case.comments)}"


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


def said_by_requester(case: Case) -> list[Comment]:
    """All of the requester's own comments, out-of-office replies aside."""
    return [each for each in case.comments if each.by == "requester" and not is_automatic(each.text)]
