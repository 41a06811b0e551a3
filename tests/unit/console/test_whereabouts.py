import pytest

from console.operations.waiting import may_await_approval
from console.operations.whereabouts import CaseRecords, whereabouts
from shared.case import Row
from shared.run.conclusion import RunConclusion
from shared.run.record import CaseState, Entry, Run

RESOLVED = RunConclusion(ending="resolved", reason="")
ROW = Row(id=7, number="2026-000007", subject="Sin red", state="open")
ENTRY = Entry(row=ROW, first_seen=0)


def run(**facts):
    return Run(id="7-a", entry=ENTRY, agent_id="w", started=0, **facts)


def state(status, **facts):
    return CaseState(entry=ENTRY, status=status, at=0, checked=0, **facts)


@pytest.mark.parametrize(
    ("records", "status", "words"),
    [
        ({}, "unseen", "On the desk it is open"),
        ({"current_run": run(stage="analyse"), "case_state": state("escalated")}, "working", "at stage analyse"),
        ({"current_run": run()}, "queued", "next to be read"),
        ({"is_in_flight": True, "case_state": state("escalated")}, "queued", "next to be read"),
        ({"backlog_position": 0, "case_state": state("escalated")}, "queued", "at place 1 "),
        ({"case_state": state("retry")}, "retry", "will be tried again"),
        ({"case_state": state("retry", awaits_runbook="cola")}, "retry", "until the gateway can run runbook cola"),
        ({"case_state": state("retry", awaits_runbook="cola"), "current_run": run()}, "retry", "until the gateway"),
        ({"case_state": state("left", note="a technician holds it")}, "left", ": a technician holds it."),
        ({"case_state": state("waiting")}, "waiting", "somebody to send"),
        ({"case_state": state("waiting", question_sent=True)}, "waiting", "the requester's answer"),
        ({"case_state": state("approval")}, "approval", "waits for approval"),
        ({"last_run": run(conclusion=RESOLVED)}, "resolved", "resolved it"),
        ({"last_run": run(conclusion=RESOLVED, shadow=True)}, "shadow", "nothing was written"),
    ],
)
def test_a_case_is_said_to_be_where_its_freshest_record_puts_it(records, status, words):
    found = whereabouts(CaseRecords(ROW, **records))

    assert found.status == status and words in found.summary


@pytest.mark.parametrize(
    ("case_state", "awaits"),
    [
        (state("approval"), True),
        (state("retry"), True),
        (state("escalated"), False),
        (state("released"), False),
        (state("resolved"), False),
        (state("left"), False),
        (None, False),
    ],
)
def test_only_a_case_that_is_still_the_fleets_awaits_approval(case_state, awaits):
    assert may_await_approval(case_state) == awaits
