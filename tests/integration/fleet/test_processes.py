"""Real Celery processes, a real Redis, a real gateway and real HTTP."""

import signal
import threading
import time
from contextlib import ExitStack

import httpx
import pytest
import redis

from practice.model import CUT_OFF, HANG, OVERLOADED, REFUSAL, ScriptedModel, verdict
from practice.rig import Rig
from practice.sample import write_project
from practice.server import serve
from practice.site import Site
from tests.simulation.fleet import ESCALATED, RESOLVED


class Stage:
    def __init__(self, desk, site, rig):
        self.desk, self.site, self.rig = desk, site, rig

    def outage(self, number):
        self.site.printers.stop(f"IMP-{number:04d}")
        return self.desk.add("No imprime", f"La impresora IMP-{number:04d} no imprime.")

    def resolved(self, *cases):
        self.rig.until(lambda: all(case.state == "resolved" and not case.lease for case in cases), 90)
        assert [self.desk.effects(case) for case in cases] == [RESOLVED] * len(cases)
        assert set(self.site.repairs.values()) == {1}


@pytest.fixture
def stage(tmp_path, need):
    need("redis-server")
    with ExitStack() as stack:
        site = stack.enter_context(Site(tmp_path / "site"))
        write_project(tmp_path, site.url)
        desk = stack.enter_context(serve(max_lease_minutes=1))
        yield Stage(desk, site, stack.enter_context(Rig(tmp_path, desk)))


def test_a_worker_killed_between_a_write_and_its_record_is_relieved_under_the_same_ids(stage):
    desk, rig = stage.desk, stage.rig.up()
    desk.before("solution", lambda: rig.kill("worker"))
    case = stage.outage(1)
    rig.until(lambda: case.solutions)
    rig.up("worker-2", "scheduler")
    stage.resolved(case)

    first, second = desk.calls("solution")
    assert (first.body, second.replayed) == (second.body, True)
    assert len({call.body["agent_id"] for call in desk.calls("POST")}) == 1


def test_a_repair_that_a_killed_gateway_left_unknown_goes_to_a_person_and_is_not_run_again(stage):
    stage.site.repair_seconds = 30
    case = stage.outage(1)
    stage.rig.up().until(lambda: stage.site.repairs)
    stage.rig.up("gateway").until(lambda: case.escalations)

    assert stage.desk.effects(case) == ["claim", "comment", "diagnosis", "escalate"]
    (note,) = stage.desk.calls("comment")
    assert "IMP-0001" in note.body["message"]  # The fix that may have run is written on the case.
    assert "No se sabe cómo terminó" in case.escalations[0]["reason"]
    assert sum(stage.site.repairs.values()) == 1


def test_sigterm_hands_the_work_over_with_no_lease_lost(stage):
    desk, rig = stage.desk, stage.rig.up()
    desk.inject("500", "diagnosis", times=3)
    case = stage.outage(1)
    rig.until(lambda: desk.calls("diagnosis"))
    worker = rig.named["worker"].process
    rig.terminate("worker")
    rig.up("worker-2")
    stage.resolved(case)

    assert worker.returncode == 0


def test_no_process_exits_when_redis_restarts_freezes_fills_up_or_comes_back_empty(stage):
    desk, rig = stage.desk, stage.rig.up()
    pids = {name: rig.pid(name) for name in ("worker", "scheduler", "gateway")}
    client = redis.Redis.from_url(rig.redis_url)

    def probes():
        return [httpx.get(f"{rig.url('worker')}/{probe}", timeout=30).status_code for probe in ("livez", "readyz")]

    def restart():
        rig.terminate("redis")
        assert probes() == [200, 503]
        rig.up("redis")

    def freeze():
        rig.signal("redis", signal.SIGSTOP)
        time.sleep(12)
        rig.signal("redis", signal.SIGCONT)

    def fill():
        client.config_set("maxmemory", 1)
        time.sleep(5)
        client.config_set("maxmemory", 0)

    for number, harm in enumerate((restart, freeze, fill), 1):
        slow = desk.inject("trickle", "diagnosis", seconds=2)
        case = stage.outage(number)
        rig.until(lambda slow=slow: slow.fired)
        harm()
        stage.resolved(case)
    handed_over = desk.add("Silla", "Necesito una silla nueva.")
    rig.until(lambda: handed_over.escalations)
    rig.wipe_redis()
    stage.resolved(stage.outage(9))

    assert desk.effects(handed_over) == ESCALATED
    assert {name: rig.named[name].process.poll() for name in pids} == dict.fromkeys(pids)


def test_busy_stages_do_not_hold_up_the_heartbeat(stage):
    desk, rig = stage.desk, stage.rig
    may_answer = threading.Event()

    def slowly(request):
        may_answer.wait(120)
        return verdict()

    with ScriptedModel(slowly, default=verdict()) as model:
        rig.up(worker_slots=1, model_timeout_seconds=120, **model.environment())
        case = desk.add("Silla", "Necesito una silla nueva.")
        rig.until(lambda: desk.calls("heartbeat"), 90)
        may_answer.set()
        rig.until(lambda: case.escalations, 90)

    assert [(call.op, call.effect) for call in desk.calls("POST", case)][:2] == [("claim", True), ("heartbeat", True)]


def test_fifteen_cases_about_an_outage_that_no_restart_cures_cause_one_attempt(stage):
    stage.site.printers.jam("IMP-0007")
    cases = [stage.desk.add("No imprime", "La impresora IMP-0007 no imprime.") for _ in range(15)]
    stage.rig.up().up("scheduler-2").until(lambda: all(case.escalations for case in cases))

    assert [stage.desk.effects(case) for case in cases] == [ESCALATED] * 15
    assert sum(stage.site.repairs.values()) == 1
    assert not list(stage.rig.folder.glob("celerybeat*"))


def test_no_misbehaving_model_resolves_a_case_or_leaves_it_claimed(stage):
    desk, rig = stage.desk, stage.rig
    stage.site.printers.stop("IMP-0500")
    lie = verdict(decision="runbook", runbook="impresora", params={"printer": "IMP-0500"}, quote="no imprime")
    misdeeds = {"refusal": REFUSAL, "cutoff": CUT_OFF, "overload": OVERLOADED, "hanging": HANG, "lying": lie}

    def misbehave(request):
        return next((answer for word, answer in misdeeds.items() if word in request.text), verdict())

    with ScriptedModel(default=misbehave) as model:
        rig.up(model_timeout_seconds=2, **model.environment())
        cases = [desk.add("Consulta", f"La impresora no imprime bien ({word}).") for word in misdeeds]
        rig.until(lambda: all({"release", "escalate"} & set(desk.effects(case)) for case in cases), 120)
        rig.cli("pause")
        rig.until(lambda: not desk.claimed())

    assert not [case for case in cases if case.solutions]
    assert not stage.site.repairs
    assert rig.settings["desk_token"] not in repr([each.body for each in model.requests]) + rig.log("worker")


@pytest.mark.parametrize(
    ("file", "text", "named"),
    [
        ("kleefleet.toml", "[worker]\nslot = 4", ["kleefleet.toml", "worker.slot", "no such key"]),
        ("runbooks/rota.toml", 'title = "Rota"', ["rota.toml", "symptoms", "is required"]),
    ],
)
def test_a_wrong_file_stops_start_up_with_its_name_key_and_cause(stage, file, text, named):
    (stage.rig.folder / file).write_text(text)
    done = stage.rig.cli("worker")

    assert done.returncode == 2
    assert all(word in done.stderr for word in named)
    assert "Traceback" not in done.stderr
