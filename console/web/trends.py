"""The figures and charts of the first page."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from console.operations.client import Fleet
from console.views.case_index import STATES, Line
from console.web import charts
from console.web.charts import Chart
from console.web.periods import Period
from console.words import Words
from shared.store.cases.archive import SEEN_DAYS
from shared.store.fleet import spend
from shared.store.fleet.rate_limit import Bucket
from shared.store.fleet.samples import last_hour
from shared.store.keys import DAY, HOUR

Slots = list[tuple[str, Counter[str]]]
SPEND_DAYS = 14
RUNNING_TOTAL_BARS = 36
CHARTED = [state for state in STATES if state not in ("working", "queued")]


class Trends(NamedTuple):
    outcomes: Chart
    is_running_total: bool
    totals: dict[str, int]
    """The chart's cases by their present state."""
    backlog: Chart
    budget: Chart
    requests: int
    request_limit: int
    spend: Chart
    usd_today: float
    usd: float
    kept: int
    """Cases that the fleet resolved and nobody reopened."""
    seen: int


def trends(fleet: Fleet, lines: Sequence[Line], period: Period, say: Words, *, is_shadow: bool) -> Trends:
    """`lines` are the period's cases."""
    now = fleet.store.clock()
    lines = [line for line in lines if line.state in CHARTED]
    counts = Counter(line.state for line in lines)
    running_total = _running_total(lines, now, say)
    names = {str(state): say(f"state.{state}") for state in CHARTED}
    kept = _resolved_and_kept(fleet, now, is_shadow=is_shadow)
    samples = last_hour(fleet.redis, now)
    ends = [say.ago(now - samples[0].at) if samples else "", say("status.now")]
    spent = spend.spent_by_day(fleet.redis, SPEND_DAYS)
    limit, used, _ = Bucket(fleet.redis).spending()
    return Trends(
        outcomes=charts.bars(running_total or _by_slot(lines, period, now, say), names),
        is_running_total=bool(running_total),
        totals={state: counts[state] for state in CHARTED if counts[state]},
        backlog=charts.area([(each.at, each.cases) for each in samples], ends),
        budget=charts.area([(each.at, each.requests) for each in samples], ends, limit),
        requests=used,
        request_limit=limit,
        spend=charts.bars([(say.day(day, "day"), {"usd": usd}) for day, usd in spent.items()], {"usd": "USD"}, 0.1),
        usd_today=sum(spend.spent_by_day(fleet.redis, 1).values()),
        usd=sum(spent.values()),
        kept=kept,
        seen=max(fleet.store.archive.seen(now), kept),
    )


def _resolved_and_kept(fleet: Fleet, now: float, *, is_shadow: bool) -> int:
    """How many cases the fleet resolved in the last SEEN_DAYS, less those that were reopened."""
    # `seen` counts whole UTC days, so the tallies must start at the same midnight.
    hours = (SEEN_DAYS - 1) * 24 + int(now % DAY // HOUR) + 1
    week = sum(fleet.store.archive.tallies(now, hours).values(), Counter[str]())
    return week["shadow:resolved"] if is_shadow else max(week["resolved"] - week["reopened"], 0)


def _by_slot(lines: Sequence[Line], period: Period, now: float, say: Words) -> Slots:
    start = period.start(now, say)
    slots: Slots = [(say.moment(start + n * period.slot_seconds, period.label), Counter()) for n in range(period.slots)]
    for line in lines:
        place = int((line.at - start) // period.slot_seconds)
        slots[max(min(place, period.slots - 1), 0)][1][line.state] += 1
    return slots


def _running_total(lines: Sequence[Line], now: float, say: Words) -> Slots:
    """A fleet's first hour as a running total, since it would be a single bar. Empty for an older fleet."""
    if not lines or (age := now - min(line.at for line in lines)) > HOUR:
        return []
    marks = [now - age * back / (RUNNING_TOTAL_BARS - 1) for back in reversed(range(RUNNING_TOTAL_BARS))]
    return [(say.moment(mark, "second"), Counter(each.state for each in lines if each.at <= mark)) for mark in marks]
