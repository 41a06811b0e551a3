"""When the fleet may answer from `knowledge/` by itself, and when such an answer counts as having worked.

Code decides both, whichever engine is in use, since one writes to a requester and the other resolves a case.
"""

from shared.case import Case
from shared.knowledge import CLEAR
from shared.text import shorten
from shared.verdict import Confirmed, Evidence, Passage
from workers.messages import messages
from workers.offline.clauses import Clause, clauses_in
from workers.offline.lexicon import Speller

LEAD = 0.1
"""How far the best passage must score above the next."""
MOST_CHARACTERS = 2000
_SPELLER = Speller()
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
    said = messages(case)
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
    replies = [each.text for each in messages(case.model_copy(update={"comments": later}))[2:]]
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


def _confirms(clause: Clause) -> bool:
    return bool(clause.says("success") or (clause.works - {"well"} and not clause.past))


def _adds_nothing(clause: Clause) -> bool:
    if clause.question or clause.joint == "but" or clause.says("hedge") or clause.kinds & _SPOILS:
        return False
    if clause.says("success"):
        return True
    unexplained = len([term for term in clause.terms if term.kind in ("word", "thing")])
    return not clause.kinds & {"asks", "work", "restart"} and unexplained <= (3 if _confirms(clause) else 1)
