"""`learn`, `replay`, `report` and `runbook test`, as an operator runs them."""

import os
import pty
import subprocess
from contextlib import suppress

import pytest
from selectolax.lexbor import LexborHTMLParser

from practice.model import ScriptedModel, verdict
from practice.rig import Rig
from practice.sample import write_project
from practice.server import serve
from shared.runtime.listener import free_port
from shared.runtime.subprocesses import KLEEFLEET
from tests.unit.learning.made_up import NETWORK, file_history


@pytest.fixture
def rig(tmp_path, redis_url):
    with serve(per_minute=600_000) as desk, Rig(tmp_path, desk, redis_url=redis_url, gateway_url=None) as rig:
        yield rig


def test_learn_waits_out_a_429_and_a_running_fleet_routes_by_what_it_learned(rig):
    file_history(rig.desk, 60)
    rig.up("scheduler", "worker")
    rig.desk.inject("429", "case", seconds=1)

    learned = rig.report("learn")
    case = rig.desk.add(NETWORK.subject, NETWORK.description)
    rig.until(lambda: case.escalations)

    assert (learned["read"], learned["groups"], case.group) == (60, 3, 2)
    assert "Se atendió el caso" in str(case.diagnoses)
    assert rig.report("learn")["read"] == 0


def test_learn_needs_no_redis_and_shows_its_progress_on_a_terminal(rig):
    file_history(rig.desk, 12)
    ours, theirs = pty.openpty()

    env = rig.env(redis_url=None, TERM="xterm")
    with subprocess.Popen([*KLEEFLEET, "learn"], cwd=rig.folder, env=env, stdout=subprocess.PIPE, stderr=theirs) as run:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # How Linux says that the terminal's other end has closed.
            while chunk := os.read(ours, 4096):
                shown += chunk
        said = run.stdout.read()
    os.close(ours)

    assert b"12/12" in shown
    assert b"Routing: off" in said
    assert "Read 0 closed cases. The history holds 12" in rig.cli("learn", redis_url=None).stdout
    assert "Read 12 " in rig.cli("learn", "--from-scratch", redis_url=None).stdout


@pytest.mark.parametrize(
    ("args", "settings", "cause", "code"),
    [
        (["learn"], {"desk_token": "wrong"}, "refused the token", 2),
        (["learn"], {"desk_url": None}, "desk.url", 2),
        (["learn"], {"desk_url": f"http://127.0.0.1:{free_port()}/"}, "not answering", 3),
        (["learn"], {"redis_url": f"redis://127.0.0.1:{free_port()}/0"}, "Redis", 3),
        (["replay"], {}, "nothing to replay", 1),
        (["replay", "--model"], {}, "no model is set up", 2),
        (["replay", "-o", "missing/out.html"], {}, "cannot be written", 2),
        (["report"], {}, "shadow mode", 1),
        (["runbook", "test", "hola"], {}, "no runbook here", 2),
    ],
)
def test_what_stops_a_command_is_named_without_a_traceback(rig, args, settings, cause, code):
    done = rig.cli(*args, **settings)

    assert done.returncode == code
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_replay_scores_the_history_with_no_write_and_no_model_call(rig):
    write_project(rig.folder)
    file_history(rig.desk, 90)
    rig.desk.add_closed("No imprime", "La impresora IMP-0101 no imprime", group=3, age=60)

    with ScriptedModel(default=verdict()) as model:
        rig.settings.update(model.environment())
        found = rig.report("replay", "--cases", "21")

    assert (rig.desk.calls("POST"), model.requests) == ([], [])
    assert found["runbooks"]["impresora"] == 1
    assert found["routing"]["cases"] == 20
    assert found["routing"]["right"] == found["routing"]["routed"] >= 18
    assert LexborHTMLParser((rig.folder / "replay.html").read_text(encoding="utf-8")).css_first("svg polyline")


def test_replay_shows_a_model_nothing_that_was_written_after_a_case_arrived(rig):
    day = 86_400
    rig.desk.add_closed("plotter atascado", "el plotter se atasca", group=3, solution="ANTERIOR", age=9 * day)
    slow = rig.desk.add_closed("plotter atascado", "el plotter se atasca", group=3, solution="TARDÍO", age=8 * day)
    rig.desk.add_closed("plotter atascado", "el plotter se atasca hoy", group=3, solution="PROPIO", age=2 * day)
    rig.desk.close(slow)

    with ScriptedModel(default=verdict()) as model:
        rig.settings.update(model.environment())
        found = rig.report("replay", "--cases", "1", "--model")

    (asked,) = [request.text for request in model.requests]
    assert "ANTERIOR" in asked
    assert "PROPIO" not in asked and "TARD" not in asked
    assert found["usage"]["usd"] > 0


def test_report_checks_shadow_modes_routing_against_where_people_closed_the_cases(rig):
    file_history(rig.desk, 60)
    rig.report("learn")
    cases = [rig.desk.add(NETWORK.subject, NETWORK.description) for _ in range(3)]
    rig.up("scheduler", "worker", shadow=True)
    rig.until(lambda: '"cases": 3' in rig.cli("report", "--json").stdout)
    for case, group in zip(cases, (2, 4), strict=False):
        rig.desk.edit(case, group=group, state="closed")
    rig.report("learn")

    routing = rig.report("report")["routing"]

    assert (routing["routed"], routing["checked"], routing["right"]) == (3, 2, 1)
    assert rig.desk.calls("POST") == []
    assert (rig.folder / "shadow.html").exists()


def test_runbook_test_says_which_runbook_and_why(rig):
    write_project(rig.folder)

    assert (
        "Selects impresora, printer = IMP-0101" in rig.cli("runbook", "test", "la impresora imp-0101 no imprime").stdout
    )
    assert "Selects none" in rig.cli("runbook", "test", "Quiero", "una", "silla").stdout
    assert rig.report("runbook", "test", "La impresora no imprime")["verdict"]["kind"] == "question"


def test_learn_names_the_case_that_it_skipped_and_learns_from_the_rest(rig):
    gone, *_ = file_history(rig.desk, 5)
    rig.desk.before("case", lambda: rig.desk.delete(gone), gone)

    said = rig.cli("learn").stdout

    assert "Read 4 closed cases" in said
    assert f"Case Id {gone.id}: the desk refused `case` with CASE_NOT_FOUND" in said
