"""The role of a clause that says something is wrong: this runbook's fault, a consequence of it, or another."""

from itertools import pairwise

from judgement.offline.rules.clauses import Clause
from judgement.offline.rules.lexicon import BUSINESS, Term
from judgement.offline.rules.roles import Line, Role
from judgement.offline.rules.topic import CHORES, CLIENTS, KNOCK_ON, SETTING, VIEWERS, Topic

_ASSORTED = frozenset({"quality", "damaged", "wrong", "refused"})
"""The words for these are not synonyms: a runbook for blank pages does not cover streaks."""
_VERB_ENDINGS = ("ndo", "ing", "ar", "er", "ir", "amos")


def role_of_fault_report(clause: Clause, topic: Topic, before: Line | None) -> Role:
    if strange := _strange_faults(clause, topic):
        # "Ni se inmuta" is more likely the same fault in other words than a second one.
        obscure = strange == _unknown_verbs(clause) and all(term.key in topic.own for term in clause.core)
        return Role.UNKNOWN if obscure and strange == clause.faults else Role.OTHER_FAULT
    if _is_about_something_else(clause, topic):
        return Role.CONTEXT if _is_consequence(clause, topic) else Role.OTHER_FAULT
    if _is_another_task(clause, topic):
        return Role.OTHER_FAULT
    if not clause.faults & topic.profile.faults:
        return Role.OTHER_FAULT if "also" in clause.kinds and not clause.personal else Role.CONTEXT
    # A nightly job's failure is always reported the morning after.
    if clause.supposed or (clause.past and "backup" not in topic.profile.chief):
        return Role.UNREAL
    if _is_partial(clause, topic):
        return Role.OTHER_FAULT
    return Role.CONTEXT if _is_only_an_echo(clause, topic, before) else Role.REPORT


def _unknown_verbs(clause: Clause) -> set[str]:
    return {fault for fault in clause.faults if fault.startswith("not ")}


def _strange_faults(clause: Clause, topic: Topic) -> set[str]:
    profile = topic.profile
    strange = clause.faults - profile.faults - KNOCK_ON
    strange |= {
        term.key for term in clause.terms if term.key in clause.faults & _ASSORTED and not profile.uses(term.text)
    }
    if clause.personal or clause.explained:
        strange -= CHORES | _unknown_verbs(clause)
    if topic.carries_programs and any(term.kind == "generic" for term in clause.core):
        strange.discard("start")
    if clause.explained or (topic.is_gate and "podemos" in clause.text):
        strange -= {"scan", "print", "call"}
    if "locked" in profile.faults and clause.says("several_times"):
        strange.discard("wrong")  # Wrong passwords are how an account gets locked.
    return strange


def _is_about_something_else(clause: Clause, topic: Topic) -> bool:
    named = topic.is_named(clause)
    own_duty = clause.faults & (topic.profile.named - KNOCK_ON)
    through_a_client = "print" in own_duty or (topic.is_gate and "reach" in clause.faults and named)
    if topic.foreign(clause.core) - (CLIENTS if through_a_client else set()) or clause.names_another:
        return True
    messengers = VIEWERS if {"says", "neg"} <= clause.kinds else {"screen"}
    if topic.foreign(clause.aside) - SETTING - messengers and not named and not own_duty:
        return True
    if topic.is_subject(clause) or clause.faults & {"print", "out", "stuck"}:
        return False
    if clause.personal:
        # "No entro a la sección de nóminas de la intranet" is about the section.
        objects = [term for article, term in pairwise(clause.terms) if article.kind == "det" and term in clause.core]
        return named and "reach" in clause.faults and bool(topic.unknown(objects)) and "value" not in clause.kinds
    return _has_unknown_subject(clause, topic)


def _has_unknown_subject(clause: Clause, topic: Topic) -> bool:
    if clause.faults == {"trouble"} and clause.says("the_problem"):
        return False
    if any(term.kind == "generic" for term in clause.core):
        particular = topic.unknown(clause.terms) or clause.aside
        return bool(particular) and not topic.carries_programs and not topic.is_named(clause)
    return any(not term.text.endswith(_VERB_ENDINGS) for term in topic.unknown(clause.core))


def _is_another_task(clause: Clause, topic: Topic) -> bool:
    """A sentence of its own such as "no puedo fichar" does not follow from a fault that little else depends on."""
    if clause.joint or topic.carries_programs or topic.is_named(clause) or not clause.text.startswith("no puedo"):
        return False
    strange_verb = _unknown_verbs(clause) - topic.profile.faults and "chore" not in clause.kinds
    return bool(strange_verb or ("reach" in clause.faults - topic.profile.faults and clause.core))


def _is_consequence(clause: Clause, topic: Topic) -> bool:
    """Said to be one ("así que…"), or a thing out of reach behind a network or an account that has failed."""
    foreign = topic.foreign(clause.core)
    cut_off = CHORES | {"reach", "appear"} | ({"down"} if foreign and foreign <= SETTING else set())
    behind = topic.is_gate or any(term.key in topic.profile.kin for term in clause.core)
    return "also" not in clause.kinds and (clause.explained or (behind and clause.faults <= cut_off))


def _is_partial(clause: Clause, topic: Topic) -> bool:
    """It fails at one thing ("no imprime el sello"), from one program, for one person, or merely next to the target."""
    after_verb = [term for term in clause.terms[clause.first("action", "state") :] if term in clause.aside]
    if topic.foreign(after_verb) - SETTING - {"screen", "browser"} and not topic.is_gate:
        return True
    if any(not topic.profile.uses(limit) for limit in clause.phrases("limited")):
        return True
    if _is_for_one_person_or_place(clause, topic):
        return True
    rest = clause.terms[clause.first("action") + 1 :]
    if clause.faults == {"down"} and rest and rest[0].text == "a":
        rest = rest[1:]
    return _has_a_condition(clause, rest, topic) or _fails_on_one_object(clause, rest, topic)


def _is_for_one_person_or_place(clause: Clause, topic: Topic) -> bool:
    if clause.says("beside_value") and not topic.is_gate:
        return True
    if not topic.profile.names_its_target:
        return False
    somebody = clause.says("one_person") and all(term.kind == "word" for term in clause.core[:1])
    return clause.says("at_home") or (topic.is_gate and (somebody or clause.says("own_device")))


def _fails_on_one_object(clause: Clause, rest: list[Term], topic: Topic) -> bool:
    """`rest` is what follows the verb."""
    if clause.personal or len(rest) < 2 or any(term.kind == "value" for term in rest):
        return False
    if clause.faults == {"reach"} and rest[0].kind == "det" and rest[1].kind == "doc":
        return True  # "La intranet no carga mis recibos."
    singular = rest[0].text in ("el", "la", "un", "una", "mi", "the") and not rest[1].text.endswith("s")
    return singular and bool(topic.unknown(rest[1:2]))


def _has_a_condition(clause: Clause, rest: list[Term], topic: Topic) -> bool:
    """As in "no envía con adjuntos", "no procesa devoluciones" or "no lee mi credencial"."""
    if clause.faults & {"reach", "down", "trouble"}:
        return False
    said = [term for term in rest if term.kind != "det"]
    for link, term in pairwise(said):
        if link.text in ("con", "sin", "with") and term.kind in ("word", "chat", "doc") and term.key not in topic.own:
            return True
    if clause.personal or "print" in topic.profile.faults:
        return False
    return clause.says("only_mine") or any(term.text in BUSINESS for term in topic.unknown(said[:1]))


def _is_only_an_echo(clause: Clause, topic: Topic, before: Line | None) -> bool:
    """It fits the fault, but is about something too loosely tied to the runbook to establish it."""
    profile, subjects = topic.profile, {term.key for term in clause.core}
    if subjects & (profile.kin - profile.nouns) and not clause.nouns & profile.nouns:
        return True
    if subjects == {"doc"} and clause.faults <= {"down", "reach"} and "print" not in profile.faults:
        return True
    # With no subject of its own, it speaks of the last thing named.
    follows_another = before is not None and before.role is Role.ELSEWHERE and bool(clause.joint)
    return not topic.is_named(clause) and (follows_another or "generic" in subjects - profile.nouns)
