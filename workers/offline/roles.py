"""What one clause means for one runbook."""

from enum import Enum
from typing import NamedTuple

from workers.offline.clauses import NOUNS, Clause
from workers.offline.topic import SETTING, Topic
from workers.offline.wishes import CHORES, asks_for_more, asks_for_work, holds_back


class Role(Enum):
    REPORT = "reports the fault"
    CONTEXT = "is context"
    UNKNOWN = "is not understood"
    ELSEWHERE = "is about something that works"
    UNREAL = "speaks of the fault as past or supposed"
    OVER = "says that the fault is gone"
    OTHER_FAULT = "reports another fault"
    WORK = "asks for other work"
    ASKS = "seems to ask for something else"
    HOLDS = "asks not to act"


class Line(NamedTuple):
    clause: Clause
    role: Role


KNOCK_ON = frozenset({"trouble", "down", "reach", "out", "appear", "stuck"})
"""Failures that follow from almost any fault. They say nothing new unless they name another thing."""
_ASSORTED = frozenset({"quality", "damaged", "wrong", "refused"})
"""The words for these are not synonyms: a runbook for blank pages does not cover streaks."""
_CLIENTS = frozenset({"browser", "computer", "mobile", "office"})
_VIEWERS = _CLIENTS | {"screen"}


def role_of(clause: Clause, topic: Topic, before: Line | None) -> Role:
    if holds_back(clause, topic):
        return Role.HOLDS
    if asks_for_work(clause, topic):
        return Role.WORK
    if asks_for_more(clause, topic):
        return Role.ASKS
    if clause.faults:
        role = _of_fault(clause, topic, before)
    elif clause.works or clause.denied:
        role = _of_health(clause, topic)
    else:
        role = _of_list_item(clause, topic, before) or _of_remark(clause, topic)
    # "No imprime porque…": the writer knows of a cause, and it is not the runbook's.
    if clause.joint == "because" and before and before.role is Role.REPORT and role is not Role.REPORT:
        return (
            role
            if before.clause.kinds & {"mend", "chat"}
            or clause.faults - topic.profile.faults <= KNOCK_ON
            and clause.faults
            else Role.OTHER_FAULT
        )
    # "…, pero ya me acordé" takes a report back in words of its own.
    if role is Role.UNKNOWN and (
        "already" in clause.kinds or (clause.joint == "but" and before and before.role is Role.REPORT)
    ):
        return Role.OTHER_FAULT
    return role


def _of_fault(clause: Clause, topic: Topic, before: Line | None) -> Role:
    profile = topic.profile
    strange = clause.faults - profile.faults - KNOCK_ON
    strange |= {
        term.key for term in clause.terms if term.key in clause.faults & _ASSORTED and not profile.uses(term.text)
    }
    unknown_verbs = {fault for fault in strange if fault.startswith("not ")}
    if clause.personal or clause.explained:
        strange -= CHORES | unknown_verbs | ({"scan", "print", "call"} if clause.explained else set())
    if strange and strange == unknown_verbs == clause.faults and all(term.key in topic.own for term in clause.core):
        return Role.UNKNOWN  # "Ni se inmuta" is more likely the same fault in other words than a second one.
    if "locked" in profile.faults and clause.says(r"veces|times|intentos|attempts"):
        strange.discard("wrong")  # Wrong passwords are how an account gets locked.
    if strange:
        return Role.OTHER_FAULT
    if _is_about_something_else(clause, topic):
        cut_off = (
            CHORES
            | {"reach", "appear"}
            | ({"down"} if topic.foreign(clause.core) <= SETTING and topic.foreign(clause.core) else set())
        )
        behind = (
            topic.is_gate or bool(topic.profile.kin & {term.key for term in clause.core})
        ) and clause.faults <= cut_off
        return Role.CONTEXT if (clause.explained or behind) and "also" not in clause.kinds else Role.OTHER_FAULT
    if not clause.faults & profile.faults:
        return Role.OTHER_FAULT if "also" in clause.kinds and not clause.personal else Role.CONTEXT
    if clause.past or clause.supposed:
        return Role.UNREAL
    if clause.says(r"(al lado de|junto a|cerca de|next to|near|beside) (la |el |the )?\$\d+") and not topic.is_gate:
        return Role.OTHER_FAULT
    if _is_partial(clause, topic):
        return Role.OTHER_FAULT
    subjects = {term.key for term in clause.core}
    if subjects & (profile.kin - profile.nouns) and not clause.nouns & profile.nouns:
        return Role.CONTEXT
    if subjects == {"doc"} and clause.faults <= {"down", "reach"} and "print" not in profile.faults:
        return Role.CONTEXT
    if not topic.is_named(clause):
        # With no subject of its own it speaks of the last thing named, which must not be another.
        if (before and before.role is Role.ELSEWHERE and clause.joint) or "generic" in subjects - profile.nouns:
            return Role.CONTEXT
    return Role.REPORT


def _is_about_something_else(clause: Clause, topic: Topic) -> bool:
    own_duty = clause.faults & (topic.profile.named - KNOCK_ON)
    through_it = "print" in own_duty or (topic.is_gate and "reach" in clause.faults and topic.is_named(clause))
    if topic.foreign(clause.core) - (_CLIENTS if through_it else set()) or _names_another(clause):
        return True
    elsewhere = topic.foreign(clause.aside) - SETTING - {"screen"}
    if (
        elsewhere
        and not topic.is_named(clause)
        and not own_duty
        and not ("says" in clause.kinds and "neg" in clause.kinds and elsewhere <= _VIEWERS)
    ):
        return True
    if topic.is_subject(clause) or clause.faults & {"print", "out", "stuck"} or clause.personal:
        return False
    if (
        clause.faults == {"trouble"}
        and clause.says(r"^(el|este|the|this) (problema|fallo|error|problem|issue)")
        and not clause.says("con|with")
    ):
        return False
    if any(term.kind == "generic" for term in clause.core):
        # Programs stand on databases and networks. They do not stand on printers.
        relied_on = topic.is_gate or topic.profile.kin & {"erp"} or "generic" in topic.profile.nouns
        return bool(topic.unknown(clause.terms) or clause.aside) and not relied_on and not topic.is_named(clause)
    return any(not term.text.endswith(("ndo", "ing", "ar", "er", "ir")) for term in topic.unknown(clause.core))


def _is_partial(clause: Clause, topic: Topic) -> bool:
    """It fails at one thing ("no imprime el sello"), from one tray, or for someone away from the site."""
    if "supplies" in topic.foreign(clause.aside) and clause.says(r"(desde|de|from) (la |the )?(bandeja|tray)"):
        return True
    if clause.says(r"(desde|en|de|from|at) (mi )?(casa|home)") and topic.profile.names_its_target:
        return True
    following = clause.terms[clause.first("action") + 1 :][:2]
    single = len(following) == 2 and following[0].text in ("el", "la", "un", "una", "mi", "the")
    return (
        single
        and not clause.personal
        and not following[1].text.endswith("s")
        and bool(topic.unknown(following))
        and "value" not in {each.kind for each in clause.terms[clause.first("action") :]}
    )


def _names_another(clause: Clause) -> bool:
    """As "la otra" does, and "desde otro equipo" does not."""
    at = clause.first("other")
    before, after = (
        {term.kind for term in part} for part in (clause.terms[max(0, at - 3) : at], clause.terms[at:][:2])
    )
    return "other" in after and "people" not in after and not before & {"prep", "have", "tried"}


def _of_health(clause: Clause, topic: Topic) -> Role:
    faults, kinds = topic.profile.faults, clause.kinds
    if clause.past and ("over" not in clause.works or clause.says("vez|last time")):
        return Role.CONTEXT
    if clause.says(
        r"a l[oa]s (demas|otr[oa]s)|a mis? companer\w+|(for|to) (the )?(other\w*|everyone else|my colleagues?)|(desde|en|from|on) (otr[oa]s?|an?other) (equipos?|pcs?|comput\w+|laptops?)"
    ):
        return Role.OVER  # It works for others, so the fault is not the runbook's.
    if kinds & {"other", "meanwhile"} or (topic.foreign(clause.core) and not topic.is_subject(clause)):
        return Role.ELSEWHERE
    if clause.denied:
        return Role.OVER if clause.denied & faults else Role.CONTEXT
    if clause.works == {"well"}:
        return (
            Role.OVER
            if topic.is_subject(clause)
            and not topic.unknown(clause.core)
            and "have" not in kinds
            or kinds & {"already", "now"}
            else Role.CONTEXT
        )
    shows_message = clause.works == {"out"} and clause.says("^que|(me |nos )?sale (que|un|el|como)")
    return Role.OVER if clause.works & (faults | {"over", "down"}) and not shows_message else Role.CONTEXT


def _of_list_item(clause: Clause, topic: Topic, before: Line | None) -> Role | None:
    """The tail of "reinicié el equipo y el router" or of "revisen la impresora y el monitor"."""
    if (
        not before
        or clause.joint not in ("and", "pause")
        or not clause.kinds - {"neg"} <= NOUNS | {"det", "prep", "filler", "other", "number", "also"}
    ):
        return None
    foreign = topic.foreign(clause.core)
    listed = (
        clause.joint == "and"
        and clause.kinds & {"det", "other"}
        and not topic.is_named(clause)
        and (clause.core or "other" in clause.kinds)
    )
    if not foreign and not listed:
        return None
    if before.clause.kinds & {"mend", "restart", "asks", "wants"} and "tried" not in before.clause.kinds:
        return Role.ASKS
    if before.role is Role.REPORT:
        return Role.CONTEXT if foreign == {"office"} or before.clause.explained else Role.OTHER_FAULT
    return None if before.clause.verbless else Role.CONTEXT


def _of_remark(clause: Clause, topic: Topic) -> Role:
    """A clause that names no fault and asks for nothing, as far as the lexicon can tell."""
    kinds, foreign = clause.kinds, topic.foreign(clause.core)
    unknown = topic.unknown(clause.terms)
    if "meanwhile" in kinds:
        return Role.ELSEWHERE
    if clause.says(r"no (es|era) (la |el )?\$\d+|not \$\d+|es (la|el) otr[oa]"):
        return Role.OTHER_FAULT
    if clause.says("tampoco|tambien|igual|lo mismo|too|either|neither|same") and not kinds & {"tried", "people"}:
        if (
            foreign
            or _names_another(clause)
            or clause.says(r"^(la|el) de|^(el|la|mi|the|my) \w+ (tampoco|too|neither)$")
            and not topic.is_named(clause)
        ):
            return Role.OTHER_FAULT
    if (
        clause.says(r"^(ya (esta|estaria|quedo|lo tengo)|its ok|all set)$")
        or clause.says("(demas|otr[oa]s) yes$")
        or (clause.text == "listo" and clause.joint == "and")
    ):
        return Role.OVER
    if (
        clause.says(
            "^(mi|my|el) (usuario|user|username|correo|email|telefono|phone|movil|celular|contrasena|clave|password) (es|is)"
        )
        and len(clause.terms) < 8
    ):
        return Role.CONTEXT
    if kinds & {"tried", "must", "chore"} or {"wants", "action"} <= kinds:
        return Role.UNKNOWN if clause.says(r"ya (la |lo )?\w+ron") else Role.CONTEXT
    if (
        "says" in kinds
        and "people" not in kinds
        and foreign <= _VIEWERS
        and clause.first("word") > clause.first("says")
    ):
        shown = [term for term in clause.terms[clause.first("says") :] if term in unknown and term in clause.core]
        return Role.OTHER_FAULT if shown and not clause.says("lista|ready|verde|green|waiting") else Role.CONTEXT
    checked = SETTING | {"supplies", "internet", "wifi"}
    if (
        foreign <= checked
        and "also" not in kinds
        and foreign
        and ("have" in kinds or not unknown)
        and not (clause.verbless and "supplies" in foreign)
    ):
        return Role.CONTEXT
    if foreign - SETTING or (foreign and not clause.verbless and not clause.says("luz|luces|lights?|puesto|verde")):
        return Role.OTHER_FAULT
    if "also" in kinds and unknown and "people" not in kinds and not (clause.personal and "have" in kinds):
        return Role.ASKS
    understood = kinds & {"chat", "value", "mend", "restart", "wants", "people"} or (
        kinds & {"be", "have"} and not clause.past
    )
    return Role.CONTEXT if understood or not topic.unknown(clause.core) else Role.UNKNOWN
