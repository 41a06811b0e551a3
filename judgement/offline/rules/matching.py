"""Going through a case, oldest message first, for what it reports and what objects to one runbook."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from judgement.mail.messages import Message
from judgement.offline.rules.clauses import Clause
from judgement.offline.rules.context import role_in_a_list, role_of_good_news, role_of_remark
from judgement.offline.rules.fault_reports import role_of_fault_report
from judgement.offline.rules.parsed_case import ParsedCase
from judgement.offline.rules.requests import asks_for_more, asks_for_work, holds_back
from judgement.offline.rules.roles import Line, Role
from judgement.offline.rules.symptoms import FaultProfile, content, union
from judgement.offline.rules.topic import KNOCK_ON, Topic
from judgement.offline.rules.unknown_words import has_unknown_words, names_in
from shared.verdict import Reason

_OBJECTS = (Role.OTHER_FAULT, Role.WORK, Role.ASKS, Role.HOLDS, Role.CHANGED)
_LETS_PASS = (Role.REPORT, Role.CONTEXT, Role.UNKNOWN, Role.ELSEWHERE)


@dataclass
class Findings:
    reports: list[Clause] = field(default_factory=list)
    relevant: list[Clause] = field(default_factory=list)
    """Every clause but those about something that works."""
    objection: tuple[Reason, str] | None = None
    gone: Line | None = None
    """What says that the fault is not happening, unless a later report has overtaken it."""
    forbidden: bool = False
    holds: bool = False
    """Something asks not to act."""
    strays: bool = False
    """A clause complains of, or asks for, something that is not the runbook's."""
    likeness: float = 0.0
    """The largest share of one symptom that one sentence repeats."""


def find(profile: FaultProfile, parsed_case: ParsedCase) -> Findings:
    topic = Topic(profile, parsed_case.terms_for(profile.runbook.name))
    found = Findings()
    left: list[Line] = []
    described = union(clause.nouns for sentence in parsed_case.messages[1][1] for clause in sentence)
    for message, sentences in parsed_case.messages:
        lines: list[Line] = []
        for sentence in sentences:
            said = content(sentence)
            shares = [len(said & each.content) / max(2, len(each.content)) for each in profile.symptoms]
            found.likeness = max(found.likeness, *shares)
            quoted = any(
                share == 1 and each.faults <= {"trouble"}
                for share, each in zip(shares[1:], profile.symptoms[1:], strict=True)
            )
            for clause in sentence:
                role = _role(clause, topic, lines[-1] if lines else None)
                if message.part == "subject" and role is Role.OTHER_FAULT and _is_a_heading(clause, topic, described):
                    role = Role.CONTEXT
                lines.append(Line(clause, _as_quotation(clause, role) if quoted else role))
        lines = _with_other_targets(_brought_up_to_date(lines), found, profile, parsed_case)
        _weigh(message, lines, found, parsed_case)
        found.strays |= any(role in _OBJECTS and not topic.is_subject(clause) for clause, role in lines)
        left += _not_understood(message, lines, topic)
    if left and not found.objection:
        found.objection = "ambiguous", why(left[0], parsed_case)
    if found.reports and _only_an_old_subject_reports(found, parsed_case):
        found.objection = found.objection or ("ambiguous", "only the subject of an earlier mail reports the fault")
    found.forbidden |= bool(found.gone and found.gone.role is Role.OVER)
    return found


def _only_an_old_subject_reports(found: Findings, parsed_case: ParsedCase) -> bool:
    """A reply keeps its "RE:" subject long after the fault has gone."""
    (subject, sentences), *rest = parsed_case.messages
    if not re.match(r"(?i)\W*re ?:", subject.text):
        return False
    in_subject = {id(clause) for sentence in sentences for clause in sentence}
    goes_on = any(clause.says("still") for _, said in rest for sentence in said for clause in sentence)
    return not goes_on and all(id(clause) in in_subject for clause in found.reports)


def why(line: Line, parsed_case: ParsedCase) -> str:
    return f'"{parsed_case.shown(line.clause)}" {line.role.value}'


def _role(clause: Clause, topic: Topic, before: Line | None) -> Role:
    if holds_back(clause, topic):
        return Role.HOLDS
    if clause.says("something_changed") or clause.says("in_hand"):
        return Role.CHANGED
    if asks_for_work(clause, topic):
        return Role.WORK
    if asks_for_more(clause, topic):
        return Role.ASKS
    if clause.faults:
        role = role_of_fault_report(clause, topic, before)
    elif clause.works or clause.denied:
        role = role_of_good_news(clause, topic)
    else:
        role = role_in_a_list(clause, topic, before) or role_of_remark(clause, topic)
    return Role.OTHER_FAULT if _undercuts_report(Line(clause, role), topic, before) else role


def _undercuts_report(line: Line, topic: Topic, before: Line | None) -> bool:
    clause, role = line
    report = before.clause if before and before.role is Role.REPORT else None
    if report and clause.joint == "because" and role is not Role.REPORT and not report.kinds & {"mend", "chat"}:
        # "No imprime porque…": the writer knows of a cause, and it is not the runbook's.
        return not clause.faults or not clause.faults <= topic.profile.faults | KNOCK_ON
    # "…, pero ya me acordé" takes a report back in words of its own.
    return role is Role.UNKNOWN and ("already" in clause.kinds or (report is not None and clause.joint == "but"))


def _is_a_heading(clause: Clause, topic: Topic, described: frozenset[str]) -> bool:
    """A subject such as "ERP caído" only heads a description, which is judged by itself, that says more of it."""
    return (
        bool(described)
        and clause.faults <= KNOCK_ON
        and topic.foreign(clause.terms) <= described
        and not topic.is_named(clause)
    )


def _as_quotation(clause: Clause, role: Role) -> Role:
    """A symptom in words that the lexicon does not know as a fault still matches when it is repeated."""
    if role in (Role.UNKNOWN, Role.CONTEXT) and not (clause.denied or clause.supposed or clause.kinds & {"neg", "if"}):
        return Role.UNREAL if clause.past else Role.REPORT
    return role


def _brought_up_to_date(lines: list[Line]) -> list[Line]:
    """In "ayer dejó de imprimir y sigue igual", the past fault is a present one."""
    still = [
        at
        for at, (clause, role) in enumerate(lines)
        if role is Role.CONTEXT and clause.says("still") and not clause.works and not clause.core
    ]
    return [
        Line(
            clause, Role.REPORT if role is Role.UNREAL and not clause.supposed and at < max(still, default=0) else role
        )
        for at, (clause, role) in enumerate(lines)
    ]


def _with_other_targets(
    lines: list[Line], found: Findings, profile: FaultProfile, parsed_case: ParsedCase
) -> list[Line]:
    """In "la IMP-0042 no imprime; la IMP-0043 sí imprime", what works is another printer."""

    def targets(clauses: list[Clause]) -> set[str]:
        return {each.value for each in parsed_case.mentions(clauses, profile.runbook.name)}

    for at, ((before, role), (clause, news)) in enumerate(list(pairwise(lines))):
        if (
            news is Role.OVER
            and role is Role.CONTEXT
            and clause.terms[0].text in ("que", "which")
            and targets([before])
        ):
            lines[at : at + 2] = (
                Line(before, Role.ELSEWHERE),
                Line(clause, Role.ELSEWHERE),
            )  # "…a la IMP-0043, que sí va."
    faulty = targets([*found.relevant, *(clause for clause, role in lines if role not in (Role.OVER, Role.ELSEWHERE))])
    settled = []
    for clause, role in lines:
        named = targets([clause])
        if role is Role.OVER and named and faulty and not named & faulty:
            role = Role.OTHER_FAULT if any(term.kind == "word" for term in clause.core) else Role.ELSEWHERE
        elif role is Role.ELSEWHERE and clause.works and named & faulty:
            role = Role.OVER
        settled.append(Line(clause, role))
    return settled


def _not_understood(message: Message, lines: list[Line], topic: Topic) -> list[Line]:
    if message.part == "subject" and all(clause.verbless and clause.joint != "and" for clause, _ in lines):
        # A heading such as "Impresora Logística" says nothing that could be a second matter.
        lines = [line for line in lines if not topic.is_named(line.clause)]
    names = names_in(message.text)
    return [
        Line(line.clause, Role.UNEXPLAINED)
        for before, line in zip([None, *lines], lines, strict=False)
        if line.role in _LETS_PASS and has_unknown_words(line, topic, names, before)
    ]


def _says_something_new(clause: Clause) -> bool:
    """A comment is held to a higher standard than a description, since people come back when something has changed."""
    if clause.faults or "value" in clause.kinds:
        return False
    unknown = sum(term.kind == "word" for term in clause.core)
    routine = clause.kinds & {"chat", "now", "wants", "tried", "mend", "have", "people"} and "was" not in clause.kinds
    return unknown > (2 if routine else 0)


def _weigh(message: Message, lines: list[Line], found: Findings, parsed_case: ParsedCase) -> None:
    roles = {line.role for line in lines}
    # Everyday words are context around a report. Alone, they may mean anything.
    strict = message.part == "comment" or (message.part == "description" and Role.REPORT not in roles)
    gone_here = False
    for line in lines:
        if message.part == "comment" and line.role is Role.CONTEXT and _says_something_new(line.clause):
            line = Line(line.clause, Role.UNKNOWN)
        clause, role = line
        found.holds |= role is Role.HOLDS
        found.forbidden |= role in (Role.HOLDS, Role.WORK)
        if not found.objection and (role in _OBJECTS or (strict and role is Role.UNKNOWN)):
            found.objection = "ambiguous" if role is Role.UNKNOWN else "asks_more", why(line, parsed_case)
        if role is Role.OVER or (role is Role.UNREAL and Role.REPORT not in roles and message.part != "subject"):
            found.gone, gone_here = line, True
        if role is Role.REPORT:
            found.reports.append(clause)
            if not gone_here or clause.joint == "but" or "now" in clause.kinds:
                found.gone = None
        if role is not Role.ELSEWHERE:
            found.relevant.append(clause)
    if strict and message.part == "description" and message.quoted:
        found.objection = found.objection or ("ambiguous", "the details are in quoted mail")
