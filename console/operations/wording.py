"""What answered offers and reopened cases have taught the fleet of a desk's wording, for an operator."""

from collections import Counter

from console.operations.actions import Operator
from judgement.offline.feedback import SUSPECT, TRUSTED, LearnedWording
from shared.frozen_model import FrozenModel
from shared.store.connection import Redis
from shared.store.learning import feedback


class RunbookWording(FrozenModel):
    runbook: str
    accepted: int
    declined: int
    reopened: int
    harmless: list[str]
    """The words that no longer raise a doubt."""
    suspect: list[str]
    """Those that now do."""


def read_wording(redis: Redis, runbook: str | None) -> list[RunbookWording]:
    given = [each for each in feedback.read(redis) if runbook in (None, each.runbook)]
    learned, cases = LearnedWording(given), Counter((each.runbook, each.outcome) for each in given)
    return [
        RunbookWording(
            runbook=name,
            accepted=cases[name, "accepted"],
            declined=cases[name, "declined"],
            reopened=cases[name, "reopened"],
            harmless=learned.words(name, TRUSTED),
            suspect=learned.words(name, SUSPECT),
        )
        for name in sorted({each.runbook for each in given})
    ]


def clear_wording(operator: Operator, runbook: str | None) -> int:
    """Returns how many cases' feedback was forgotten."""
    operator.actor.require("clear_traits")
    detail = f"wording: {runbook or '*'}"
    if cases := feedback.forget(operator.fleet.redis, runbook):
        operator.sign("clear_traits", detail=detail)
        operator.record("clear_traits", None, detail)
    return cases
