"""What a replay or a spell in shadow mode found, case by case and added up."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from shared.frozen_model import FrozenModel
from shared.verdict import Usage

Action = Literal["repair", "question", "routed", "unrouted", "people", "manipulation", "failed"]


class Trial(FrozenModel):
    """What the fleet would have done with one case."""

    number: str
    subject: str
    description: str = ""
    action: Action
    runbook: str | None = None
    routed: int | None = None
    """The group that the fleet was sure of."""
    guess: int | None = None
    chance: float = 0.0
    """The router's first candidate and its chance, sure or not."""
    actual: int | None = None
    """The group in which people closed the case, if they have."""
    sources: tuple[str, ...] = ()
    similar: int = 0
    usage: Usage = Usage()

    @property
    def misrouted(self) -> bool:
        return None not in (self.routed, self.actual) and self.routed != self.actual


class Score(FrozenModel):
    cases: int
    routed: int
    checked: int
    """Routed cases whose true group is known."""
    right: int
    coverage: float | None
    precision: float | None


class Cluster(FrozenModel):
    """Cases that read alike, and that no runbook took."""

    words: tuple[str, ...]
    cases: int
    examples: tuple[tuple[str, str], ...]
    """Numbers and subjects."""


class Findings(FrozenModel):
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
    articles: dict[str, int]
    with_similar: int
    usage: Usage
    clusters: tuple[Cluster, ...]
    trials: tuple[Trial, ...]


def _score(cases: Sequence[Trial], sent: Sequence[Trial]) -> Score:
    """Coverage is of `cases`, and precision is of those `sent`. For one group, the two differ."""
    routed = sum(trial.routed is not None for trial in cases)
    checked = [trial.routed == trial.actual for trial in sent if trial.routed is not None and trial.actual is not None]
    return Score(
        cases=len(cases),
        routed=routed,
        checked=len(checked),
        right=sum(checked),
        coverage=routed / len(cases) if cases else None,
        precision=sum(checked) / len(checked) if checked else None,
    )


def _curve(trials: Sequence[Trial]) -> tuple[tuple[float, float], ...]:
    known = [trial for trial in trials if trial.actual is not None]
    ranked = sorted((trial for trial in known if trial.guess is not None), key=lambda trial: -trial.chance)
    points, right, step = [], 0, max(1, len(ranked) // 150)
    for count, trial in enumerate(ranked, 1):
        right += trial.guess == trial.actual
        if count % step == 0 or count == len(ranked):
            points.append((round(count / len(known), 4), round(right / count, 4)))
    return tuple(points)


def add_up(
    trials: Sequence[Trial],
    *,
    mode: Literal["replay", "shadow"],
    engine: str,
    target: float,
    history: int,
    group_names: dict[int, str],
    runbooks: Sequence[str],
) -> Findings:
    from console.evaluation.clusters import find_clusters

    # A case that a runbook takes is not handed over, so it says nothing of routing.
    handed = [trial for trial in trials if trial.runbook is None]
    sizes = Counter(trial.routed if trial.actual is None else trial.actual for trial in handed)
    applied = Counter(trial.runbook for trial in trials if trial.runbook)
    return Findings(
        mode=mode,
        engine=engine,
        target=target,
        history=history,
        routing=_score(handed, handed),
        curve=_curve(handed),
        group_names=group_names,
        groups={
            group: _score(
                [trial for trial in handed if (trial.routed if trial.actual is None else trial.actual) == group],
                [trial for trial in handed if trial.routed == group],
            )
            for group, _ in sizes.most_common()
            if group is not None
        },
        actions=dict(Counter(trial.action for trial in trials).most_common()),
        runbooks={name: applied[name] for name in sorted({*runbooks, *applied}, key=lambda n: (-applied[n], n))},
        articles=dict(Counter(source for trial in trials for source in trial.sources).most_common(10)),
        with_similar=sum(trial.similar > 0 for trial in trials),
        usage=Usage(**{name: sum(getattr(trial.usage, name) for trial in trials) for name in Usage.model_fields}),
        clusters=find_clusters([trial for trial in handed if trial.action in ("routed", "unrouted")]),
        trials=tuple(trials),
    )
