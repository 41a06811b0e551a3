from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime

import pytest

from practice.desk import PracticeDesk
from practice.habits import SCOPES
from practice.server import serve
from tests.unit.practice.client import Agent, Clock, claimed, code


def test_exactly_one_of_many_simultaneous_claims_wins():
    with serve() as desk, ThreadPoolExecutor(8) as pool:
        case = desk.add("a")
        answers = pool.map(lambda n: code(Agent(desk, f"a{n}", over_http=True).post("claim", case)), range(8))
        assert sorted(map(str, answers)) == ["CASE_ALREADY_CLAIMED"] * 7 + ["None"]


def test_a_write_needs_a_claim_and_a_claim_needs_a_case_with_no_technician():
    desk = PracticeDesk()
    agent, case = Agent(desk), desk.add("a")
    assert code(agent.post("comment", case, type="internal", message="m")) == "CLAIM_REQUIRED"
    desk.take_over(case)
    assert code(agent.post("claim", case)) == "CASE_ASSIGNED_TO_HUMAN"
    desk.delete(case)
    assert code(agent.post("claim", case)) == "CASE_NOT_FOUND"


def test_resolving_needs_a_diagnosis_an_applied_solution_and_a_verification():
    _, agent, case = claimed()
    agent.post("solution", case, summary="s", applied=True, verification=" ")
    assert agent.move(case, "Resuelto").json()["error"]["details"]["faltantes"] == ["diagnostico", "verificacion"]
    assert agent.prove(case).json()["data"]["puede_resolver"] is True
    assert agent.move(case, "Resuelto").status_code == 200
    assert code(agent.move(case, "En progreso")) == "TRANSITION_NOT_ALLOWED"


def test_a_repeated_request_id_replays_and_a_new_one_writes_again():
    _, agent, case = claimed()
    note = {"type": "internal", "message": "m"}
    assert "replayed" not in agent.post("comment", case, request_id="same-one", **note).json()
    assert agent.post("comment", case, request_id="same-one", **note).json()["replayed"] is True
    assert agent.data("operation", RequestId="same-one")["outcome"] == "completed"
    agent.post("comment", case, **note)
    assert case.notes == ["m", "m"]
    assert code(agent.post("comment", case, request_id="short", **note)) == "VALIDATION_ERROR"


def test_a_heartbeat_extends_a_lease_and_does_not_revive_one():
    desk, agent, case = claimed()
    for _ in range(3):
        desk.clock.now += 600
        assert agent.post("heartbeat", case).status_code == 200
    desk.clock.now += 901
    assert code(agent.post("heartbeat", case)) == "CLAIM_EXPIRED"
    assert Agent(desk, "other").post("claim", case).status_code == 200


def test_a_stale_version_conflicts_and_a_missing_one_is_recorded_as_overriding_the_person():
    desk, agent, case = claimed()
    version = agent.data("case", case)["system_metadata"]["concurrency"]["version"]
    desk.note(case, "Lo veo yo")
    assert code(agent.move(case, "En espera", case_version=version)) == "VERSION_CONFLICT"
    agent.move(case, "En espera")
    assert [call.over_person for call in desk.calls("changeStatus")] == [False, True]


def test_escalating_frees_the_case_for_an_existing_group_only():
    _, agent, case = claimed()
    assert code(agent.post("escalate", case, reason="r", group_id=77)) == "VALIDATION_ERROR"
    agent.post("escalate", case, reason="r", group_id=3)
    assert (case.state, case.group, case.lease, case.assignee) == ("open", 3, None, None)


@pytest.mark.parametrize(("mode", "refusal"), [("deny", "APPROVAL_REQUIRED"), ("allow", None)])
def test_a_public_comment_follows_the_high_risk_mode(mode, refusal):
    _, agent, case = claimed(high_risk_mode=mode)
    assert code(agent.post("comment", case, type="public", message="m")) == refusal


def test_internal_notes_are_hidden_from_a_credential_that_cannot_write_them():
    desk, agent, case = claimed(scopes=SCOPES - {"comments:write"})
    desk.note(case, "interna")
    desk.reply(case, "pública")
    assert [each["message"] for each in agent.data("comments", case)["comments"]] == ["pública"]
    assert code(agent.post("comment", case, type="internal", message="m")) == "FORBIDDEN_SCOPE"


def test_a_rotated_token_and_a_disabled_api_refuse_everything():
    desk, agent, _ = claimed()
    desk.habits.token = "new"
    assert code(agent.get("health")) == "UNAUTHORIZED"
    desk.habits.enabled = False
    assert code(Agent(desk).get("health")) == "SERVICE_DISABLED"


@pytest.mark.parametrize(("window", "wait"), [("sliding", 60), ("fixed", 15)])
def test_the_enforced_limit_says_how_long_to_wait(window, wait):
    desk = PracticeDesk(clock=Clock(), per_minute=100, real_per_minute=3, window=window)
    agent = Agent(desk)
    desk.clock.now += 45
    assert [agent.get("health").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert agent.get("health").headers["Retry-After"] == str(wait)
    desk.habits.retry_after = "date"
    assert parsedate_to_datetime(agent.get("health").headers["Retry-After"]).timestamp() == desk.clock.now + wait
    desk.clock.now += wait
    assert agent.get("health").status_code == 200


def test_listings_filter_sort_and_page_and_show_each_change():
    desk = PracticeDesk(clock=Clock())
    agent, cases = Agent(desk), [desk.add(f"caso {n}", age=n, priority=1 + n % 4) for n in range(25)]
    closed = desk.add_closed("viejo", "", group=2)

    def ids(**query):
        return [row["id"] for row in agent.data("cases", **query)["cases"]]

    assert ids(status="pending", limit=1, page=3) == [case.id for case in cases[20:]]
    assert ids(status="Cerrado") == ids(group=2) == ids(q="VIEJO") == [closed.id]
    assert ids(priority="Urgente", order="ASC") == [case.id for case in cases if case.priority == 4][::-1]
    desk.clock.now += 5
    desk.reply(cases[-1], "hola")
    assert ids(status="pending", limit=1, page=3) == [case.id for case in cases[19:24]]
    assert code(agent.get("cases", status="inventado")) == "VALIDATION_ERROR"


def test_the_spanish_shape_has_the_habits_of_php():
    desk = PracticeDesk(shape="spanish")
    metadata = Agent(desk).data("case", desk.add("a"))["system_metadata"]
    assert metadata["concurrency"] == {"version": "1", "bloqueo": []}
    assert (metadata["estado_id"], metadata["fecha_cierre"]) == ("31", "0000-00-00 00:00:00")


@pytest.mark.parametrize("on", [False, True])
class TestEachOpenReadingIsASwitch:
    def test_release_undoes_the_state(self, on):
        _, agent, case = claimed(release_undoes_state=on)
        agent.move(case, "En espera")
        agent.post("release", case, reason="r")
        assert case.state == ("open" if on else "waiting")

    def test_resolved_cases_are_pending(self, on):
        desk = PracticeDesk(lists_resolved_as_pending=on)
        desk.add("a", state="resolved")
        assert len(Agent(desk).data("cases", status="pending")["cases"]) == on

    def test_own_writes_and_heartbeats_count(self, on):
        _, agent, case = claimed(own_writes_count=on, heartbeats_count=on, versions_in_answers=on)
        agent.post("heartbeat", case)
        assert ("version" in agent.prove(case).json()["data"]) == on
        assert case.version == 2 + 3 * on

    def test_a_claim_leaves_a_waiting_case_waiting(self, on):
        desk = PracticeDesk(claim_leaves_waiting=on)
        Agent(desk).post("claim", case := desk.add("a", state="waiting"))
        assert case.state == ("waiting" if on else "working")

    def test_expiry_keeps_the_assignee(self, on):
        desk, agent, _ = claimed(expiry_keeps_assignee=on, minute_seconds=1)
        desk.clock.now += 16
        assert len(agent.data("cases", unassigned=1)["cases"]) != on

    def test_errors_replay(self, on):
        _, agent, case = claimed(replays_errors=on, field_limit=40)
        note = {"request_id": "same-one", "type": "internal"}
        assert code(agent.post("comment", case, message="m" * 41, **note)) == "PAYLOAD_TOO_LARGE"
        assert agent.post("comment", case, message="m", **note).status_code == (413 if on else 200)

    def test_only_some_operations_can_be_approved(self, on):
        _, agent, case = claimed(approvable=frozenset({"close"}) if on else None)
        answer = agent.post("requestApproval", case, operation="restart", justification="j")
        assert answer.status_code == (422 if on else 200)
