import json

from console.drill.cases import twist_for
from console.drill.troubles import Trouble
from practice.drill.twists import Twist
from practice.requests.mix import Kind
from tests.integration.local.processes import cli


def test_a_small_drill_kills_a_worker_and_loses_nothing(need, tmp_path):
    need("redis-server")
    # A restore brings back leases, which take a minute to run out.
    done = cli(tmp_path, "drill", "--cases", "24", "--kills", "1", "--without", "restore", "--json")

    report = json.loads(done.stdout)
    assert done.returncode == 0, report["failures"]
    assert report["kills"] == {"worker": 1} and sum(report["endings"].values()) == 24
    assert report["troubles"].keys() == {"failover", "flap", "still_fails", "slow_takeover"}
    assert report["requests"].keys() == set(Kind) and report["carried_out"] > 0


def test_72_cases_meet_every_twist_that_is_not_left_out():
    def met(troubles):
        return {twist_for(n, troubles) for n in range(1, 73)} - {None}

    assert met(set(Trouble)) == set(Twist)
    assert met({Trouble.RELAPSES}) == {Twist.RELAPSE, Twist.FLAP, Twist.STILL_FAILS}
    assert met({Trouble.FAILOVER}) == set()
