import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.consent.tally import tally
from gateway.consent.terms import Approver, Decision, Panel

PEOPLE = {name: Approver(account=name, name=name, address=f"{name}@example.org") for name in "abcd"}


def panel(names, covers=None):
    return Panel(approvers=tuple(PEOPLE[name] for name in names), covers=covers)


def said(name, stage, covers=(0, 1), *, approved=True):
    return Decision(stage=stage, by=PEOPLE.get(name), approved=approved, covers=covers, at="")


def count(stages, decisions):
    return tally(stages, 2, decisions, lambda _person: True)


@pytest.mark.parametrize(
    ("stages", "decisions", "waiting", "for_operator", "granted"),
    [
        ([(panel("ab"),)], [], "ab", False, ()),
        ([(panel("ab"),)], [said("b", 0)], "", False, (0, 1)),
        ([(panel("a"), panel("b"))], [said("a", 0)], "b", False, ()),
        ([(panel("a"),), (panel("b"),)], [said("a", 0, approved=False)], "", False, ()),
        # The owner is the manager too, and is asked once.
        ([(panel("a"),), (panel("a"),)], [said("a", 0)], "", False, (0, 1)),
        ([(panel("a"),), (panel("ab"),)], [said("a", 0)], "b", False, ()),
        # Somebody who is no longer the owner has not approved for the new one.
        ([(panel("b"),)], [said("a", 0)], "b", False, ()),
        ([(panel("b"),)], [said("operator", 0)], "b", False, ()),
        ([(panel(""),)], [said("operator", 0)], "", False, (0, 1)),
        ([], [], "", True, ()),
        ([(panel("a", (0,)),)], [said("a", 0, (0,))], "", True, ()),
    ],
)
def test_who_is_awaited(stages, decisions, waiting, for_operator, granted):
    found = count(stages, decisions)
    assert "".join(each.account for each in found.waiting_for) == waiting
    assert (bool(found.for_operator), found.granted) == (for_operator, granted)


PANELS = st.builds(panel, st.sets(st.sampled_from("abcd"), min_size=1).map(sorted), st.sampled_from([(0,), (1,), None]))


@given(st.lists(st.lists(PANELS, min_size=1, max_size=3).map(tuple), min_size=1, max_size=3), st.data())
def test_whatever_is_granted_was_approved_by_somebody_of_each_of_its_panels_and_denied_by_nobody(stages, data):
    decisions = []
    while (found := count(stages, decisions)).waiting_for:
        who = data.draw(st.sampled_from(found.waiting_for))
        approved = data.draw(st.sampled_from([True, True, True, False]))
        decisions.append(said(who.account, found.questions[0].stage, found.asked_of(who), approved=approved))
        assert len(decisions) <= 9

    for change in found.granted:
        about = [each for each in decisions if change in each.covers]
        panels = [each for stage in stages for each in stage if each.covers is None or change in each.covers]
        assert about
        assert all(each.approved for each in about)
        assert all(any(each.by in asked.approvers for each in about) for asked in panels)
