"""A message cut into clauses, each with what it says is wrong, with what, and in what mood. It knows no runbook."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from judgement.offline.rules.lexicon import IDIOMS, IMPLIES, Speller, Term, stem, terms
from shared.text.normalize import fold

NOUNS = frozenset({"thing", "generic", "doc", "value", "word"})
VERBS = frozenset({"action", "state", "neg", "can", "have", "be", "was", "says", "tried", "chore"}) | {
    *("wants", "must", "asks", "mend", "work", "restart", "over", "well")
}
LONGEST_CLAUSE = 60
_JOINTS = ("and", "but", "so", "because")
_WRAPPED = re.compile(r"(?m)^(.{55,}[^\s.!?:;])\n(?=[a-záéíóúñ$])")
# However short a line is, no sentence ends in one of these words.
_DANGLING = re.compile(
    r"(?i)\b(no|ni|sin|la|el|los|las|del?|en|con|por|que|se|esta|not|the|is|to|of)\n(?-i:(?=[a-záéíóúñ$]))"
)
_SINGULAR_ORDER = re.compile(
    r"(?i)\b((?:no|n[aã]o|ni|nadie|nunca|jam[aá]s)(?: \w+ que)?(?: (?:me|nos|se|le|l[oa]s?))* )(\w+?)(?:e|[eé]s)\b"
)
_INFINITIVE = re.compile(r"\w+[aei]r(?:se|l[oa]s?)?")
_SENTENCE = re.compile(r"(?:[^.!?;\n]|(?<=\w)\.(?=\d))+[.!?;]*")
_PAUSE = re.compile(r"[,()|]|:(?!\d)| -+ ")
_IMPERFECT = re.compile(r"(?<!env)(?<!cop)(?<!inic)(?<!tr)(?<!gr)(?<!aver)(ia|aba)(n|mos)?$")
_UNREAL_TENSE = re.compile(
    r"(imprim|respond|salg|abr|sirv)an?|(funcion|conect|cargu|atasqu|sincronic)en?|deje de|\w{3,}([aei]|d)ran?"
)
_FINITE = re.compile(r"(?<!rl)(?<!rs)[ae]n?$|[^s]s$|(?<!nd)o$|ron$|ed$")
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

    @cached_property
    def text(self) -> str:
        return " ".join(term.text for term in self.terms)

    @property
    def verbless(self) -> bool:
        return not self.kinds & VERBS

    @property
    def nouns(self) -> set[str]:
        implied = {IMPLIES[term.key] for term in self.terms if term.kind != "word" and term.key in IMPLIES}
        return implied | {term.key for term in (*self.core, *self.aside)}

    @property
    def names_another(self) -> bool:
        """As "la otra" does, and "desde otro equipo" does not."""
        at = self.first("other")
        before = {term.kind for term in self.terms[max(0, at - 3) : at]}
        after = {term.kind for term in self.terms[at : at + 2]}
        return "other" in after and "people" not in after and not before & {"prep", "have", "tried"}

    def says(self, idiom: str) -> bool:
        return bool(IDIOMS[idiom].search(self.text))

    def phrases(self, idiom: str) -> list[str]:
        return [found[0] for found in IDIOMS[idiom].finditer(self.text)]

    def first(self, *kinds: str) -> int:
        """Where the first term of one of these kinds is, or the clause's length."""
        return next((at for at, term in enumerate(self.terms) if term.kind in kinds), len(self.terms))


def tokens(text: str) -> list[str]:
    """The folded words of `text`, with each placeholder such as `$0` kept whole."""
    return re.findall(r"\$\d+|[a-z0-9]+", fold(text).replace("'", ""))


def sentences(text: str, speller: Speller) -> Iterator[list[Clause]]:
    text = _DANGLING.sub(r"\1 ", _WRAPPED.sub(r"\1 ", text))
    # Folding would make "sí" (yes, it does) into "si" (if), and "no la reinicie" (do not) into "reinicié" (I did not).
    text = _SINGULAR_ORDER.sub(_as_plural_order, re.sub(r"(?i)\bsí\b", "yes", text)).replace("¿", "\n")
    for sentence in _SENTENCE.findall(text):
        clauses: list[Clause] = []
        for part in _PAUSE.split(fold(sentence)):
            clauses += _cut(terms([speller.correct(word) for word in tokens(part)]), "pause" if clauses else "")
        for clause in clauses:
            clause.question = "?" in sentence
            _sort_nouns(clause)
            _find_faults(clause)
            clause.forbids |= _forbids_through_a_verb(clause)
            _settle_meanings(clause)
            _find_mood(clause)
        _carry_over(clauses)
        if clauses:
            yield clauses


def clauses_in(text: str, speller: Speller) -> list[Clause]:
    return [clause for sentence in sentences(text, speller) for clause in sentence]


def _as_plural_order(found: re.Match[str]) -> str:
    """The plural of an order not to do something, which no other form of the verb is spelt like."""
    plural = f"{found[2]}en"
    is_order = any(term.kind in ("restart", "work", "withdraws") for term in terms(tokens(plural)))
    return re.sub(r"(?i)^n[aã]o", "no", found[1]) + plural if is_order else found[0]


def _forbids_through_a_verb(clause: Clause) -> bool:
    """As in "no deben reiniciarla" or "no la vayan a reiniciar"."""
    said = [term for term in clause.terms if term.kind not in ("det", "prep", "filler")]
    return any(
        (first.kind, verb.kind, last.kind) == ("neg", "word", "restart") and _INFINITIVE.fullmatch(last.text)
        for first, verb, last in zip(said, said[1:], said[2:], strict=False)
    )


def _cut(found: list[Term], joint: str) -> list[Clause]:
    """At conjunctions, and where a new thought starts with no punctuation to show it."""
    clauses = [Clause([], joint)]
    for term in found:
        last = clauses[-1]
        if term.kind in _JOINTS:
            clauses.append(Clause([], term.kind))
            continue
        complete = last.kinds & {"action", "state"} and last.terms[-1].kind not in ("purpose", "neg", "prep")
        opens = term.kind in ("wants", "asks", "must", "meanwhile") or term.text in ("ni", "nor")
        if (complete and opens) or len(last.terms) == LONGEST_CLAUSE:
            clauses.append(last := Clause([], "and" if term.kind == "neg" else "pause"))
        last.terms.append(term)
        last.kinds.add(term.kind)
    return [clause for clause in clauses if clause.terms]


def _sort_nouns(clause: Clause) -> None:
    aside = aimed = False
    for before, term in pairwise([clause.terms[0], *clause.terms]):
        if term.kind in ("prep", "purpose"):
            # In "no conecto a la VPN" and "problema con el monitor", the fault is the noun's.
            article = term.text == "a" and before.kind in ("wants", "have", "be", "says", "work")
            aside, aimed = not (article or (aimed and term.text in _AIMED_AT)), False
        elif term.kind in NOUNS:
            (clause.aside if aside else clause.core).append(term)
            aimed = False
        elif term.kind in VERBS:
            if (
                (term.kind == "says" or term.text == "sale")
                and clause.kinds & {"state", "neg"}
                and before.kind != "neg"
            ):
                clause.aside += clause.core
                clause.core = []
            aside = aside and before.kind == "purpose"
            aimed = term.key in ("reach", "trouble", "down", "login")


def _find_faults(clause: Clause) -> None:
    negation: list[Term] = []  # From the "no" up to the present term.
    wished = False
    for at, term in enumerate(clause.terms):
        if term.kind in ("neg", "none") and not negation:
            negation = [term]
        elif negation:
            # In "nothing I send gets printed", what fails is the last verb.
            later = negation[0].kind == "none" and any(each.kind == "action" for each in clause.terms[at + 1 :])
            negation = [*negation, term] if later or not _negates(clause, negation, term) else []
        elif term.kind == "state":
            goes_on = clause.denied and clause.terms[at - 1].kind == "state"
            (clause.denied if goes_on else clause.faults).add(term.key)
        elif not wished and (term.kind in ("over", "well") or _is_affirmed(term, clause.terms[max(0, at - 4) : at])):
            clause.works.add(term.key)
        wished = wished or (term.kind in ("purpose", "wants", "asks", "if", "future", "mend") and term.text != "si")
    if {"neg", "says"} <= {term.kind for term in negation}:
        clause.faults.add("appear")
    clause.personal |= clause.says("first_person") or "people" in clause.kinds


def _negates(clause: Clause, negation: list[Term], term: Term) -> bool:
    """Record what the negation does to `term`, if that is what it negates."""
    opener, between = negation[0], {each.kind for each in negation[1:]}
    loose = opener.kind == "none" or between & {"prep", "purpose"}
    if term.kind == "action":
        clause.faults.add(term.key)
    elif term.kind == "state":
        (clause.faults if loose and "says" not in between else clause.denied).add(term.key)
    elif term.kind in ("over", "well"):
        clause.faults.add("down" if term.kind == "well" else "trouble")
    elif term.kind in ("restart", "work"):
        clause.personal = "can" in between or opener.text in ("cant", "cannot", "unable", "wont", "doesnt")
        clause.forbids = not clause.personal
    elif term.text in ("da", "dan", "dando") and not clause.kinds & {"state", "action", "none"}:
        clause.faults.add("out")
    elif term.kind == "mend" and term.text.endswith("en") and between <= {"det"} and opener.text in ("no", "ni"):
        clause.forbids = True  # "No la revisen."
    elif term.kind in ("tried", "chat", "mend", "chore"):
        clause.faults |= {f"not {stem(term.text)}"} if term.kind in ("chore", "mend") else set()
        clause.personal = True
    elif loose or between & {"was", "says", "other"}:
        return False
    elif term.kind == "word":
        return _negates_unknown_word(clause, negation, term)
    elif term.kind in ("thing", "generic", "value") and "be" not in between:
        return _negates_thing(clause, negation, term)
    else:
        return False
    return True


def _negates_thing(clause: Clause, negation: list[Term], thing: Term) -> bool:
    """Records that a thing is missing, as in "sin internet". After "ni", or a bare "no" mid-clause, it is not."""
    opener = negation[0]
    bare_no = opener.text == "no" and len(negation) == 1 and clause.terms[0] is not opener
    if opener.text in ("ni", "nor") or (bare_no and "have" not in clause.kinds):
        return False
    clause.faults.add("low" if thing.key == "supplies" else "down")
    return True


def _negates_unknown_word(clause: Clause, negation: list[Term], word: Term) -> bool:
    if any(each.kind == "be" for each in negation[1:]):
        is_verb = word.text.endswith(("ndo", "ing"))
    elif negation[0].text in ("sin", "without") and not word.text.endswith(("ar", "er", "ir")):
        clause.faults.add(f"not {word.key}")
        clause.personal = True  # "Sin alertas" is a fault only to a runbook that says so.
        return True
    else:
        is_verb = negation[-1].kind != "det" or negation[-1].text in ("la", "los", "las")
    if is_verb:
        _denies_unknown_verb(clause, word)
    return is_verb


def _denies_unknown_verb(clause: Clause, verb: Term) -> None:
    clause.faults.add(f"not {verb.key}")
    clause.core = [each for each in clause.core if each is not verb]
    clause.personal = verb.text.endswith("mos")


def _is_affirmed(term: Term, before: list[Term]) -> bool:
    kinds = {each.kind for each in before}
    if term.kind != "action" or term.text in ("conectando", "cargando", "connecting", "loading"):
        return False
    if "can" in kinds:
        return not any(each.text in ("poder", "quiere", "quieren") for each in before)
    if term.text.endswith(("ndo", "ing")):
        mine = "people" in kinds or any(each.text in ("estoy", "estamos", "im") for each in before)
        return bool(kinds & {"be", "was"}) and not mine
    if term.text in ("conexion", "acceso", "connection", "access"):
        return "have" in kinds
    return bool(_FINITE.search(term.text)) and not (before and before[-1].kind in ("prep", "det"))


def _meanings_in_context(clause: Clause) -> dict[str, str]:
    """What each fault whose meaning depends on its company stands for in this clause."""
    nouns = clause.nouns
    meant = {"queued": "stuck"}
    if "account" not in nouns and nouns & {"printer", "queue", "database", "generic", "doc"}:
        meant["locked"] = "stuck" if nouns & {"queue", "doc"} else "down"
    if "queue" in nouns:
        meant["full"] = "stuck"
    elif any(term.text in ("impresora", "printer", "papel", "paper", "hoja") for term in clause.core):
        meant["stuck"] = "jam" if "doc" not in nouns or "hoja" in clause.text else "stuck"
    if clause.says("lost_connection"):
        meant["wrong"] = "down"
    if clause.says("keeps_failing"):
        meant["trouble"] = "down"
    return meant


def _settle_meanings(clause: Clause) -> None:
    """Corrects the faults that single words gave, now that the whole clause is known."""
    meant = _meanings_in_context(clause)
    clause.faults, clause.denied = ({meant.get(each, each) for each in said} for said in (clause.faults, clause.denied))
    actions = {term.key for term in clause.terms if term.kind == "action"} - {"out"}
    if actions and ("trouble" in clause.faults or clause.says("stopped_doing")):
        clause.faults = (clause.faults - {"trouble", "down"}) | actions  # "Error al imprimir."
    if clause.faults and clause.says("does_it_badly"):
        clause.faults.add("quality")
    if not clause.forbids and any(
        each.kind == "restart" and each.text.startswith(("desbloq", "unlock")) for each in clause.terms
    ):
        clause.faults.add("locked")
    if clause.faults & {"down"} and clause.works & {"print", "send", "scan", "receive"} and "neg" not in clause.kinds:
        clause.faults.add("quality")  # "Imprime las hojas cortadas": it does print.
    if "over" in clause.works and clause.first("neg", "state") < clause.first("over"):
        clause.faults.clear()  # "Lo de que no imprime ya se arregló."
    if clause.faults:
        clause.works.clear()


def _find_mood(clause: Clause) -> None:
    before_fault = [term.kind for term in clause.terms[: clause.first("neg", "state")]]
    # "Cuando no imprime" supposes a fault. "Cuando mando un documento no imprime" reports one.
    condition = "if" in before_fault and not {"tried", "action", "wants"} & {*before_fault[clause.first("if") :]}
    verbs = [term.text for term in clause.terms if term.kind in ("action", "state", "neg")]
    unreal = "can" not in clause.kinds and any(map(_UNREAL_TENSE.fullmatch, verbs))
    wonders = clause.question and not clause.kinds & {"asks", "mend", "restart", "chat", "now", "neg"}
    habit = "receive" not in clause.faults and clause.says("habit") and not clause.kinds & {"have", "says", "can"}
    clause.supposed = condition or unreal or wonders or habit or "future" in clause.kinds
    imperfect = any(map(_IMPERFECT.search, verbs)) or clause.says("imperfect")
    dated = "past" in clause.kinds and (clause.works or not clause.says("since"))
    ended = clause.works and clause.says("until")
    clause.past = bool(ended or ("now" not in clause.kinds and (imperfect or dated or "was" in clause.kinds)))


def _carry_over(clauses: list[Clause]) -> None:
    """What one clause of a sentence does to its neighbours."""
    for before, clause in pairwise(clauses):
        clause.explained = clause.joint == "so" or (clause.joint == "and" and before.explained)
        before.explained |= clause.joint == "because"
        if (
            "tried" in before.kinds
            and clause.joint in ("and", "pause")
            and clause.terms[0].text.endswith(("ar", "er", "ir"))
        ):
            clause.kinds.add("tried")  # "Intenté de todo: reiniciar, cambiar el cable."
        if before.verbless and "also" in before.kinds:
            clause.kinds.add("also")
        if clause.kinds == {"also"} and clause is clauses[-1]:
            before.kinds.add("also")
        if clause.joint in ("and", "pause") and "now" not in clause.kinds:
            clause.supposed |= before.supposed and clause.joint == "and"
            clause.past |= before.past and before.verbless
