"""Answered offers and reopened cases teach every worker the desk's own wording."""

from itertools import count

import pytest

from shared.store.learning import feedback
from tests.simulation.fleet import OFFERED, RESOLVED
from tests.simulation.test_offers import answer

JARGON = "El zurrete está florpado."
PRINTERS = count(7000)


def filed(fleet, remark):
    case = fleet.desk.add("Impresora", f"La impresora IMP-{next(PRINTERS)} no imprime. {remark}")
    fleet.run(6)
    return case


def answered(fleet, remark, choice):
    case = filed(fleet, remark)
    assert fleet.desk.effects(case) == OFFERED
    answer(fleet, case, choice)
    return case


@pytest.fixture
def fleet(make):
    return make()


def test_wording_that_two_accepted_offers_had_needs_no_third_click(fleet):
    answered(fleet, JARGON, "run")
    answered(fleet, JARGON, "run")

    assert fleet.desk.effects(filed(fleet, JARGON)) == RESOLVED
    assert fleet.desk.effects(filed(fleet, "La florpa quedó grunda.")) == OFFERED


def test_a_declined_offer_outweighs_an_accepted_one(fleet):
    for choice in ("run", "decline", "run"):
        answered(fleet, JARGON, choice)

    assert fleet.desk.effects(filed(fleet, JARGON)) == OFFERED


def test_one_reopened_case_outweighs_any_number_of_earlier_clicks(fleet):
    offered = [filed(fleet, JARGON) for _ in range(4)]
    for case in offered:
        answer(fleet, case, "run")
    fleet.desk.reopen(filed(fleet, JARGON), "Sigue igual.")
    fleet.run(6)

    assert fleet.desk.effects(filed(fleet, JARGON)) == OFFERED


def test_every_worker_forgets_a_runbooks_wording_once_it_is_cleared(fleet):
    for _ in range(2):
        answered(fleet, JARGON, "run")

    assert feedback.forget(fleet.redis, "another") == 0
    assert fleet.desk.effects(filed(fleet, JARGON)) == RESOLVED
    assert feedback.forget(fleet.redis, "printer") == 2
    assert fleet.desk.effects(filed(fleet, JARGON)) == OFFERED


def test_an_acceptance_that_leaves_the_case_open_teaches_nothing(fleet):
    for _ in range(2):
        answered(fleet, JARGON, "run_and_leave_open")

    assert fleet.desk.effects(filed(fleet, JARGON)) == OFFERED


def test_no_number_of_clicks_teaches_away_a_second_request(fleet):
    for _ in range(2):
        answered(fleet, "Además instalen Visio.", "run")

    assert fleet.desk.effects(filed(fleet, "Además instalen Visio.")) == OFFERED


def test_wording_that_two_reopened_cases_had_becomes_a_doubt(fleet):
    remark = "La necesito para el arqueo."
    for _ in range(2):
        came_back = filed(fleet, remark)
        assert fleet.desk.effects(came_back) == RESOLVED
        fleet.desk.reopen(came_back, "Sigue igual.")
        fleet.run(6)

    assert fleet.desk.effects(filed(fleet, remark)) == OFFERED
    assert fleet.desk.effects(filed(fleet, "La necesito para hoy.")) == RESOLVED


def test_only_the_latest_cases_feedback_is_kept(fleet, monkeypatch):
    monkeypatch.setattr(feedback, "MOST_CASES", 2)
    for case_id in (9, 10, 11):
        given = feedback.Feedback(runbook="print", outcome="accepted", wording=(f"remark:{case_id}",))
        feedback.record(fleet.store.redis, case_id, given)

    assert {each.wording for each in feedback.read(fleet.store.redis)} == {("remark:10",), ("remark:11",)}
