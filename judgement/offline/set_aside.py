"""Weighing set-aside text against one runbook. It is read apart from the requester's words, so it can only object."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from judgement.mail.messages import Aside
from judgement.offline.bearing import Model
from judgement.offline.doubts import PLAIN, Doubt, Weight, doubt_about, is_on_topic
from judgement.offline.intent import holds_back, is_plain_statement, remarks
from judgement.offline.profile import Profile
from judgement.offline.wording import concepts, telling
from judgement.parameters import mentions
from judgement.sentences.features import is_known
from judgement.sentences.holds import forbids
from judgement.sentences.reading import read
from judgement.sentences.roles import REPORTS, Role
from judgement.sentences.spelling import CODE
from shared.text.plain import shorten

MOST_CHARACTERS = 12_000
_OLDER = ("desk_mail", "earlier_mail", "heading")
_BY_A_PERSON = ("other", "quote", "earlier_mail")
_POSTSCRIPT_MARKS = (("pd",), ("ps",), ("p", "d"), ("p", "s"))
_WHY = "is set aside, and may mean something more"


def doubts_aside(
    asides: list[Aside], model: Model, profile: Profile, params: Mapping[str, str], *, described: bool
) -> list[Doubt]:
    """`described` says that the fault is reported in more than the subject."""
    if sum(len(each.text) for each in asides if each.kind not in ("notice", "monitor")) > MOST_CHARACTERS:
        return [Doubt(Weight.STOP, "unreadable", f"over {MOST_CHARACTERS} characters are set aside")]
    found = [doubt for aside in remarks(asides) for doubt in _doubts(aside, model, profile, params)]
    for aside in asides:
        if aside.kind == "declined" and _matters_unchosen(aside.text, profile, described=described):
            found.append(Doubt(Weight.PLAIN, "ambiguous", "was not chosen on the form", shorten(aside.text, 200)))
    return found


def doubts_below_the_sign_off(postscript: str, profile: Profile) -> Iterator[Doubt]:
    """Nobody signs and then makes small talk, so there only a greeting, a plea or the report itself is harmless."""
    for clause in read(postscript):
        is_own_wording = telling(clause.words) <= profile.words
        is_the_report = is_own_wording and (CODE in clause.words or is_on_topic(clause, profile))
        is_a_plea = clause.chance(Role.COURTESY, Role.FIX) >= PLAIN and all(map(is_known, clause.words))
        if not (is_the_report or is_a_plea or clause.words in _POSTSCRIPT_MARKS):
            yield Doubt(Weight.UNEXPLAINED, "ambiguous", _WHY, clause.text)


def _doubts(aside: Aside, model: Model, profile: Profile, params: Mapping[str, str]) -> Iterator[Doubt]:
    text, shown = aside.text, shorten(aside.text, 200)
    if forbids(text) or (aside.kind in _BY_A_PERSON and holds_back(text)):
        yield Doubt(Weight.STOP, "withdrawn", "says not to act", shown)
    if aside.kind in ("faint", "notice", "monitor") or _names_another(text, profile, params):
        yield Doubt(Weight.PLAIN, "ambiguous", _WHY, shown)
    if aside.kind == "signature":
        yield Doubt(Weight.UNEXPLAINED, "ambiguous", _WHY, shown)
    for param in profile.runbook.params.values():
        text = text.replace(param.ask, "") if param.ask else text
    for bearing in model.in_the_way(model.bearings(profile, read(text))):
        clause, doubt = bearing.clause, doubt_about(bearing, profile)
        if aside.kind in _OLDER and clause.role is Role.SOLVED:
            continue
        if is_plain_statement(clause.text) or clause.chance(Role.SOLVED) >= PLAIN:
            yield replace(doubt, weight=Weight.PLAIN, keys=frozenset())
        elif aside.kind not in ("desk_mail", "heading"):  # A desk's template has words of its own.
            yield Doubt(Weight.UNEXPLAINED, "ambiguous", _WHY, clause.text)


def _names_another(text: str, profile: Profile, params: Mapping[str, str]) -> bool:
    for name, param in profile.runbook.params.items():
        named = {each.value for each in mentions(param, text.replace(param.ask, "")) if each.is_code}
        if name in params and named - {params[name]} and any(each.role in REPORTS for each in read(text)):
            return True
    return False


def _matters_unchosen(label: str, profile: Profile, *, described: bool) -> bool:
    """As "Se puede reiniciar: no" and "Funciona el correo: no" do, or "No imprime: no" when nothing else says so."""
    for clause in read(label):
        is_about_another_thing = bool(concepts(clause.words).things) and not is_on_topic(clause, profile)
        if "restart" in concepts(clause.words).related or (is_about_another_thing and clause.role is not Role.DAMAGE):
            return True
        if not described and (clause.role in REPORTS or profile.is_symptom(clause)):
            return True
    return False
