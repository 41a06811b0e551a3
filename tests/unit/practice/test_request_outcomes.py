"""The checks of a request catch each fault that is planted."""

from types import SimpleNamespace

import pytest

from practice.desk import PracticeDesk
from practice.mail.server import ReceivedMail
from practice.requests.approvers import Approvers
from practice.requests.outcomes import mistakes, wrong_facts
from practice.requests.stories import RequestStory

RESET = RequestStory.model_validate(
    {
        "from": "ana",
        "subject": "Clave",
        "text": "Olvidé mi contraseña.",
        "asks": ["rosa"],
        "gains": ["ana must change"],
        "password": {"of": "ana", "to": "rosa"},
    }
)
LINK = "http://127.0.0.1/link/the-token"


def judge(*, state="resolved", note="Aprobado por rosa", decided="rosa", mailed="rosa", shown="rosa", opens=True):
    case = PracticeDesk().add(RESET.subject, state=state, solutions=[{"summary": note}])
    letters = [ReceivedMail(0, "mesa@example.org", f"{mailed}@example.org", "", LINK)]
    approvers = Approvers(SimpleNamespace(letters=letters, about=lambda number: letters), frozenset)
    approvers.asked[case.id], approvers.passwords[case.id] = {decided}, [(shown, "the-password")]
    return mistakes(RESET, case, approvers, lambda account, password: opens)


def test_a_request_that_went_as_its_story_says_has_no_mistake():
    assert judge() == []


@pytest.mark.parametrize(
    ("fault", "mistake"),
    [
        ({"state": "working"}, "it is working, not resolved"),
        ({"note": "Aprobado"}, "the desk does not say who decided"),
        ({"decided": "ana", "note": "ana"}, "['ana'] decided, not ['rosa']"),
        ({"mailed": "ana"}, "mail went to ['ana']"),
        ({"shown": "ana"}, "a password was shown to ['ana']"),
        ({"note": "rosa the-password"}, "a password is on the desk or in a mail"),
        ({"note": f"rosa {LINK}"}, "a link is on the desk"),
        ({"opens": False}, "the password that was shown does not open the account"),
    ],
)
def test_each_fault_is_named(fault, mistake):
    assert judge(**fault) == [mistake]


def test_a_change_that_nobody_asked_for_and_one_that_is_missing_are_both_wrong():
    wrong = wrong_facts([(RESET, None)], frozenset(), frozenset({"luis disabled"}))

    assert wrong == ["the directory lacks `ana must change`", "the directory has `luis disabled`"]
