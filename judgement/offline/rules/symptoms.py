"""What a runbook's title and symptoms say its fault is, in the terms that cases are read in."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from judgement.offline.rules.clauses import Clause, clauses_in, tokens
from judgement.offline.rules.lexicon import KIN, SERVES, Speller, stem
from shared.project.runbook import Runbook

VAGUE = frozenset({"generic", "doc"})
_DUTIES = frozenset({"print", "send", "receive", "sync", "scan", "call", "start", "stuck"})


def union(sets: Iterable[Iterable[str]]) -> frozenset[str]:
    return frozenset().union(*sets)


@dataclass(frozen=True)
class Symptom:
    nouns: frozenset[str]
    faults: frozenset[str]
    content: frozenset[str]


def content(clauses: list[Clause]) -> frozenset[str]:
    """The meaning of a sentence without its grammar. A denied action is not the action."""
    said = [term for clause in clauses for term in clause.terms]
    return union(
        (
            (term.key for term in said if term.kind in ("action", "number")),
            (term.text[:6] for term in said if term.kind in ("restart", "work", "chore")),
            *(clause.nouns for clause in clauses),
            (f"!{fault}" for clause in clauses for fault in clause.faults),
        )
    )


class FaultProfile:
    def __init__(self, runbook: Runbook, speller: Speller) -> None:
        self.runbook = runbook
        phrases = (runbook.title, *runbook.symptoms)
        self.symptoms = [_symptom(clauses_in(phrase, speller)) for phrase in phrases]
        counts = Counter(noun for symptom in self.symptoms for noun in symptom.nouns)
        specific = {noun: count for noun, count in counts.items() if noun not in VAGUE} or counts
        self.nouns = frozenset(counts)
        self.chief = frozenset(noun for noun, count in specific.items() if count == max(specific.values()))
        """The nouns that it repeats most."""
        self.kin = union(KIN.get(noun, ()) for noun in self.nouns)
        self.named = union(symptom.faults for symptom in self.symptoms)
        """The faults that it names."""
        self.faults = _widened(self.named, self.chief)
        """Those, and the other ways of saying them."""
        if "down" in self.faults:
            self.faults |= {f"not {noun}" for noun in self.nouns if noun not in self.chief}  # "No hay imagen."
        self.stems = frozenset(map(stem, tokens(" ".join(phrases))))
        if "down" in self.faults:  # "El proyector no proyecta."
            self.faults |= {f"not {re.sub('(ad)?or$', '', each)}" for each in self.stems if each.endswith("or")}
        asks = tokens(" ".join(f"{name} {param.ask}" for name, param in runbook.params.items()))
        self.labels = self.stems.union(map(stem, asks))
        """Words that may introduce a parameter's value."""
        self.names_its_target = any(not param.bind for param in runbook.params.values())
        self.acts_on_requester = any(param.bind for param in runbook.params.values())

    def uses(self, phrase: str) -> bool:
        return all(stem(word) in self.stems for word in phrase.split())


def _symptom(clauses: list[Clause]) -> Symptom:
    return Symptom(union(each.nouns for each in clauses), union(each.faults for each in clauses), content(clauses))


def _widened(named: frozenset[str], chief: frozenset[str]) -> frozenset[str]:
    faults = set(named) - {"trouble"}
    served = union(SERVES.get(noun, ()) for noun in chief)
    if faults & {"down", "reach"}:
        faults |= {"down", *served}
        if "print" not in faults:  # Failing to connect a printer is a matter of setting it up.
            faults.add("reach")
    if faults & {"print", "send", "stuck"}:
        faults |= {"out", "stuck"} | (served & {"print", "send"})
    # "No funciona" can mean that a thing has stopped doing its job, but hardly that it is full or locked.
    stopped = faults & _DUTIES or any(each.startswith("not ") for each in faults)
    if stopped and not faults & {"full", "locked", "expired", "slow"}:
        faults.add("down")
    if any(each.startswith("not ") for each in faults):
        faults.add("out")
    if "login" in faults:
        faults.add("reach")
    return frozenset(faults)
