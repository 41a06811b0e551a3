"""What people do on the desk while a repair waits for approval, and a gateway that is away meanwhile."""

import threading

import pytest

from shared.errors import UnavailableError
from shared.store.cases import waivers
from tests.simulation.fleet import ESCALATED
from workers.gateway_io import approvals


@pytest.fixture
def case(fleet):
    case, printer = fleet.outage()
    fleet.workshop.risky.add(printer)
    fleet.run(6)
    assert listed(fleet) == [case.id]
    return case


def listed(fleet):
    return [each.entry.row.id for each in fleet.store.case_states.listed("approval")]


def told(fleet):
    return [message for kind, message in fleet.alerts if kind == "approval_comment"]


def show_notes(fleet, case):
    waivers.record(fleet.redis, fleet.workshop.requested[-1], len(case.comments))


@pytest.mark.parametrize(("decision", "state"), [("approved", "resolved"), ("denied", "open"), ("expired", "open")])
def test_a_case_that_somebody_parks_stays_listed_and_follows_the_decision(fleet, case, decision, state):
    fleet.desk.edit(case, state="waiting")
    fleet.run(6)
    assert listed(fleet) == [case.id]

    fleet.workshop.decide(decision)
    fleet.run(10)
    assert (case.state, len(case.escalations)) == (state, state == "open")


def test_a_parked_case_whose_claim_fails_after_the_approval_is_still_repaired(fleet, case):
    fleet.desk.edit(case, state="waiting")
    fleet.desk.inject("500", "claim", times=4)
    fleet.workshop.decide("approved")
    fleet.run(60, until=lambda: case.state == "resolved")

    assert case.state == "resolved"


@pytest.mark.parametrize(("act", "who"), [("note", "a technician"), ("reply", "its requester")])
def test_words_on_the_desk_decide_nothing_and_are_announced_once(fleet, case, act, who):
    getattr(fleet.desk, act)(case, "Aprobado: adelante.")
    fleet.run(10)
    fleet.desk.change_group(case, 3)
    fleet.run(6)

    assert [who in message for message in told(fleet)] == [True]
    assert (listed(fleet), fleet.workshop.fixes) == ([case.id], {})


@pytest.mark.parametrize(
    ("shown", "later", "repaired"), [(True, False, True), (True, True, False), (False, False, False)]
)
def test_an_approval_overrules_only_the_notes_that_its_operator_was_shown(fleet, case, shown, later, repaired):
    fleet.desk.note(case, "Preferiría esperar.")
    fleet.run(4)
    if shown:
        show_notes(fleet, case)
    if later:
        fleet.desk.note(case, "DENEGADO: ahí está el cierre contable.")
    fleet.workshop.decide("approved")
    fleet.run(10)

    assert (bool(fleet.workshop.fixes), len(case.escalations)) == (repaired, not repaired)


@pytest.mark.parametrize(
    "act",
    [
        lambda desk, case: desk.edit(case, priority=4),
        lambda desk, case: desk.reply(case, "Quiero hablar con una persona."),
        lambda desk, case: desk.reply(case, "Ahora sale humo de la impresora."),
    ],
    ids=["urgent", "asks for a person", "danger"],
)
def test_a_case_that_cannot_wait_goes_to_a_person(fleet, case, act):
    act(fleet.desk, case)
    fleet.run(10)

    assert (len(case.escalations), listed(fleet), fleet.workshop.fixes) == (1, [], {})


def test_the_fleets_own_records_are_no_news_and_stop_no_approved_repair(make):
    fleet = make({"records_as_comments": True})
    case, printer = fleet.outage()
    fleet.workshop.risky.add(printer)
    fleet.run(80, every=8)
    fleet.workshop.decide("approved")
    fleet.run(10)

    assert (case.state, told(fleet)) == ("resolved", [])


@pytest.mark.parametrize("frozen", [False, True])
def test_a_gateway_that_is_away_holds_no_run_and_hears_of_a_reopening_later(fleet, case, frozen, monkeypatch):
    resolved, _ = fleet.outage()
    fleet.run(6)
    thaw = threading.Event()

    def away(*_):
        if frozen and threading.current_thread() is not threading.main_thread():
            thaw.wait(60)
        raise UnavailableError("the gateway does not answer")

    with monkeypatch.context() as outage:
        outage.setattr(approvals, "PATIENCE_SECONDS", 0.01)
        outage.setattr(fleet.workshop, "approvals", away)
        outage.setattr(fleet.workshop, "report_reopened", away)
        fleet.desk.reopen(resolved)
        fleet.desk.change_group(case, 3)
        request = fleet.request()
        fleet.run(9)
        held = fleet.store.runs.in_flight()
        thaw.set()
    assert (held, listed(fleet), fleet.workshop.reopened) == (set(), [case.id], [])
    assert (fleet.desk.effects(request), len(resolved.escalations)) == (ESCALATED, 1)

    fleet.workshop.decide("approved")
    fleet.run(20)
    assert (case.state, fleet.workshop.reopened) == ("resolved", [resolved.number])
