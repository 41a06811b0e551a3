"""Weighing set-aside text against one runbook. It is read apart from the requester's words, so it can only object."""

from typing import NamedTuple

from judgement.mail.messages import Aside, Message
from judgement.offline.rules.clauses import clauses_in
from judgement.offline.rules.lexicon import Speller
from judgement.offline.rules.matching import Findings, find
from judgement.offline.rules.parsed_case import ParsedCase
from judgement.offline.rules.statements import is_plain_statement, remarks
from judgement.offline.rules.symptoms import FaultProfile
from judgement.offline.rules.topic import Topic
from judgement.parameters import mentions
from shared.text.plain import shorten

MOST_CHARACTERS = 12_000


class Objection(NamedTuple):
    why: str
    firm: bool
    """The text says something plain. Otherwise it is only unexplained, and a model may vouch for it."""


def objection(
    asides: list[Aside], profile: FaultProfile, speller: Speller, params: dict[str, str], *, described: bool
) -> Objection | None:
    """`described` says that the fault is reported in more than the subject."""
    if sum(len(each.text) for each in asides if each.kind not in ("notice", "monitor")) > MOST_CHARACTERS:
        return Objection(f"over {MOST_CHARACTERS} characters are set aside", firm=True)
    found = []
    for aside in remarks(asides):
        firm = _weight(aside, profile, speller, params)
        if firm is not None:
            found.append(Objection(f'"{shorten(aside.text, 100)}" is set aside, and may mean something more', firm))
    for aside in asides:
        if aside.kind == "declined" and _matters_unchosen(aside.text, profile, speller, described=described):
            found.append(Objection(f'"{shorten(aside.text, 100)}" was not chosen on the form', firm=True))
    return max(found, key=lambda each: each.firm, default=None)


def _read(text: str, profile: FaultProfile, speller: Speller) -> Findings:
    return find(profile, ParsedCase([Message("subject", ""), Message("description", text)], [profile], speller))


def _weight(aside: Aside, profile: FaultProfile, speller: Speller, params: dict[str, str]) -> bool | None:
    """Whether it objects firmly, or None if it does not object."""
    if aside.kind in ("faint", "notice", "monitor"):
        return True
    text = aside.text
    if aside.kind in ("desk_mail", "earlier_mail", "other"):
        for param in profile.runbook.params.values():
            text = text.replace(param.ask, "") if param.ask else text
    found = _read(text, profile, speller)
    is_older = aside.kind in ("desk_mail", "earlier_mail", "heading")
    if found.holds or (found.gone and not is_older) or (found.reports and _names_another(text, profile, params)):
        return True
    if aside.kind == "signature":
        return None if found.reports and not found.objection else is_plain_statement(text)
    if not found.objection:
        return None
    if found.objection[0] == "asks_more" and is_plain_statement(text):
        return True
    # A subject is a label, and a desk's template has words of its own.
    return None if aside.kind in ("desk_mail", "heading") else False


def _names_another(text: str, profile: FaultProfile, params: dict[str, str]) -> bool:
    named = ((key, each) for key, param in profile.runbook.params.items() for each in mentions(param, text))
    return any(key in params and each.is_code and each.value != params[key] for key, each in named)


def _matters_unchosen(label: str, profile: FaultProfile, speller: Speller, *, described: bool) -> bool:
    """As "Se puede reiniciar: no" and "Funciona el correo: no" do, or "No imprime: no" when nothing else says so."""
    for clause in clauses_in(label, speller):
        if "restart" in clause.kinds and "tried" not in clause.kinds:
            return True
        if clause.works and Topic(profile, set()).foreign(clause.core) - {"supplies"}:
            return True
    return not described and bool(_read(label, profile, speller).reports)
