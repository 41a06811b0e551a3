"""Manifests in the forms that ToolClad documents do what it says of them."""

import asyncio
import json
import threading
import tomllib
from contextlib import closing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from gateway.errors import InvalidCallError
from gateway.storage.db import Database
from gateway.tools.addresses import Scope
from gateway.tools.call import Ceiling, prepare
from gateway.tools.executor import ExecutorContext
from gateway.tools.outputs import observation
from gateway.tools.registry import Executors, parse_manifest
from shared.settings import load_settings

ARGS = """
args.depth = { type = "enum", allowed = ["quick", "full"], default = "quick" }
args.port = { type = "port", default = 0 }
args.note = { type = "string", sanitize = ["injection"], default = "" }
args.host = { type = "ip_address", default = "10.0.0.1" }
"""
PORT = 'conditionals.port = { when = "port != 0", template = "-p {port}" }'


def call_of(section, scope=None, binary="ctl", **args):
    manifest = parse_manifest(tomllib.loads(f'tool = {{ name = "t", binary = "{binary}" }}\n{ARGS}\n{section}'))
    return prepare(manifest, args, scope or Scope())


def script(path, text):
    Path(path).write_text(f"#!/bin/sh\n{text}")
    Path(path).chmod(0o755)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tools").mkdir()
    with closing(Database(tmp_path)) as db:
        executors = Executors(ExecutorContext(load_settings(), db, None))

        def run(call, *, sandbox=False):
            return json.loads(observation(call, asyncio.run(executors.run(call, 20, sandbox=sandbox)), 8000)[0])

        yield run


@pytest.mark.parametrize(
    ("command", "args", "argv"),
    [
        ('template = "ctl {_scan_flags}"\nmappings.depth = { quick = "-q -n", full = "-f" }', {}, ["-q", "-n"]),
        (f'template = "ctl {{_conditional_flags}} {{host}}"\n{PORT}', {"port": 22}, ["-p", "22", "10.0.0.1"]),
        (f'template = "ctl {{_conditional_flags}} {{host}}"\n{PORT}', {}, ["10.0.0.1"]),
        (f'template = "ctl {{host}}"\n{PORT}', {"port": 22}, ["10.0.0.1", "-p", "22"]),
        (f'exec = ["ctl", "{{host}}"]\nend_of_options = "--"\n{PORT}', {"port": 22}, ["-p", "22", "--", "10.0.0.1"]),
        ('template = "ctl {note} {host}"', {}, ["10.0.0.1"]),
        ('template = "ctl {note}"', {"note": "Accept: text/html"}, ["Accept: text/html"]),
        ('exec = ["ctl", "{note}", "{host}"]\ntemplate = "ctl"', {}, ["", "10.0.0.1"]),
    ],
)
def test_a_command_is_built_as_documented(command, args, argv):
    assert list(call_of(f"[command]\n{command}", **args).action.argv) == ["ctl", *argv]


def test_an_address_must_lie_in_the_scope_once_there_is_one():
    with pytest.raises(InvalidCallError, match="host is outside scope"):
        call_of('command.exec = ["ctl"]', Scope(targets=["10.0.0.0/24"]), host="10.0.1.1")


@pytest.mark.parametrize("sandbox", [False, True])
def test_the_output_file_is_the_result_and_is_removed(run, sandbox):
    script("tools/scan", 'echo progress; echo \'{"up": 2}\' > "$1"')
    call = call_of('command.template = "tools/scan {_output_file}"\noutput.format = "json"', binary="scan")

    assert run(call, sandbox=sandbox)["results"] == {"up": 2}
    assert not call.action.folder.exists()


def test_an_executor_gets_variables_and_a_parser_gets_its_output(run):
    script("tools/wrap", 'echo "$TOOLCLAD_ARG_PORT"')
    script("tools/parse", 'echo "{\\"port\\": $(cat "$1")}"')
    call = call_of('command.executor = "tools/wrap"\noutput.parser = "tools/parse"', port=22)

    assert run(call)["results"] == {"port": 22}
    script("tools/parse", "exit 1")
    assert run(call)["error"] == "tools/parse failed, or wrote no JSON"


def test_an_agents_ceiling_tightens_the_limits_of_a_process(run):
    script("tools/limits", "ulimit -d; ulimit -t")
    call = replace(call_of('command.executor = "tools/limits"'), ceiling=Ceiling(memory_mb=64, cpu_cores=0.5))

    assert run(call)["results"]["raw_output"].split() == [str(64 * 1024), "10"]


def test_a_status_is_a_success_a_known_error_or_unexpected_and_a_key_in_the_url_is_not_shown(run, monkeypatch):
    paths = []

    class Answer(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_response_only(int(self.path[1:4]))
            self.end_headers()

    monkeypatch.setenv("TOOLCLAD_SECRET_KEY", "s3cret-value")
    with HTTPServer(("127.0.0.1", 0), Answer) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/{{port}}?k={{_secret:key}}"
        section = f'[http]\nurl = "{url}"\nsuccess_status = [200]\nerror_status = [404]'
        try:
            errors = [run(call_of(section, port=status)).get("error") for status in (200, 404, 418)]
        finally:
            server.shutdown()

    assert errors == [None, "HTTP 404", "HTTP 418: unexpected status code"]
    assert paths[0] == "/200?k=s3cret-value"
    assert "s3cret" not in str(call_of(section).action.resolved())


def test_a_path_may_lead_through_the_links_of_a_config_map(run):
    Path("..2027_01_02_03_04_05.678/plays").mkdir(parents=True)
    Path("..data").symlink_to("..2027_01_02_03_04_05.678")
    Path("plays").symlink_to("..data/plays")
    Path("plays/site.yml").touch()
    section = 'args.play.type = "path"\ncommand.exec = ["ctl", "{play}"]'

    assert call_of(section, play="plays/site.yml").args["play"] == "plays/site.yml"
    with pytest.raises(InvalidCallError, match="private"):
        call_of(section, play="..data/kleefleet.toml")
