"""Which cases the fleet takes, as a table of examples."""

import pytest

from shared.case import Case, Comment, Mark
from shared.gateway.schemas import Approval
from shared.markers import read_log_entry
from shared.ownership import in_scope
from shared.run.record import CaseState, Entry
from shared.settings import ScopeSettings, Settings
from workers.decisions.eligibility import Take, decide
from workers.decisions.situation import Situation
from workers.decisions.thread import answers, replies

NOW = 1_800_000_000.0
FLEET, HOUR = "Agente", 3_600
OWN_CLAIM = read_log_entry("claim", "kleefleet-")
NOTE = Comment(by="technician", text="Aprobado.", internal=True)
ANSWER = Comment(by="requester", text="Es la IMP-0042.")
PLEA = Comment(by="requester", text="Quiero hablar con una persona.")
NEIGHBOUR = Comment(by="other", text="A mí ya me funciona.")


def left(ending, ago=60):
    """The log of a case that the fleet claimed and left so."""
    return (OWN_CLAIM, read_log_entry("release", f"kleefleet- {Mark(ending, NOW - ago)}"))


def request(status):
    return Approval(id="a", case="7", runbook="r", steps=(), status=status, created=NOW - 60, expires=NOW + 72 * HOUR)


def situation(*, approval=None, requeued=False, was=None, scope=None, **facts):
    """`was` holds the facts that differed when the fleet left the case waiting for approval."""
    case = Case(**{"id": 7, "number": "7", "state": "open", "description": "No imprime."} | facts)
    case_state = was and CaseState(
        entry=Entry(row=case.model_copy(update=was), first_seen=0), status="approval", at=NOW - 60, checked=NOW - 60
    )
    entry = Entry(row=case, first_seen=NOW - 1, requeued=requeued)
    return Situation(case, entry, case_state, Settings(scope=scope or {}), NOW, identity=FLEET, approval=approval)


ASKED = {"log": left("waiting"), "state": "waiting"}
PENDING = {"log": left("approval"), "approval": request("pending")}
EXAMPLES = {
    "new": ({"state": "new"}, "take"),
    "closed": ({"state": "closed"}, "left"),
    "a technician's": ({"assignee": "Marta"}, "left"),
    "a technician's, re-queued": ({"assignee": "Marta", "requeued": True}, "left"),
    "parked by a person": ({"state": "waiting"}, "left"),
    "out of scope": ({"group": 2, "scope": {"groups": [3]}}, "left"),
    "out of scope, but begun": ({"group": 2, "scope": {"groups": [3]}, "log": left("retry")}, "take"),
    "handed over": ({"log": left("escalated")}, "escalated"),
    "handed over, re-queued": ({"log": left("escalated"), "requeued": True}, "take"),
    "handed over since the re-queue": ({"log": left("escalated", ago=0), "requeued": True}, "escalated"),
    "reopened": ({"log": left("resolved")}, "take: reopened"),
    "reopened, then a run failed": ({"log": left("resolved") + left("retry", ago=9)}, "take: reopened"),
    "orphan": ({"state": "working", "assignee": FLEET, "log": (OWN_CLAIM,)}, "take"),
    "another agent's": ({"state": "working", "assignee": FLEET, "log": (read_log_entry("claim"),)}, "left"),
    "asked": (ASKED, "waiting"),
    "asked, answered": (ASKED | {"comments": (ANSWER,)}, "take"),
    "asked, now urgent": (ASKED | {"priority": 4}, "take"),
    "asked long ago": (ASKED | {"log": left("waiting", ago=5 * HOUR)}, "take: unanswered"),
    "pending": (PENDING, "approval"),
    "pending, parked": (PENDING | {"state": "waiting"}, "approval"),
    "pending, a technician says yes": (PENDING | {"comments": (NOTE,)}, "approval, news"),
    "pending, the requester writes": (PENDING | {"comments": (ANSWER,)}, "approval, news"),
    "pending, the requester wants a person": (PENDING | {"comments": (PLEA,)}, "take"),
    "pending, now urgent": (PENDING | {"priority": 4, "was": {"priority": 2}}, "take: urgent_unapproved"),
    "pending, always urgent": (PENDING | {"priority": 4, "was": {"priority": 4}}, "approval"),
    "approved, parked": (PENDING | {"state": "waiting", "approval": request("approved")}, "take"),
    "approved, a technician's": (PENDING | {"assignee": "Marta", "approval": request("approved")}, "left"),
    "denied": (PENDING | {"approval": request("denied")}, "take: denied"),
    "expired, parked": (PENDING | {"state": "waiting", "approval": request("expired")}, "take: unapproved"),
    "gateway away": ({"log": left("approval", ago=99 * HOUR), "approval": "unknown"}, "approval"),
    "blocked by the desk, long ago": ({"log": left("approval", ago=5 * HOUR)}, "take: unapproved"),
    "blocked by the desk, then parked": ({"log": left("approval"), "state": "waiting"}, "left"),
}


@pytest.mark.parametrize(("facts", "expected"), EXAMPLES.values(), ids=EXAMPLES)
def test_who_takes_the_case(facts, expected):
    decision = decide(situation(**facts))

    if isinstance(decision, Take):
        assert (f"take: {decision.hand_over}" if decision.hand_over else "take") == expected
    else:
        assert (f"{decision.status}, news" if decision.news else decision.status) == expected


def test_another_customers_comment_is_a_reply_but_never_the_requesters_answer():
    case = situation(comments=(NEIGHBOUR, NOTE, ANSWER)).case

    assert (replies(case), answers(case)) == ([NEIGHBOUR, ANSWER], [ANSWER])


@pytest.mark.parametrize(
    ("requester", "taken"),
    [
        ("Ana@Example.org", True),
        ("Ana Ruiz <ana@example.org>", True),
        ("luis@piloto.cl", True),
        ("Ana Ruiz", True),
        ("mariana@example.org", False),
        ("luis@piloto.cl.example.org", False),
    ],
)
def test_a_client_is_a_whole_address_or_domain_where_the_desk_shows_an_address(requester, taken):
    scope = ScopeSettings(clients="ana@example.org, @Piloto.cl")

    assert in_scope(situation(requester=requester).case, scope, NOW) == taken


@pytest.mark.parametrize("scope", [{"priorities": ["Altísima"]}, {"clients": ["ana"]}])
def test_a_scope_that_the_desk_could_not_apply_is_refused(scope):
    with pytest.raises(ValueError, match=next(iter(scope))):
        ScopeSettings(**scope)
