"""A message cut into clauses, each with what it says is wrong, with what, and in what mood. No runbook is known here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from shared.text import fold
from workers.offline.lexicon import IMPLIES, Speller, Term, terms

NOUNS = ("thing", "generic", "doc", "value", "word")
_JOINTS = ("and", "but", "so", "because")
_VERBS = (
    "action",
    "state",
    "neg",
    "can",
    "have",
    "be",
    "was",
    "says",
    "tried",
    "wants",
    "must",
    "asks",
    "mend",
    "work",
)
_WRAPPED = re.compile(r"(?m)^(.{55,}[^\s.!?:;])\n(?=[a-záéíóúñ$])")
_SENTENCE = re.compile(r"(?:[^.!?;\n]|(?<=\w)\.(?=\d))+[.!?;]*")
_PAUSE = re.compile(r"[,()|]|:(?!\d)| -+ ")
_NOT_NOW = re.compile(r"(ia|ian|aba|aban|abamos|iamos)$")
_STATEMENT = re.compile(r"(?<!r)(?<!ion)(?<!rl)[ae]n?$|[^s]s$|(?<!nd)o$|ron$|ed$")
_AIMED_AT = ("a", "al", "con", "to", "with", "into")


@dataclass
class Clause:
    terms: list[Term]
    joint: str = ""
    """What ties it to the clause before: one of `_JOINTS`, "pause", or nothing at a sentence's start."""
    question: bool = False
    kinds: set[str] = field(default_factory=set)
    faults: set[str] = field(default_factory=set)
    denied: set[str] = field(default_factory=set)
    """Faults that it says are absent."""
    works: set[str] = field(default_factory=set)
    """Actions that it says succeed."""
    core: list[Term] = field(default_factory=list)
    """The nouns that it is about."""
    aside: list[Term] = field(default_factory=list)
    """Nouns behind a preposition, and whatever merely shows a message."""
    personal: bool = False
    """It says what a person cannot do, not what a thing does not do."""
    past: bool = False
    supposed: bool = False
    forbids: bool = False
    explained: bool = False
    """Its cause is given next to it, so it may be a mere consequence."""

    @property
    def text(self) -> str:
        return " ".join(term.text for term in self.terms)

    @property
    def verbless(self) -> bool:
        return not self.kinds.intersection((*_VERBS, "restart", "over", "well"))

    @property
    def nouns(self) -> set[str]:
        implied = {IMPLIES[term.key] for term in self.terms if term.kind != "word" and term.key in IMPLIES}
        return implied | {term.key for term in (*self.core, *self.aside)}


def words(text: str) -> list[str]:
    return re.findall(r"\$\d+|[a-z0-9]+", fold(text).replace("'", ""))


def sentences(text: str, speller: Speller) -> Iterator[list[Clause]]:
    # Folding would make "sí" (yes, it does) into "si" (if).
    text = re.sub(r"(?i)\bsí\b", "yes", _WRAPPED.sub(r"\1 ", text)).replace("¿", "\n")
    for sentence in _SENTENCE.findall(text):
        clauses: list[Clause] = []
        for part in _PAUSE.split(fold(sentence)):
            found = terms([speller.correct(word) for word in words(part)])
            clauses += _cut(found, "pause" if clauses else "")
        for clause in clauses:
            clause.question = "?" in sentence
            _parse(clause)
        _carry_over(clauses)
        if clauses:
            yield clauses


def _cut(found: list[Term], joint: str) -> list[Clause]:
    """At conjunctions, and where a new thought starts with no punctuation to show it."""
    clauses = [Clause([], joint)]
    for term in found:
        last = clauses[-1]
        if term.kind in _JOINTS:
            clauses.append(Clause([], term.kind))
            continue
        complete = last.kinds & {"action", "state"}
        if complete and (term.kind in ("wants", "asks", "must", "meanwhile") or term.text in ("ni", "nor")):
            clauses.append(last := Clause([], "and" if term.kind == "neg" else "pause"))
        last.terms.append(term)
        last.kinds.add(term.kind)
    return [clause for clause in clauses if clause.terms]


def _parse(clause: Clause) -> None:
    _sort_nouns(clause)
    _find_faults(clause)
    _settle_meanings(clause)
    kinds = [term.kind for term in clause.terms]
    trouble = next((at for at, kind in enumerate(kinds) if kind in ("neg", "state")), 0)
    # "Cuando no imprime" supposes a fault. "Cuando mando un documento no imprime" reports one.
    clause.supposed = "future" in kinds[:trouble] or (
        "if" in kinds[:trouble] and not {"tried", "action", "wants"} & {*kinds[kinds.index("if") : trouble]}
    )
    since = re.search(r"\b(desde|since|hasta|until)\b|\bantes de\b", clause.text)
    imperfect = any(
        term.kind == "action" and _NOT_NOW.search(term.text) and term.key not in ("send", "scan")
        for term in clause.terms
    )
    was = "was" in kinds or re.search(r"\b(podia|podiamos|wasnt|werent|quedaban)\b", clause.text)
    clause.past = "now" not in kinds and bool(imperfect or was or ("past" in kinds and (clause.works or not since)))


def _sort_nouns(clause: Clause) -> None:
    aside = aimed = False
    for at, term in enumerate(clause.terms):
        before = clause.terms[at - 1] if at else term
        if term.kind in ("prep", "purpose"):
            # In "no conecto a la VPN" and "problema con el monitor", the fault is the noun's.
            english_article = term.text == "a" and before.kind in ("wants", "have", "be", "says", "work")
            aside = not (english_article or (aimed and term.text in _AIMED_AT))
            aimed = False
        elif term.kind in NOUNS:
            (clause.aside if aside else clause.core).append(term)
            aimed = False
        elif term.kind in _VERBS:
            if term.kind == "says" and "state" in clause.kinds:
                clause.aside += clause.core
                clause.core = []
            aside = aside and term.kind == "action" and before.kind == "purpose"
            aimed = term.key in ("reach", "trouble", "down", "login") or " con" in term.text


def _find_faults(clause: Clause) -> None:
    negation: list[Term] = []  # From the "no" up to the present term.
    aim = False
    for at, term in enumerate(clause.terms):
        before = clause.terms[:at][-4:]
        if term.kind in ("neg", "none") and not negation:
            negation = [term]
        elif negation:
            negation = [] if _negates(clause, negation, term) else [*negation, term]
        elif term.kind == "state":
            clause.faults.add(term.key)
        elif term.kind == "over" and not aim:
            clause.works.add("over")
        elif term.kind == "well" and not aim:
            clause.works.add("well")
        elif term.kind == "action" and not aim and _is_affirmed(term, before):
            clause.works.add(term.key)
        aim = aim or (term.kind in ("purpose", "wants", "asks", "if", "future") and term.text != "si")
    if {"neg", "says"} <= {term.kind for term in negation}:
        clause.faults.add("appear")
    cannot = re.search(
        r"\b(pued[oe]n?|podemos|pud[eio]\w*|pod(er|ido|re\w*)|cant|cannot|unable|i|we|tengo|tenemos)\b", clause.text
    )
    clause.personal = clause.personal or bool(cannot) or "people" in clause.kinds


def _negates(clause: Clause, negation: list[Term], term: Term) -> bool:
    """Record what the negation does to `term`, if that is what it negates."""
    between = {each.kind for each in negation[1:]}
    loose = negation[0].kind == "none" or between & {"prep", "purpose"}
    if term.kind == "action":
        clause.faults.add(term.key)
    elif term.kind == "state":
        (clause.faults if loose and "says" not in between else clause.denied).add(term.key)
    elif term.kind in ("over", "well"):
        clause.faults.add("down" if term.kind == "well" else "trouble")
    elif term.kind in ("restart", "work", "mend"):
        clause.forbids = (
            "can" not in between and term.kind != "mend" and negation[0].text not in ("cant", "cannot", "unable")
        )
        clause.personal = not clause.forbids
    elif term.kind in ("tried", "chat"):
        pass
    elif loose or between & {"be", "was", "says", "other"}:
        return False
    elif term.kind in ("thing", "generic", "value") and negation[0].text not in ("ni", "nor"):
        clause.faults.add("low" if term.key == "supplies" else "down")
    elif term.kind == "word" and "det" not in {negation[-1].kind} - {"det" if negation[-1].text[0] == "l" else ""}:
        clause.faults.add(f"not {term.key}")
        clause.core = [each for each in clause.core if each is not term]
        clause.personal = term.text.endswith("mos")
    else:
        return False
    return True


def _is_affirmed(action: Term, before: list[Term]) -> bool:
    kinds = [term.kind for term in before]
    if {"can", "already"} <= {*kinds} or ("can" in kinds and "people" in kinds):
        return True
    if action.text.endswith(("ndo", "ing")):
        return (
            bool({"be", "was"} & {*kinds})
            and "people" not in kinds
            and before[-1].text not in ("estoy", "estamos", "im")
        )
    if action.text in ("conexion", "acceso", "connection"):
        return "have" in kinds
    return bool(_STATEMENT.search(action.text)) and kinds[-1:] not in (["prep"], ["det"])


def _settle_meanings(clause: Clause) -> None:
    """Words whose meaning depends on their company."""
    nouns = clause.nouns
    actions = {term.key for term in clause.terms if term.kind == "action"}
    for said in (clause.faults, clause.denied):
        if "locked" in said and "account" not in nouns and nouns & {"printer", "queue", "database", "generic", "doc"}:
            said.remove("locked")
            said.add("queued" if nouns & {"queue", "doc"} else "down")
        if "full" in said and "queue" in nouns:
            said.remove("full")
            said.add("stuck")
        if (
            "stuck" in said
            and "queue" not in nouns
            and re.search(r"\b(impresora|printer|papel|paper|hoja)\b", " ".join(term.text for term in clause.core))
        ):
            said.remove("stuck")
            said.add("jam")
        if "queued" in said:
            said.remove("queued")
            said.add("stuck")
    # "Error al imprimir" and "stopped printing" deny the action.
    if actions - {"out"} and ("trouble" in clause.faults or re.search(r"\bstopped \w+ing\b", clause.text)):
        clause.faults = (clause.faults - {"trouble", "down"}) | (actions - {"out"})
    if re.search(r"\b(sigue|esta|estan|still|is) (fallando|failing|broken)\b", clause.text):
        clause.faults = (clause.faults - {"trouble"}) | {"down"}
    if clause.faults & {"print"} and re.search(
        r"\b(imprim\w+|print\w*) (bien|correctamente|properly|correctly|well)\b", clause.text
    ):
        clause.faults.add("quality")
    if clause.faults:
        clause.works.clear()


def _carry_over(clauses: list[Clause]) -> None:
    """What one clause of a sentence does to its neighbours."""
    for before, clause in zip(clauses, clauses[1:], strict=False):
        clause.explained = clause.joint == "so" or (clause.joint == "and" and before.explained)
        before.explained = before.explained or clause.joint == "because"
        if clause.joint in ("and", "pause") and not {"now"} & clause.kinds:
            clause.supposed = clause.supposed or (before.supposed and clause.joint == "and")
            clause.past = clause.past or (before.past and before.verbless)
