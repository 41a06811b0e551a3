"""What a piece of text means, whatever the runbooks. This is all that advice and briefings ask of the classifier."""

import re
from collections.abc import Iterable

from judgement.mail.messages import Aside, sort
from judgement.mail.signatures import is_ordinary
from judgement.offline.doubts import DOUBTFUL, PLAIN
from judgement.offline.signature import hides_a_remark
from judgement.offline.wording import concepts, telling
from judgement.sentences.features import is_known
from judgement.sentences.holds import forbids
from judgement.sentences.reading import Clause, read
from judgement.sentences.roles import HARMLESS, Role
from judgement.sentences.spelling import spelt
from shared.case import Case, Comment

LONGEST_NOTICE = 2000
_SOUR_FACE = re.compile("[🙄😒😠😡🤬😤😞😕🙁☹😢😭🤔🤦👎❌]")
_STYLE_SHEET = re.compile(r"\{[^{}]*:[^{}]*\}")
_STATEMENTS = (Role.FAULT, Role.UNABLE, Role.WITHDRAWN, Role.HOLD, Role.REQUEST, Role.MORE, Role.DAMAGE)


def is_only_how_to(texts: Iterable[str], answer: str) -> bool:
    """Whether `texts` ask how to do something, report no fault, and want nothing that `answer` leaves out."""
    clauses = [clause for text in texts for clause in read(text)]
    covered = telling(spelt(answer))
    others = [each for each in clauses if each.role is not Role.QUESTION]
    return len(others) < len(clauses) and not any(_wants_more(each, covered) for each in others)


def says_it_worked(reply: str) -> bool:
    return any(map(_confirms, read(reply)))


def adds_nothing(reply: str) -> bool:
    """Whether `reply` holds no doubt, question, fault or request."""
    return not _SOUR_FACE.search(reply) and all(map(_adds_nothing, read(reply)))


def is_satisfied(reply: str) -> bool:
    """Whether `reply` is nothing but thanks and word that it works."""
    clauses = read(reply)
    is_only_thanks = all(each.chance(Role.SOLVED, Role.COURTESY) >= PLAIN for each in clauses)
    return bool(clauses) and is_only_thanks and adds_nothing(reply)


def is_plain_statement(text: str) -> bool:
    """Whether `text` plainly states a fault, a request or a wish to wait."""
    return bool(forbids(text)) or any(map(_is_plain_statement, read(text)))


def holds_back(text: str) -> bool:
    return bool(forbids(text)) or any(each.chance(Role.HOLD) >= PLAIN for each in read(text))


def program_objects(comment: Comment) -> bool:
    """Whether a comment that is taken for the fleet's may be another program's, and asks not to act."""
    return comment.may_be_monitor and bool(remarks(sort(Case(id=0, number="", comments=(comment,))).asides))


def remarks(asides: Iterable[Aside]) -> list[Aside]:
    """The asides that may be saying something: all but small print, ordinary signatures and a form's wording."""
    return [each for each in asides if _is_remark(each)]


def _is_plain_statement(clause: Clause) -> bool:
    return clause.role in _STATEMENTS and clause.chance(*_STATEMENTS, Role.DIFFERENT) >= PLAIN


def _is_remark(aside: Aside) -> bool:
    text = aside.text
    match aside.kind:
        case "signature":
            return not (aside.in_card or is_ordinary(text)) or hides_a_remark(text)
        case "field":
            is_label = len(spelt(text)) <= 3 or is_ordinary(text)
            return not is_label or _hides_a_statement(text)
        case "faint":
            return not _STYLE_SHEET.search(text) and is_plain_statement(text)
        case "notice":  # Small print forbids much, but never a restart.
            return bool(forbids(text[:LONGEST_NOTICE]))
        case "monitor":
            return holds_back(text[:LONGEST_NOTICE])
    return aside.kind not in ("declined", "staff")


def _hides_a_statement(label: str) -> bool:
    """As a form's "VPN caída" does. Its "Incidente" and "Falla de impresión" are only categories."""
    clauses = read(label)
    if any(len(each.words) == 3 and each.words[1] in each.language.links for each in clauses):
        return bool(forbids(label))
    is_stating = any(each.chance(*_STATEMENTS) >= DOUBTFUL and len(each.words) > 1 for each in clauses)
    return bool(forbids(label)) or (is_stating and hides_a_remark(label))


def _wants_more(clause: Clause, covered: frozenset[str]) -> bool:
    """A fault, or a wish for something that the passage does not speak of."""
    if clause.role in HARMLESS:
        return False
    if clause.role in (Role.FAULT, Role.MORE, Role.DAMAGE) and clause.chance(clause.role) >= PLAIN:
        return True
    return clause.role is not Role.FIX and bool(telling(clause.words) - covered)


def _confirms(clause: Clause) -> bool:
    return clause.chance(Role.SOLVED) >= PLAIN and not clause.asks


def _adds_nothing(clause: Clause) -> bool:
    if clause.asks:
        return False
    if clause.chance(Role.SOLVED, Role.COURTESY, Role.WITHDRAWN) >= PLAIN:
        return True
    # Any other remark about a thing brings up a matter without saying that it is settled.
    is_harmless = clause.chance(Role.SOLVED, *HARMLESS) >= PLAIN
    return is_harmless and not concepts(clause.words).things and all(map(is_known, clause.words))
