"""When the fleet may answer from `knowledge/` by itself, and when such an answer counts as having worked.

Code decides both, whichever engine is in use, since one writes to a requester and the other resolves a case.
"""

import re
from collections.abc import Sequence

from judgement.mail.messages import Aside, sort
from judgement.mail.replies import is_automatic, own_words
from judgement.offline.clauses import Clause, clauses_in
from judgement.offline.lexicon import Speller
from judgement.screens.objections import is_plain_statement, remarks
from judgement.screens.safety import concern
from learning.knowledge.search import CLEAR
from shared.case import Case, Comment
from shared.text.plain import PICTURE, shorten
from shared.verdict import Confirmed, Evidence, Passage

LEAD = 0.1
"""How far the best passage must score above the next."""
MOST_CHARACTERS = 2000
_SPELLER = Speller()
_THANKS = re.compile(
    r"gracias|much(isim)?as|mil|agradezco|agradecid[oa]|muy|amables?|perfecto|genial|excelente|ok|vale|por|la|su|tu|el"
    r"|apoyo|rapidez|gestion|atencion|hola|buen([oa]s)?|dias?|tardes|un|saludos?|obrigad[oa]"
    r"|thanks?|you|many|so|much|very|a|lot|for|the|your|great|perfect|cheers|hi|hello"
)
_SPOILS = {
    "neg",
    "none",
    "but",
    "also",
    "if",
    "future",
    "wants",
    "how",
    "hold",
    "meanwhile",
    "other",
    "purpose",
    "state",
}


def _clauses(text: str) -> list[Clause]:
    return clauses_in(text, _SPELLER)


def has_written(case: Case) -> bool:
    return any(each.by == "fleet" and not each.internal for each in case.comments)


def answering_passage(case: Case, evidence: Evidence) -> Passage | None:
    """The passage that clearly answers the case, if the case is one how-to question and nothing else."""
    first, second, *_ = (*(each.score for each in evidence.passages), 0, 0)
    if first < CLEAR or first - second < LEAD:
        return None
    best = evidence.passages[0]
    said, asides = sort(case)
    if any(map(_objects, remarks(asides))):
        return None
    if case.abridged or len(said) > 2 or has_written(case) or len(said[1].text) > MOST_CHARACTERS:
        return None
    clauses = [*_clauses(said[0].text), *_clauses(said[1].text)]
    covered = {term.key for clause in _clauses(f"{best.title}\n{best.text}") for term in clause.terms}
    others = [each for each in clauses if not _asks_how(each)]
    return best if len(others) < len(clauses) and not any(_wants_more(each, covered) for each in others) else None


def _asks_how(clause: Clause) -> bool:
    return "how" in clause.kinds or bool(clause.question and clause.terms and clause.terms[0].text in ("como", "how"))


def _wants_more(clause: Clause, covered: set[str]) -> bool:
    """A fault, or a wish for something that the passage does not speak of."""
    if "also" in clause.kinds or (clause.faults and not clause.personal) or {"asks", "work"} <= clause.kinds:
        return True
    named = {term.key for term in clause.core if term.kind in ("thing", "word")}
    return bool(clause.kinds & {"wants", "asks", "work"} and named - covered)


def confirmation(case: Case, questions: set[str]) -> Confirmed | None:
    """`questions` are the runbooks' own. A reply to one of those confirms nothing."""
    if case.abridged or not has_written(case):
        return None
    at = max(at for at, each in enumerate(case.comments) if each.by == "fleet" and not each.internal)
    later = case.comments[at + 1 :]
    if any(ask in case.comments[at].text for ask in questions) or any(
        each.by not in ("requester", "fleet") for each in later
    ):
        return None
    said, asides = sort(case, after=at)
    if _set_aside_objects(asides):
        return None
    replies = [own_words(each.text) for each in later if each.by == "requester" and not is_automatic(each.text)]
    # An answer typed inside a quotation cannot be told for sure from the desk's own template.
    if any(each.inline for each in said[len(said) - len(replies) :]):
        return None
    if sum(map(len, replies)) > MOST_CHARACTERS:
        return None
    quote = None
    for reply in replies:
        clauses = _clauses(reply)
        if any(map(_confirms, clauses)):
            quote = reply
        if not all(map(_adds_nothing, clauses)):
            return None
    return Confirmed(quote=shorten(quote, 300)) if quote else None


def disputes(comments: Sequence[Comment]) -> bool:
    """Whether comments written since a fix began may say that the fault remains, or want anything else.

    Only the fleet's own, automatic replies, bare thanks and plain word that it works do not.
    """
    people = [each for each in comments if each.by != "fleet" and (each.internal or not is_automatic(each.text))]
    # Whoever wrote them, they are read as if the requester had.
    thread = [each if each.by == "fleet" else Comment(by="requester", text=each.text) for each in comments]
    said, asides = sort(Case(id=0, number="", comments=tuple(thread)))
    if concern(said, asides) or _set_aside_objects(asides):
        return True
    return any(each.internal or PICTURE in each.text or not _is_content(own_words(each.text)) for each in people)


def _is_content(reply: str) -> bool:
    clauses = _clauses(reply)
    return bool(clauses) and all(_adds_nothing(each) and (_confirms(each) or _is_thanks(each)) for each in clauses)


def _is_thanks(clause: Clause) -> bool:
    return all(map(_THANKS.fullmatch, re.sub(r"(por \w+|for \w+) (ayuda|help)", "", clause.text).split()))


def _set_aside_objects(asides: list[Aside]) -> bool:
    """A form's "Resuelto: no" objects too."""
    return any(map(_objects, remarks(asides))) or any(each.kind == "declined" for each in asides)


def _objects(remark: Aside) -> bool:
    is_template = remark.kind in ("desk_mail", "heading") or (remark.kind != "signature" and remark.text.endswith("?"))
    return is_plain_statement(remark.text) if is_template else True


def _confirms(clause: Clause) -> bool:
    return bool(clause.says("success") or (clause.works - {"well"} and not clause.past))


def _adds_nothing(clause: Clause) -> bool:
    if clause.question or clause.joint == "but" or clause.says("hedge") or clause.kinds & _SPOILS:
        return False
    if clause.says("success"):
        return True
    unexplained = len([term for term in clause.terms if term.kind in ("word", "thing")])
    return not clause.kinds & {"asks", "work", "restart"} and unexplained <= (3 if _confirms(clause) else 1)
