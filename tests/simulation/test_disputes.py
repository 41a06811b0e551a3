"""Whoever says that the fault remains gets a person, whichever run made the fix and however they say it."""

import pytest

from tests.simulation.fleet import RESOLVED

DISPUTE, DISPUTED = "Sigue sin imprimir", "debe leer una persona"


def is_handed_over_as_disputed(case):
    return case.state != "resolved" and [DISPUTED in each["reason"] for each in case.escalations] == [True]


def second_report(fleet, printer):
    return fleet.desk.add("La impresora no imprime", f"La impresora {printer} no imprime.")


@pytest.mark.parametrize("disputes", [True, False])
def test_a_case_that_shares_a_proof_is_resolved_only_if_its_requester_has_not_written(fleet, disputes):
    first, printer = fleet.outage()
    second = second_report(fleet, printer)
    fleet.kill_at("claim", second)
    fleet.run(30, until=lambda: first.state == "resolved")
    if disputes:
        fleet.desk.reply(second, DISPUTE)

    fleet.run(90)

    assert is_handed_over_as_disputed(second) if disputes else second.state == "resolved"
    assert fleet.workshop.fixes == {printer: 1}


def test_the_answer_to_the_fleets_question_does_not_dispute_a_shared_proof(fleet):
    (_, printer), asked = fleet.outage(), fleet.vague()
    fleet.run()
    fleet.desk.reply(asked, f"Es la {printer}.")

    fleet.run(90)

    assert (asked.state, fleet.workshop.fixes) == ("resolved", {printer: 1})


@pytest.mark.parametrize("when", ["before the fix", "between the runs"])
def test_a_retry_knows_which_comments_came_after_the_fix(make, when):
    fleet = make()
    case, _ = fleet.outage()
    if when == "before the fix":
        fleet.desk.reply(case, DISPUTE)
    fleet.desk.inject("500", "solution", times=4)
    fleet.run(60, until=lambda: "release" in fleet.desk.effects(case))
    if when == "between the runs":
        fleet.desk.reply(case, DISPUTE)

    fleet.run(90)

    assert case.state == "resolved" if when == "before the fix" else is_handed_over_as_disputed(case)


def test_an_edit_of_the_description_after_the_fix_disputes_it(make):
    fleet = make()
    case, _ = fleet.outage()

    def edit():
        case.description += f" {DISPUTE}."
        case.version += 1

    fleet.desk.before("solution", edit, case)
    fleet.run(40)

    assert is_handed_over_as_disputed(case)


def test_a_desk_seen_not_to_count_replies_is_read_again_after_each_proof(make):
    fleet = make({"replies_count": False})
    for _ in range(4):  # From then on it knows what its own writes add, and needs no read for that.
        fleet.outage()
        fleet.run()
    asked = fleet.vague()
    fleet.run()
    fleet.desk.reply(asked, "Es la IMP-0900.")
    fleet.run(90)
    case, _ = fleet.outage()
    fleet.workshop.seconds = 7
    fleet.workshop.meanwhile = lambda: fleet.desk.reply(case, DISPUTE)

    fleet.run(60)

    assert asked.state == "resolved" and is_handed_over_as_disputed(case)


def test_a_desk_that_counts_replies_is_not_read_again(make):
    fleet = make()
    asked = fleet.vague()
    fleet.run()
    fleet.desk.reply(asked, "Es la IMP-0900.")
    fleet.run(30)

    assert fleet.desk.effects(asked)[-4:] == RESOLVED[1:]
    assert not fleet.store.desk_traits.traits().replies_uncounted
