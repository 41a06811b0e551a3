"""What a piece of text means, whatever the runbooks. This is all that advice and briefings ask of the rules."""

import re
from collections.abc import Iterable

from judgement.mail.messages import sort
from judgement.offline.rules.clauses import Clause, clauses_in
from judgement.offline.rules.lexicon import Speller
from judgement.offline.rules.statements import is_plain_statement, remarks
from shared.case import Case, Comment

__all__ = [
    "adds_nothing",
    "is_only_how_to",
    "is_plain_statement",
    "is_satisfied",
    "program_objects",
    "remarks",
    "says_it_worked",
]

_SPELLER = Speller()
_THANKS = re.compile(
    r"gracias|much(isim)?as|mil|agradezco|agradecid[oa]|muy|amables?|perfecto|genial|excelente|ok|vale|por|la|su|tu|el"
    r"|apoyo|rapidez|gestion|atencion|hola|buen([oa]s)?|dias?|tardes|un|saludos?|obrigad[oa]"
    r"|thanks?|you|many|so|much|very|a|lot|for|the|your|great|perfect|cheers|hi|hello"
)
_THANKING = re.compile(r"gracias|agrade|obrigad|thank")
_SOUR_FACE = re.compile("[🙄😒😠😡🤬😤😞😕🙁☹😢😭🤔🤦👎❌]")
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


def is_only_how_to(texts: Iterable[str], answer: str) -> bool:
    """Whether `texts` ask how to do something, report no fault, and want nothing that `answer` leaves out."""
    clauses = [clause for text in texts for clause in _clauses(text)]
    covered = {term.key for clause in _clauses(answer) for term in clause.terms}
    others = [each for each in clauses if not _asks_how(each)]
    return len(others) < len(clauses) and not any(_wants_more(each, covered) for each in others)


def says_it_worked(reply: str) -> bool:
    return any(map(_confirms, _clauses(reply)))


def adds_nothing(reply: str) -> bool:
    """Whether `reply` holds no doubt, question, fault or request."""
    return not _SOUR_FACE.search(reply) and all(map(_adds_nothing, _clauses(reply)))


def is_satisfied(reply: str) -> bool:
    """Whether `reply` is nothing but thanks and word that it works."""
    clauses = _clauses(reply)
    return bool(clauses) and adds_nothing(reply) and all(_confirms(each) or _is_thanks(each) for each in clauses)


def program_objects(comment: Comment) -> bool:
    """Whether a comment that is taken for the fleet's may be another program's, and asks not to act."""
    return comment.may_be_monitor and bool(remarks(sort(Case(id=0, number="", comments=(comment,))).asides))


def _clauses(text: str) -> list[Clause]:
    return clauses_in(text, _SPELLER)


def _asks_how(clause: Clause) -> bool:
    return "how" in clause.kinds or bool(clause.question and clause.terms and clause.terms[0].text in ("como", "how"))


def _wants_more(clause: Clause, covered: set[str]) -> bool:
    """A fault, or a wish for something that the passage does not speak of."""
    if "also" in clause.kinds or (clause.faults and not clause.personal) or {"asks", "work"} <= clause.kinds:
        return True
    named = {term.key for term in clause.core if term.kind in ("thing", "word")}
    return bool(clause.kinds & {"wants", "asks", "work"} and named - covered)


def _is_thanks(clause: Clause) -> bool:
    return all(map(_THANKS.fullmatch, re.sub(r"(por \w+|for \w+) (ayuda|help)", "", clause.text).split()))


def _confirms(clause: Clause) -> bool:
    return bool(clause.says("success") or (clause.works - {"well"} and not clause.past))


def _adds_nothing(clause: Clause) -> bool:
    if clause.question or clause.joint == "but" or clause.says("hedge") or clause.kinds & _SPOILS:
        return False
    if clause.works and re.search(r"\b(el|la|los|las) del? |\bles? (funciona|sirve|anda|va)", clause.text):
        return False  # What works is somebody else's.
    if clause.says("success"):
        return True
    if not _confirms(clause) and (
        clause.says("still") or ("thing" in clause.kinds and not _THANKING.search(clause.text))
    ):
        return False  # It brings up a matter without saying that it is settled.
    unexplained = len([term for term in clause.terms if term.kind in ("word", "thing")])
    return not clause.kinds & {"asks", "work", "restart"} and unexplained <= (3 if _confirms(clause) else 1)
