import json
import signal

import pytest

from practice.server import serve
from tests.integration.local.processes import all_gone, cli, running
from tests.waiting import until


@pytest.fixture
def desk(need, tmp_path):
    need("redis-server")
    with serve() as desk:
        (tmp_path / ".env").write_text(f"KLEEFLEET_DESK_URL={desk.url}\nKLEEFLEET_DESK_TOKEN={desk.habits.token}\n")
        (tmp_path / "kleefleet.toml").write_text("poll_seconds = 0.5\nfallback_group = 1\n")
        yield desk


def test_run_starts_in_shadow_says_how_to_go_live_and_leaves_nothing_after_sigkill(desk, tmp_path):
    case = desk.add("Silla rota", "Perdió una rueda.")
    with running(tmp_path, "run") as run:
        run.says("set KLEEFLEET_SHADOW=false")
        run.until(lambda: desk.calls("case", case))
        assert (tmp_path / ".kleefleet/run.env").stat().st_mode & 0o777 == 0o600
        assert json.loads(cli(tmp_path, "status", "--json").stdout)
        assert (tmp_path / ".kleefleet/operator.token").read_text().strip() not in run.output
        assert "already running" in cli(tmp_path, "run").stderr
        children = run.children()

    until(lambda: all_gone(children))
    assert desk.calls("POST") == []
    assert not (tmp_path / ".kleefleet/run.env").exists()


def test_run_starts_a_dead_child_again_and_stops_everything_on_sigterm(desk, tmp_path):
    with running(tmp_path, "run", KLEEFLEET_SHADOW="false") as run:
        run.says("LIVE")
        run.child("worker").kill()
        run.says("worker ended with code -9")
        case = desk.add("Silla rota", "Perdió una rueda.")
        run.until(lambda: case.escalations)
        children = run.children()
        run.process.send_signal(signal.SIGTERM)

        assert run.process.wait(90) == 0
        assert all_gone(children)
    assert case.number.encode() in b"".join(aof.read_bytes() for aof in tmp_path.rglob("*.aof"))


def test_a_wrong_runbook_stops_run_with_its_file_and_key(desk, tmp_path):
    (tmp_path / "runbooks").mkdir()
    (tmp_path / "runbooks/vpn.toml").write_text('title = "VPN"\n')

    done = cli(tmp_path, "run")

    assert done.returncode == 2
    assert "runbooks/vpn.toml: symptoms: is required" in done.stderr and "Traceback" not in done.stderr


def test_run_with_no_desk_says_what_to_do_and_creates_nothing(tmp_path):
    done = cli(tmp_path, "run")

    assert done.returncode == 2 and "kleefleet demo" in done.stderr
    assert list(tmp_path.iterdir()) == []
