"""What every repair pack promises, and the HTTP and systemd ones at work."""

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from typer.testing import CliRunner

from console.cli.main import app
from console.packs.install import PLACEHOLDER, add_pack
from gateway.project import load_project
from shared.runtime.listener import free_port
from shared.settings import load_settings
from tests.integration.tools.packs import fill_in, repair

REPAIR_PACKS = ("ansible", "cups", "http", "kubernetes", "systemd")
# No systemd runs where the tests do.
SYSTEMCTL = """#!/bin/sh
case "$*" in
  *restart*) touch "$0.fixed" ;;
  *) if [ -e "$0.fixed" ]; then echo ActiveState=active; else echo ActiveState=failed; fi ;;
esac
"""


def test_the_list_says_which_packs_run_in_the_shipped_image():
    listed = json.loads(CliRunner().invoke(app, ["pack", "list", "--json"]).stdout)

    assert {each["name"] for each in listed} == {*REPAIR_PACKS, "directory"}
    assert [each["name"] for each in listed if each["runs_in_image"]] == ["directory", "http", "kubernetes"]


def test_the_packs_load_together_with_no_real_target_and_no_fix_that_runs_unapproved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fates = [fate for pack in REPAIR_PACKS for fate in add_pack(pack, tmp_path).values()]

    loaded = load_project(load_settings())

    assert set(fates) == {"written"} and len(loaded.runbooks) == 6
    assert all(PLACEHOLDER in tool.model_dump_json() for tool in loaded.tools.values())
    for runbook in loaded.runbooks.values():
        assert all(loaded.tools[step.tool].tool.needs_approval for step in runbook.fix)
        assert [runbook.probe.reads(output) for output in ("HTTP 404", "ActiveState=inactive", "null", "")] == [
            None
        ] * 4


class Services(BaseHTTPRequestHandler):
    def do_GET(self):
        fixed = self.server.fixed
        self.send_response_only(502 if self.path == "/health" and "/hooks/restart" not in fixed else 200)
        self.end_headers()
        self.wfile.write(json.dumps({"locked": f"{self.path}/unlock" not in fixed}).encode())

    def do_POST(self):
        self.server.fixed[self.path] = self.headers["Authorization"]
        self.do_GET()


@pytest.fixture
def secrets(rig):
    os.environ.update(TOOLCLAD_SECRET_RESTART_HOOK="hook-secret", TOOLCLAD_SECRET_DIRECTORY="directory-secret")


def test_the_http_pack_repairs_a_site_and_unlocks_an_account(rig, secrets):
    with ThreadingHTTPServer(("127.0.0.1", 0), Services) as server:
        server.fixed = {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        fill_in("http", {"https://CHANGE-ME.invalid": f"http://127.0.0.1:{server.server_port}"})
        outcomes = [repair(rig.start(), "website").outcome, repair(rig, "account", account="ana@example.org").outcome]
        server.shutdown()

    assert outcomes == ["proved"] * 2
    assert sorted(server.fixed.values()) == ["Bearer directory-secret", "Bearer hook-secret"]


def test_a_refused_connection_is_the_sites_fault(rig, secrets):
    fill_in("http", {"https://CHANGE-ME.invalid": f"http://127.0.0.1:{free_port()}"})

    probe = repair(rig.start(), "website").steps[0]

    assert (probe.output, probe.saw) == ("refused", "faulty")


def test_the_systemd_pack_restarts_a_failed_unit(rig):
    rig.write("bin/systemctl", SYSTEMCTL)
    Path("bin/systemctl").chmod(0o755)
    os.environ["PATH"] = f"{Path.cwd() / 'bin'}:{os.environ['PATH']}"
    fill_in("systemd", {PLACEHOLDER: "cups"})

    assert repair(rig.start(), "systemd").outcome == "proved"


def test_the_manuals_examples_load(rig):
    add_pack("ansible", Path())
    manual = (Path(__file__).parents[3] / "docs/tools.md").read_text()
    for path, content in re.findall(r"```toml\n# (\S+)\n(.*?)```", manual, re.DOTALL):
        rig.write(path, content)

    loaded = load_project(load_settings())

    assert {"vms_power_on", "scan_folder_check", "portal_available"} <= loaded.tools.keys()
    assert loaded.tools["vms_power_on"].server.url and loaded.scope.targets
