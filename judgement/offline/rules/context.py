"""The role of a clause that complains of nothing: good news, the tail of a list, or mere context."""

from judgement.offline.rules.clauses import NOUNS, Clause
from judgement.offline.rules.lexicon import Term
from judgement.offline.rules.roles import Line, Role
from judgement.offline.rules.topic import SETTING, VIEWERS, Topic

_IN_A_LIST = NOUNS | {"neg", "det", "prep", "filler", "other", "number", "also"}
_CHECKED = SETTING | {"supplies", "internet", "wifi"}
"""What people look at before they write."""


def role_of_good_news(clause: Clause, topic: Topic) -> Role:
    if clause.past and ("over" not in clause.works or clause.says("last_time")):
        return Role.CONTEXT
    if clause.first("over") < clause.first("thing", "value", "other"):
        return Role.OVER
    if clause.says("for_others") or clause.says("from_another_computer"):
        return Role.OVER  # It works for others, so the fault is not the runbook's.
    if clause.works & {"print", "out"} & topic.profile.faults and topic.foreign(clause.core) == {"office"}:
        return Role.OVER  # "Los Word sí salen."
    if clause.kinds & {"other", "meanwhile"} or (topic.foreign(clause.core) and not topic.is_subject(clause)):
        in_some_way = "also" in clause.kinds and topic.unknown(clause.core)  # "El wifi también va a pedales."
        return Role.OTHER_FAULT if in_some_way else Role.ELSEWHERE
    if topic.foreign(clause.aside) and not topic.is_named(clause) and not clause.kinds & {"already", "now", "over"}:
        return Role.ELSEWHERE  # "Por cable sí funciona."
    return Role.OVER if _denies_the_fault(clause, topic) else Role.CONTEXT


def _denies_the_fault(clause: Clause, topic: Topic) -> bool:
    if clause.denied:
        return bool(clause.denied & topic.profile.faults)
    if clause.first("people") < clause.first("action") and clause.works <= {"receive", "out"}:
        return False  # "Los auditores llegan a las diez."
    if clause.works == {"well"}:
        itself = topic.is_subject(clause) and not topic.unknown(clause.core) and "have" not in clause.kinds
        return itself or bool(clause.kinds & {"already", "now"})
    if clause.works == {"out"} and clause.says("shows_message"):
        return False
    return bool(clause.works & (topic.profile.faults | {"over", "down"}))


def role_in_a_list(clause: Clause, topic: Topic, before: Line | None) -> Role | None:
    """The tail of "reinicié el equipo y el router" or of "revisen la impresora y el monitor". None if it is no tail."""
    if not before or clause.joint not in ("and", "pause") or not clause.kinds <= _IN_A_LIST:
        return None
    foreign = topic.foreign(clause.core)
    an_item = "other" in clause.kinds or ("det" in clause.kinds and clause.core)
    if not foreign and not (an_item and clause.joint == "and" and not topic.is_named(clause)):
        return None
    head = before.clause
    if head.kinds & {"mend", "restart", "asks", "wants"} and "tried" not in head.kinds:
        return Role.ASKS
    if before.role is Role.REPORT:
        return Role.CONTEXT if foreign == {"office"} or head.explained else Role.OTHER_FAULT
    return None if head.verbless else Role.CONTEXT


def role_of_remark(clause: Clause, topic: Topic) -> Role:
    kinds = clause.kinds
    if "also" in kinds and "tried" not in kinds and topic.foreign(clause.terms) - _CHECKED:
        return Role.ASKS
    if "meanwhile" in kinds:
        return Role.ELSEWHERE
    if clause.says("not_that_one") or clause.says("from_there_it_does") or _adds_another(clause, topic):
        return Role.OTHER_FAULT
    if clause.says("all_set") or (clause.text == "listo" and clause.joint == "and"):
        return Role.OVER
    if kinds & {"tried", "must", "chore"} or {"wants", "action"} <= kinds or clause.says("own_details"):
        return Role.UNKNOWN if clause.says("others_did") else Role.CONTEXT
    if _quotes_a_display(clause, topic):
        shown = [term for term in topic.unknown(clause.core) if term in clause.terms[clause.first("says") :]]
        return Role.OTHER_FAULT if shown and not clause.says("ready") else Role.CONTEXT
    return _role_by_its_nouns(clause, topic)


def _adds_another(clause: Clause, topic: Topic) -> bool:
    """As in "y la de al lado tampoco"."""
    if not clause.says("likewise") or "tried" in clause.kinds:
        return False
    if clause.says("another_one") and not topic.is_named(clause) and not clause.says("a_colleague_too"):
        return True
    return "people" not in clause.kinds and (bool(topic.foreign(clause.core)) or clause.names_another)


def _quotes_a_display(clause: Clause, topic: Topic) -> bool:
    by_a_machine = "people" not in clause.kinds and topic.foreign(clause.core) <= VIEWERS
    return by_a_machine and clause.first("says") < clause.first("word")


def _role_by_its_nouns(clause: Clause, topic: Topic) -> Role:
    """Another piece of equipment, with something said of it that is not understood, is taken for another fault."""
    kinds, foreign, unknown = clause.kinds, topic.foreign(clause.core), topic.unknown(clause.terms)
    looked_at = foreign <= _CHECKED and "also" not in kinds and ("have" in kinds or not unknown)
    if foreign and looked_at and not (clause.verbless and "supplies" in foreign):
        return Role.CONTEXT
    if foreign - SETTING or (foreign and not clause.verbless and not clause.says("ready")):
        return Role.OTHER_FAULT
    if _states_something_unknown(clause, unknown):
        return Role.OTHER_FAULT
    if "also" in kinds and unknown and "people" not in kinds and not (clause.personal and "have" in kinds):
        return Role.ASKS
    describes = kinds & {"be", "have"} and not clause.past
    understood = describes or kinds & {"chat", "value", "mend", "restart", "wants", "people"}
    return Role.CONTEXT if understood or not topic.unknown(clause.core) else Role.UNKNOWN


def _states_something_unknown(clause: Clause, unknown: list[Term]) -> bool:
    """Whether it has the form of a statement about some thing, in words that the lexicon lacks."""
    kinds = clause.kinds
    opens_with_a_subject = not clause.joint and clause.terms[0].text in ("el", "la", "mi", "the", "my")
    if opens_with_a_subject and kinds <= {"det", "word", "prep"} and len(unknown) > 2:
        return True
    if len(unknown) > 1 and clause.says("in_some_state") and "people" not in kinds:
        return True
    return bool(unknown) and clause.says("but_those_do") and "other" not in kinds
