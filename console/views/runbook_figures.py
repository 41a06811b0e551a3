"""What became of each runbook's cases."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from console.views.case_index import Line


@dataclass
class RunbookFigures:
    cases: int = 0
    resolved: int = 0
    """And not reopened."""
    proved: int = 0
    offered: int = 0
    accepted: int = 0
    reopened: int = 0


def figures_by_runbook(lines: Iterable[Line]) -> defaultdict[str, RunbookFigures]:
    found: defaultdict[str, RunbookFigures] = defaultdict(RunbookFigures)
    for card in (line.card for line in lines if line.card):
        figures = found[card.runbook or ""]
        figures.cases += 1
        figures.resolved += card.state == "resolved"
        figures.proved += card.was_proved
        figures.offered += card.was_offered
        figures.accepted += card.was_accepted
        figures.reopened += card.was_reopened
    return found
