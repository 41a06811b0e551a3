"""A case that waits for the gateway is still watched, and does not wait for ever."""

import pytest

from tests.simulation.fleet import ESCALATED, OFFERED


@pytest.fixture
def fleet(make):
    fleet = make(waiting_hours=0.25)
    fleet.workshop.down = True
    return fleet


def test_a_waiting_case_that_turns_dangerous_goes_to_a_person(fleet):
    case, _ = fleet.outage()
    fleet.run(30)
    assert fleet.desk.effects(case) == []
    fleet.desk.reply(case, "Ahora sale humo y huele a quemado!")

    fleet.run(20)

    assert fleet.desk.effects(case) == ESCALATED


def test_a_case_that_would_not_be_repaired_anyway_does_not_wait(fleet):
    case, _ = fleet.outage()
    fleet.desk.note(case, "NO reiniciar, la está viendo el proveedor.")

    fleet.run()

    assert fleet.desk.effects(case) == OFFERED


def test_an_urgent_case_waits_a_few_minutes_and_another_for_waiting_hours(fleet):
    (urgent, _), (other, _) = fleet.outage(priority=4), fleet.outage()

    fleet.run(150, every=30)
    assert (len(urgent.escalations), len(other.escalations)) == (0, 0)
    fleet.run(600, every=30)
    assert (len(urgent.escalations), len(other.escalations)) == (1, 0)
    fleet.run(240, every=30)

    assert "no está disponible" in other.escalations[0]["reason"]
    assert len(fleet.desk.calls("case", other)) < 8


def test_the_gateway_hears_of_a_recorded_fix_once_it_is_back(fleet):
    fleet.workshop.down = False
    case, _ = fleet.outage()
    fleet.desk.before("solution", lambda: setattr(fleet.workshop, "down", True), case)
    fleet.run(5)
    assert (case.state, fleet.workshop.recorded) == ("resolved", [])
    fleet.workshop.down = False

    fleet.run(30)

    assert fleet.workshop.recorded == [case.number]
