"""Choosing a runbook with no model. One is chosen only if the case reports its fault and nothing objects."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from shared.case import Case, Value
from shared.runbook import Param, Runbook
from shared.text import shorten
from shared.verdict import Question, Reason, Referral, Repair
from workers.messages import Message, messages, staff_remarks
from workers.offline.clauses import Clause, sentences, words
from workers.offline.lexicon import Speller, stem, terms
from workers.offline.profile import VAGUE, Profile, content, profile
from workers.offline.roles import Reader, Role
from workers.parameters import Mention, mentions

MOST_CHARACTERS = 12_000
"""Of a requester's distinct own words. Nobody writes more than this about one plain fault."""
MARGIN = 0.1
_OBJECTIONS: dict[Role, Reason] = {Role.OTHER_FAULT: "asks_more", Role.ASKS: "asks_more", Role.HOLDS: "asks_more"}
_SOMEONE_ELSE = re.compile(
    r"\b(companer\w+|colega|jef[ea]|emplead[oa]|becari[oa]|su (cuenta|usuario|buzon|correo|clave)|en nombre de|de parte de"
    r"|colleague|coworker|boss|his|her|their|on behalf)\b"
)
_MORE_NUMBERS = re.compile(
    r"\$\d+ ?(?:/|,|-|y|e|o|and|or|&|ni|a|al|to) ?(?:la |el |the )?\d{2,}\b(?![:.]\d| [a-z]{4,}s\b)"
)


class Match(Value):
    """How one runbook fares against a case."""

    runbook: str
    score: float
    selected: bool = False
    why: str
    params: dict[str, str] = {}
    missing: tuple[str, ...] = ()
    reported: bool = False
    """The case does report this runbook's fault, whatever else it says."""
    objection: Reason | None = None
    forbidden: bool = False
    """The case plainly says not to act, that the fault is gone, or that it wants other work. No model may overrule that."""


@dataclass
class _Reading:
    """A case parsed once for all runbooks. Each parameter value in it has become a placeholder such as `$0`."""

    messages: list[tuple[Message, list[list[Clause]]]] = field(default_factory=list)
    values: dict[str, dict[tuple[str, str], Mention]] = field(default_factory=dict)
    """For each placeholder, its value by runbook and parameter."""
    lists_values: bool = False


@dataclass
class _Findings:
    reports: list[Clause] = field(default_factory=list)
    objection: tuple[Reason, str] | None = None
    gone: str = ""
    forbidden: bool = False
    placeholders: list[str] = field(default_factory=list)
    nouns: set[str] = field(default_factory=set)
    likeness: float = 0.0


class Selector:
    def __init__(self, runbooks: Mapping[str, Runbook]) -> None:
        self._runbooks = runbooks
        phrases = (phrase for each in runbooks.values() for phrase in (each.title, *each.symptoms))
        self._speller = Speller(words(" ".join(phrases)))
        self._profiles = [profile(runbook, self._speller) for runbook in runbooks.values()]

    def select(self, case: Case) -> Repair | Question | Referral:
        matches = self.matches(case)
        if not matches or not matches[0].selected:
            return Referral(reason=next((each.objection for each in matches if each.objection), "no_runbook"))
        best = matches[0]
        if best.missing:
            return question(self._runbooks[best.runbook], best.missing)
        return Repair(runbook=best.runbook, params=best.params, confidence=best.score)

    def matches(self, case: Case) -> list[Match]:
        """Every runbook, best first."""
        said = list(reversed(dict.fromkeys(reversed(messages(case)))))
        if sum(len(message.text) for message in said) > MOST_CHARACTERS:
            why = f"the case is longer than {MOST_CHARACTERS} characters"
            return [
                Match(runbook=each.runbook.name, score=0, why=why, objection="unreadable") for each in self._profiles
            ]
        reading = self._read(said) if self._profiles else _Reading()
        found = [self._match(each, reading, case) for each in self._profiles]
        found.sort(key=lambda match: (not match.selected, -match.score))
        return _without_rivals(found)

    def _read(self, said: list[Message]) -> _Reading:
        reading = _Reading()
        for message in said:
            text = self._with_placeholders(message, reading.values)
            reading.lists_values = reading.lists_values or bool(_MORE_NUMBERS.search(text.lower()))
            reading.messages.append((message, list(sentences(text, self._speller))))
        return reading

    def _with_placeholders(self, message: Message, values: dict[str, dict[tuple[str, str], Mention]]) -> str:
        text = message.text.replace("$", " ")
        places: dict[tuple[int, int], dict[tuple[str, str], Mention]] = {}
        for each in self._profiles:
            for name, param in each.runbook.params.items():
                for mention in () if param.bind else mentions(param, text):
                    if mention.is_code or param.one_of or _is_introduced(mention, text, each, message):
                        places.setdefault((mention.start, mention.end), {})[each.runbook.name, name] = mention
        pieces, position = [], 0
        for (start, end), meanings in sorted(places.items()):
            if start >= position:
                # A choice such as "correo" is a word too, and other runbooks must still see it.
                word = "" if any(each.is_code for each in meanings.values()) else text[start:end]
                known = word if any(term.kind == "thing" for term in terms(words(word))) else ""
                pieces += [text[position:start], f" {known} ${len(values)} "]
                values[f"${len(values)}"], position = meanings, end
        return re.sub(" +", " ", "".join(pieces) + text[position:])

    def _match(self, runbook: Profile, reading: _Reading, case: Case) -> Match:
        name = runbook.runbook.name
        own = {key for key, meanings in reading.values.items() if any(owner == name for owner, _ in meanings)}
        spelt = {
            term.key
            for key in own
            for (owner, _), each in reading.values[key].items()
            if owner == name and not each.is_code
            for term in terms(words(each.value))
        }
        found = _find(runbook, Reader(runbook, own | spelt), reading)
        forbidden = found.forbidden or found.gone.endswith(Role.OVER.value)
        return self._weighed(runbook, found, reading, case).model_copy(update={"forbidden": forbidden})

    def _weighed(self, runbook: Profile, found: _Findings, reading: _Reading, case: Case) -> Match:
        name = runbook.runbook.name
        values = {
            param: [
                reading.values[key][name, param] for key in found.placeholders if (name, param) in reading.values[key]
            ]
            for param in runbook.runbook.params
        }
        coded = any(mention.is_code for each in values.values() for mention in each)
        if not _is_on_topic(runbook, found, coded=coded):
            return Match(runbook=name, score=round(found.likeness / 4, 2), why="the case is about something else")
        if not found.reports:
            why = found.objection[1] if found.objection else found.gone or "no sentence reports the fault"
            return Match(runbook=name, score=round(found.likeness / 2, 2), why=why)
        exact = any(clause.faults & (runbook.named - {"down"}) for clause in found.reports)
        score = round(0.55 + 0.2 * found.likeness + 0.12 * coded + 0.12 * exact, 2)
        params, missing, doubt = _parameters(runbook.runbook.params, values, case)
        objection = found.objection or doubt or self._doubt(runbook, found, reading, case)
        if objection:
            return Match(runbook=name, score=score, reported=not found.gone, why=objection[1], objection=objection[0])
        why = f'"{_shown(found.reports[0], reading)}" reports the fault' + "".join(
            f"; {each} is missing" for each in missing
        )
        return Match(runbook=name, score=score, selected=True, reported=True, why=why, params=params, missing=missing)

    def _doubt(self, runbook: Profile, found: _Findings, reading: _Reading, case: Case) -> tuple[Reason, str] | None:
        if found.gone:
            return "no_runbook", found.gone
        if case.abridged:
            return "unreadable", "part of the case was left out for its size"
        if reading.lists_values:
            return "ambiguous", "the case lists several targets"
        for remark in staff_remarks(case)[-20:]:
            clauses = [clause for sentence in sentences(remark[:2000], self._speller) for clause in sentence]
            if any(each.forbids or "hold" in each.kinds or "over" in each.works for each in clauses):
                return "asks_more", "a technician has asked to wait, or has dealt with it"
        if not runbook.names_its_target:
            if any(param.bind for param in runbook.runbook.params.values()) and any(
                _SOMEONE_ELSE.search(clause.text)
                for _, message in reading.messages
                for sentence in message
                for clause in sentence
            ):
                return "ambiguous", "the fault may be someone else's, and the runbook acts on the requester"
            if any(_is_qualified(clause, runbook) for clause in found.reports):
                return "ambiguous", "the case may be about another thing of the same kind"
        return None


def question(runbook: Runbook, missing: tuple[str, ...]) -> Question:
    return Question(runbook=runbook.name, text=" ".join(runbook.params[name].ask for name in missing))


def _find(runbook: Profile, reader: Reader, reading: _Reading) -> _Findings:
    found = _Findings()
    for message, parsed in reading.messages:
        roles: list[tuple[Clause, Role]] = []
        for sentence in parsed:
            start = len(roles)
            for clause in sentence:
                roles.append((clause, reader.role(clause, roles[-1] if roles else None)))
            said = content(sentence)
            likeness = max(len(said & each.content) / max(2, len(each.content)) for each in runbook.symptoms)
            found.likeness = max(found.likeness, likeness)
            if any(
                not each.faults - {"trouble"} and len(each.content) > 1 and each.content <= said
                for each in runbook.symptoms[1:]
            ):
                roles[start:] = [(clause, _as_quotation(clause, role)) for clause, role in roles[start:]]
        _weigh(message, roles, found, reading)
    return found


def _as_quotation(clause: Clause, role: Role) -> Role:
    """A symptom in words that the lexicon does not know as a fault still matches when it is repeated."""
    if role in (Role.UNKNOWN, Role.CONTEXT) and not (clause.denied or clause.question or clause.kinds & {"neg", "if"}):
        return Role.UNREAL if clause.past else Role.REPORT
    return role


def _weigh(message: Message, roles: list[tuple[Clause, Role]], found: _Findings, reading: _Reading) -> None:
    reported = gone_here = False
    named = {mention.value for key in found.placeholders for mention in reading.values[key].values()}
    for clause, role in roles:
        why = f'"{_shown(clause, reading)}" {role.value}'
        keys = [term.key for term in clause.terms if term.kind == "value"]
        values = {mention.value for key in keys for mention in reading.values[key].values()}
        if role is Role.OVER and values and not values & named and (named or _reports_another(roles, values, reading)):
            role = Role.ELSEWHERE  # "La IMP-0043 sí imprime."
        found.forbidden |= role is Role.HOLDS or (role is Role.ASKS and bool(clause.kinds & {"work", "how"}))
        if role in _OBJECTIONS or (role is Role.UNKNOWN and message.part == "comment"):
            found.objection = found.objection or (_OBJECTIONS.get(role, "ambiguous"), why)
        elif role is Role.OVER:
            found.gone, gone_here = why, True
        elif role is Role.REPORT:
            found.reports.append(clause)
            reported = True
            if not gone_here or clause.joint == "but" or "now" in clause.kinds:
                found.gone = ""
        if role is not Role.ELSEWHERE:
            found.placeholders += keys
            found.nouns |= clause.nouns
            named |= values
    if not reported and message.part != "subject":
        if unreal := next((clause for clause, role in roles if role is Role.UNREAL), None):
            found.gone = f'"{_shown(unreal, reading)}" {Role.UNREAL.value}'
        if message.part == "description" and message.quoted:
            found.objection = found.objection or ("ambiguous", "the details are in quoted mail")


def _reports_another(roles: list[tuple[Clause, Role]], values: set[str], reading: _Reading) -> bool:
    keys = (term.key for clause, role in roles if role is Role.REPORT for term in clause.terms if term.kind == "value")
    return any(mention.value not in values for key in keys for mention in reading.values[key].values())


def _is_on_topic(runbook: Profile, found: _Findings, *, coded: bool) -> bool:
    if coded or any(each.nouns - VAGUE and each.nouns <= found.nouns for each in runbook.symptoms):
        return True
    if runbook.names_its_target:
        return bool(runbook.chief & found.nouns)
    return bool(runbook.chief) and runbook.chief <= found.nouns


def _is_qualified(clause: Clause, runbook: Profile) -> bool:
    """ "El portal de nómina" is not "el portal de proveedores", and no parameter would show it."""
    harmless = runbook.nouns | VAGUE | {"computer", "network", "browser", "screen", stem("empresa"), stem("company")}
    nouns = [term for term in clause.terms if term.kind not in ("det", "prep")]
    pairs = [*zip(nouns, nouns[1:], strict=False), *zip(nouns[1:], nouns, strict=False)]
    beside = {other.key for own, other in pairs if own.key in runbook.chief and other.kind == "word"}
    return bool((beside | {term.key for term in clause.aside if term.kind == "thing"}) - harmless)


def _is_introduced(mention: Mention, text: str, runbook: Profile, message: Message) -> bool:
    """A plain word or number is a value only after its label ("usuario jperez"), or as a whole answer."""
    if terms(words(mention.value) or ["a"])[0].kind not in ("word", "number"):
        return False
    before = [
        word for word in words(text[max(0, mention.start - 40) : mention.start]) if word not in ("es", "is", "el", "la")
    ]
    if (
        message.part == "comment"
        and len(text) < 80
        and sum(term.kind in ("word", "number") for term in terms(words(text))) == 1
    ):
        return True
    return (
        bool(before)
        and stem(before[-1]) in runbook.labels
        and stem(mention.value.lower()) not in runbook.labels
        and terms(before[-1:])[0].kind in ("thing", "word", "generic", "filler", "people")
    )


def _parameters(
    wanted: dict[str, Param], values: dict[str, list[Mention]], case: Case
) -> tuple[dict[str, str], tuple[str, ...], tuple[Reason, str] | None]:
    params: dict[str, str] = {}
    for name, param in wanted.items():
        distinct = {case.requester} - {""} if param.bind else {each.value for each in values[name]}
        if len(distinct) > 1:
            return {}, (), ("ambiguous", f"{name} could be {' or '.join(sorted(distinct)[:5])}")
        if param.bind and not distinct:
            return {}, (), ("ambiguous", f"the desk gives no requester that fits {name}")
        params |= {name: value for value in distinct}
    return params, tuple(name for name in wanted if name not in params), None


def _without_rivals(ranked: list[Match]) -> list[Match]:
    """Leave one runbook selected at most, and none if the best two are close."""
    tied = len(ranked) > 1 and ranked[1].selected and ranked[0].score - ranked[1].score < MARGIN
    lost = {"selected": False, "why": "another runbook fits as well or better", "objection": "ambiguous"}
    return [each.model_copy(update=lost) if each.selected and (at or tied) else each for at, each in enumerate(ranked)]


def _shown(clause: Clause, reading: _Reading) -> str:
    parts = (
        next(iter(reading.values[term.key].values())).value if term.kind == "value" else term.text
        for term in clause.terms
    )
    return shorten(" ".join(parts), 100)
