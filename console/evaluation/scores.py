"""What a replay or a spell in shadow mode found, case by case and added up."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from console.evaluation.results import Action, CaseResult, Cluster
from shared.frozen_model import FrozenModel
from shared.verdict import Usage


class Score(FrozenModel):
    cases: int
    routed: int
    checked: int
    """Routed cases whose true group is known."""
    right: int
    coverage: float | None
    precision: float | None


class EvalReport(FrozenModel):
    format: int = 1
    mode: Literal["replay", "shadow"]
    engine: str
    target: float
    history: int
    """Closed cases that were there to learn from."""
    routing: Score
    curve: tuple[tuple[float, float], ...]
    """Coverage and precision as the threshold falls."""
    group_names: dict[int, str]
    groups: dict[int, Score]
    actions: dict[Action, int]
    runbooks: dict[str, int]
    pack_runbooks: dict[str, int] = {}
    """Of a replay: how many of the history's cases each pack runbook would have taken, installed or not."""
    articles: dict[str, int]
    with_similar: int
    usage: Usage
    clusters: tuple[Cluster, ...]
    trials: tuple[CaseResult, ...]


def _score(cases: Sequence[CaseResult], sent: Sequence[CaseResult]) -> Score:
    """Coverage is of `cases`, and precision is of those `sent`. For one group, the two differ."""
    routed = sum(result.routed is not None for result in cases)
    checked = [
        result.routed == result.actual for result in sent if result.routed is not None and result.actual is not None
    ]
    return Score(
        cases=len(cases),
        routed=routed,
        checked=len(checked),
        right=sum(checked),
        coverage=routed / len(cases) if cases else None,
        precision=sum(checked) / len(checked) if checked else None,
    )


def _curve(results: Sequence[CaseResult]) -> tuple[tuple[float, float], ...]:
    known = [result for result in results if result.actual is not None]
    ranked = sorted((result for result in known if result.guess is not None), key=lambda result: -result.chance)
    points, right, step = [], 0, max(1, len(ranked) // 150)
    for count, result in enumerate(ranked, 1):
        right += result.guess == result.actual
        if count % step == 0 or count == len(ranked):
            points.append((round(count / len(known), 4), round(right / count, 4)))
    return tuple(points)


def _scores_by_group(results: Sequence[CaseResult]) -> dict[int, Score]:
    """The largest group first."""
    sizes = Counter(result.belongs_to for result in results)
    return {
        group: _score(
            cases=[result for result in results if result.belongs_to == group],
            sent=[result for result in results if result.routed == group],
        )
        for group, _ in sizes.most_common()
        if group is not None
    }


def _runbook_counts(results: Sequence[CaseResult], runbooks: Sequence[str]) -> dict[str, int]:
    """How many cases each runbook took, the busiest first."""
    applied = Counter(result.runbook for result in results if result.runbook)
    names = sorted({*runbooks, *applied}, key=lambda name: (-applied[name], name))
    return {name: applied[name] for name in names}


def add_up(
    results: Sequence[CaseResult],
    *,
    mode: Literal["replay", "shadow"],
    engine: str,
    target: float,
    history: int,
    group_names: dict[int, str],
    runbooks: Sequence[str],
) -> EvalReport:
    from console.evaluation.clusters import find_clusters

    # A case that a runbook takes is not handed over, so it says nothing of routing.
    handed = [result for result in results if result.runbook is None]
    return EvalReport(
        mode=mode,
        engine=engine,
        target=target,
        history=history,
        routing=_score(handed, handed),
        curve=_curve(handed),
        group_names=group_names,
        groups=_scores_by_group(handed),
        actions=dict(Counter(result.action for result in results).most_common()),
        runbooks=_runbook_counts(results, runbooks),
        articles=dict(Counter(source for result in results for source in result.sources).most_common(10)),
        with_similar=sum(result.similar > 0 for result in results),
        usage=sum((result.usage for result in results), Usage()),
        clusters=find_clusters([result for result in handed if result.action in ("routed", "unrouted")]),
        trials=tuple(results),
    )
