import json

from console.drill import Drill
from practice.desk import PracticeDesk
from practice.rig import Rig
from practice.site import Site
from tests.machine.kit import cli
from tests.practice.client import Agent


def test_a_small_drill_kills_a_worker_and_loses_nothing(need, tmp_path):
    need("redis-server")
    done = cli(tmp_path, "drill", "--cases", "20", "--kills", "1", "--json")

    report = json.loads(done.stdout)
    assert done.returncode == 0, report["failures"]
    assert report["kills"] == {"worker": 1} and sum(report["endings"].values()) == 20


def test_the_drill_fails_a_careless_agent_on_every_count(tmp_path):
    desk = PracticeDesk()
    with Site(tmp_path / "site") as site, Rig(tmp_path, desk) as rig:
        drill, agent = Drill(rig, site, seed=1, tell=print), Agent(desk)
        drill.file(20)
        ignored, held, botched, *_ = [case for story, case in drill.queue if story.stops]
        for case in (held, botched):
            agent.post("claim", case)
        agent.prove(botched)
        agent.prove(botched)
        desk.note(botched, "Lo reviso yo")
        agent.move(botched, "Resuelto")
        agent.post("release", botched, reason="r")
        report = drill.report(0)

    assert not report.passed and ignored.number in report.failures.pop("lost")
    assert report.failures == {
        "repeated": [f"{botched.number} diagnosis", f"{botched.number} solution"],
        "left claimed": [held.number],
        "resolved without a repair": [botched.number],
        "person overridden": [botched.number],
        "process exited by itself": [],
    }
