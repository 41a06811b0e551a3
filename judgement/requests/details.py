"""Who, what and when, as one message gives them for one runbook."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from judgement.requests.changes import Change
from judgement.requests.intents import SURE, Intent, Mood
from judgement.requests.message import ReadMessage
from judgement.requests.people.clause import People, people_in, teams_joined
from judgement.requests.people.names import distinct, is_whole, runs_in
from judgement.requests.people.story import find_in_story
from judgement.requests.roles import Role
from judgement.requests.slots import Slots
from judgement.requests.text.clauses import TokenClause, clauses_of
from judgement.requests.text.forms import Field
from judgement.requests.text.tokens import TokenShape, tags_of, tokenize
from judgement.requests.text.vocabulary import VERBS, Language, Slot, Tag
from judgement.requests.timing import Day, Timing
from shared.text.normalize import fold

_BETWEEN_VALUES = re.compile(r"\s*(?:[;\n]|,|\s(?:y|e|and|&)\s)[\s*•-]*")
_BEFORE_A_VALUE = (Tag.LINK, Tag.OF, Tag.THEM, Tag.DET)
_DATES = (Slot.START, Slot.LAST_DAY, Slot.END)


class Days(NamedTuple):
    written: date | None
    filed: date | None


@dataclass
class Details:
    people: People = field(default_factory=People)
    groups: list[str] = field(default_factory=list)
    level: str | None = None
    start: Day = field(default_factory=Day)
    end: Day = field(default_factory=Day)
    texts: dict[Slot, str] = field(default_factory=dict)
    labelled: dict[str, str] = field(default_factory=dict)
    """By parameter, the fields that only the runbook's labels explain."""
    is_tangled: bool = False
    """It wants different things for different people, or at different levels, which is more than one plan."""


def details_of(message: ReadMessage, asking: Sequence[Intent], change: Change, slots: Slots, days: Days) -> Details:
    """`asking` are the clauses of `message` that ask for the runbook."""
    details, timing = Details(), Timing(change, days.written, days.filed)
    _read_prose(details, [each for each in message.intents if not each.in_subject], asking, change)
    heading = Details()
    _read_prose(heading, [each for each in message.intents if each.in_subject], asking, change)
    _fill_from_heading(details, heading, heading_asks=any(each.in_subject for each in asking))
    full_names = [run.words for each in message.intents for run in runs_in(each.clause) if run.is_full_name]
    details.people.named = distinct(_in_full(each, full_names) for each in details.people.named)
    for intent in sorted(message.intents, key=lambda each: each.in_subject):
        if not (intent.in_subject and timing.start.is_stated):
            timing.read(
                intent, in_request=intent in asking and intent.mood in (Mood.ASKS, Mood.MENTIONS, Mood.WITHDRAWS)
            )
        _read_profile(details, intent.clause)
    _read_fields(details, message, slots, timing)
    timing.finish()
    details.start, details.end = timing.start, timing.end
    return details


def _read_prose(details: Details, intents: Sequence[Intent], asking: Sequence[Intent], change: Change) -> None:
    requests, others = [each for each in intents if each in asking], [each for each in intents if each not in asking]
    _read_requests(details, requests, change)
    context = [each for each in others if _is_story(each)]
    told = distinct(words for each in context for words in _wanted_groups(each.clause))
    told = [each for each in told if not each.islower()] or told  # In a story, "la carpeta esa" is no second one.
    if told and all(each.islower() for each in details.people.places) and details.groups == details.people.places:
        details.groups, details.people.places = told, []
    if details.level is None:
        levels = (level for each in others if _may_give_a_level(each.clause) for level in _levels(each.clause))
        details.level = max(levels, default=None)
    if change in (Change.UNLOCK, Change.RESET, Change.CREATE):
        logins = (each.clause for each in others if each.clause.has(Tag.ENTER))
        details.people.foreign = details.people.foreign or any(people_in(each, change).foreign for each in logins)
    if not details.people.named:
        find_in_story(details.people, context, requests, change)
    # The "Power BI" of one sentence is the "licencia de Power BI" of the next.
    groups = details.groups
    details.groups = [one for one in groups if not any(fold(other).endswith(f" {fold(one)}") for other in groups)]


def _may_give_a_level(clause: TokenClause) -> bool:
    """As "con lectura alcanza" does, and unlike "nunca llego a leer los libros del club"."""
    return not clause.groups and (clause.has(Tag.ACCESS) or sum(each.is_unlisted for each in clause.tokens) <= 2)


def _fill_from_heading(details: Details, heading: Details, *, heading_asks: bool) -> None:
    """A subject is written in haste, so it gives only what the body leaves out."""
    people, headed = details.people, heading.people
    headed_groups = [each for each in heading.groups if each.split()[-1].istitle()]
    names_others = _are_others(list(filter(is_whole, headed.named)), people.named)
    if heading_asks and (names_others or _are_others(headed_groups, details.groups)):
        details.is_tangled = True
    if not details.groups:
        details.groups, people.places = heading.groups, headed.places
    details.level = details.level or heading.level
    details.is_tangled = details.is_tangled or heading.is_tangled
    people.foreign = people.foreign or headed.foreign
    if people.named or people.is_one_of_several:
        return
    if headed.named and (not people.writer or (heading_asks and any(" " in each for each in headed.named))):
        people.named, people.writer, people.unnamed = headed.named, headed.writer, headed.unnamed
    elif not (people.writer or people.unnamed):
        people.writer, people.unnamed = headed.writer, headed.unnamed and heading_asks


def _are_others(headed: Sequence[str], named: Sequence[str]) -> bool:
    """Whether the subject and the body both give names, and with no word in common."""
    one, other = ({word for each in names for word in core(each)} for names in (headed, named))
    return bool(one and other) and one.isdisjoint(other)


def _in_full(name: str, full_names: Sequence[str]) -> str:
    """The "Carmen" or the "Nico" of one sentence may stand in full in another."""
    words = set(fold(name).split())
    fuller = distinct(each for each in full_names if words < set(fold(each).split()))
    if not fuller and len(words) == 1:
        fuller = distinct(each for each in full_names if fold(each).startswith(fold(name)))
    return fuller[0] if len(fuller) == 1 else name


def _read_requests(details: Details, asking: Sequence[Intent], change: Change) -> None:
    """What is asked for outright comes before what is merely mentioned."""
    parts = [(intent, people_in(intent.clause, change)) for intent in asking]
    if change is Change.CREATE and any(is_whole(name) for _, people in parts for name in people.named):
        for _, people in parts:
            people.named = list(filter(is_whole, people.named))  # Beside a full name, a stray word is no joiner.
    outright = [part for part in parts if part[0].mood is Mood.ASKS and part[0].is_sure]
    for source in (outright, parts):
        groups = [[*_wanted_groups(intent.clause), *people.places] for intent, people in source]
        persons = [people for _, people in source if people.named or people.writer or people.unnamed]
        levels = {level for intent, _ in source for level in _levels(intent.clause)}
        if source is outright:
            named = {frozenset(each.named) for each in persons if each.named or each.writer}
            several_groups = len(distinct(each for group in groups for each in group)) > 1
            # In "quítensela a Olga Prieto y pásensela a Eva Gil" the second name is not one more of the same.
            have_different_parts = change.is_of_a_group and any(each.are_scattered for each in persons)
            details.is_tangled = have_different_parts or (several_groups and (len(named) > 1 or len(levels) > 1))
        people = details.people
        if not details.groups:
            named_groups = [words for intent, _ in source for words in _wanted_groups(intent.clause)]
            people.places = [] if named_groups else [place for _, each in source for place in each.places]
            details.groups = distinct(
                each for group in groups for each in group if named_groups or each in people.places
            )
        details.level = details.level or max(levels, default=None)
        people.foreign = people.foreign or any(each.foreign for _, each in source)
        if not people.named and not (people.writer and not any(each.named for each in persons)):
            people.named = distinct(name for each in persons for name in each.named)
            people.writer = any(
                each.writer and (each.named or not people.named or source is outright) for each in persons
            )
            people.unnamed = any(each.unnamed and (each.named or not people.named) for each in persons)


def _wanted_groups(clause: TokenClause) -> list[str]:
    """All but those after "no" or "excepto"."""
    wanted = []
    for group in clause.groups:
        at = clause.tokens.index(group.tokens[0]) if group.tokens[0] in clause.tokens else 0
        before = [each for each in clause.tokens[max(0, at - 4) : at] if not each.has(Tag.DET, Tag.TO, Tag.OF)]
        if not (before and before[-1].has(Tag.NOT, Tag.EXCEPT, Tag.LIKE)):
            wanted.append(group.words)
    return wanted


def _levels(clause: TokenClause) -> list[str]:
    """One level for each thing asked for: "lectura y escritura" is "write", and "sin escritura" is nothing."""
    levels: list[str] = []
    is_new = True
    for at, token in enumerate(clause.tokens):
        is_denied = any(each.has(Tag.NOT, Tag.NEEDLESS, Tag.EXCEPT) for each in clause.tokens[max(0, at - 2) : at])
        if token.has(Tag.READ, Tag.WRITE) and not is_denied:
            level = "write" if token.has(Tag.WRITE) else "read"
            levels = [*levels, level] if is_new else [*levels[:-1], max(levels[-1], level)]
            is_new = False
        elif any(token is group.tokens[-1] for group in clause.groups):
            is_new = True
    return levels


def _is_story(intent: Intent) -> bool:
    """The names in a clause that asks for other work are that work's."""
    asks_for_other_work = intent.change is Change.OTHER and intent.chance(Role.WORK) >= SURE
    return not asks_for_other_work


def _read_profile(details: Details, clause: TokenClause) -> None:
    """A joiner's manager, department and job."""
    if clause.has(Tag.APPROVAL):
        return
    for run in teams_joined(clause):
        details.texts.setdefault(Slot.DEPARTMENT, run.words)
    for run in runs_in(clause):
        lead = [each for each in run.before if not each.has(*_BEFORE_A_VALUE) and each.text not in ":,"]
        if not lead:
            continue
        if lead[0].has(Tag.BOSS) and (run.is_full_name or run.is_account):
            details.texts.setdefault(Slot.MANAGER, run.words)
        elif lead[0].has(Tag.DEPARTMENT):
            details.texts.setdefault(Slot.DEPARTMENT, run.words)
        elif lead[0].has(Tag.JOB) and run.tokens[0].is_capitalised:
            details.texts.setdefault(Slot.JOB, run.words)


def _read_fields(details: Details, message: ReadMessage, slots: Slots, timing: Timing) -> None:
    """A form's fields overrule its prose."""
    by_slot: dict[Slot, list[Field]] = defaultdict(list)
    for each in message.fields:
        if slot := slots.slot_for(each.label):
            by_slot[slot].append(each)
        elif each.label in slots.labels:
            details.labelled[slots.labels[each.label]] = each.value
    for slot in _DATES:
        for each in by_slot[slot]:
            timing.read_field(slot, clauses_of(each.value, message.language))
    for slot in (Slot.GIVEN_NAME, Slot.SURNAME, Slot.MANAGER, Slot.DEPARTMENT, Slot.JOB):
        values = distinct(_without_aside(each.value) for each in by_slot[slot])
        details.texts |= {slot: values[0]} if values else {}
        details.is_tangled = details.is_tangled or (len(values) > 1 and slot in (Slot.GIVEN_NAME, Slot.SURNAME))
    if by_slot[Slot.GROUP]:
        groups = (words for each in by_slot[Slot.GROUP] for words in _groups_in_field(each, message.language))
        details.groups = distinct(groups) or details.groups
    levels = {level for each in by_slot[Slot.LEVEL] for clause in clauses_of(each.value) for level in _levels(clause)}
    details.level = max(levels, default=details.level)
    if people := _people_in_fields(by_slot[Slot.PERSON], details.texts):
        details.people = people
    elif message.is_form and not (details.people.named or details.people.writer):
        details.people.unnamed = True
    rows = [len({each.value for each in by_slot[slot]}) > 1 for slot in (Slot.GROUP, Slot.LEVEL)]
    has_rows_of_people = len(by_slot[Slot.PERSON]) > 1 and len(details.people.named) > 1
    details.is_tangled = details.is_tangled or (has_rows_of_people and any(rows)) or all(rows)


def _people_in_fields(fields: Sequence[Field], texts: dict[Slot, str]) -> People | None:
    """Where a form gives a name and an account too, they are one person, and the account is the surer."""
    by_label: dict[str, list[str]] = defaultdict(list)
    for each in fields:
        by_label[each.label] += split_names(_without_aside(each.value))
    lists = [names for names in by_label.values() if names]
    if not lists and Slot.GIVEN_NAME in texts:
        lists = [[" ".join(texts[slot] for slot in (Slot.GIVEN_NAME, Slot.SURNAME) if slot in texts)]]
    if not lists:
        return None
    people = People()
    for name in next((names for names in lists if " " not in names[0]), lists[0]):
        tokens, _ = tokenize(name)
        if all(each.has(Tag.ME, Tag.I, Tag.LIKE, Tag.MY, Tag.ACCOUNT) for each in tokens):
            people.writer = True
        elif any(each.is_unlisted for each in tokens) and not tokens[0].has(Tag.MY, Tag.DET):
            people.named.append(name)
        else:
            people.unnamed = True
    return people


def split_names(value: str) -> list[str]:
    """ "Vega, Luis" is one person, and "Luis Vega, Ana Ruiz" two."""
    names = [each.strip(" .-*•") for each in _BETWEEN_VALUES.split(value) if each.strip(" .-*•")]
    is_inverted = value.count(",") == 1 and len(names) == 2 and names[1].isalpha() and names[1].istitle()
    return [value] if is_inverted else names


def _groups_in_field(found: Field, language: Language | None) -> list[str]:
    clauses = clauses_of(found.value, language)
    has_paths = any(token.shape is TokenShape.PATH for clause in clauses for token in clause.tokens)
    if has_paths or any(clause.groups and clause.has(*VERBS, Tag.WANT, Tag.PLEASE, Tag.ACCESS) for clause in clauses):
        return [words for clause in clauses for words in _wanted_groups(clause)]
    names = [each.strip(" .-*•") for each in _BETWEEN_VALUES.split(found.value)]
    if any(len(each.split()) > 6 for each in names) or any(clause.has(Tag.LIKE) for clause in clauses):
        return []
    # "Carpeta: Ventas" and "Lista: Ventas" are two groups, so the label stays with a bare name.
    says_kind = bool(tags_of(tokenize(found.label)[0]) & {Tag.RESOURCE, Tag.LICENCE})
    return [f"{found.label} {each}" if says_kind and _is_bare(each) else each for each in names if each]


def _is_bare(name: str) -> bool:
    return all(each.shape is TokenShape.WORD and not each.has(Tag.RESOURCE, Tag.LICENCE) for each in tokenize(name)[0])


def _without_aside(value: str) -> str:
    return re.sub(r"\s*\([^)]*\)?", "", value).strip(" .,")


def core(words: str) -> frozenset[str]:
    """The words that tell one name from another: "la carpeta de Compras" and "J:\\Compras" are both {"compras"}."""
    tokens = [
        each for each in tokenize(words)[0] if not each.has(Tag.RESOURCE, Tag.LICENCE, Tag.QUALIFIER, Tag.OF, Tag.DET)
    ]
    return frozenset(word for each in tokens for word in re.findall(r"[a-z0-9]{2,}|\b\d\b", each.plain)) - {"de"}
