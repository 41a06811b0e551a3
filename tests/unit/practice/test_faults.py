import json

import httpx
import pytest

from practice.server import serve
from tests.unit.practice.client import Agent, claimed, code

NOTE = {"request_id": "same-one", "type": "internal", "message": "m"}
BEFORE = ["401", "429", "500", "503", "proxy", "cut_before"]
AFTER = ["500_after", "proxy_after", "cut_after", "garbled", "notices", "in_flight"]


def succeeds(send):
    try:
        return send().json()["success"]
    except (httpx.TransportError, json.JSONDecodeError):
        return False


@pytest.mark.parametrize("kind", BEFORE + AFTER)
def test_a_fault_spoils_one_answer_and_the_same_request_then_writes_once(kind):
    with serve() as desk:
        agent, case = Agent(desk, over_http=True), desk.add("a")
        agent.post("claim", case)
        desk.inject(kind, "comment", seconds=0)

        assert not succeeds(lambda: agent.post("comment", case, **NOTE))
        assert case.notes == ["m"] * (kind in AFTER)
        assert succeeds(lambda: agent.post("comment", case, **NOTE))
        assert case.notes == ["m"]


def test_a_trickled_answer_arrives_whole_in_the_end():
    with serve() as desk:
        desk.inject("trickle", seconds=0.3)
        response = Agent(desk, over_http=True).get("health")
        assert response.json()["success"] and response.elapsed.total_seconds() >= 0.3


def test_an_operation_stays_in_flight_for_its_time():
    desk, agent, case = claimed()
    desk.inject("in_flight", seconds=5)
    assert [code(agent.post("comment", case, **NOTE)) for _ in range(2)] == ["DUPLICATE_REQUEST_IN_FLIGHT"] * 2
    assert agent.data("operation", RequestId="same-one")["outcome"] == "in_progress"
    desk.clock.now += 5
    assert agent.data("operation", RequestId="same-one")["outcome"] == "completed"


def test_a_fault_aimed_at_one_case_spares_the_others():
    desk, agent, case = claimed()
    desk.inject("lease_lost", case=desk.add("otro"))
    assert agent.post("heartbeat", case).status_code == 200
    desk.inject("lease_lost", case=case)
    assert code(agent.post("heartbeat", case)) == "CLAIM_EXPIRED"


def test_a_person_can_act_just_as_a_call_arrives():
    desk, agent, case = claimed()
    desk.before("changeStatus", lambda: desk.take_over(case))
    assert code(agent.move(case, "En espera", case_version=case.version)) == "VERSION_CONFLICT"
