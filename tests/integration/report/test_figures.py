"""The report against the practice desk's own records, on the simulation's clock. It starts on 15 January 2027."""

import statistics
from datetime import UTC, datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from console.report.month import Month, read_month
from console.report.monthly import read_report
from console.report.sheet import as_file
from judgement.judge import Judge
from practice.habits import AWKWARD
from practice.records import GROUPS, TECHNICIAN
from shared.errors import FleetError
from shared.store.cases.cards import Cards
from shared.store.keys import DAY, HOUR
from shared.store.report.ledger import Ledger
from shared.verdict import Usage
from tests.simulation.fleet import simulated

JANUARY, FEBRUARY = Month(2027, 1), Month(2027, 2)
NETWORKS, EQUIPMENT = 2, 3


class PaidJudge(Judge):
    """Each verdict costs a cent, and it is sure that every hand-over is for the networks group."""

    def judge(self, case, spent):
        return super().judge(case, spent + Usage(calls=1, usd=0.01))

    def brief(self, case, verdict, spent, **how):
        briefing, usage = super().brief(case, verdict, spent, **how)
        return briefing.model_copy(update={"group": NETWORKS}), usage


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda habits=None, **settings: simulated(habits, timezone="UTC", **settings)


def read_the_desk(fleet):
    fleet.workshop.approval_waits = lambda open_within: []
    fleet.sleep(601)
    fleet.scheduler.keep_ledger()


def report(fleet, month=JANUARY):
    parts = {"settings": fleet.settings, "redis": fleet.redis, "store": fleet.store}
    return read_report(SimpleNamespace(**parts, gateway=None, group_names=lambda: GROUPS), month)


def month_of(at):
    return Month.of(at, UTC)


@pytest.mark.parametrize("habits", [{}, AWKWARD], ids=["kind", "awkward"])
def test_every_figure_equals_the_desks_records_and_outlives_keep_days(make, habits):
    with make(habits, report={"minutes": 30}) as fleet:
        desk, fleet.judge_type = fleet.desk, PaidJudge
        fleet.start()
        earlier = [desk.add_closed("VPN", "No conecta", group=NETWORKS, age=days * DAY) for days in (2, 5, 30, 60, 200)]
        outages = [fleet.outage(age=minutes * 60)[0] for minutes in (1, 2, 3, 4, 5, 6)]
        chairs = [fleet.request() for _ in range(4)]
        fleet.workshop.incurable.add(fleet.outage()[1])
        fleet.kill_after("changeStatus")
        fleet.run(150)
        desk.reopen(outages[0], "Sigue igual")
        desk.take_over(outages[0])
        fleet.run(20)
        fleet.sleep(2 * HOUR)
        desk.change_group(chairs[0], EQUIPMENT)
        for case in (*chairs[:3], outages[0]):
            desk.edit(case, assignee=TECHNICIAN)
            desk.close(case)
        read_the_desk(fleet)

        found = report(fleet)

        ended = [case for case in desk.cases.values() if case.state in ("resolved", "closed")]
        in_january = [case for case in ended if month_of(case.updated) == JANUARY]
        alone = [case for case in in_january if case.solutions and all(e.role != "technician" for e in case.events)]
        by_people = [case for case in in_january if not case.solutions]
        assert (found.closed, found.resolved.alone, found.resolved.reopened) == (len(in_january), len(alone), 1)
        assert (found.closed, found.share, found.hours_saved) == (11, 5 / 11, 2.5)
        cards = Cards(fleet.redis).many(list(desk.cases)).values()
        assert found.resolved.reopened == sum(card.was_reopened for card in cards)  # As the console counts them.
        assert [(each.name, each.alone, each.handed_over) for each in found.runbooks] == [("printer", 5, 1)]
        for figure, cases in (
            (found.times.fleet, alone),
            (found.times.people, by_people),
            (found.times.before_the_fleet, earlier[:4]),
        ):
            median = statistics.median(case.updated - case.created for case in cases)
            assert (figure.count, figure.median_seconds) == (len(cases), pytest.approx(median, abs=1))
        assert (found.routing.checked, found.routing.corrected) == (3, 1)
        assert dict(found.routing.commonest[0]) == {"chosen": "Redes", "closed_in": "Equipos", "cases": 1}
        runs = [run for case in desk.cases.values() for run in fleet.store.archive.runs(case.id)]
        assert (found.cost.cases, found.cost.usd) == (11, pytest.approx(sum(run.usage.usd for run in runs)))
        assert found.cost.usd >= 0.11
        assert [(each.cases, each.examples[0][1]) for each in found.automate_next.clusters] == [(4, "Silla nueva")]

        fleet.sleep(25 * DAY)
        for case in alone:  # A desk closes what has stood resolved for long enough.
            desk.close(case)
        fleet.run(4)
        read_the_desk(fleet)

        assert not fleet.store.archive.runs(alone[0].id)
        changing = {"made", "caveats"}
        assert report(fleet).model_dump(exclude=changing) == found.model_dump(exclude=changing)
        assert report(fleet, FEBRUARY).closed == 0


def test_a_case_reopened_to_a_technician_weeks_later_lowers_the_month_that_resolved_it(make):
    with make() as fleet:
        cases = [fleet.outage()[0] for _ in range(3)]
        fleet.run(30)
        for _ in range(3):
            fleet.sleep(8 * DAY)
            fleet.run(30)
        for case in cases:
            fleet.desk.reopen(case)
            fleet.desk.take_over(case)
        fleet.run()
        read_the_desk(fleet)

        assert (report(fleet).share, report(fleet).resolved.reopened) == (0, 3)


def test_a_handed_over_case_is_listed_as_closed_while_it_is_and_a_resolved_one_stays_the_fleets(make):
    with make() as fleet:
        fleet.start()
        cases = [fleet.request(), fleet.request(), fleet.outage()[0]]
        fleet.run(30)

        def states():
            return [Cards(fleet.redis).get(case.id).state for case in cases]

        fleet.desk.close(cases[0])
        read_the_desk(fleet)
        assert states() == ["closed", "escalated", "resolved"]

        fleet.desk.reopen(cases[0], "Sigue rota")
        fleet.run(30)
        assert states() == ["escalated", "escalated", "resolved"]


def test_a_case_that_a_technician_sent_back_is_not_the_fleets_alone(make):
    with make() as fleet:
        case, printer = fleet.outage()
        fleet.workshop.healthy.add(printer)
        fleet.run()
        fleet.workshop.healthy.clear()
        fleet.requeue(case)
        fleet.run()
        read_the_desk(fleet)

        found = report(fleet)

        assert case.state == "resolved"
        assert (dict(found.resolved), found.share) == ({"alone": 0, "assisted": 1, "reopened": 0}, 0)
        assert found.hours_saved is None


def test_no_share_is_given_until_every_closed_case_is_read_a_few_pages_at_a_time(make):
    with make() as fleet:
        for number in range(750):
            fleet.desk.add_closed("VPN", "No conecta", group=NETWORKS, age=DAY + number * 600)
        fleet.outage()
        fleet.run()

        read_the_desk(fleet)
        assert (report(fleet).share, "closings_unread" in report(fleet).caveats) == (None, True)
        fleet.desk.reopen(next(iter(fleet.desk.cases.values())))  # Every later case moves up the listing.
        read_the_desk(fleet)
        assert report(fleet).closed == 751

        sent = len(fleet.desk.calls("GET"))
        read_the_desk(fleet)
        fleet.scheduler.keep_ledger()  # Too soon to look again.
        assert [call.op for call in fleet.desk.calls("GET")[sent:]].count("cases") == 2
        fleet.sleep(2 * HOUR)
        assert report(fleet).share is None


def test_shadow_mode_and_months_before_the_fleet_claim_nothing(make):
    with make(shadow=True) as fleet:
        fleet.outage()
        fleet.run()
        read_the_desk(fleet)

        assert fleet.store.archive.latest()
        assert (report(fleet).caveats, report(fleet).resolved.alone) == (("no_records",), 0)
        assert "no tiene registros" in as_file(report(fleet), fleet.settings)


def test_entries_are_removed_after_keep_months(make):
    with make(report={"keep_months": 2}) as fleet:
        fleet.outage()
        fleet.run()
        read_the_desk(fleet)
        fleet.sleep(63 * DAY)
        read_the_desk(fleet)

        ledger = Ledger(fleet.redis)
        assert ledger.began() is ledger.resolved.earliest() is ledger.closed.earliest() is None
        assert report(fleet).caveats == ("no_records",)


def test_a_month_is_the_teams_and_a_wrong_one_is_named():
    lima, now = ZoneInfo("America/Lima"), datetime(2027, 2, 1, 3, tzinfo=UTC).timestamp()

    assert [str(read_month(typed, now, lima)) for typed in ("", "last", " 2026/3 ")] == [
        "2027-01",
        "2026-12",
        "2026-03",
    ]
    assert FEBRUARY.start(lima) == now + 2 * HOUR
    for typed, cause in (("2027-02", "has not begun"), ("2027-13", "not a month"), ("enero", "not a month")):
        with pytest.raises(FleetError, match=cause):
            read_month(typed, now, lima)
