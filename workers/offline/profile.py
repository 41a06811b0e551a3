"""What a runbook's title and symptoms say its fault is, in the terms that cases are read in."""

from collections import Counter
from dataclasses import dataclass

from shared.runbook import Runbook
from workers.offline.clauses import Clause, sentences, words
from workers.offline.lexicon import SERVES, Speller, stem

VAGUE = frozenset({"generic", "doc"})
LINKS = frozenset({"vpn", "wifi", "internet", "network", "dns"})
"""When one of these is down, so is everything behind it."""


@dataclass(frozen=True)
class Symptom:
    nouns: frozenset[str]
    faults: frozenset[str]
    content: frozenset[str]


@dataclass(frozen=True)
class Profile:
    runbook: Runbook
    symptoms: tuple[Symptom, ...]
    nouns: frozenset[str]
    chief: frozenset[str]
    """The nouns that it repeats most."""
    labels: frozenset[str]
    """Words that introduce a parameter's value."""
    named: frozenset[str]
    """The faults that it names."""
    faults: frozenset[str]
    """Those, and the other ways of saying them."""
    wording: str

    @property
    def names_its_target(self) -> bool:
        return any(not param.bind for param in self.runbook.params.values())


def content(clauses: list[Clause]) -> frozenset[str]:
    """The meaning of a sentence without its grammar. A denied action is not the action."""
    said = {term.key for clause in clauses for term in clause.terms if term.kind in ("action", "number")}
    return frozenset(said.union(*(clause.nouns | {f"!{fault}" for fault in clause.faults} for clause in clauses)))


def profile(runbook: Runbook, speller: Speller) -> Profile:
    symptoms = []
    for phrase in (runbook.title, *runbook.symptoms):
        clauses = [clause for sentence in sentences(phrase, speller) for clause in sentence]
        nouns = frozenset().union(*(clause.nouns for clause in clauses))
        symptoms.append(Symptom(nouns, frozenset().union(*(clause.faults for clause in clauses)), content(clauses)))
    counts = Counter(noun for symptom in symptoms for noun in symptom.nouns)
    specific = {noun: count for noun, count in counts.items() if noun not in VAGUE} or counts
    chief = frozenset(noun for noun, count in specific.items() if count == max(specific.values()))
    named = frozenset().union(*(symptom.faults for symptom in symptoms))
    introductions = " ".join(f"{name} {param.ask}" for name, param in runbook.params.items())
    wording = " ".join(words(" ".join((runbook.title, *runbook.symptoms))))
    labels = {stem(word) for word in words(f"{introductions} {wording}") if len(word) > 3}
    return Profile(
        runbook, tuple(symptoms), frozenset(counts), chief, frozenset(labels), named, _widened(named, chief), wording
    )


def _widened(named: frozenset[str], chief: frozenset[str]) -> frozenset[str]:
    faults = set(named) - {"trouble"}
    served = frozenset().union(*(SERVES.get(noun, ()) for noun in chief))
    if faults & {"down", "reach"}:
        faults |= {"down", *served}
        if "print" not in faults:  # Failing to connect a printer is a matter of setting it up.
            faults.add("reach")
    if faults & {"print", "send", "stuck"}:
        faults |= {"out", "stuck"} | (served & {"print", "send"})
    if faults & {"print", "send", "receive", "sync", "scan", "call", "start"} or any(" " in each for each in faults):
        if not faults & {"full", "locked", "expired", "slow"}:
            faults.add("down")
    if "login" in faults:
        faults.add("reach")
    return frozenset(faults)
