"""What set-aside text has to say against closing a case. It is never a reason to act."""

import re
from collections.abc import Iterable

from judgement.mail.messages import Aside
from judgement.mail.signatures import CONTACT, is_ordinary, is_slogan, segments, shape, without_job_titles
from judgement.offline.rules.clauses import Clause, clauses_in
from judgement.offline.rules.lexicon import Speller

_SPELLER = Speller()
_STYLE_SHEET = re.compile(r"\{[^{}]*:[^{}]*\}")
_WANTS = {"wants", "asks", "hold", "withdraws", "also", "over"}
_IN_A_NAME = {"word", "state", "prep", "det", "filler"}
_ALSO_NAME_FIRMS = {"network", "mail", "site", "account"}
_ORDER = re.compile(r"\w+([aei]r|en)(me|nos|l[oa]s?)?|install|restart|reboot|replace|remove|add|create|reset")


def remarks(asides: Iterable[Aside]) -> list[Aside]:
    """The asides that may be saying something: all but small print, ordinary signatures and a form's wording."""
    return [each for each in asides if _is_remark(each)]


def is_plain_statement(text: str) -> bool:
    """Whether `text` states a fault, a request or a wish to wait, in words that the lexicon knows."""
    return any(map(_states_something, clauses_in(text, _SPELLER)))


def _is_remark(aside: Aside) -> bool:
    if aside.kind == "signature":
        if is_ordinary(aside.text):
            return _hides_a_statement(aside.text) or _opens_with_equipment(aside.text)
        return not aside.in_card or _hides_a_statement(aside.text) or _tells_of_equipment(aside.text)
    if aside.kind == "field":
        is_label = len(re.findall(r"\w+", aside.text)) <= 3 or is_ordinary(aside.text)
        names_a_fault = any(each.faults - {"trouble"} for each in clauses_in(aside.text, _SPELLER))
        return not is_label or names_a_fault or _is_about_equipment(aside.text)
    if aside.kind == "faint":
        return not _STYLE_SHEET.search(aside.text) and _is_more_than_a_name(aside.text)
    if aside.kind == "notice":  # Small print forbids much, but never a restart.
        return any(each.forbids and "restart" in each.kinds for each in clauses_in(aside.text[:2000], _SPELLER))
    if aside.kind == "monitor":
        return any(map(_holds_back, clauses_in(aside.text[:2000], _SPELLER)))
    return aside.kind not in ("declined", "staff")


def _hides_a_statement(line: str) -> bool:
    """Capitals make "VPN Caída" look like a name. The "Área de Incidencias" is only a place of work."""
    if is_slogan(line):
        return _is_about_equipment(line)
    return _is_more_than_a_name("\n".join(segments(without_job_titles(line))))


def _tells_of_equipment(line: str) -> bool:
    """As "Monitor parpadeando" does, and "Redes y comunicaciones" does not."""
    clauses = clauses_in("\n".join(segments(without_job_titles(line))), _SPELLER)
    return any(_names_equipment(each) and len(each.terms) > 1 and each.kinds & {"word", "action"} for each in clauses)


def _opens_with_equipment(line: str) -> bool:
    """As "Pantalla Negra" does, whose capitals give it the shape of a name."""
    clauses = clauses_in(line, _SPELLER)
    if len(clauses) != 1 or shape(line) != "name" or CONTACT.search(line):
        return False
    first, *rest = clauses[0].terms
    return first.kind == "thing" and first.key not in _ALSO_NAME_FIRMS and [each.kind for each in rest] == ["word"]


def _is_about_equipment(text: str) -> bool:
    """Whether it asks to wait, or states a fault of a thing or a wish for one."""
    clauses = clauses_in(text, _SPELLER)
    return any(map(_holds_back, clauses)) or (
        any(map(_names_equipment, clauses)) and any(map(_states_something, clauses))
    )


def _is_more_than_a_name(text: str) -> bool:
    """A surname may be spelt like a fault, so beside an unknown word a fault needs a thing or a negation."""
    return any(
        _states_something(clause)
        and (_names_equipment(clause) or not clause.kinds <= _IN_A_NAME or len(clause.terms) == 1)
        for clause in clauses_in(text, _SPELLER)
    )


def _holds_back(clause: Clause) -> bool:
    return clause.forbids or "hold" in clause.kinds


def _names_equipment(clause: Clause) -> bool:
    return any(term.kind == "thing" for term in clause.terms)


def _states_something(clause: Clause) -> bool:
    orders = any(term.kind in ("work", "restart") and _ORDER.fullmatch(term.text) for term in clause.terms)
    return bool((clause.faults and not clause.supposed) or _holds_back(clause) or clause.kinds & _WANTS or orders)
