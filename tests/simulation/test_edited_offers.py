"""A technician accepts the fix that was offered and no other, on the terms that they last gave."""

import pytest

from tests.simulation.test_offers import answer, offered, settle


def test_an_accepted_fix_waits_while_the_gateway_has_another_edition(fleet):
    case, printer = offered(fleet)
    same_edition = fleet.workshop.state
    fleet.workshop.state = lambda patience=None: same_edition().model_copy(update={"editions": {"printer": "edited"}})
    fleet.start()

    answer(fleet, case, "run")
    assert fleet.workshop.fixes == {}

    fleet.workshop.state = same_edition
    fleet.start()
    fleet.sleep(300)
    fleet.run(20)
    assert fleet.workshop.fixes == {printer: 1}


@pytest.mark.parametrize("when", ["at once", "during the fix", "while it awaits approval"])
def test_a_note_can_have_the_case_left_open_also_as_a_correction(fleet, when):
    case, printer = offered(fleet)
    fleet.desk.note(case, "#Ejecutar-abierto" if when == "at once" else "#run")
    if when == "during the fix":
        fleet.workshop.meanwhile = lambda: fleet.desk.note(case, "#run-open")
    if when == "while it awaits approval":
        fleet.workshop.risky.add(printer)
        settle(fleet)
        fleet.desk.note(case, "#run-open")
        fleet.workshop.decide("approved")
    settle(fleet)

    assert (case.state, fleet.workshop.fixes) == ("open", {printer: 1})
    assert f"restart({printer}): ejecutada" in fleet.written(case)
