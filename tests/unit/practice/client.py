"""A bare client, so that these tests depend on nothing in the fleet."""

import uuid

import httpx

from practice.desk import PracticeDesk
from practice.server import transport


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        return self.now


class Agent:
    def __init__(self, desk, name="agent-1", *, over_http=False):
        self.desk, self.name = desk, name
        self.http = httpx.Client(
            transport=None if over_http else transport(desk),
            headers={"Authorization": f"Bearer {desk.habits.token}"},
            trust_env=False,
        )

    def get(self, op, case=None, **query):
        return self.http.get(self.desk.url, params={"c": "agentapi", "a": op, "Id": case.id if case else "", **query})

    def data(self, op, case=None, **query):
        return self.get(op, case, **query).json()["data"]

    def post(self, op, case, **body):
        body = {"agent_id": self.name, "request_id": str(uuid.uuid4()), **body}
        return self.http.post(self.desk.url, params={"c": "agentapi", "a": op, "Id": case.number}, json=body)

    def prove(self, case):
        self.post("diagnosis", case, summary="s", diagnosis="d")
        return self.post("solution", case, summary="s", applied=True, verification="v")

    def move(self, case, to, **body):
        return self.post("changeStatus", case, to_status=to, reason="r", **body)


def code(response):
    return (response.json()["error"] or {}).get("code")


def claimed(**habits):
    desk = PracticeDesk(clock=Clock(), **habits)
    agent, case = Agent(desk), desk.add("Asunto", "Texto")
    assert agent.post("claim", case).status_code == 200
    return desk, agent, case
