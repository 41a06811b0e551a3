"""A technician accepts the fix that was offered, and no other."""

from tests.simulation.test_offers import answer, offered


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
