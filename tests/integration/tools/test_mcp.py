"""Manifests that name the tools of a real MCP server."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import anyio
import pytest
from typer.testing import CliRunner

from console.cli.main import app
from gateway.project import load_project
from shared.errors import SetupError, UnavailableError
from shared.runtime.listener import free_port
from shared.settings import load_settings
from tests.integration.gateway.rig import FLEET, events
from tests.waiting import until

SERVER = str(Path(__file__).with_name("services_server.py"))
STDIO = f'[servers.site]\ncommand = "{sys.executable}"\nargs = ["{SERVER}"]\nenv = {{ KEY = "{{_secret:mcp}}" }}'
TOOLCLADS = """
tool = { name = "their_restart" }
args.unit = { type = "string", required = true }
mcp = { server = "site", tool = "restart", field_map = { unit = "name" } }
"""


def cli(*words):
    return CliRunner().invoke(app, ["tool", *words], catch_exceptions=False)


def edit(path, old, new=""):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def free_to_run(name):
    edit(f"tools/{name}.clad.toml", "human_approval = true", "read_only = true")


def check(rig, tool, **args):
    reply = rig.post({"tool": tool, "args": args}, path="/api/v1/checks", token=FLEET)
    return reply.json()["check"]["output"]


@pytest.fixture(scope="module")
def http_server(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("mcp"), free_port()
    (folder / "site").mkdir()

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([sys.executable, SERVER, str(port)], cwd=folder) as process:
        try:
            until(is_listening)
            yield f"http://127.0.0.1:{port}/mcp", folder / "site"
        finally:
            process.kill()


@pytest.fixture
def site(rig, http_server):
    """The runbook `printer`, on drafted manifests of the HTTP server's tools."""
    url, services = http_server
    Path("site").rmdir()
    Path("site").symlink_to(services)
    os.environ["TOOLCLAD_SECRET_MCP"] = "mcp-secret"
    rig.write("mcp-config.toml", f'[servers.site]\nurl = "{url}"\nheaders.Authorization = "Bearer {{_secret:mcp}}"')
    cli("draft", "site", "status", "restart")
    free_to_run("site_status")
    rig.runbook("printer", probe="site_status", fix="site_restart")
    return rig


def test_a_drafted_fix_waits_for_approval_and_is_then_proved_in_the_journal(site):
    site.service("IMP-1")
    site.start()

    waiting = site.repair("1")
    assert (waiting.outcome, site.restarts("IMP-1")) == ("needs_approval", [])
    site.client.approve(waiting.approval)
    result = site.repair("1")

    assert result.outcome == "proved" and len(site.restarts("IMP-1")) == 1
    calls = [call for _, event in events(result.audit.model_dump()) for call in event.get("approved_calls", ())]
    assert {"mcp_server": "site", "mcp_tool": "restart"} in [call["resolved"] for call in calls]


def test_a_tool_that_its_server_has_changed_is_refused_until_it_is_reviewed(site, alerts):
    edit("tools/site_restart.clad.toml", "human_approval = true")
    edit("tools/site_restart.reviewed.json", '"hard"', '"firm"')
    site.service("IMP-2")

    refused = site.start().repair("1", "IMP-2")
    shown = cli("review")

    assert (refused.outcome, site.restarts("IMP-2")) == ("failed", [])
    assert "kleefleet tool review site_restart" in refused.detail
    assert "tool_changed" in dict(alerts)
    assert shown.exit_code == 1 and re.search(r'- +"firm"\n +\+ +"hard"', shown.stdout)
    assert "site_status: current" in shown.stdout
    assert cli("review", "--accept").exit_code == 0
    site.service("IMP-3")
    assert site.start().repair("2", "IMP-3").outcome == "proved"


def test_a_fix_that_never_answers_has_an_unknown_outcome_and_was_sent_once(site, monkeypatch):
    expire = {}

    @contextmanager
    def fail_when_told(seconds):
        """The test moves the deadline, so that no slow session runs out of time before its call is sent."""
        with anyio.fail_after(seconds) as scope:
            loop = asyncio.get_running_loop()
            expire[seconds] = lambda: loop.call_soon_threadsafe(setattr, scope, "deadline", 0)
            yield

    monkeypatch.setattr("gateway.tools.mcp.session.anyio", SimpleNamespace(fail_after=fail_when_told))
    edit("tools/site_restart.clad.toml", "human_approval = true", "timeout_seconds = 300")
    site.service("IMP-4", "stopped", "hold")

    begun = site.start().begin("1", "IMP-4")
    until(lambda: site.restarts("IMP-4"))
    expire[300]()
    result = site.finish(*begun)
    assert (result.outcome, "timed out after 300 s" in result.detail) == ("unknown", True)
    assert len(site.restarts("IMP-4")) == 1


def test_a_tools_own_error_and_a_refused_token_are_each_named(site):
    assert "the tool reported an error" in check(site.start(), "site_status", name="absent")

    os.environ["TOOLCLAD_SECRET_MCP"] = "stale-secret"
    assert "HTTP 401" in check(site, "site_status", name="absent")


def test_toolclads_manifest_loads_and_works_once_reviewed(site):
    site.write("tools/theirs.clad.toml", TOOLCLADS)
    assert "kleefleet tool review their_restart" in load_project(load_settings()).warnings[0]

    assert cli("review", "their_restart", "--accept").exit_code == 0

    assert not load_project(load_settings()).warnings
    edit("tools/theirs.clad.toml", '"name" }', '"unit_name" }')
    assert json.loads(cli("review", "their_restart", "--json").stdout)[0]["misfits"] == [
        "restart has no parameter unit_name",
        "restart requires name",
    ]


def test_an_approval_does_not_outlive_a_change_of_server_or_definition(site):
    def contract():
        return load_project(load_settings()).tools["site_restart"].contract_hash

    hashes = {contract()}
    edit("tools/site_restart.reviewed.json", "Restarts", "Deletes")
    hashes.add(contract())
    edit("mcp-config.toml", "/mcp", "/other")

    assert len(hashes | {contract()}) == 3


def test_a_stdio_server_gets_typed_arguments_and_only_its_own_environment(rig):
    os.environ["TOOLCLAD_SECRET_MCP"] = "mcp-secret"
    rig.write("mcp-config.toml", STDIO)
    cli("draft", "site", "--all")
    free_to_run("site_echo")
    edit(
        "tools/site_echo.clad.toml", "[mcp]", "[output]\nselect = '[given, environment.KEY, keys(environment)]'\n[mcp]"
    )

    given, key, variables = json.loads(check(rig.start(), "site_echo", text="007", count="7", ports="80, 443"))

    assert (given, key) == (["007", 7, [80, 443], False], "[secret]")
    assert not [name for name in variables if name.startswith(("KLEEFLEET", "TOOLCLAD"))]
    assert "ports must be a JSON integer" in check(rig, "site_echo", text="a", count=1, ports="x")


def test_a_server_that_dies_at_once_is_quoted(rig):
    rig.write("mcp-config.toml", '[servers.site]\ncommand = "sh"\nargs = ["-c", "echo no licence >&2"]')

    with pytest.raises(UnavailableError, match=r"MCP server site: .*no licence"):
        cli("draft", "site")


@pytest.mark.parametrize(
    ("server", "error"),
    [
        ('command = "x"\nurl = "http://127.0.0.1:1"', "needs either command or url"),
        ('command = "x"\nargs = ["{_secret:a}"]', "would show in logs"),
        ('command = "x"\nenv.A = "${vault:a/b}"', r"only \{_secret:x\} is filled in"),
    ],
)
def test_a_mistake_in_a_server_names_its_file(rig, server, error):
    rig.write("tools/theirs.clad.toml", TOOLCLADS)
    rig.write("mcp-config.toml", f"[servers.site]\n{server}")

    with pytest.raises(SetupError, match=f"mcp-config.toml: servers.site: .*{error}"):
        load_project(load_settings())


def test_the_gateway_starts_without_importing_the_sdk(site):
    code = "import sys, gateway.main as m, shared.settings as s; m.open_project(s.load_settings()); print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert "gateway.tools.mcp.manifest" in modules and "mcp" not in modules
