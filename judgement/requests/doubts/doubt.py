"""Words that keep a request from going ahead, and what they are taken for."""

from typing import NamedTuple, Self

from judgement.requests.changes import Change
from judgement.requests.intents import Intent
from judgement.requests.roles import Role
from shared.text.plain import shorten
from shared.verdict import Reason

LONGEST_EXCERPT = 200
PLAIN = 0.6
"""At these odds a clause is plainly what the classifier takes it for."""
SUSPECT = 0.3
"""The odds that are enough for a clause whose place or whose words already hint at another matter."""
STOPS = (Role.HOLD, Role.PAST, Role.QUESTION, Role.ALARM)
MORE_WORK = {each.role for each in Change}


class Doubt(NamedTuple):
    words: str
    role: Role
    is_plain: bool

    @classmethod
    def of(cls, intent: Intent, role: Role = Role.CONTEXT, *, is_plain: bool = False) -> Self:
        """With no `role`, the clause is merely unexplained."""
        return cls(shorten(intent.clause.text, LONGEST_EXCERPT), role, is_plain)

    @property
    def is_more_work(self) -> bool:
        return self.role in MORE_WORK

    @property
    def is_a_stop(self) -> bool:
        return self.role in STOPS


class StoppedError(Exception):
    """The case is plainly no request for the runbook, so it is not even offered."""

    def __init__(self, reason: Reason, why: str) -> None:
        super().__init__(why)
        self.reason, self.why = reason, why
