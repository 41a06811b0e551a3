"""What the pages show in states that a healthy live fleet is seldom in."""

from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from console.operations.client import Fleet
from console.web.app import make_app
from shared.case import Row
from shared.gateway.schemas import Approval, GatewayState, Unresolved
from shared.run.record import CaseState, Entry, Run, Write
from shared.settings import Settings
from shared.store.cases import archive, states

ENTRY = Entry(row=Row(id=7, number="2026-000007", subject="Sin red"), first_seen=0)


@pytest.fixture
def fleet(redis_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Fleet(Settings(redis={"url": redis_url}, operator={"token": "operator-token"}))


def page(fleet, path, *commands):
    for command in commands:
        fleet.redis.execute_command(*command)
    client = TestClient(make_app(fleet))
    return client.post("/login", data={"token": "operator-token", "back": path}).raise_for_status().text


def finished(fleet, case_id=7, **facts):
    now, entry = fleet.store.clock(), ENTRY.model_copy(update={"row": ENTRY.row.model_copy(update={"id": case_id})})
    return archive.record(Run(id="7-a", entry=entry, agent_id="w", started=now, ended=now, **facts))


def test_an_empty_fleet_says_what_is_missing_and_how_to_go_live(fleet):
    shown = page(fleet, "/")

    assert "No worker is running" in shown and "KLEEFLEET_SHADOW=false" in shown and "No case has finished" in shown


def test_a_shadow_run_shows_what_would_be_written_and_never_passes_for_resolved(fleet):
    plan = [Write(operation="solution", fields={"summary": "Reiniciada"})]

    shown = page(fleet, "/cases/7", *finished(fleet, shadow=True, ending="resolved", plan=plan))

    assert "Resolved (shadow)" in shown and "Would be written" in shown and "Written on the desk" not in shown
    assert "Would be resolved" in page(fleet, "/")


def test_a_reopened_case_leaves_the_resolved_share_which_is_of_all_cases(fleet):
    fleet.redis.set("kf:mode", "live")
    fleet.store.archive.saw(list(range(1, 11)), fleet.store.clock())
    runs = [finished(fleet, n, ending="resolved") for n in (1, 2, 3)]
    runs.append(archive.count("reopened", fleet.store.clock()))

    shown = page(fleet, "/", *(command for run in runs for command in run))

    assert "<strong>20%</strong>" in shown and "2 of all 10 cases" in shown


def test_failed_cases_unknown_repairs_and_agents_requests_wait_for_a_person(fleet):
    steps = (("unit_restart", {"unit": "cups"}),)
    asked = Approval(
        id="a1", case=None, runbook=None, agent="guardia", steps=steps, status="pending", created=0, expires=1
    )
    unknown = Unresolved(invocation="k1", case="2026-000009", runbook="cola", agent=None, steps=steps, started=0)
    state = GatewayState(paused=False, distrusted=("cola",))
    fleet.gateway = SimpleNamespace(approvals=lambda: [asked], unresolved=lambda: [unknown], state=lambda: state)
    failed = CaseState(entry=ENTRY, status="escalated", at=0, checked=0, note="Falló tres veces.")

    shown = page(fleet, "/waiting", *states.record(failed, None, failed=True))

    assert "Agent guardia" in shown and "invocation inspect k1" in shown and "Falló tres veces." in shown
    assert "<code>kleefleet trust cola</code>" in page(fleet, "/")
