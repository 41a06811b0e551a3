"""Telling a runbook's own things from all the others that a case may name."""

from collections.abc import Iterable

from judgement.offline.rules.clauses import Clause
from judgement.offline.rules.lexicon import Term, stem
from judgement.offline.rules.symptoms import VAGUE, FaultProfile

SETTING = frozenset({"computer", "network", "site", "cable"})
"""Things that people name to say where they are and what they tried."""
CLIENTS = frozenset({"browser", "computer", "mobile", "office"})
VIEWERS = CLIENTS | {"screen"}
KNOCK_ON = frozenset({"trouble", "down", "reach", "out", "appear", "stuck"})
"""Failures that follow from almost any fault. They say nothing new unless they name another thing."""
CHORES = frozenset({"send", "receive", "save", "login", "start", "sync"})
"""Things that people do all day, and say they cannot when anything breaks."""
_GATES = frozenset({"vpn", "wifi", "internet", "network", "dns", "account"})


class Topic:
    def __init__(self, profile: FaultProfile, values: set[str]) -> None:
        """`values` are the terms that stand for this runbook's parameters in the case."""
        self.profile = profile
        self.own = (profile.nouns - VAGUE) | values
        self.is_gate = bool(profile.chief & _GATES)
        """When it fails, so does everything behind it."""
        self.carries_programs = self.is_gate or bool(profile.nouns & {"database", "generic"})

    def foreign(self, nouns: Iterable[Term]) -> set[str]:
        things = (
            term for term in nouns if term.kind in ("thing", "value") and stem(term.text) not in self.profile.labels
        )
        return {term.key for term in things} - self.own - self.profile.kin

    def is_named(self, clause: Clause) -> bool:
        return bool(self.own & clause.nouns)

    def is_subject(self, clause: Clause) -> bool:
        return any(term.key in self.own for term in clause.core)

    def unknown(self, nouns: Iterable[Term]) -> list[Term]:
        return [term for term in nouns if term.kind == "word" and term.key not in self.own]
