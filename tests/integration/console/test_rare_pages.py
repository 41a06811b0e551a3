"""What the pages show in states that a healthy live fleet is seldom in."""

import re
from types import SimpleNamespace
from unittest.mock import Mock
from zoneinfo import ZoneInfo

import pytest
from fastapi.testclient import TestClient

from console.cli.operating.case_output import show_case
from console.cli.operating.status_output import show_status
from console.operations.case_detail import read_case_detail
from console.operations.client import Fleet
from console.operations.status import read_status
from console.web.app import make_app
from shared.case import Row
from shared.errors import UnavailableError
from shared.gateway.incidents import Incident, Report
from shared.gateway.schemas import (
    Approval,
    ApproverAnswer,
    Audit,
    GatewayState,
    RepairResult,
    RequestPart,
    ToolRun,
    Unresolved,
)
from shared.run.card import Card
from shared.run.conclusion import RunConclusion
from shared.run.judgement import Judgement
from shared.run.record import CaseState, Entry, Run
from shared.run.repairs import Repairs
from shared.run.writes import Solution
from shared.settings import Settings
from shared.store import keys, records
from shared.store.cases import archive, cards, states
from shared.store.fleet import mode
from shared.traits import Correction
from shared.verdict import Briefing, Similar

ENTRY = Entry(row=Row(id=7, number="2026-000007", subject="Sin red"), first_seen=0)
OLGA = ApproverAnswer(name="Olga Prat")
LOGIN = {"token": "operator-token"}


@pytest.fixture
def fleet(redis_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Fleet(Settings(language="en", redis={"url": redis_url}, operator={"token": "operator-token"}))


def page(fleet, path, *commands):
    for command in commands:
        fleet.redis.execute_command(*command)
    client = TestClient(make_app(fleet))
    return client.post("/login", data={"token": "operator-token", "back": path}).raise_for_status().text


def gateway(state, **lists):
    names = ("approvals", "unresolved", "scheduled", "unclear", "remembered_groups", "holds", "incidents")
    calls = {name: Mock(return_value=lists.get(name, [])) for name in names}
    return SimpleNamespace(state=lambda: state, **calls)


def finished(fleet, case_id=7, *, ending, plan=(), repair=None, relapse=None, shadow=False):
    now, entry = fleet.store.clock(), ENTRY.model_copy(update={"row": ENTRY.row.model_copy(update={"id": case_id})})
    parts = {
        "conclusion": RunConclusion(ending=ending, reason="", plan=plan),
        "repairs": Repairs(result=repair, relapse=relapse),
    }
    return archive.record(Run(id="7-a", entry=entry, agent_id="w", started=now, ended=now, shadow=shadow, **parts))


def test_an_empty_fleet_says_what_is_missing_and_how_to_go_live(fleet):
    shown = page(fleet, "/")

    assert "No worker is running" in shown and "KLEEFLEET_SHADOW=false" in shown and "No case has finished" in shown


def test_a_shadow_run_shows_what_would_be_written_and_never_passes_for_resolved(fleet):
    plan = [Solution(summary="Reiniciada")]

    shown = page(fleet, "/cases/7", *finished(fleet, shadow=True, ending="resolved", plan=plan))

    assert "Resolved (shadow)" in shown and "Would be written" in shown and "Written on the desk" not in shown
    assert "Would be resolved" in page(fleet, "/")


def test_a_reopened_case_leaves_the_resolved_share_which_is_of_all_cases(fleet, capsys):
    mode.announce(fleet.redis, shadow=False)
    fleet.store.archive.saw(list(range(1, 11)), fleet.store.clock())
    runs = [finished(fleet, n, ending="resolved") for n in (1, 2, 3)]
    runs.append(archive.count("reopened", fleet.store.clock()))

    shown = page(fleet, "/", *(command for run in runs for command in run))

    assert "<strong>20%</strong>" in shown and "2 of all 10 cases" in shown
    show_status(read_status(fleet))
    assert "3 resolved, 1 reopened" in printed(capsys)


def test_failed_cases_unknown_repairs_and_agents_requests_wait_for_a_person(fleet):
    steps = (("unit_restart", {"unit": "cups"}),)
    asked = Approval(
        id="a1", case=None, runbook=None, agent="guardia", steps=steps, status="pending", created=0, expires=1
    )
    unknown = Unresolved(invocation="k1", case="2026-000009", runbook="cola", agent=None, steps=steps, started=0)
    state = GatewayState(paused=False, distrusted=("cola",))
    fleet.gateway = gateway(state, approvals=[asked], unresolved=[unknown])
    failed = CaseState(entry=ENTRY, status="escalated", at=0, checked=0, note="Falló tres veces.")

    shown = page(fleet, "/waiting", *states.record(failed, None, failed=True))

    assert "Agent guardia" in shown and "invocation inspect k1" in shown and "Falló tres veces." in shown
    assert "<code>kleefleet trust cola</code>" in page(fleet, "/")


def test_a_failed_case_that_could_never_be_read_is_shown_in_the_reader_s_language(fleet):
    unread = Entry(row=Row(id=7, number="2026-000007"), first_seen=0)
    note = "El agente no pudo terminar y lo intentará de nuevo (the gateway is down)."
    failed = CaseState(entry=unread, status="retry", at=0, checked=0, note=note)

    shown = page(fleet, "/waiting", *states.record(failed, None, failed=True))

    assert "Subject not known" in shown and "will try again (the gateway is down)" in shown
    assert "Subject not known" in page(fleet, "/")


@pytest.mark.parametrize(("approvers", "needs"), [((OLGA,), "0+"), ((), "1+")])
def test_a_request_that_was_mailed_does_not_come_to_need_an_operator_when_the_gateway_is_down(fleet, approvers, needs):
    fleet.gateway = gateway(None)
    fleet.gateway.state = Mock(side_effect=UnavailableError("the gateway is down"))
    part = RequestPart(what="Ana: VPN", state="waiting", approvers=approvers)
    run = finished(fleet, ending="approval", repair=RepairResult(outcome="needs_approval", parts=(part,)))
    waiting = states.record(CaseState(entry=ENTRY, status="approval", at=0, checked=0), None)

    assert f"<strong>{needs}</strong>" in page(fleet, "/", *run, *waiting)
    assert ("With an approver" in page(fleet, "/waiting")) == bool(approvers)


def test_a_case_that_is_admitted_and_not_begun_is_queued_in_the_tile_as_in_the_list(fleet):
    fleet.redis.zadd(keys.DUE, {"7": 0})
    fleet.redis.hset(keys.RUN.of(7), "entry", records.write(ENTRY))

    assert "Queued <b>1</b>" in page(fleet, "/cases") and "with 1 queued" in page(fleet, "/")


@pytest.mark.parametrize(("state", "is_given"), [("resolved", True), ("reopened", False), ("closed", False)])
def test_a_list_gives_a_run_s_reason_only_until_the_case_moves_on(fleet, state, is_given):
    now = fleet.store.clock()
    repaired = Card(id=7, number="2026-000007", state=state, at=now, reason="Reparado y verificado.")

    assert ("Repaired and verified" in page(fleet, "/cases", *cards.record(repaired, now))) == is_given


def test_a_failure_is_dismissed_once(fleet):
    failed = CaseState(entry=ENTRY, status="escalated", at=0, checked=0, note="Falló tres veces.")
    client = TestClient(make_app(fleet))
    form = {"case": "7", "back": "/waiting"}
    assert "Falló tres veces." in page(fleet, "/waiting", *states.record(failed, None, failed=True))
    form["csrf"] = re.search(r'name="csrf" value="([^"]+)"', client.post("/login", data=LOGIN).text)[1]

    first, second = (client.post("/dismiss", data=form).text for _ in range(2))

    assert "is dismissed" in first and "Falló tres veces." not in first and "Already done" in second
    assert [each.verb for each in fleet.store.audit_log.latest()] == ["dismiss"]


def step(role, saw=None):
    return ToolRun(role=role, tool="unit", args={}, ok=True, output="", saw=saw, at="2026-01-01T00:00:00Z")


PROOF = RepairResult(
    outcome="proved",
    steps=(step("probe", "faulty"), step("fix"), *[step("probe", "healthy")] * 3),
    audit=Audit(run_id="r", path="r.jsonl", public_key="00"),
)
RELAPSE = RepairResult(outcome="faulty", steps=(step("probe", "faulty"),))
RECURRING = RepairResult(outcome="recurring", detail="3 repairs in 7 days")


def printed(capsys):
    return " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        ({"repair": RECURRING}, "keeps coming back on this target, so it was not repaired again. 3 repairs in 7 days."),
        ({"repair": PROOF, "relapse": RELAPSE}, "The proof did not hold"),
        ({"repair": PROOF}, "the case needs a person all the same"),
    ],
    ids=["recurring", "relapsed", "disputed"],
)
def test_a_repair_that_did_not_resolve_its_case_is_explained_and_not_called_proof(fleet, capsys, facts, words):
    shown = page(fleet, "/cases/7", *finished(fleet, ending="escalated", **facts))
    show_case(read_case_detail(fleet, "7"))

    assert words in shown and "<h3>Proof</h3>" not in shown
    assert words in printed(capsys)


def test_the_hourly_limit_is_given_as_the_reason_wherever_an_approval_shows(fleet, capsys):
    why = "the runbook has reached its limit of repairs an hour"
    asked = Approval(id="a1", case=ENTRY.row.number, runbook="cola", steps=(), status="pending", created=0, expires=1)
    fleet.gateway = gateway(GatewayState(paused=False), approvals=[asked])
    run = finished(fleet, ending="approval", repair=RepairResult(outcome="needs_approval", detail=why))
    waiting = states.record(CaseState(entry=ENTRY, status="approval", at=0, checked=0), None)

    shown = [page(fleet, "/waiting", *run, *waiting), page(fleet, "/cases/7")]
    show_status(read_status(fleet))
    shown.append(printed(capsys))
    show_case(read_case_detail(fleet, "7"))
    shown.append(printed(capsys))

    assert [f"It needs approval because {why}." in each for each in shown] == [True] * 4


def test_what_was_learned_about_the_desk_is_shown_as_text_and_can_be_cleared(fleet):
    correction = Correction(
        remedy="shorten", operation="diagnosis", about="summary", value=120, general=True, refusal="<b>too long</b>"
    )
    fleet.store.desk_traits.learn_correction(correction)
    client = TestClient(make_app(fleet))

    before = client.post("/login", data={"token": "operator-token", "back": "/traits"}).text
    csrf = re.search(r'name="csrf" value="([^"]+)"', before)[1]
    after = client.post("/traits/clear", data={"csrf": csrf, "back": "/traits"}).text

    assert "is cut to 120 bytes" in before and "&lt;b&gt;too long" in before
    assert "Cleared." in after and "120 bytes" not in after
    assert [each.verb for each in fleet.store.audit_log.latest()] == ["clear_traits"]


def test_the_list_of_cases_says_what_it_leaves_out(fleet, monkeypatch):
    rows = [Row(id=id, number=f"2026-{id:06}", subject="Sin red") for id in range(100, 160)]
    for row in rows:
        fleet.store.backlog.wake(row)
    monkeypatch.setattr("console.web.pages.cases.QUEUED_READ", 55)
    monkeypatch.setattr("console.web.pages.cases.QUEUED_SEARCHED", 57)

    last = page(fleet, "/cases?page=9")
    assert "5 more wait deeper in the backlog" in last
    assert "51 to 55 of the 55 listed" in last
    assert "All <b>60</b>" in last
    assert 'id="cut"' not in last

    search = page(fleet, "/cases?q=red")
    assert "3 cases that wait deeper in the backlog were not looked through" in search
    assert "All <b>57+</b>" in search

    page(fleet, "/cases", *finished(fleet, ending="resolved"))
    monkeypatch.setattr("console.views.case_index.MOST_CASES", 1)
    assert all("keeps only the latest 1 worked" in page(fleet, path) for path in ("/cases", "/"))


def card(fleet, case_id, **facts):
    """A handed-over case, as the lists and the inbox read it."""
    now, number = fleet.store.clock(), f"2026-{case_id:06}"
    entry = Entry(row=Row(id=case_id, number=number), first_seen=0)
    run = Run(id=f"{case_id}-a", entry=entry, agent_id="w", started=now, ended=now)
    return *archive.record(run), *cards.record(Card(id=case_id, number=number, state="escalated", at=now, **facts), now)


@pytest.mark.parametrize("words", ["ines.zabala", "imp-0777", "ATASCO papel", "2026-000008"])
def test_a_case_is_found_by_its_requester_its_target_its_text_and_its_number(fleet, words):
    wanted = card(fleet, 8, requester="ines.zabala@example.org", target="IMP-0777", text="El papel se atascó")

    shown = page(fleet, f"/cases?q={words.replace(' ', '+')}", *wanted, *card(fleet, 9, text="Falta papel"))

    assert re.findall(r'<tr id="case-(\d+)"', shown) == ["8"]


def test_a_case_s_page_links_to_its_similar_cases_and_gives_times_in_the_team_s_zone(fleet):
    fleet.settings = fleet.settings.model_copy(update={"timezone": ZoneInfo("America/Lima")})
    similar = Similar(number="2025-000003", subject="Sin red en Caja", group=None, outcome="Era el cable", score=0.9)
    judgement = Judgement(briefing=Briefing(similar=(similar,)))
    run = Run(id="7-a", entry=ENTRY, agent_id="w", started=1_798_761_600, ended=1_798_761_601, judgement=judgement)

    shown = page(fleet, "/cases/7", *archive.record(run))

    assert re.search(r'<a href="/cases/2025-000003">.*Sin red en Caja.*Era el cable', shown)
    assert "31 Dec 2026, 19:00:00" in shown and "Times are in America/Lima" in shown


def test_an_incident_shows_what_was_reported_and_leaves_once_its_cases_are_closed(fleet):
    reports = (Report(case="alert:red:1", at=0), Report(case="2026-000008", at=1))
    incident = Incident(id="INC-1", title="Red caída", state="open", opened=0, count=2, reports=reports)
    fleet.gateway = gateway(GatewayState(paused=False), incidents=[incident])
    assert "No hay red en Caja" in page(fleet, "/waiting", *card(fleet, 8, text="No hay red en Caja"))

    fleet.gateway.incidents.return_value = [incident.model_copy(update={"reports": reports[1:]})]
    cards.Cards(fleet.redis).close([Row(id=8, number="2026-000008")], fleet.store.clock())
    assert "Red caída" not in page(fleet, "/waiting")


def test_an_error_is_told_in_the_reader_s_language(fleet):
    client = TestClient(make_app(fleet), headers={"Accept-Language": "es"})
    client.post("/login", data=LOGIN)

    assert "es posterior al último" in client.get("/audit?since=2027-01-02&until=2027-01-01").text
    assert "<code>state</code>: Debe ser" in client.get("/cases?state=x").text
    assert "no es el Id ni el número de un caso" in client.get("/cases/¿qué").text
