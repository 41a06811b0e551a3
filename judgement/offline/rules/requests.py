"""Whether a clause asks for more than the repair, or asks that nothing be done."""

import re

from judgement.offline.rules.clauses import Clause
from judgement.offline.rules.lexicon import Term
from judgement.offline.rules.topic import CHORES, SETTING, Topic

_PADDING = frozenset({"filler", "det", "now", "be", "can", "people", "asks", "already"})
_ORDER = re.compile(r"\w{3,}(en|ad|[aei]r)(me|nos|se)?(l[aoe]s?)?")
_WITH_PRONOUN = re.compile(r"\w{3,}(en|an|[aei]r)(me|nos|se|l[aoe]s?){1,2}")


def holds_back(clause: Clause, topic: Topic) -> bool:
    timed = "restart" in clause.kinds and "tried" not in clause.kinds and clause.says("timing")
    return clause.forbids or timed or bool(_beyond_runbook(clause, topic, "hold", "withdraws"))


def asks_for_work(clause: Clause, topic: Topic) -> bool:
    """In so many words: a how-to question, or a verb such as "instalar"."""
    if not _beyond_runbook(clause, topic, "how", "work"):
        return False
    before = clause.terms[: clause.first("how", "work")]
    kinds = {term.kind for term in before}
    if "how" in clause.kinds and "tried" not in kinds:
        return True
    cannot = clause.personal and "neg" in kinds and not topic.foreign(clause.core)
    own_doing = cannot or "tried" in (kinds if before else clause.kinds)
    occasion = any(term.text in ("despues", "tras", "al", "after", "desde", "since") for term in before[-3:])
    return not (own_doing or occasion or (clause.faults and "purpose" in kinds))


def asks_for_more(clause: Clause, topic: Topic) -> bool:
    kinds = clause.kinds
    if clause.says("other_business") and not topic.is_named(clause):
        return True
    if kinds & {"mend", "restart"} and not kinds & {"tried", "neg"}:
        return _mends_something_else(clause, topic) or _is_an_order(clause, topic)
    if clause.first("asks", "wants") < clause.first("neg", "state") and not clause.says("needed_by_others"):
        return not _is_mere_need(clause, topic)
    if clause.faults or clause.works or kinds & {"chat", "tried"}:
        return clause.says("orders_a_state")
    wonders = clause.question and clause.terms[0].text not in ("sera", "es")  # "¿Será la cola?" is only a guess.
    return (wonders and bool(clause.nouns - topic.own)) or _is_an_order(clause, topic)


def _beyond_runbook(clause: Clause, topic: Topic, *kinds: str) -> list[Term]:
    """The operator's own wording is never an objection."""
    return [term for term in before_purpose(clause) if term.kind in kinds and not topic.profile.uses(term.text)]


def before_purpose(clause: Clause) -> list[Term]:
    """In "tengo que imprimir el manual de compras", what follows the verb is only the thing to be printed."""
    at = clause.first("action", "chore")
    if not clause.first("wants", "must", "tried", "can") < at < len(clause.terms) - 1:
        return clause.terms
    verb, following = clause.terms[at : at + 2]
    return (
        clause.terms[: at + 1] if verb.key in ("print", "chore") and following.kind in ("det", "doc") else clause.terms
    )


def _mends_something_else(clause: Clause, topic: Topic) -> bool:
    after = clause.terms[clause.first("mend", "restart") + 1 :]
    named_object = any(term.kind == "det" for term in after[:2]) and topic.unknown(
        each for each in after[:3] if each in clause.core
    )
    elsewhere = topic.foreign(clause.core) or topic.foreign(clause.aside) - SETTING
    return bool(elsewhere or "other" in clause.kinds or (named_object and not topic.is_named(clause)))


def _is_mere_need(clause: Clause, topic: Topic) -> bool:
    """Such as "necesito imprimir hoy" or "la necesitamos para facturar", which ask for the repair and no more."""
    at = clause.first("asks", "wants")
    needs, rest = clause.terms[at].kind == "wants", clause.terms[at + 1 :]
    head = next((term for term in rest if term.kind not in _PADDING and term.text not in ("to", "a")), None)
    uses = "action" in clause.kinds or "chore" in clause.kinds
    if len(before_purpose(clause)) < len(clause.terms):
        return needs
    if topic.foreign(clause.core) - ({"office"} if uses else set()) and not (topic.is_gate and uses):
        return False
    if clause.says("wants_a_report"):
        return False
    return head is None or _is_object_of_mere_need(head, rest, clause, topic, needs=needs)


def _is_object_of_mere_need(head: Term, rest: list[Term], clause: Clause, topic: Topic, *, needs: bool) -> bool:
    """`head` is the first telling term of `rest`, what follows the verb. `needs` tells "necesito" from "pido"."""
    if head.kind in ("purpose", "chat", "over", "well", "past", "if"):
        return True
    if head.kind == "action":
        allowed = topic.profile.faults | {"down"} | (CHORES | {"reach", "out"} if needs else set())
        return head.key in allowed and head.text not in ("acceso", "access") and not clause.says("more")
    if head.kind in ("work", "restart"):
        return topic.profile.uses(head.text)
    return needs and _is_everyday_need(head, rest, clause, topic)


def _is_everyday_need(head: Term, rest: list[Term], clause: Clause, topic: Topic) -> bool:
    """Whether what is needed is the writer's own task or the runbook's own thing, and not something new."""
    to_print = head.kind == "word" and "print" in topic.profile.faults and clause.says("things_to_print")
    if head.kind == "chore" or to_print:
        return True
    if head.kind == "prep":
        return not topic.foreign(clause.aside)
    if head.kind == "doc" or head.key in topic.own:
        a_new_one = any(term.text in ("un", "una", "a", "an") for term in rest[: rest.index(head)])
        return not clause.says("more") and not a_new_one
    is_infinitive = head.text.endswith(("ar", "er", "ir")) or rest[0].text == "to"
    return is_infinitive and not topic.is_subject(clause) and not clause.says("for_staff_to_do")


def _is_an_order(clause: Clause, topic: Topic) -> bool:
    """An imperative that the lexicon does not know, told by its ending or by what follows it."""
    verb, *rest = [term for term in clause.terms if term.kind != "also"] or clause.terms
    if verb.kind not in ("word", "action") or verb.key in topic.own | topic.profile.faults or clause.joint == "because":
        return False
    if _WITH_PRONOUN.fullmatch(verb.text) and verb.kind == "word":
        return bool(rest) or len(verb.text) > 8  # "Carla" and "Fernanda" are not orders.
    follower = rest[0].text if rest else ""
    if follower in ("it", "me", "us", "them", "the", "my", "our") and not verb.text.endswith(("ed", "ing", "s")):
        return True
    return bool(_ORDER.fullmatch(verb.text)) and bool(rest) and rest[0].kind == "det"
