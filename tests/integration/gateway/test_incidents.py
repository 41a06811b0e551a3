"""Holds, incidents and alerts' repairs, at a real gateway."""

import time
from pathlib import Path

import pytest

from gateway.policy import holds
from shared.errors import FleetError, SetupError
from shared.gateway.holds import HoldOrder
from shared.gateway.schemas import Clearance
from tests.integration.gateway.rig import CALLER, FLEET, bearer, events
from tests.waiting import until

ROUTES = f"""shadow = false
[gateway.callers.prometheus]
sender = "alertmanager"
token = "{CALLER}"
[[gateway.callers.prometheus.runbooks]]
runbook = "printer"
labels = {{ alertname = "PrinterDown" }}
params = {{ service = "{{printer}}" }}
[[gateway.callers.prometheus.runbooks]]
runbook = "database"
labels = {{ alertname = "DatabaseDown" }}
"""


def hold(rig, seconds=3600, **scope):
    return rig.client.hold(HoldOrder(until=time.time() + seconds, reason="Firmware update", **scope))


def waiting(rig):
    return {each.case: each.is_due for each in rig.client.scheduled(now=time.time())}


def alert(name="PrinterDown", status="firing", starts="2027-01-02T10:00:00Z", **labels):
    return {"status": status, "labels": {"alertname": name, **labels}, "annotations": {}, "startsAt": starts}


def deliver(rig, *alerts, token=CALLER):
    return rig.http.post(f"{rig.url}/webhook", json={"version": "4", "alerts": alerts}, headers=bearer(token))


def states(rig):
    return {each.target: each.state for each in rig.client.incidents()}


def test_a_hold_stops_only_what_it_names_and_outlives_the_gateway(rig):
    rig.runbook("other", fix="restart")
    for name in ("IMP-1", "IMP-2", "IMP-3"):
        rig.service(name)
    rig.start()
    on_target, on_runbook = hold(rig, target="imp-1"), hold(rig, runbook="other")
    rig.start()

    held = rig.repair("1", "IMP-1")
    assert (held.outcome, held.held.hold, rig.restarts("IMP-1")) == ("scheduled", on_target, [])
    assert rig.repair("2", "IMP-2", "other").held.hold == on_runbook
    assert rig.repair("3", "IMP-3").outcome == "proved"
    assert waiting(rig) == {"1": False, "2": False}

    rig.client.lift(on_target.id)
    assert waiting(rig) == {"1": True, "2": False}
    assert (rig.repair("1", "IMP-1").outcome, waiting(rig)) == ("proved", {"2": False})

    for scope, cause in (({"target": "IMP1"}, "nothing would be held"), ({"runbook": "printr"}, "no runbook named")):
        with pytest.raises(FleetError, match=cause):
            hold(rig, **scope)
    assert rig.http.post(f"{rig.url}/api/v1/holds/{on_runbook.id}/lift", headers=bearer(FLEET)).status_code == 403


def test_a_hold_that_is_set_after_the_probe_still_stops_the_fix(rig):
    rig.service("IMP-1")
    rig.start()
    key, request = rig.open("1")
    ticket = rig.ticket(key, request)

    hold(rig)
    rig.client.start(key, Clearance(ticket=ticket, seconds=60))

    assert (rig.finish(key, request).outcome, rig.restarts("IMP-1")) == ("scheduled", [])


def test_a_fix_that_is_approved_by_day_runs_in_its_hours(rig, monkeypatch):
    noon = 1_798_891_200  # Saturday 2 January 2027, in UTC. In Lima it is 07:00.
    rig.write("kleefleet.toml", 'timezone = "America/Lima"')
    rig.runbook("database", fix="failover", top='hours = "22:00-06:00"')
    rig.service("DB-1")
    monkeypatch.setattr(holds, "machine_time", lambda: noon)
    rig.start()

    rig.client.approve(rig.repair("1", "DB-1", "database").approval)
    held = rig.repair("1", "DB-1", "database").held
    assert (held.until_text, held.hours, waiting(rig)) == ("2027-01-02 22:00 -05", ("22:00-06:00",), {"1": False})

    monkeypatch.setattr(holds, "machine_time", lambda: held.until)
    assert waiting(rig) == {"1": True}
    assert (rig.repair("1", "DB-1", "database").outcome, len(rig.restarts("DB-1"))) == ("proved", 1)


def test_the_reports_of_one_outage_are_one_incident_with_one_alert(rig, alerts):
    rig.service("IMP-1", "stopped", "broken")
    rig.service("IMP-2")
    rig.start()
    early = [rig.repair(str(case)) for case in range(1, 6)]
    offered = rig.repair("6", probe_only=True)
    other = rig.repair("7", "IMP-2")
    assert [each.outcome for each in early] == ["failed"] + ["cooling"] * 4
    assert ({each.incident.id for each in (*early, offered)}, other.incident.id) == ({"INC-1"}, "INC-2")
    assert (states(rig), rig.client.repaired_cases()) == ({"IMP-1": "open"}, [])

    Path("site/IMP-1.broken").unlink()
    rig.client.override_cooldown("1")
    proof = rig.repair("1")
    assert [each.case for each in rig.client.repaired_cases()] == list("23456")

    # These are now first seen after the proof, and it is their place in the incident that counts.
    assert rig.repair("2").is_proof
    assert rig.repair("6", probe_only=True, takes_proof=True).is_proof
    late = rig.repair("8")
    assert (late.outcome, late.incident.id, late.incident.repair.invocation) == ("healthy", "INC-1", proof.fixed_in)
    assert rig.repair("8").outcome == "healthy"
    assert [each.case for each in rig.client.repaired_cases()] == list("345")
    assert [kind for kind, _ in alerts] == ["incident"]

    rig.service("IMP-1")
    assert (rig.repair("9").outcome, states(rig), rig.client.repaired_cases()) == ("cooling", {"IMP-1": "open"}, [])


def test_a_case_that_was_filed_before_the_proof_and_polled_after_it_is_resolved(rig):
    rig.service("IMP-1")
    rig.start()
    before = time.time() - 90
    rig.repair("1")
    later = time.time() + 20

    assert rig.repair("2", filed=before).is_proof
    assert rig.repair("3", filed=time.time(), first_seen=later).outcome == "healthy"
    assert rig.repair("4", filed=before - 5 * 3600).outcome == "healthy"  # A desk in another time zone.


def test_alerts_repair_each_target_once_and_cases_join_their_incident(rig, alerts):
    rig.write("kleefleet.toml", ROUTES)
    for name in ("IMP-1", "IMP-2", "IMP-3"):
        rig.service(name)
    rig.start()
    seen = time.time() - 120  # The time that a request takes to arrive makes its case seem that much younger.
    group = [
        alert(printer="imp-1"),
        alert(printer="IMP-1", instance="second-prometheus"),
        alert(printer="IMP-2"),
        alert(printer="IMP-3", status="resolved"),
        alert("Unrouted", printer="IMP-3"),
        alert(printer="IMP-3 and more"),
        alert(),
    ]

    assert deliver(rig, *group).json() == {"status": "accepted", "repairs": 3, "refused": 2, "ignored": 2}
    until(lambda: states(rig) == {"IMP-1": "repaired", "IMP-2": "repaired"})
    assert deliver(rig, *group).json()["ignored"] == len(group)

    case = rig.repair("1", first_seen=seen)
    assert (case.is_proof, case.shared_with.startswith("alert:PrinterDown:")) == (True, True)
    assert ("AlertReceived", {"caller": "prometheus", "alert": "PrinterDown"}) in events(case.shared_audit.model_dump())
    assert [len(rig.restarts(f"IMP-{n}")) for n in (1, 2, 3)] == [1, 1, 0]
    assert [kind for kind, _ in alerts] == ["alert_not_repaired"]
    assert deliver(rig, alert(printer="IMP-3"), token=FLEET).status_code == 404
    assert rig.http.post(f"{rig.url}/webhook", json={"alerts": [{}]}, headers=bearer(CALLER)).status_code == 400
    assert rig.http.post(f"{rig.url}/api/v1/repairs", json={}, headers=bearer(CALLER)).status_code == 403


def test_an_alert_waits_for_a_hold_and_for_approval_across_a_restart(rig):
    rig.write("kleefleet.toml", ROUTES)
    rig.service("IMP-1")
    rig.service("DB-1")
    rig.start()
    held = hold(rig, target="IMP-1")

    deliver(rig, alert(printer="IMP-1"), alert("DatabaseDown", service="DB-1"))
    until(lambda: {each.reports[0].outcome for each in rig.client.incidents()} == {"scheduled", "needs_approval"})
    assert (rig.restarts("IMP-1"), rig.restarts("DB-1"), waiting(rig)) == ([], [], {})

    rig.client.lift(held.id)
    rig.client.approve(rig.client.approvals()[0].id)
    rig.start()
    until(lambda: states(rig) == {"IMP-1": "repaired", "DB-1": "repaired"})


def test_in_shadow_mode_an_alert_only_probes(rig):
    rig.write("kleefleet.toml", ROUTES.replace("shadow = false", "shadow = true"))
    rig.service("IMP-1")
    rig.start()

    deliver(rig, alert(printer="IMP-1"))
    until(lambda: states(rig))
    rig.stop()

    assert rig.restarts("IMP-1") == []


def test_a_route_to_no_runbook_stops_start_up(rig):
    rig.write("kleefleet.toml", ROUTES.replace('"database"', '"databse"').replace("{ service =", "{ servce ="))

    with pytest.raises(SetupError, match=r"(?s)runbooks.0.params.servce: .*runbooks.1.runbook: there is no"):
        rig.start()
