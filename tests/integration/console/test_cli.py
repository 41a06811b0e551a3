import json
import os
import pty
import shlex
import subprocess
import sys
from contextlib import suppress

import pytest
from redis import Redis

from shared.runtime.listener import free_port
from shared.runtime.subprocesses import KLEEFLEET
from shared.store import keys
from tests.integration.console.runs import await_end, holding


def test_status_reports_the_running_fleet_and_asks_the_desk_nothing(world):
    world.handed_over()

    done = world.rig.cli("status", "--json", "--check", desk_url=None, desk_token=None, shadow=True)

    status = json.loads(done.stdout)
    assert done.returncode == 0
    assert (status["mode"], status["gateway"], len(status["workers"])) == ("live", "up", 1)
    assert status["last_24_hours"]["escalated"] >= 1


def test_status_imports_no_celery(world):
    argv = [sys.executable, "-X", "importtime", "-m", "console", "status"]
    done = subprocess.run(argv, cwd=world.rig.folder, env=world.rig.env(), capture_output=True, text=True)

    assert "Workers" in done.stdout
    assert "console.operations.status" in done.stderr and "celery" not in done.stderr


def test_case_shows_the_proof_by_id_or_by_number(world):
    world.site.printers.stop("IMP-0101")
    case = world.desk.add("No imprime", "La impresora IMP-0101 no imprime")
    world.rig.until(lambda: world.rig.report("case", case.number)["status"] == "resolved")

    shown = world.rig.cli("case", str(case.id)).stdout

    assert shown.index("-> faulty") < shown.index("printer_restart printer='IMP-0101'") < shown.index("-> healthy")
    assert "desk requests" in shown
    (line,) = (each for each in shown.splitlines() if each.startswith("Journal"))
    assert world.rig.cli(*shlex.split(line)[2:]).returncode == 0


def test_a_resolved_a_held_and_a_missing_case_are_refused_with_their_reasons_and_the_rest_is_requeued(world):
    free, held, closed = (world.handed_over() for _ in range(3))
    world.desk.take_over(held)
    world.desk.close(closed)

    done = world.rig.cli("requeue", held.number, closed.number, "99999", "../x", f"#{free.number}", "--json")

    results = json.loads(done.stdout)
    assert done.returncode == 1
    assert [each["status"] for each in results] == ["refused", "refused", "missing", "missing", "done"]
    assert "technician" in results[0]["message"] and "closed" in results[1]["message"]
    world.rig.until(lambda: len(free.escalations) == 2)
    assert [each["verb"] for each in world.rig.report("case", free.number)["actions"]] == ["requeue"]
    assert len(held.escalations) == len(closed.escalations) == 1


def test_a_case_in_hand_is_not_requeued(world):
    with holding(world.desk, "diagnosis") as held:
        case = world.desk.add("Silla", "Otra silla")
        world.rig.until(lambda: held.fired)

        done = world.rig.cli("requeue", case.number)

    assert done.returncode == 1 and "right now" in done.stderr
    world.rig.until(lambda: case.escalations)


def test_only_a_requeue_with_the_operator_token_overrides_a_cooldown(world):
    printers = world.site.printers
    printers.jam("IMP-0102")
    case = world.handed_over("No imprime", "La impresora IMP-0102 no imprime")
    tried = world.site.repairs.total()

    assert "cooldown" in world.rig.cli("requeue", case.number, operator_token=None).stdout
    world.rig.until(lambda: len(case.escalations) == 2)
    await_end(world.rig, case)
    assert world.site.repairs.total() == tried

    assert "cooldown" not in world.rig.cli("requeue", case.number).stdout
    world.rig.until(lambda: len(case.escalations) == 3)
    assert world.site.repairs.total() == tried + 1


def test_requeue_failed_takes_every_failed_case(world):
    case = world.handed_over()
    Redis.from_url(world.rig.redis_url).zadd(keys.WAITING_LIST.of("failed"), {case.id: 1})

    assert [each["case"] for each in world.rig.report("requeue", "--failed")] == [case.number]
    world.rig.until(lambda: len(case.escalations) == 2)


def answered_on_a_terminal(rig, answer, *args):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    done = subprocess.run([*KLEEFLEET, *args], cwd=rig.folder, env=rig.env(), stdin=theirs, stderr=theirs, timeout=60)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # How Linux says that all has been read.
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    return done.returncode, shown.decode()


def test_a_denial_hands_over_and_an_approval_runs_the_repair_once(world):
    rig, case = world.rig, world.awaiting_approval()
    before = world.site.repairs.total()

    assert rig.cli("approve", case.number, operator_token=None).returncode == 2
    code, shown = answered_on_a_terminal(rig, b"n\n", "approve", case.number)
    assert code == 1 and "share_purge" in shown
    assert rig.cli("deny", case.number).returncode == 0
    rig.until(lambda: case.escalations)
    await_end(rig, case)
    assert "denied" in rig.cli("approve", case.number).stderr
    assert world.site.repairs.total() == before

    rig.cli("requeue", case.number)
    rig.until(lambda: rig.report("case", case.number)["approval"])
    approved = rig.cli("approve", str(case.id))
    rig.until(lambda: case.state == "resolved")

    assert approved.returncode == 0 and "share_purge" in approved.stdout
    assert world.site.repairs.total() == before + 1


def test_a_pause_holds_until_both_redis_and_the_gateway_are_resumed(world):
    rig = world.rig
    assert rig.cli("pause", "--reason", "mantenimiento").returncode == 0
    case = world.desk.add("Lámpara", "Necesito una lámpara")
    rig.until(lambda: rig.report("case", case.number)["status"] == "queued")

    paused = rig.cli("status", "--check")
    half = rig.cli("resume", operator_token=None)

    assert paused.returncode == 1 and "mantenimiento" in paused.stdout and "kleefleet resume" in paused.stdout
    assert half.returncode == 1 and "gateway stays paused" in half.stdout
    assert rig.report("status")["gateway"] == "paused" and not world.desk.calls("claim", case)
    assert rig.cli("resume").returncode == 0
    rig.until(lambda: case.escalations)
    assert [each["verb"] for each in rig.report("status")["actions"][:3]] == ["resume", "resume", "pause"]


def test_resume_lifts_a_refused_token_with_no_gateway_and_no_operator_token(world):
    rig = world.rig
    world.desk.inject("401")
    rig.until(lambda: rig.report("status")["halts"])

    done = rig.cli("resume", operator_token=None, gateway_url=f"http://127.0.0.1:{free_port()}")

    assert done.returncode == 0 and "unauthorized" in done.stdout and "does not answer" in done.stdout
    world.handed_over()


def test_without_redis_status_exits_3_and_pause_still_stops_the_gateway(world):
    rig, nowhere = world.rig, f"redis://:hunter2@127.0.0.1:{free_port()}/0"

    status, pause = rig.cli("status", redis_url=nowhere), rig.cli("pause", redis_url=nowhere)

    assert status.returncode == 3 and "Redis" in status.stderr
    assert "Traceback" not in status.stderr and "hunter2" not in status.stderr + pause.stdout
    assert pause.returncode == 1 and rig.report("status")["gateway"] == "paused"
    assert rig.cli("resume").returncode == 0


def test_a_fleet_with_no_gateway_pauses_in_redis_and_says_how_to_go_live(redis_url, tmp_path):
    def cli(*args):
        env = os.environ | {"KLEEFLEET_REDIS_URL": redis_url}
        return subprocess.run([*KLEEFLEET, *args], cwd=tmp_path, env=env, capture_output=True, text=True)

    assert cli("pause").returncode == 0
    shown = cli("status").stdout
    assert "paused" in shown and "KLEEFLEET_SHADOW=false" in shown and "No worker" in shown
    assert cli("resume").stdout == "The pause is lifted.\n"


def test_the_shell_completes_commands_and_options(tmp_path):
    def completed(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_KLEEFLEET_COMPLETE": "complete_bash"}
        return subprocess.run(KLEEFLEET, cwd=tmp_path, env=os.environ | words, capture_output=True, text=True).stdout

    assert completed("kleefleet req").split() == ["requeue"]
    assert completed("kleefleet requeue --f").split() == ["--failed"]


@pytest.mark.parametrize("command", ["status", "pause", "report"])
def test_with_the_fleet_stopped_a_command_says_so(tmp_path, command):
    done = subprocess.run([*KLEEFLEET, command], cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 3 and "no fleet is running" in done.stderr


def test_traits_shows_what_was_learned_and_records_who_cleared_it(world):
    world.handed_over()
    assert world.rig.report("traits")["identity"] is not None

    assert world.rig.cli("traits", "--clear").stdout.startswith("Cleared.")
    assert world.rig.report("status")["actions"][0]["verb"] == "clear_traits"
