"""The figures and charts of the first page."""

from collections import Counter
from typing import Literal, NamedTuple

from console.operations.client import Fleet
from console.operations.format import ENDINGS, moment, span
from console.operations.status import Status
from console.web import charts
from console.web.charts import Chart
from shared.store.fleet import spend
from shared.store.fleet.samples import last_hour
from shared.store.keys import DAY, HOUR

Period = Literal["day", "week", "month"]
Slots = list[tuple[str, Counter[str]]]
# Hours in all, hours to a bar, and a bar's label.
PERIODS = {"day": (24, 1, "%H:%M"), "week": (168, 6, "%b %d %H:%M"), "month": (720, 24, "%b %d")}
SHARE_DAYS = 7
SPEND_DAYS = 14
FEW_RUNS = 150
RUNNING_TOTAL_BARS = 36


class Trends(NamedTuple):
    outcomes: Chart
    running_total: bool
    totals: Counter[str]
    backlog: Chart
    budget: Chart
    spend: Chart
    usd: float
    kept: int
    """Cases that the fleet resolved and nobody reopened."""
    seen: int


def trends(fleet: Fleet, state: Status, period: Period) -> Trends:
    archive, now = fleet.store.archive, state.at
    prefix = "shadow:" if state.mode == "shadow" else ""
    slots = _by_hours(fleet, now, period, prefix)
    totals: Counter[str] = sum((counts for _, counts in slots), Counter())
    running_total = _running_total(fleet, state) if period == "day" else []
    kept = _resolved_and_kept(fleet, state)
    samples = last_hour(fleet.redis, now)
    ends = [f"{span(now - samples[0].at)} ago" if samples else "", "now"]
    spent = spend.spent_by_day(fleet.redis, SPEND_DAYS)
    return Trends(
        outcomes=charts.bars(running_total or slots, ENDINGS),
        running_total=bool(running_total),
        totals=totals,
        backlog=charts.area([(each.at, each.cases) for each in samples], ends),
        budget=charts.area([(each.at, each.requests) for each in samples], ends, state.budget.per_minute),
        spend=charts.bars([(day[5:], {"usd": usd}) for day, usd in spent.items()], {"usd": "USD"}, least=0.1),
        usd=sum(spent.values()),
        kept=kept,
        seen=max(archive.seen(now, SHARE_DAYS), kept),
    )


def _resolved_and_kept(fleet: Fleet, state: Status) -> int:
    """How many cases the fleet resolved in the last SHARE_DAYS, less those that were reopened."""
    # `seen` counts whole UTC days, so the tallies must start at the same midnight.
    hours = (SHARE_DAYS - 1) * 24 + int(state.at % DAY // HOUR) + 1
    week = sum(fleet.store.archive.tallies(state.at, hours).values(), Counter[str]())
    if state.mode == "shadow":
        return week["shadow:resolved"]
    return max(week["resolved"] - week["reopened"], 0)


def _by_hours(fleet: Fleet, now: float, period: Period, prefix: str) -> Slots:
    hours, width, form = PERIODS[period]
    slots: dict[float, Counter[str]] = {}
    for start, counts in fleet.store.archive.tallies(now, hours - width + 1 + int(now // HOUR) % width).items():
        slot = slots.setdefault(start - start % (width * HOUR), Counter())
        slot.update({ending: counts[prefix + ending] for ending in ENDINGS})
    return [(moment(start, form), counts) for start, counts in slots.items()]


def _running_total(fleet: Fleet, state: Status) -> Slots:
    """A fleet's first hour as a running total, since it would be a single bar. Empty for an older or busier fleet."""
    now = state.at
    runs_today = sum(count for name, count in state.last_24_hours.items() if name.removeprefix("shadow:") in ENDINGS)
    if not 0 < runs_today <= FEW_RUNS:
        return []
    ended = _endings_since(fleet, now - DAY, shadow=state.mode == "shadow")
    if not ended or (age := now - min(ended)[0]) > HOUR:
        return []
    marks = [now - age * back / (RUNNING_TOTAL_BARS - 1) for back in reversed(range(RUNNING_TOTAL_BARS))]
    return [(moment(mark, "%H:%M:%S"), Counter(ending for at, ending in ended if at <= mark)) for mark in marks]


def _endings_since(fleet: Fleet, start: float, *, shadow: bool) -> list[tuple[float, str]]:
    """When and how each run of the latest cases ended."""
    archive = fleet.store.archive
    recent = [run for run in archive.latest(FEW_RUNS) if (run.ended or 0) > start]
    runs = [run for last in recent for run in archive.runs(last.entry.row.id) if run.shadow == shadow]
    return [(run.ended, str(run.ending)) for run in runs if run.ended and run.ended > start]
