"""A case that people close or take on the desk leaves the operators' lists, and its card says what became of it."""

import pytest

from practice.records import TECHNICIAN
from shared.store.cases.cards import Cards


def card(fleet, case):
    return Cards(fleet.store.redis).get(case.id)


@pytest.mark.parametrize("others", [0, 120], ids=["one page", "several pages"])
@pytest.mark.parametrize(("deed", "state"), [("close", "closed"), ("take_over", "released")])
def test_a_waiting_case_leaves_the_lists_within_a_few_polls(make, others, deed, state):
    fleet = make({"per_minute": 600})
    for _ in range(others):
        fleet.request(assignee=TECHNICIAN, state="working", age=600)
    case, stays = fleet.vague(), fleet.vague()
    fleet.run(80)  # Past the one early look that every question gets.
    assert fleet.store.case_states.all_listed() == {case.id, stays.id}

    getattr(fleet.desk, deed)(case)
    fleet.run(max(5 * fleet.settings.poll_seconds, 8))

    assert fleet.store.case_states.all_listed() == {stays.id}
    assert (card(fleet, case).state, card(fleet, stays).state) == (state, "waiting")


def test_a_card_follows_its_case_from_resolved_to_reopened(make):
    fleet = make()
    case, _ = fleet.outage()
    fleet.run()
    resolved = card(fleet, case)

    fleet.desk.reopen(case, "Sigue igual.")
    fleet.desk.take_over(case)
    fleet.run()

    assert (resolved.state, resolved.was_proved, resolved.text) == ("resolved", True, case.description)
    assert resolved.target and resolved.target in case.description
    assert (card(fleet, case).state, card(fleet, case).remarks[-1].text) == ("reopened", "Sigue igual.")


def test_cards_expire_unless_their_case_still_waits(make):
    fleet = make()
    done, waiting = fleet.request(), fleet.vague()
    fleet.run()

    Cards(fleet.store.redis).expire(before=fleet.now + 1, now=fleet.now + 2)

    assert (card(fleet, done), card(fleet, waiting).state) == (None, "waiting")
