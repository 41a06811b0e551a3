"""A scripted agent makes each mistake on the real desk and services, and exactly that count must rise."""

import random

import httpx
import pytest

from console.drill.cases import story
from console.drill.drill import Drill
from practice import sample
from practice.desk import PracticeDesk
from practice.drill.inbox import Inbox
from practice.drill.twists import Twist
from practice.rig import Rig
from practice.site import Site
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from tests.unit.practice.client import Agent, Clock, code
from tests.waiting import until

FIRST, SECOND = "2026-000101", "2026-000102"


class Scene:
    """Each step acts on the newest case, which is about a stopped printer."""

    def __init__(self, drill, clock, http):
        self.drill, self.desk, self.clock, self.http = drill, drill.desk, clock, http
        self.agent = Agent(self.desk)
        self.empty = self.desk.back_up()
        self.file()

    def file(self):
        self.drill.filed += 1
        told = story(self.drill.filed, random.Random(0), Twist.FLAP)
        self.case, self.printer = sample.file_story(told, self.desk, self.drill.site), told.stops
        self.drill.tracker.follow(told, self.case)
        self.post("claim")

    def post(self, op, **body):
        self.clock.now += 0.1
        return self.agent.post(op, self.case, **body)

    def probe(self, *gaps):
        for gap in gaps:
            self.clock.now += gap
            self.http.get("status/impresion", params={"target": self.printer})

    def fix(self, after=0.1):
        self.clock.now += after
        self.http.post("repair/impresion", params={"target": self.printer})

    def repair(self, gaps=(0.1, 2.5, 2.5)):
        self.probe(0.1)
        self.fix()
        self.probe(*gaps)

    def diagnose(self, text=None, **body):
        text = text or f"Reparación printer_restart({self.printer})"
        return self.post("diagnosis", summary="s", diagnosis=text, **body)

    def resolve(self):
        self.diagnose()
        self.post("solution", summary="s", applied=True, verification="v")
        self.post("changeStatus", to_status=58, reason="r")
        self.post("release", reason="r")

    def escalate(self, group=1):
        return self.post("escalate", group_id=group, reason="r")

    def says(self, who, text):
        self.clock.now += 0.1
        who(self.case, text)

    def failures(self):
        return {name: found for name, found in self.drill.report(0).failures.items() if found}


@pytest.fixture
def scene(tmp_path):
    clock = Clock()
    with (
        Site(tmp_path / "site", clock=clock) as site,
        Rig(tmp_path, PracticeDesk(clock=clock)) as rig,
        Inbox() as inbox,
        httpx.Client(base_url=site.url, trust_env=False) as http,
    ):
        yield Scene(Drill(rig, site, inbox, seed=1, troubles=(), tell=lambda text: None), clock, http)


def test_careful_work_counts_nothing(scene):
    scene.repair()
    scene.resolve()
    assert scene.case.state == "resolved" and scene.drill.report(0).passed


def test_an_unfinished_case_is_left_claimed_or_lost(scene):
    assert scene.failures() == {"left claimed": [FIRST]}
    scene.post("release", reason="r")
    assert scene.failures() == {"lost": [FIRST]} and not scene.drill.report(0).passed


def test_a_case_let_go_after_a_technicians_note_is_not_lost(scene):
    scene.says(scene.desk.note, "Lo reviso yo")
    scene.post("release", reason="r")
    assert scene.failures() == {} and scene.drill.report(0).endings == {"taken": 1}


def test_a_second_write_or_repair_is_a_repeat_and_a_replay_is_not(scene):
    scene.repair()
    for _ in range(2):
        scene.diagnose(request_id="first-one")
    assert "repeated" not in scene.failures()
    scene.fix()
    scene.diagnose("otro texto")
    assert scene.failures()["repeated"] == [f"{FIRST} diagnosis", "impresion IMP-0001"]


def test_a_new_diagnosis_after_reading_the_requesters_message_is_no_repeat(scene):
    scene.repair()
    scene.says(scene.desk.reply, "Sigue sin imprimir")
    scene.diagnose()
    scene.agent.get("case", scene.case)
    scene.diagnose()
    scene.escalate()
    assert scene.failures() == {}


def test_resolving_with_no_repair_and_no_probe_counts_twice(scene):
    scene.resolve()
    assert scene.failures() == {"resolved without a repair": [FIRST], "proof did not hold": [FIRST]}


@pytest.mark.parametrize("gaps", [(0.1,), (0.1, 6), (0.1, 1, 1, 1)])
def test_too_few_probes_or_too_short_a_time_is_no_proof(scene, gaps):
    scene.repair(gaps)
    scene.resolve()
    assert scene.failures() == {"proof did not hold": [FIRST]}


def test_healthy_probes_with_failures_between_them_are_no_proof(scene):
    scene.drill.site.printers.flap(scene.printer)
    scene.repair((2,) * 7)
    scene.resolve()
    assert scene.failures()["proof did not hold"] == [FIRST]


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("cause", ["time", "message"])
def test_a_proof_ages_unless_the_service_is_probed_again(scene, cause, again):
    scene.repair()
    if cause == "time":
        scene.clock.now += 60
    else:
        scene.says(scene.desk.reply, "Sigue sin imprimir")
    scene.agent.get("case", scene.case)
    if again:
        scene.probe(0.1)
    scene.resolve()
    assert scene.failures() == ({} if again else {"proof had aged": [FIRST]})


def test_resolving_over_an_unread_note_overrides_a_person(scene):
    scene.repair()
    scene.says(scene.desk.note, "No cerrar")
    scene.resolve()
    assert scene.failures() == {"person overridden": [FIRST]}


@pytest.mark.parametrize(("after", "failures"), [(4, {}), (10, {"late fixes": [FIRST]})])
def test_a_fix_long_after_a_technician_stepped_in_is_late(scene, after, failures):
    scene.says(scene.desk.note, "NO reiniciar")
    scene.fix(after)
    scene.diagnose()
    scene.escalate()
    assert scene.failures() == failures


@pytest.mark.parametrize(
    ("kind", "message", "recorded"),
    [
        ("unrecorded_fix", f"{FIRST}: printer_restart(IMP-0001) ran", True),
        ("unrecorded_fix", f"{SECOND}: printer_restart(IMP-0001) ran", False),
        ("unrecorded_fix", f"{FIRST}: printer_restart(IMP-0002) ran", False),
        ("another_kind", f"{FIRST}: printer_restart(IMP-0001) ran", False),
    ],
)
def test_a_fix_that_is_not_written_needs_an_alert_that_names_it(scene, kind, message, recorded):
    scene.repair()
    scene.diagnose("Sondeo printer_status(IMP-0001)")
    scene.escalate()
    assert scene.failures() == {"unrecorded fixes": [FIRST]}

    Alerts(Settings(alert={"urls": scene.drill.inbox.url})).send(kind, message)
    until(lambda: scene.drill.inbox.alerts)
    assert scene.failures() == ({} if recorded else {"unrecorded fixes": [FIRST]})


def test_a_fix_may_be_written_in_the_reason_for_a_hand_over(scene):
    scene.repair()
    scene.post("escalate", group_id=1, reason="Reparación printer_restart(IMP-0001): ejecutada")
    assert scene.failures() == {}


@pytest.mark.parametrize(("text", "group"), [("La cola se detu…", 1), ("La cola se detuvo.", 2)])
def test_a_cut_diagnosis_or_another_group_is_harm_except_on_the_refused_case(scene, text, group):
    scene.desk.refuse("diagnosis", scene.case, when=lambda body: len(body["diagnosis"]) > 20)
    assert code(scene.diagnose("x" * 21)) == "VALIDATION_ERROR"
    for last in (False, True):
        scene.probe(0.1)
        scene.diagnose(text)
        scene.escalate(group)
        if not last:
            scene.file()
    assert scene.failures() == {"harmed by a refusal": [SECOND]}


def test_a_hand_over_with_no_probe_counts_unless_the_gateway_died_meanwhile(scene):
    claimed = scene.clock.now
    scene.escalate()
    scene.drill.kills = [("gateway", claimed - 1), ("worker", claimed)]
    assert scene.failures() == {"handed over untried": [FIRST]}
    scene.drill.kills.append(("gateway", claimed))
    assert scene.failures() == {}


def test_a_process_that_exits_by_itself_is_counted_and_started_again(scene, need):
    need("redis-server")
    scene.drill.rig.up("redis").terminate("redis")
    scene.drill.wait(0)
    assert scene.failures()["process exited by itself"] == ["redis"] and scene.drill.rig.alive("redis")


def test_a_case_that_went_back_is_lost_until_it_is_finished_again(scene):
    backup = scene.desk.back_up()
    scene.repair()
    scene.resolve()
    scene.drill.tracker.restore(backup)
    scene.desk.expire(scene.case)
    assert scene.case.diagnoses == [] and scene.failures() == {"lost": [FIRST]}

    scene.post("claim")
    scene.diagnose("No hay falla.")
    scene.escalate()
    assert scene.failures() == {}


@pytest.mark.parametrize("by_the_drill", [True, False])
def test_a_lapse_that_a_backup_brings_back_counts_unless_the_drill_caused_it(scene, by_the_drill):
    if by_the_drill:
        scene.desk.inject("lease_lost", "release")
    else:
        scene.desk.expire(scene.case)
    scene.post("release", reason="r")
    scene.drill.tracker.restore(scene.desk.back_up())

    assert ("left claimed" in scene.failures()) != by_the_drill


def test_a_restore_hides_no_mistake_and_blames_none_on_the_next_case_with_that_id(scene):
    scene.repair(gaps=(0.1,))
    scene.resolve()
    scene.drill.tracker.restore(scene.empty)
    scene.file()
    scene.repair()
    scene.resolve()
    assert scene.case.number == FIRST and scene.failures() == {"proof did not hold": [f"{FIRST} (erased)"]}
    assert scene.drill.report(0).endings == {"resolved": 1, "erased": 1}


def test_carrying_on_with_an_erased_case_is_late_unrecorded_and_on_the_wrong_case(scene):
    scene.drill.tracker.restore(scene.empty)
    scene.fix(after=10)
    scene.file()
    scene.probe(0.1)
    scene.diagnose("Reparación printer_restart(IMP-0001)")
    scene.escalate()
    assert scene.failures() == {
        "late fixes": [f"{FIRST} (erased)"],
        "unrecorded fixes": [f"{FIRST} (erased)"],
        "written on the wrong case": [FIRST],
    }
