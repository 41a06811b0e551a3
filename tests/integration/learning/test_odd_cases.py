"""No closed case, however odd, stops `learn`."""

import json

import httpx
import pytest

from learning.history.harvest import Reader
from learning.history.progress import History
from learning.refresh import retrain
from practice.desk import PracticeDesk
from practice.server import transport
from shared.desk.client import Desk
from shared.errors import FleetError
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.store import connection
from tests.unit.learning.made_up import file_history


def refusal(status, code):
    return lambda data: httpx.Response(status, json={"success": False, "error": {"code": code}})


def showing(change):
    return lambda data: httpx.Response(200, content=json.dumps({"success": True, "data": change(data)}))


ODDITIES = {
    "no zones": showing(lambda data: []),
    "no Id": showing(lambda data: data | {"system_metadata": {"status": "closed"}}),
    "half a character": showing(
        lambda data: data | {"system_metadata": data["system_metadata"] | {"number": "\ud83d"}}
    ),
    "out of scope": refusal(403, "FORBIDDEN_SCOPE"),
    "refused": refusal(422, "VALIDATION_ERROR"),
    "deleted": refusal(404, "CASE_NOT_FOUND"),
    "a 500": refusal(500, "INTERNAL_ERROR"),
    "huge": lambda data: httpx.Response(200, content=b" " * (2**26 + 1)),
}


class OddDesk:
    def __init__(self, redis_url, cases):
        practice = PracticeDesk(per_minute=600_000)
        self.ids = [case.id for case in file_history(practice, cases)]
        self.odd, self.unlistable, self._plain = {}, set(), transport(practice)
        self.settings = Settings(
            desk={"url": "http://desk.test/", "token": practice.habits.token}, redis={"url": redis_url}
        )
        self.redis = connection.connect(self.settings)
        self.history = History(self.redis, 1000)

    def _answer(self, request):
        answer, query = self._plain.handle_request(request), request.url.params
        data = json.loads(answer.read())["data"]
        if query["a"] == "case" and int(query["Id"]) in self.odd:
            return self.odd[int(query["Id"])](data)
        if query["a"] == "cases" and any(f'"id": {case},' in json.dumps(data) for case in self.unlistable):
            return httpx.Response(500)
        return answer

    def read(self):
        client = Desk(self.settings, self.redis, Alerts(self.settings), httpx.MockTransport(self._answer))
        reader = Reader(self.settings, self.redis, client, self.history)
        reader.read()
        return {case.id for case in self.history.cases()}, list(reader.skipped)


@pytest.fixture
def desk(redis_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("shared.desk.retry.BACKOFF_SECONDS", 0.001)
    return OddDesk(redis_url, 30)


@pytest.mark.parametrize("oddity", ODDITIES)
def test_an_odd_case_is_skipped_and_named_on_every_pass(desk, oddity):
    odd = desk.ids.pop(-3)
    desk.odd[odd] = ODDITIES[oddity]

    assert desk.read() == desk.read() == (set(desk.ids), [f"Case Id {odd}"])


def test_a_long_run_of_odd_cases_hides_none_of_the_older_ones(desk):
    desk.odd = dict.fromkeys(desk.ids[10:], ODDITIES["no zones"])

    for _ in range(2):
        kept, skipped = desk.read()
        assert (kept, len(skipped)) == (set(desk.ids[:10]), 20)
    assert retrain(desk.settings, desk.redis, desk.history).cases == 10


def test_a_case_that_breaks_the_listing_costs_only_the_smallest_page(desk):
    desk.unlistable = {desk.ids[15]}

    assert desk.read() == ({*desk.ids[:10], *desk.ids[20:]}, ["Places 11 to 20 of the closed cases"])


def test_a_shape_that_no_case_fits_is_still_an_error_with_its_remedy(desk):
    desk.odd = dict.fromkeys(desk.ids, ODDITIES["no zones"])

    with pytest.raises(FleetError, match=r"does not show them.*desk\.fields"):
        desk.read()


def test_a_listing_that_always_fails_is_still_an_error(desk):
    desk.unlistable = set(desk.ids)

    with pytest.raises(FleetError, match="`cases` failed"):
        desk.read()
