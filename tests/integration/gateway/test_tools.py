"""Command and HTTP tools, really run."""

import asyncio
import json
import os
import select
import signal
import socket
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from pydantic import SecretStr

from gateway.storage.db import Database
from gateway.tools.addresses import Scope
from gateway.tools.call import prepare
from gateway.tools.executor import ExecutorContext
from gateway.tools.outputs import observation
from gateway.tools.registry import Executors, parse_manifest
from gateway.tools.system import process as processes
from shared.errors import SetupError
from shared.settings import load_settings
from shared.settings.secrets import reveal
from tests.integration.gateway.rig import is_gone
from tests.waiting import until


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(script=None, *, argv=None, text="", seconds=50, tool=None, command=None, **sections):
        argv = argv or ["sh", "-c", script]
        about = {"name": "t", "binary": argv[0], "allow_interpreter": True, **(tool or {})}
        sections = sections if "http" in sections else sections | {"command": {"exec": argv, **(command or {})}}
        manifest = parse_manifest({"tool": about, "args": {"text": {"type": "literal_text"}}, **sections})
        run.call = prepare(manifest, {"text": text}, Scope())
        monkeypatch.setenv("KLEEFLEET_GATEWAY_TOOL_MEMORY_MB", "200")
        with closing(Database(tmp_path)) as db:
            return asyncio.run(
                Executors(ExecutorContext(load_settings(), db, None)).run(run.call, seconds, sandbox=False)
            )

    return run


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen = {"path": self.path, "key": self.headers["X-Key"]}
            requests.append(seen | {"body": self.rfile.read(int(self.headers["Content-Length"])).decode()})
            if self.path != "/drop":
                self.send_response({"/moved": 302, "/proxy": 504}.get(self.path, 200))
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(json.dumps(seen).encode())

        def do_GET(self):
            paths = ("/v1/secret/data/hooks/ci", "/v1/secret/data/agents/http_input/secrets/webhook/auth_token")
            found = self.path in paths and self.headers["X-Vault-Token"] == "root"
            self.send_response(200 if found else 404)
            self.end_headers()
            self.wfile.write(b'{"data": {"data": {"token": "from-vault", "value": "symbiont"}}}' if found else b"{}")

    requests = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", requests
        yield server
        server.shutdown()


def test_an_argument_reaches_the_program_as_text_with_no_shell(run):
    text = "a b; touch x $(touch y) '\n*"

    assert run(argv=["printf", "%s", "{text}"], text=text).output == text


def test_a_tool_sees_only_the_environment_that_its_manifest_gives_it(run):
    os.environ.update(KLEEFLEET_GATEWAY_TOKEN="private", TOOLCLAD_SECRET_KEY="s3cret")

    lines = run(argv=["env"], command={"env": {"KEY": "{_secret:key}"}}).summary.splitlines()

    assert sorted(line.partition("=")[0] for line in lines) == ["HOME", "KEY", "LANG", "PATH"]
    assert "KEY=[secret]" in lines


def test_a_time_out_ends_the_whole_process_group(run, monkeypatch):
    spawn = processes._spawn

    def spawn_and_await_output(launch):
        """The time begins once the shell has named its child."""
        process = spawn(launch)
        select.select([process.stdout], [], [], 120)
        return process

    monkeypatch.setattr(processes, "_spawn", spawn_and_await_output)
    outcome = run("sleep 600 & echo $!; wait", seconds=0.1)

    assert (outcome.cut_short, outcome.problem) == (True, "timed out after 0.1 s")
    assert until(lambda: is_gone(int(outcome.output)))


def test_a_service_that_a_tool_starts_outlives_it_and_does_not_hold_it_up(run):
    outcome = run("sleep 600 & echo $!")

    assert (outcome.ok, is_gone(int(outcome.output))) == (True, False)
    os.kill(int(outcome.output), signal.SIGKILL)


@pytest.mark.parametrize("has_prlimit", [True, False])
def test_memory_and_file_limits_hold(run, monkeypatch, has_prlimit):
    monkeypatch.setattr(processes, "PRLIMIT", processes.PRLIMIT if has_prlimit else None)

    assert "MemoryError" in run(argv=[sys.executable, "-Sc", "bytearray(300 * 2**20)"]).stderr
    assert not run("head -c 5000 /dev/zero > big", tool={"limits": {"fsize_bytes": 1000}}).ok
    assert Path("big").stat().st_size == 1000


def test_the_cpu_limit_holds(run):
    assert run("while :; do :; done", tool={"limits": {"cpu_seconds": 1}}).problem.startswith("ended by signal")


def test_output_past_the_limit_is_dropped_and_the_tool_still_finishes(run):
    outcome = run("head -c 3000000 /dev/zero; printf '\\377' >&2", output={"max_bytes": 10})

    assert (outcome.ok, outcome.truncated, len(outcome.output), outcome.stderr) == (True, True, 10, "\ufffd")


def test_a_missing_program_did_not_run_and_other_exit_codes_may_mean_success(run):
    missing = run(argv=["no-such-program"])

    assert (missing.ran, missing.cut_short, missing.ok) == (False, False, False)
    assert run("exit 3", command={"success_codes": [0, 3]}).ok


@pytest.mark.parametrize(
    ("output", "text", "status", "results"),
    [
        ({"format": "text"}, "up", "success", {"raw_output": "up"}),
        ({"format": "json"}, '{"a": 1}', "success", {"a": 1}),
        ({"format": "jsonl"}, "1\n2\n", "success", [1, 2]),
        ({"format": "csv"}, "a,b\r\n1,2\r\n", "success", [{"a": "1", "b": "2"}]),
        ({"format": "xml"}, "<a><b>x</b></a>", "success", {"tag": "a", "children": [{"tag": "b", "text": "x"}]}),
        ({"format": "xml"}, '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "schema_error", None),
        ({"format": "json"}, "{", "schema_error", None),
        ({"format": "json", "schema": {"required": ["b"]}}, '{"a": 1}', "schema_error", {"a": 1}),
        ({"format": "json", "schema": {"$ref": "#/nowhere"}}, "1", "schema_error", None),
    ],
)
def test_output_is_parsed_as_the_manifest_says(run, output, text, status, results):
    outcome = run(argv=["printf", "%s", "{text}"], text=text, output=output)

    envelope = json.loads(observation(run.call, outcome, 1000)[0])

    assert (envelope["status"], envelope["results"]) == (status, results or {"raw_output": text})


def test_an_http_tool_escapes_its_values_and_hides_its_secret(run, server):
    os.environ["TOOLCLAD_SECRET_KEY"] = "s3cret"
    http = {"method": "POST", "url": server.url + "/users/{text}", "headers": {"X-Key": "{_secret:key}"}}

    outcome = run(http=http | {"body_template": '{"user": {"name": "{text}"}}'}, text='a/b?"é')

    (seen,) = server.requests
    assert (seen["path"], seen["key"]) == ("/users/a%2Fb%3F%22%C3%A9", "s3cret")
    assert json.loads(seen["body"]) == {"user": {"name": 'a/b?"é'}}
    assert (outcome.ok, json.loads(outcome.hidden_output)["key"]) == (True, "[secret]")


def test_a_secret_is_hidden_however_it_was_escaped(run):
    os.environ["TOOLCLAD_SECRET_KEY"] = 'a/b"c'

    outcome = run("""printf '%s ' "$KEY" 'a%2Fb%22c' 'a/b\\"c'""", command={"env": {"KEY": "{_secret:key}"}})

    assert outcome.summary.split() == ["[secret]"] * 3


def test_an_http_tool_follows_no_redirect_and_knows_when_its_effect_is_in_doubt(run, server):
    def post(url):
        outcome = run(http={"method": "POST", "url": url})
        return outcome.ok, outcome.ran, outcome.cut_short

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert post(f"http://127.0.0.1:{deaf.getsockname()[1]}/") == (False, False, False)
    assert (post(f"{server.url}/moved"), post(f"{server.url}/drop")) == ((False, True, False), (False, True, True))
    assert post(f"{server.url}/proxy") == (False, True, True)
    assert [each["path"] for each in server.requests] == ["/moved", "/drop", "/proxy"]


def test_secret_references_resolve_or_stop_start_up(server, tmp_path):
    (tmp_path / "token").write_text("from-file\n")
    os.environ.update(VAULT_ADDR=server.url, VAULT_TOKEN="root", HOOK="from-env", BLANK=" ")
    good = [f"file://{tmp_path}/token", "env://HOOK", "vault://hooks/ci/token", "vault://hooks/ci#token", "plain"]

    assert [reveal(SecretStr(each), "k") for each in good] == [
        "from-file",
        "from-env",
        "from-vault",
        "from-vault",
        "plain",
    ]
    assert reveal(SecretStr("vault://webhook/auth_token"), "k") == "symbiont"
    for bad in (
        f"file://{tmp_path}/no",
        "env://NO",
        "env://BLANK",
        "vault://hooks/ci/no",
        "vault://no/no",
        "valt://a/b",
    ):
        with pytest.raises(SetupError, match=r"^k: "):
            reveal(SecretStr(bad), "k")
