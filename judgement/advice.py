"""When the fleet may answer from `knowledge/` by itself, and what a requester's replies say of an answer or a fix.

Code decides these, whichever engine is in use, since one writes to a requester and the others resolve a case.
"""

from collections.abc import Sequence

from judgement.mail.messages import Aside, sort
from judgement.mail.replies import is_automatic, own_words
from judgement.offline import intent
from judgement.screens.safety import concern
from learning.knowledge.search import CLEAR
from shared.case import Case, Comment
from shared.public_messages import tells_of_fix
from shared.text.plain import PICTURE, shorten
from shared.verdict import Confirmed, Evidence, Passage

LEAD = 0.1
"""How far the best passage must score above the next."""
MOST_CHARACTERS = 2000


def has_written(case: Case) -> bool:
    """Whether the fleet has written to the requester."""
    return any(map(_is_to_the_requester, case.comments))


def answering_passage(case: Case, evidence: Evidence) -> Passage | None:
    """The passage that clearly answers the case, if the case is one how-to question and nothing else."""
    best = _clear_winner(evidence.passages)
    if best is None or case.abridged or has_written(case):
        return None
    (subject, description, *comments), asides = sort(case)
    if comments or len(description.text) > MOST_CHARACTERS or _any_remark_objects(asides):
        return None
    return best if intent.is_only_how_to((subject.text, description.text), f"{best.title}\n{best.text}") else None


def confirmation(case: Case, questions: set[str]) -> Confirmed | None:
    """The requester's word that the fleet's last message solved the case, if they gave it and nothing else.

    `questions` are the runbooks' own. A reply to one of those confirms nothing.
    """
    if case.abridged or not has_written(case):
        return None
    advised_at = max(at for at, each in enumerate(case.comments) if _is_to_the_requester(each))
    message = case.comments[advised_at].text
    if tells_of_fix(message) or any(question in message for question in questions):
        return None
    replies = _plain_replies(case, advised_at)
    if not all(map(intent.adds_nothing, replies)):
        return None
    confirming = [each for each in replies if intent.says_it_worked(each)]
    return Confirmed(quote=shorten(confirming[-1], 300)) if confirming else None


def disputes(comments: Sequence[Comment]) -> bool:
    """Whether comments written since a fix began may say that the fault remains, or want anything else.

    Only the fleet's own, automatic replies, bare thanks and plain word that it works do not.
    """
    # Whoever wrote them, they are read as if the requester had.
    thread = [each if each.by == "fleet" else Comment(by="requester", text=each.text) for each in comments]
    said, asides = sort(Case(id=0, number="", comments=tuple(thread)))
    if concern(said, asides) or _set_aside_objects(asides):
        return True
    return any(map(_may_dispute, comments))


def _is_to_the_requester(comment: Comment) -> bool:
    return comment.by == "fleet" and not comment.internal


def _clear_winner(passages: Sequence[Passage]) -> Passage | None:
    first, second, *_ = (*(each.score for each in passages), 0, 0)
    return passages[0] if first >= CLEAR and first - second >= LEAD else None


def _plain_replies(case: Case, advised_at: int) -> list[str]:
    """What the requester wrote after that comment, or nothing if the thread since needs a person to read it."""
    later = case.comments[advised_at + 1 :]
    if any(each.by not in ("requester", "fleet") for each in later):
        return []
    said, asides = sort(case, after=advised_at)
    if _set_aside_objects(asides):
        return []
    replies = [own_words(each.text) for each in later if each.by == "requester" and not is_automatic(each.text)]
    # An answer typed inside a quotation cannot be told for sure from the desk's own template.
    if any(each.inline for each in said[len(said) - len(replies) :]):
        return []
    return replies if sum(map(len, replies)) <= MOST_CHARACTERS else []


def _may_dispute(comment: Comment) -> bool:
    if comment.by == "fleet":
        return False
    if comment.internal:
        return True
    if is_automatic(comment.text):
        return False
    return PICTURE in comment.text or not intent.is_satisfied(own_words(comment.text))


def _set_aside_objects(asides: list[Aside]) -> bool:
    """Whether a remark objects, or an option was declined, as in a form's "Resuelto: no"."""
    return _any_remark_objects(asides) or any(each.kind == "declined" for each in asides)


def _any_remark_objects(asides: list[Aside]) -> bool:
    """A desk's template has words of its own, so there only a plain statement objects."""
    return any(not _may_be_template(each) or intent.is_plain_statement(each.text) for each in intent.remarks(asides))


def _may_be_template(remark: Aside) -> bool:
    return remark.kind in ("desk_mail", "heading") or (remark.kind != "signature" and remark.text.endswith("?"))
