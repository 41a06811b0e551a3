from redis import Redis

from shared.store.learning import feedback
from shared.store.learning.feedback import Feedback


def test_wording_shows_what_was_learned_and_clears_one_runbook(world):
    redis = Redis.from_url(world.rig.env()["KLEEFLEET_REDIS_URL"], decode_responses=True)
    given = [("printer", "accepted", "arqueo")] * 2 + [("vpn", "reopened", "hotel")] * 2 + [("vpn", "accepted", "tren")]
    for case_id, (runbook, outcome, word) in enumerate(given, 9000):
        feedback.record(redis, case_id, Feedback(runbook=runbook, outcome=outcome, wording=(f"remark:{word}",)))

    shown = world.rig.cli("wording", "vpn").stdout
    assert all(each in shown for each in ("1 accepted, 0 declined, 2 reopened", "suspect   hotel"))
    assert not any(each in shown for each in ("tren", "arqueo"))
    assert world.rig.cli("wording", "vpn", "--clear").stdout == "Cleared. Cases forgotten for vpn: 3.\n"
    assert [(each["runbook"], each["harmless"]) for each in world.rig.report("wording")] == [("printer", ["arqueo"])]
    assert world.rig.report("status")["actions"][0]["detail"] == "wording: vpn"
