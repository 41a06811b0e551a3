import fakeredis

from practice.desk import PracticeDesk
from practice.server import transport
from shared.desk.client import Desk
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.store.desk.preflight import PreflightCache


def test_a_cached_answer_that_cannot_be_read_is_asked_for_again_and_then_shared():
    practice, redis = PracticeDesk(), fakeredis.FakeRedis(decode_responses=True)
    settings = Settings(desk={"url": "http://127.0.0.1/", "token": practice.habits.token})
    PreflightCache(redis).save_capabilities({"damaged": True})

    for _ in range(2):
        assert "cases:read" in Desk(settings, redis, Alerts(settings), transport(practice)).capabilities().scopes

    assert [call.op for call in practice.ledger] == ["capabilities"]
