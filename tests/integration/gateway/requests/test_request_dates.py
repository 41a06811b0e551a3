import os
import time
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from gateway.storage import clock
from tests.integration.gateway.requests.office import asked, day, states
from tests.integration.gateway.rig import events
from tests.waiting import until


def pass_days(monkeypatch, days):
    steady = clock.steady_seconds
    monkeypatch.setattr(clock, "steady_seconds", lambda: steady() + days * 86_400)


def granted(office, case, nth, **params):
    assert asked(office.grant("vpn", params=params, case=case)) == ["olga"]
    office.approve("olga", nth)
    return office.grant("vpn", params=params, case=case)


def endings():
    journals = [dict(events({"path": path})) for path in Path(".kleefleet/gateway/journals").glob("*.jsonl")]
    return [
        each["RepairConcluded"]["outcome"] for each in journals if {"AccessEndReached", "Terminated"} <= each.keys()
    ]


def test_a_leaver_is_disabled_only_when_both_clocks_say_that_the_day_has_come(office, rig, set_clocks, monkeypatch):
    rig.start()
    leaver = ("disable-account", {"person": office.account("luis"), "on": day(20)})
    assert asked(office.ask(*leaver)) == ["rosa"]
    office.approve("rosa")
    assert office.ask(*leaver).outcome == "scheduled"
    rig.start()

    for machine, fleet in [(0, 0), (19, 19), (30, 0), (0, 30)]:
        assert [(each.day, each.is_due) for each in set_clocks(machine, fleet)] == [(day(20), False)]
        assert office.ask(*leaver).outcome == "scheduled"
    assert office.server.log_in(office.dn["luis"]) == "ok"

    pass_days(monkeypatch, 20)
    assert [each.is_due for each in set_clocks(20, 20)] == [True]
    assert office.ask(*leaver).is_proof
    assert office.server.log_in(office.dn["luis"]) == "refused" and set_clocks(20, 20) == []


def test_another_day_is_another_plan(office, rig):
    rig.start()
    assert granted(office, "C-1", 0, on=day(5)).outcome == "scheduled"

    assert office.grant("vpn").outcome == "needs_approval"
    assert rig.client.scheduled(now=time.time()) == []


def test_an_approval_that_has_expired_by_the_time_of_the_run_is_asked_again(office, rig, set_clocks, monkeypatch):
    rig.start()
    granted(office, "C-1", 0, on=day(5))

    pass_days(monkeypatch, 25)
    set_clocks(25, 25)

    assert office.grant("vpn", params={"on": day(5)}).outcome == "needs_approval"


@pytest.mark.parametrize(("zone", "outcome"), [("Pacific/Kiritimati", "proved"), ("Etc/GMT+12", "scheduled")])
def test_days_begin_in_the_configured_zone(office, rig, zone, outcome):
    os.environ["KLEEFLEET_TIMEZONE"] = zone
    rig.start()

    on = datetime.now(ZoneInfo("Pacific/Kiritimati")).date().isoformat()

    assert granted(office, "C-1", 0, on=on).outcome == outcome


@pytest.mark.parametrize("dates", [{"until": day(-2)}, {"on": day(9), "until": day(8)}, {"on": day(400)}])
def test_a_date_that_cannot_be_meant_is_unclear(office, rig, dates):
    rig.start()

    assert [each.type for each in office.grant("vpn", params=dates).unclear] == ["date"]


def test_access_is_taken_back_after_its_last_day_unless_the_person_had_it_before(office, rig, set_clocks, alerts):
    office.add_group("wiki", "olga", members=["ana"])
    rig.start()
    office.grant("vpn", "wiki", params={"until": day(10)})
    office.approve("olga")
    assert states(office.grant("vpn", "wiki", params={"until": day(10)})) == ["done", "already"]
    rig.start()

    for machine, fleet in [(10, 10), (40, 10)]:
        set_clocks(machine, fleet)
        time.sleep(0.4)
        assert office.has("ana", "vpn")
    set_clocks(11, 11)

    assert until(endings) == ["proved"]
    assert not office.has("ana", "vpn") and office.has("ana", "wiki")
    assert all(each in dict(alerts)["access_ended"] for each in ("C-1", office.group("vpn"), "taken back"))


def test_a_later_end_needs_consent_and_replaces_the_earlier(office, rig, set_clocks):
    rig.start()
    granted(office, "C-1", 0, until=day(10))

    extended = granted(office, "C-2", 1, until=day(20))

    assert extended.is_proof and states(extended) == ["extended"]
    assert office.grant("vpn", params={"until": day(20)}, case="C-2").is_proof
    set_clocks(15, 15)
    time.sleep(0.4)
    assert granted(office, "C-3", 2).is_proof
    set_clocks(99, 99)
    time.sleep(0.4)
    assert office.has("ana", "vpn") and endings() == []


def test_access_that_cannot_be_taken_back_is_alerted(office, rig, set_clocks, alerts):
    rig.start()
    granted(office, "C-1", 0, until=day(1))
    rig.write(
        "policies/none.cedar", 'permit(principal, action, resource) when { context.invocation.tool like "*ship" };'
    )
    rig.start()

    set_clocks(2, 2)

    assert office.group("vpn") in until(lambda: dict(alerts).get("access_not_ended"))
    assert office.has("ana", "vpn")
