"""Reducing a case to what it could have in common with other reports of one outage."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from judgement.mail.replies import own_words
from shared.case import Case
from shared.store.cases.look_alikes import FaultReport
from shared.text.normalize import words
from shared.text.terms import OF_ANY_CASE, terms

OPENING = 300
"""People name what is down at the start. Further on are stories and signatures, which many cases share."""
LONGEST_SUBJECT = 80
TAGGED_CODE = re.compile(r"\b[a-z]{2,}(?:[-_][a-z]+)*[-_]\d+\b", re.IGNORECASE)
ANY_CODE = re.compile(r"\b[a-z]{2,}(?:[-_][a-z]+)*[-_]?\d+\b", re.IGNORECASE)


class Vocabulary(NamedTuple):
    fault: re.Pattern[str]
    personal: frozenset[str]
    devices: frozenset[str]
    general: frozenset[str]


def fault_report(case: Case, now: float) -> FaultReport | None:
    """None for a request, for one person's own trouble, and for a case that names nothing that others could share."""
    known, text = vocabulary(), f"{case.subject}\n{own_words(case.description)[:OPENING]}"
    said = words(text)
    if case.type == "Requerimiento" or not known.fault.search(" ".join(said)) or known.personal.intersection(said):
        return None
    is_one_of_many = bool(TAGGED_CODE.search(text) or known.devices.intersection(terms(case.subject)))
    topics = _codes(text) if is_one_of_many else _topics(text)
    if not topics:
        return None
    return FaultReport(
        case=case.number,
        subject=case.subject[:LONGEST_SUBJECT],
        requester=case.requester.casefold() or case.number,
        filed=case.created or now,
        seen=now,
        topics=topics,
        headline=topics if is_one_of_many else _topics(case.subject),
    )


def names_something(text: str) -> bool:
    """Whether it says more than "help, it does not work"."""
    return bool(_named(text))


def _codes(text: str) -> frozenset[str]:
    return frozenset(re.sub("[-_]", "", code).lower() for code in ANY_CODE.findall(text))


def _topics(text: str) -> frozenset[str]:
    return _named(text) - vocabulary().devices


def _named(text: str) -> frozenset[str]:
    known = vocabulary()
    named = terms(known.fault.sub(" ", " ".join(words(text))))
    return frozenset(each for each in named if not each.isdecimal()) - known.general - OF_ANY_CASE


@cache
def vocabulary() -> Vocabulary:
    lists = tomllib.loads((files("judgement.outages") / "words.toml").read_text(encoding="utf-8"))
    faults = "|".join(each.strip().replace("*", r"\w*") for each in lists["faults"].split(","))
    return Vocabulary(
        fault=re.compile(rf"\b(?:{faults})\b"),
        personal=frozenset(words(lists["personal"])),
        devices=frozenset(terms(lists["devices"])),
        general=frozenset(terms(lists["general"])),
    )
