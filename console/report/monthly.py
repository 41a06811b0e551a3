"""Reading one month's report from the ledger, after bringing the ledger up to date."""

from contextlib import suppress
from typing import Literal

from console.operations.client import Fleet
from console.report import figures
from console.report.figures import Outcome, ResolutionTimes
from console.report.month import Month
from scheduler.bookkeeping import APPROVALS, FINISHED, Bookkeeper
from shared.errors import FleetError
from shared.frozen_model import FrozenModel
from shared.gateway.operator_client import OperatorGateway
from shared.project.runbook import load_runbooks
from shared.runtime.threads import call_in_background
from shared.store.fleet.rate_limit import Priority
from shared.store.keys import DAY, HOUR
from shared.store.report.ledger import HISTORY_DAYS, Ledger

CATCH_UP_SECONDS, CATCH_UP_PAGES = 2, 10
STALE_SECONDS = HOUR

Caveat = Literal["no_records", "began_within", "closings_unread", "approvals_unread", "under_way"]


class MonthlyReport(FrozenModel):
    format: Literal[1] = 1
    month: str
    made: float
    began: float | None
    """The date of the fleet's first record."""
    caveats: tuple[Caveat, ...]
    closed: int | None
    """By anybody. None while the desk's closed cases have not all been read."""
    share: float | None
    """Of those, the fleet's alone."""
    resolved: figures.Tally
    hours_saved: float | None
    runbooks: tuple[figures.RunbookLine, ...]
    times: ResolutionTimes
    approvals: figures.ApprovalFigures
    routing: figures.RoutingFigures
    cost: figures.Cost
    automate_next: figures.Candidates


def catch_up(fleet: Fleet) -> list[str]:
    """Read what has closed or been decided since the scheduler last looked. Returns why that was not possible.

    A slow desk does not hold up the report, which says so itself if its records are too old.
    """
    try:
        gateway = OperatorGateway(fleet.settings) if fleet.gateway else None
        bookkeeper = Bookkeeper(fleet.settings, fleet.store, fleet.desk, gateway)
    except FleetError as error:
        return [str(error)]
    causes = call_in_background(lambda: bookkeeper.catch_up(Priority.POLL, CATCH_UP_PAGES), "ledger")
    with suppress(TimeoutError):
        return causes.result(CATCH_UP_SECONDS)
    return [f"reading the desk and the gateway takes over {CATCH_UP_SECONDS} s; the scheduler goes on with it"]


def read_report(fleet: Fleet, month: Month) -> MonthlyReport:
    """A case belongs to the month in which the fleet first resolved it, or else in which people first ended it."""
    settings, ledger, now = fleet.settings, Ledger(fleet.redis), fleet.store.clock()
    start, end = month.start(settings.timezone), month.plus(1).start(settings.timezone)
    began, caveats = ledger.began(), _caveats(fleet, ledger, start, end)

    resolutions = ledger.resolved.between(start, end)
    reopened = ledger.reopened.find([each.name for each in resolutions])
    outcomes = [Outcome(each, each.name in reopened) for each in resolutions]
    closings = ledger.closed.between(start, end)
    ever_resolved = ledger.resolved.find([each.name for each in closings])
    by_people = [each for each in closings if each.name not in ever_resolved]
    is_whole = not {"no_records", "closings_unread"}.intersection(caveats)
    closed = len(resolutions) + len(by_people) if is_whole else None

    handled, resolved = ledger.handled.between(start, end), figures.tally(outcomes)
    runbooks = figures.runbook_lines(outcomes, handled, closed, settings.report, _runbook_titles())
    by_the_fleet = ledger.closed.find([each.resolution.name for each in outcomes if each.is_alone]).values()
    history = ledger.closed.between(began - HISTORY_DAYS * DAY, began) if began else []
    # The desk's dates may be in a zone behind ours, which puts the fleet's first cases before its own start.
    handled_since = ledger.handled.find([each.name for each in history if began and each.at > began - DAY])
    handed_over = ledger.handled.find([each.name for each in by_people])
    return MonthlyReport(
        month=str(month),
        made=now,
        began=began,
        caveats=caveats,
        closed=closed,
        share=resolved.alone / closed if closed else None,
        resolved=resolved,
        hours_saved=figures.hours_saved(runbooks, settings.report),
        runbooks=runbooks,
        times=ResolutionTimes(
            fleet=figures.durations(each.seconds for each in by_the_fleet),
            people=figures.durations(each.seconds for each in by_people),
            before_the_fleet=figures.durations(each.seconds for each in history if each.name not in handled_since),
        ),
        approvals=figures.approval_figures(ledger.asked.between(start, end)),
        routing=figures.routing_figures(by_people, handed_over, fleet.group_names()),
        cost=figures.cost(handled),
        automate_next=figures.candidates(handled),
    )


def _runbook_titles() -> dict[str, str]:
    with suppress(FleetError):  # A broken file costs the report only its titles.
        return {name: runbook.title for name, runbook in load_runbooks().items()}
    return {}


def _caveats(fleet: Fleet, ledger: Ledger, start: float, end: float) -> tuple[Caveat, ...]:
    """What a reader must know before they believe the figures."""
    began, now = ledger.began(), fleet.store.clock()
    if began is None or began >= end or start < fleet.settings.report.kept_since(now):
        return ("no_records",)

    def is_unread(source: str) -> bool:
        return (ledger.reading(source).complete_at or 0) < min(end, now) - STALE_SECONDS

    holds: dict[Caveat, bool] = {
        "closings_unread": any(map(is_unread, FINISHED)),
        "approvals_unread": fleet.gateway is not None and is_unread(APPROVALS),
        "began_within": began > start + DAY,
        "under_way": now < end,
    }
    return tuple(caveat for caveat, applies in holds.items() if applies)
