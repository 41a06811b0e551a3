"""How much of a desk's history the directory pack's runbooks would have taken, even before it is added."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from console.evaluation.runbook_file import outcome_of
from console.evaluation.runbook_test import offline_judge
from shared.case import Case
from shared.project.runbook import Runbook, load_runbooks

PACKS = Path(__file__).parents[1] / "packs"


def pack_counts(cases: Iterable[Case], own: Mapping[str, Runbook]) -> dict[str, int]:
    """Cases by pack runbook, the busiest first. The project's edited copy of one stands in for the pack's."""
    shipped = load_runbooks(PACKS / "directory/runbooks")
    judge = offline_judge({name: own.get(name, each) for name, each in shipped.items()})
    taken = Counter(outcome_of(judge, case).taken_by for case in cases)
    return {name: taken[name] for name in sorted(shipped, key=lambda name: (-taken[name], name))}
