"""From what a case says to a runbook's parameters, and those that have to be asked for."""

from datetime import date
from typing import NamedTuple

from judgement.parameters import mentions
from judgement.requests.changes import Change
from judgement.requests.details import Details, split_names
from judgement.requests.slots import Slots
from judgement.requests.text.vocabulary import Slot
from judgement.requests.timing import Day
from shared.project.runbook import MAX_PARTS, Param, Runbook
from shared.text.redaction import REDACTED

Value = str | list[str]
_UNCLEAR: list[str] = []
"""Stands for a value that the case speaks of without giving it. No default replaces that."""


class Filled(NamedTuple):
    params: dict[str, Value]
    missing: tuple[str, ...]
    doubt: str | None
    """Why no question would make it one plan."""


class Facts(NamedTuple):
    requester: str
    filed: date | None
    own_words: str


def fill(runbook: Runbook, slots: Slots, change: Change, details: Details, facts: Facts) -> Filled:
    by_slot = _by_slot(details, change, facts)
    slot_of = {name: slot for slot, name in slots.params.items()}
    params: dict[str, Value] = {}
    missing: list[str] = []
    doubt = _doubt(details, slots, facts)
    for name, param in runbook.params.items():
        found = by_slot.get(slot_of[name]) if name in slot_of else _by_label_or_pattern(name, param, details, facts)
        if found is None and (param.default or param.bind):
            found = [facts.requester] if facts.requester else _UNCLEAR
        if found is None and param.optional:
            continue
        values = [param.canonical(each) for each in found or () if REDACTED not in each]
        if not values or not all(values):
            missing.append(name)
            doubt = doubt or (None if param.ask else f"{name} is unclear, and the runbook has no question for it")
        elif param.many:
            params[name] = list(filter(None, values))
        else:
            params[name] = values[0] or ""
            doubt = doubt or (f"{name} could be more than one" if len(set(values)) > 1 else None)
    return Filled(params, tuple(missing), doubt)


def _by_slot(details: Details, change: Change, facts: Facts) -> dict[Slot, list[str] | None]:
    values: dict[Slot, list[str] | None] = {slot: [text] for slot, text in _names(details).items()}
    values[Slot.PERSON] = _people(details, change, facts.requester)
    values[Slot.GROUP] = details.groups or None
    values[Slot.LEVEL] = [details.level] if details.level else None
    is_now = facts.filed is not None and details.start.value is not None and details.start.value <= facts.filed
    values[Slot.START] = None if is_now and not details.start.unclear else _day(details.start)
    values[Slot.END] = _day(details.end)
    return values


def _people(details: Details, change: Change, requester: str) -> list[str] | None:
    people = details.people
    if people.unnamed or (people.writer and not requester):
        return _UNCLEAR
    if people.named or people.writer:
        return [*([requester] if people.writer else []), *people.named]
    # "Quitar el acceso a Compras" is seldom about its writer.
    return _UNCLEAR if change.takes_away else None


def _names(details: Details) -> dict[Slot, str]:
    """The texts, with a joiner's whole name cut into a given name and a surname."""
    texts = details.texts
    whole = texts.get(Slot.GIVEN_NAME) if Slot.GIVEN_NAME in texts else next(iter(details.people.named), "")
    if not whole or "@" in whole or (Slot.SURNAME in texts and Slot.GIVEN_NAME in texts):
        return texts
    if Slot.SURNAME in texts:
        return texts | {Slot.GIVEN_NAME: whole.removesuffix(texts[Slot.SURNAME]).strip()}
    if "," in whole:
        surname, _, given = whole.partition(",")
        return texts | {Slot.GIVEN_NAME: given.strip(), Slot.SURNAME: surname.strip()}
    words = whole.split()
    if len(words) == 1:
        return texts | ({Slot.GIVEN_NAME: whole} if whole.isalpha() else {})
    cut = 2 if len(words) > 3 and words[1][0].isupper() and words[2][0].isupper() else 1
    return texts | {Slot.GIVEN_NAME: " ".join(words[:cut]), Slot.SURNAME: " ".join(words[cut:])}


def _day(day: Day) -> list[str] | None:
    if day.unclear:
        return _UNCLEAR
    return [day.value.isoformat()] if day.value else None


def _by_label_or_pattern(name: str, param: Param, details: Details, facts: Facts) -> list[str] | None:
    if param.bind:
        return None
    labelled = details.labelled.get(name)
    if param.type:
        return None if labelled is None else split_names(labelled) if param.many else [labelled]
    return list(dict.fromkeys(each.value for each in mentions(param, labelled or facts.own_words))) or None


def _doubt(details: Details, slots: Slots, facts: Facts) -> str | None:
    people, start = details.people, details.start
    if details.is_tangled:
        return "it asks for different things for different people, or changes them in a way that is not clear"
    if (len(people.named) + people.writer or 1) * len(details.groups) > MAX_PARTS:
        return f"it asks for more than {MAX_PARTS} things"
    if Slot.SURNAME in slots.params and Slot.SURNAME not in details.texts and len(people.named) > 1:
        return "it is for more than one person"
    is_later = start.unclear or (start.value is not None and (facts.filed is None or start.value > facts.filed))
    if is_later and Slot.START not in slots.params:
        return "it is for a later day, and the runbook takes no date"
    return None
