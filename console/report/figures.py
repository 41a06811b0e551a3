"""From a month's entries in the ledger to its figures. No Redis or clock in here."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, get_args

from console.evaluation.results import CaseResult, Cluster
from shared.frozen_model import FrozenModel
from shared.gateway.approval_waits import ApprovalOutcome
from shared.settings.report import ReportSettings
from shared.store.report.entries import Asking, Closing, Handling, Resolution

MOST_CORRECTIONS, MOST_CANDIDATES = 4, 5
MOST_CLUSTERED = 1_000


class Durations(FrozenModel):
    count: int = 0
    median_seconds: float | None = None
    p90_seconds: float | None = None


class Tally(FrozenModel):
    """Each case that the fleet resolved is in exactly one of the three."""

    alone: int = 0
    """With no technician, and not reopened."""
    assisted: int = 0
    reopened: int = 0


class RunbookLine(Tally):
    name: str
    title: str
    share: float | None
    handed_over: int
    minutes: float | None
    hours_saved: float | None


class ResolutionTimes(FrozenModel):
    fleet: Durations
    people: Durations
    before_the_fleet: Durations


class ApprovalFigures(FrozenModel):
    asked: int
    outcomes: dict[ApprovalOutcome, int]
    waits: Durations


class Correction(FrozenModel):
    chosen: str
    closed_in: str
    cases: int


class RoutingFigures(FrozenModel):
    checked: int
    """The cases that the fleet routed, and that people closed in the month."""
    corrected: int
    commonest: tuple[Correction, ...]


class Cost(FrozenModel):
    """Of the cases that the fleet first worked in the month."""

    cases: int
    usd: float
    model_calls: int
    desk_requests: int


class Candidates(FrozenModel):
    """What to automate next."""

    without_runbook: int
    compared: int
    clusters: tuple[Cluster, ...]


class Outcome(NamedTuple):
    resolution: Resolution
    is_reopened: bool

    @property
    def is_alone(self) -> bool:
        return not (self.is_reopened or self.resolution.had_technician)


def durations(seconds: Iterable[float | None]) -> Durations:
    known = sorted(each for each in seconds if each is not None)
    if not known:
        return Durations()
    p90 = known[math.ceil(0.9 * len(known)) - 1]
    return Durations(count=len(known), median_seconds=statistics.median(known), p90_seconds=p90)


def tally(outcomes: Sequence[Outcome]) -> Tally:
    alone, reopened = sum(each.is_alone for each in outcomes), sum(each.is_reopened for each in outcomes)
    return Tally(alone=alone, assisted=len(outcomes) - alone - reopened, reopened=reopened)


def runbook_lines(
    outcomes: Sequence[Outcome],
    handled: Sequence[Handling],
    all_closed: int | None,
    settings: ReportSettings,
    titles: Mapping[str, str],
) -> tuple[RunbookLine, ...]:
    """The runbook that finished most comes first."""
    by_runbook: defaultdict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        by_runbook[outcome.resolution.runbook].append(outcome)
    handed_over = Counter(each.runbook for each in handled if each.runbook and each.ending == "escalated")

    def line(name: str) -> RunbookLine:
        counts, minutes = tally(by_runbook[name]), settings.minutes_of(name)
        return RunbookLine(
            **dict(counts),
            name=name,
            title=titles.get(name, name),
            share=counts.alone / all_closed if all_closed else None,
            handed_over=handed_over[name],
            minutes=minutes,
            hours_saved=None if minutes is None else counts.alone * minutes / 60,
        )

    return tuple(sorted(map(line, {*by_runbook, *handed_over}), key=lambda each: (-each.alone, each.name)))


def hours_saved(lines: Sequence[RunbookLine], settings: ReportSettings) -> float | None:
    """None until an operator has set minutes, since any default would be a figure that nobody measured."""
    if settings.minutes is None and not settings.runbook_minutes:
        return None
    return sum(each.hours_saved or 0 for each in lines)


def approval_figures(asked: Sequence[Asking]) -> ApprovalFigures:
    counts = Counter(each.outcome for each in asked)
    outcomes = {outcome: counts[outcome] for outcome in get_args(ApprovalOutcome)}
    return ApprovalFigures(asked=len(asked), outcomes=outcomes, waits=durations(each.seconds for each in asked))


def routing_figures(
    closings: Sequence[Closing], handled: Mapping[str, Handling], group_names: Mapping[int, str]
) -> RoutingFigures:
    def name(group: int) -> str:
        return group_names.get(group) or str(group)

    moves = Counter(
        (handling.routed, closing.group)
        for closing in closings
        if (handling := handled.get(closing.name)) and handling.routed is not None and closing.group is not None
    )
    corrections = [
        Correction(chosen=name(chosen), closed_in=name(closed_in), cases=cases)
        for (chosen, closed_in), cases in moves.most_common()
        if chosen != closed_in
    ]
    corrected = sum(each.cases for each in corrections)
    return RoutingFigures(checked=moves.total(), corrected=corrected, commonest=tuple(corrections[:MOST_CORRECTIONS]))


def cost(handled: Sequence[Handling]) -> Cost:
    return Cost(
        cases=len(handled),
        usd=math.fsum(each.usd for each in handled),
        model_calls=sum(each.model_calls for each in handled),
        desk_requests=sum(each.requests for each in handled),
    )


def candidates(handled: Sequence[Handling]) -> Candidates:
    unfitted = [each for each in handled if each.subject]
    if not unfitted:
        return Candidates(without_runbook=0, compared=0, clusters=())
    from console.evaluation.clusters import find_clusters  # It takes a second to import.

    evenly = unfitted[:: math.ceil(len(unfitted) / MOST_CLUSTERED)]
    sample = [CaseResult(number=each.name, subject=each.subject, action="unrouted") for each in evenly]
    clusters = find_clusters(sample, MOST_CANDIDATES)
    return Candidates(without_runbook=len(unfitted), compared=len(sample), clusters=clusters)
