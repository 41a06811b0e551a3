import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from uuid import uuid4

import pytest

from console.starter.project import PLACEHOLDER, write_starter
from gateway.project import load_project
from gateway.tools.http import HttpManifest
from practice.desk import PracticeDesk
from practice.rig import Rig
from practice.sample import write_project
from shared.gateway.client import Gateway
from shared.gateway.schemas import Clearance, RepairRequest
from shared.runtime.subprocesses import KLEEFLEET
from shared.settings import Settings, load_settings

# Stands in for systemctl and kubectl: broken until it is told to restart.
PROGRAM = """#!/bin/sh
case "$*" in
  *restart*) touch "$0.fixed" ;;
  *) if [ -e "$0.fixed" ]; then echo {healthy}; else echo {faulty}; fi ;;
esac
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_starter(tmp_path)
    return tmp_path


def repaired(gateway, request):
    key = uuid4()
    while not (progress := gateway.repair(key, request, now=0)).result:
        if progress.ticket:
            gateway.start(key, Clearance(ticket=progress.ticket, seconds=30))
    return progress.result.outcome


def test_a_new_project_loads_in_shadow_mode_with_private_tokens_of_its_own(project):
    settings = load_settings()

    assert settings.shadow and settings.operator.token != settings.gateway.token
    assert (project / ".env").stat().st_mode & 0o077 == 0
    assert sorted(load_project(settings).runbooks) == ["account", "kubernetes", "systemd", "website"]


def test_every_commented_setting_is_a_real_one(project):
    path = project / "kleefleet.toml"
    lines = path.read_text().splitlines()
    path.write_text("\n".join(line[2:] if line.split()[2:3] == ["="] and line[0] == "#" else line for line in lines))

    assert load_settings().scope.max_age_days == 30


def test_no_example_has_a_real_target_or_a_fix_that_runs_unapproved(project):
    loaded = load_project(load_settings())

    for tool in loaded.tools.values():
        assert PLACEHOLDER in (tool.http.url if isinstance(tool, HttpManifest) else " ".join(tool.command.argv))
    for runbook in loaded.runbooks.values():
        assert all(loaded.tools[step.tool].tool.needs_approval for step in runbook.fix)
        # What curl, systemctl and kubectl print for a target that does not exist.
        assert [runbook.probe.reads(output) for output in ("6 000", "ActiveState=inactive", "")] == [None] * 3


def test_init_again_overwrites_nothing_and_brings_back_no_runbook(project):
    (project / "runbooks/account.toml").unlink()
    before = (project / ".env").read_text()

    done = subprocess.run([*KLEEFLEET, "init", "--json"], capture_output=True, text=True)

    assert set(json.loads(done.stdout).values()) == {"kept"}
    assert (project / ".env").read_text() == before and not (project / "runbooks/account.toml").exists()


class Services(BaseHTTPRequestHandler):
    def do_GET(self):
        fixed = self.server.fixed
        down = self.path == "/health" and "/hooks/restart" not in fixed
        self.send_response(503 if down else 200)
        self.end_headers()
        self.wfile.write(json.dumps({"locked": f"{self.path}/unlock" not in fixed}).encode())

    def do_POST(self):
        self.server.fixed[self.path] = self.headers["Authorization"]
        self.do_GET()

    def log_message(self, *args):
        pass


def test_each_example_repairs_its_target_once_it_is_filled_in(project, need):
    need("curl")
    (project / "bin").mkdir()
    for name, faulty, healthy in (("systemctl", "ActiveState=failed", "ActiveState=active"), ("kubectl", False, True)):
        (project / "bin" / name).write_text(PROGRAM.format(faulty=faulty, healthy=healthy))
        (project / "bin" / name).chmod(0o755)
    environment = {"PATH": f"{project / 'bin'}:{os.environ['PATH']}"}
    environment |= {"TOOLCLAD_SECRET_RESTART_HOOK": "hook-secret", "TOOLCLAD_SECRET_DIRECTORY": "directory-secret"}
    with ThreadingHTTPServer(("127.0.0.1", 0), Services) as server, Rig(project, PracticeDesk(), **environment) as rig:
        server.fixed = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for path in project.glob("tools/*"):
            text = path.read_text().replace(f"https://{PLACEHOLDER}.invalid", f"http://127.0.0.1:{server.server_port}")
            path.write_text(text.replace(PLACEHOLDER, "real").replace("human_approval = true", ""))
        rig.up("gateway", desk_url=None)
        gateway = Gateway(Settings(gateway={"url": rig.url("gateway"), "token": rig.settings["gateway_token"]}))
        params = {"website": {}, "systemd": {}, "kubernetes": {}, "account": {"account": "ana@example.org"}}

        requests = [RepairRequest(runbook=name, params=each, case=name, first_seen=0) for name, each in params.items()]
        with ThreadPoolExecutor(len(requests)) as pool:
            outcomes = list(pool.map(partial(repaired, gateway), requests))
        server.shutdown()

    assert outcomes == ["proved"] * 4
    assert sorted(server.fixed.values()) == ["Bearer directory-secret", "Bearer hook-secret"]


def test_a_terminal_that_lacks_a_letter_gets_an_escape_and_no_traceback(tmp_path):
    write_project(tmp_path, "http://127.0.0.1:1/")
    argv, env = [*KLEEFLEET, "runbook", "test", "la impresora no imprime"], os.environ | {"PYTHONIOENCODING": "ascii"}

    done = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert done.returncode == 0 and "\\xbf" in done.stdout


def test_the_version_is_printed():
    assert subprocess.check_output([*KLEEFLEET, "--version"], text=True) == f"kleefleet {version('kleefleet')}\n"
