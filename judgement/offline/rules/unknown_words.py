"""Words that nothing accounts for. They may name a second fault or a limit to the first, so no repair runs.

No lexicon can list all that breaks. It is enough to know what is harmless: everyday words, names, and the places in a
sentence where any word is only a reason or an address.
"""

import re

from judgement.offline.rules.clauses import Clause
from judgement.offline.rules.lexicon import Term, is_everyday
from judgement.offline.rules.requests import before_purpose
from judgement.offline.rules.roles import Line, Role
from judgement.offline.rules.topic import Topic
from shared.text.normalize import fold

_NAME = r"[A-ZÁÉÍÓÚÑ][a-záéíóúñü]+(?:[A-Z][a-z]+)?"
# A capital proves nothing at the start of a sentence, unless another name or the end of the line follows.
_NAMES = re.compile(rf"(?<=[\w,:] |.\(){_NAME}|\b{_NAME}(?= [A-ZÁÉÍÓÚÑ][a-záéíóúñ]|[,:]|$)", re.MULTILINE)
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w.-]+")
_ANY_WORD_FOLLOWS = frozenset({"segun", "tras", "ningun", "ninguna"})


def names_in(text: str) -> set[str]:
    """The words of `text` that are written as names or belong to a mail address."""
    return set(re.findall(r"[a-z0-9]+", fold(" ".join((*_NAMES.findall(text), *_ADDRESS.findall(text))))))


def has_unknown_words(line: Line, topic: Topic, names: set[str], before: Line | None) -> bool:
    clause, role = line
    strange = _strange_words(clause, topic, names)
    if role is Role.REPORT:
        return any(_may_limit_the_fault(clause, at, topic) for at in strange)
    if _is_small_talk(clause, before):
        return False
    # "Escribo por Julián" matters when the repair would act on the requester.
    named_matters = topic.profile.acts_on_requester and clause.says("on_behalf")
    strange = [at for at in strange if named_matters or clause.terms[at].text not in names]
    return len(strange) > 1 or any(named_matters or _may_be_a_matter(clause, clause.terms[at]) for at in strange)


def _strange_words(clause: Clause, topic: Topic, names: set[str]) -> list[int]:
    """Their positions. What follows "para" or "tengo que" is only the writer's purpose."""
    said = before_purpose(clause)[: clause.first("purpose", "must")]
    return [
        at
        for at, term in enumerate(said)
        if term.kind == "word"
        and not (is_everyday(term.text) or term.key in topic.own or term.key in topic.profile.labels)
        and (f"not {term.key}" not in clause.faults or "have" in clause.kinds)
        and not _says_which_or_where(said[:at], term.text in names, topic)
    ]


def _says_which_or_where(before: list[Term], is_name: bool, topic: Topic) -> bool:
    """As in "la impresora de acabados", "el área de siniestros" or "la IMP-0042 en Talca"."""
    *_, head, link = [None, None, *(term for term in before if term.kind != "det")]
    if head is None or link is None or link.text in _ANY_WORD_FOLLOWS:
        return link is not None and link.text in _ANY_WORD_FOLLOWS
    placed = head.kind in ("people", "value") or head.key == "site" or (head.kind == "word" and is_everyday(head.text))
    if link.text in ("de", "del", "of"):
        return placed or head.kind == "doc" or (head.key in topic.own and topic.profile.names_its_target)
    return link.text in ("en", "in", "at") and is_name and (placed or topic.is_gate)


def _may_limit_the_fault(clause: Clause, at: int, topic: Topic) -> bool:
    """As in "no imprime desde Contpaqi". What is down is down, wherever that was seen."""
    if not topic.profile.names_its_target:
        return True
    verb = clause.first("neg", "state")
    if at < verb < len(clause.terms):
        # A subject has been judged already, and a parameter will say which one is meant. An order has not.
        return at == 0 and clause.terms[1].kind == "det" and clause.terms[0].text.endswith(("en", "ad"))
    is_state = verb < len(clause.terms) and clause.terms[verb].kind == "state"
    link = next((term.text for term in reversed(clause.terms[:at]) if term.kind == "prep"), "")
    return not (is_state and link in ("en", "de", "del", "in", "on", "of"))


def _is_small_talk(clause: Clause, before: Line | None) -> bool:
    if clause.explained and (clause.personal or clause.faults):
        return True
    if "thing" not in clause.kinds and (clause.says("what_people_do") or clause.says("feeling")):
        return True
    if any(map(clause.says, ("own_details", "introduction", "which_one", "gives_a_value"))):
        return True
    # A name after a greeting, or the tail of a list of things tried.
    short = clause.verbless and len(clause.terms) < 3 and before is not None
    return short and bool(before and before.clause.kinds & ({"tried"} if "det" in clause.kinds else {"chat"}))


def _may_be_a_matter(clause: Clause, term: Term) -> bool:
    """As in "se llevaron la guillotina", "hay hormigas" or "habrá que jubilarla", but not "junto al ascensor"."""
    if clause.kinds & {"chat", "tried"} and not clause.says("likewise"):
        return False
    if re.search(r"([aei]r|ndo)l[oa]s?$", term.text) or "other" in clause.kinds:
        return True
    return len(clause.terms) > 1 and term not in clause.aside and not term.text.endswith(("ndo", "ing"))
