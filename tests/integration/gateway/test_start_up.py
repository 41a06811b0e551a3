"""Every mistake in a project, outside its agents, stops start-up with its file, its key and its cause."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from gateway.project import load_project
from shared.errors import SetupError
from shared.settings import load_settings
from tests.integration.gateway.rig import FLEET

RUNBOOK, TOOL, CONFIG = "runbooks/printer.toml", "tools/restart.clad.toml", "kleefleet.toml"
EXEC = 'exec = ["sh", "tools/restart.sh", "{name}"]'
MISTAKES = [
    (RUNBOOK, "{service}", "{servce}", "probe.args.name: {servce} names no"),
    (RUNBOOK, "{service}", "IMP-1", "params.service: no step uses"),
    (RUNBOOK, 'ask = "Which one?"', "", "params.service: needs ask"),
    (RUNBOOK, "ask =", 'bind = "requester"\nask =', "exactly one of pattern"),
    (RUNBOOK, "[A-Z]+-[0-9]+", "[A-Z", "params.service.pattern: not a regular expression"),
    (RUNBOOK, "[A-Z]+-[0-9]+", ".*", "matches empty text"),
    (RUNBOOK, 'pattern = "[A-Z]+-[0-9]+"', 'one_of = ["IMP-1", "hall"]', "'hall' must match"),
    (RUNBOOK, "^stopped", "^running", "two different"),
    (RUNBOOK, "symptoms", "cooldown_minutes = nan\nsymptoms", "cooldown_minutes: "),
    (RUNBOOK, "settle_seconds", "settle", "probe.settle: no such key"),
    (RUNBOOK, '"restart"', '"reboot"', "fix.0.tool: no manifest"),
    (RUNBOOK, '"restart"', '"status"', "cannot be a fix"),
    (RUNBOOK, '"status"', '"failover"', "a probe must be free to run"),
    (RUNBOOK, "name =", "nombre =", "status requires name"),
    (TOOL, "allow_interpreter = true", "", "set allow_interpreter"),
    (TOOL, 'binary = "sh"', 'binary = "ls"', "tool.binary: must be the first word"),
    (TOOL, 'name = "restart"', 'name = "failover"', "has the same name"),
    (TOOL, "[tool]", '[tool]\nmode = "browser"', "tool.mode: browser tools are not supported"),
    (TOOL, "[tool]", "[tool]\ntimeout_seconds = 0", "tool.timeout_seconds: "),
    (TOOL, "[tool]", "[tool]\ntimeout_seconds = nan", "tool.timeout_seconds: "),
    (TOOL, "[command]", "[session]\n[command]", "[session] is not supported"),
    (TOOL, '"string"', '"text"', "args.name: type: 'text' is none of"),
    (TOOL, '"string"', '"scope_target"', "scope/scope.toml, which lists nothing"),
    (TOOL, "required = true", 'default = "x"', "args.name.default: must match"),
    (TOOL, '"{name}"', '"{nam}"', "{nam} names no argument"),
    (TOOL, '"{name}"', '"{_secret:key}"', "a secret here would show"),
    (TOOL, EXEC, 'exec = ["sh", "-c", "echo {name}"]', "would be run as code"),
    (TOOL, EXEC, f'{EXEC}\n[command.mappings.name]\na = "-a"', "must map every value"),
    (TOOL, EXEC, f'{EXEC}\n[command.conditionals.c]\nwhen = "name > 1"\ntemplate = "-a"', "must be like"),
    (TOOL, f"[command]\n{EXEC}", '[http]\nurl = "https://{name}.lan/"', "may never choose them"),
    (TOOL, f"[command]\n{EXEC}", '[http]\nurl = "https://a.lan{name}"', "may never choose them"),
    (CONFIG, "[gateway]", "[gateway]\nport = 8081", 'for Symbiont\'s port, write listen = "HOST:PORT"'),
    ("policies/a.cedar", "// two", "forbid(principal);", "line 2: not valid Cedar"),
    (CONFIG, "[gateway]", '[gateway]\ncors_origins = ["*"]', "gateway.cors_origins.0: a wildcard"),
    (CONFIG, "[gateway]", '[gateway]\nforward_headers = ["Authorization"]', "holds a credential"),
    (CONFIG, "[gateway]", '[gateway]\nroutes = [{ agent = "helper", header = "X" }]', "they need it"),
    (CONFIG, '"helper"', '"helpr"', "gateway.callers.ci.agents: there is no agents/helpr.symbi"),
    (CONFIG, "caller-token-0123456789", FLEET, "must differ from KLEEFLEET_GATEWAY_TOKEN"),
    (CONFIG, "caller-token-0123456789", "env://UNSET", "gateway.callers.ci.token: the variable UNSET is not set"),
    (CONFIG, "agents =", 'jwt_public_key_path = "k"\nagents =', "needs jwt_issuer and jwt_audience"),
    (
        CONFIG,
        "agents =",
        f'jwt_public_key_path = "{TOOL}"\njwt_issuer = "i"\njwt_audience = "a"\nagents =',
        "not an Ed",
    ),
]


@pytest.mark.parametrize(("file", "old", "new", "cause"), MISTAKES, ids=[row[3] for row in MISTAKES])
def test_a_mistake_stops_start_up_and_is_named(rig, file, old, new, cause):
    rig.agent()
    rig.configure()
    rig.write("policies/a.cedar", 'permit(principal, action, resource) when { "a;" != "//" };\n// two\n')
    rig.write(file, Path(file).read_text().replace(old, new))

    with pytest.raises(SetupError) as refusal:
        rig.start()

    assert str(refusal.value).startswith(f"{file}: ")
    assert cause in str(refusal.value)


def test_the_operator_token_may_not_be_the_fleets_and_runbooks_need_the_fleets(rig):
    os.environ["KLEEFLEET_OPERATOR_TOKEN"] = f"Bearer {FLEET}"
    with pytest.raises(SetupError, match="KLEEFLEET_OPERATOR_TOKEN: must differ"):
        rig.start()

    del os.environ["KLEEFLEET_GATEWAY_TOKEN"]
    with pytest.raises(SetupError, match="token: is not set"):
        rig.start()


def test_a_port_in_use_is_named(rig):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SetupError, match="cannot listen"):
        os.environ["KLEEFLEET_GATEWAY_LISTEN"] = f"127.0.0.1:{taken.getsockname()[1]}"
        rig.start()


def test_leftovers_are_passed_over_and_a_missing_program_is_a_warning(rig):
    for name in ("printer.toml~", ".printer.toml.swp", "#printer.toml#", "old.toml.bak", "README.md", "._printer.toml"):
        rig.write(f"runbooks/{name}", "not a runbook")
    rig.write("toolclad.toml", '[types.code]\nbase = "string"\npattern = "[A-Z]+"')
    rig.write(
        "tools/X.CLAD.TOML", 'tool = {name = "x", binary = "gone"}\nargs.a.type = "code"\ncommand.exec = ["gone"]'
    )

    loaded = load_project(load_settings())

    assert (list(loaded.runbooks), loaded.tools["x"].args["a"].pattern.pattern) == (["database", "printer"], "[A-Z]+")
    assert loaded.warnings == ("tools/X.CLAD.TOML: tool.binary: gone is not installed here, or is not executable",)


@pytest.mark.parametrize(
    "path", ["runbooks/vpn.toml.txt", "runbooks/vpn.yaml", "tools/x.toml", "policies/x.cedar.txt", "policies/a/x.cedar"]
)
def test_a_file_that_was_meant_to_load_and_would_not_is_an_error(rig, path):
    rig.write(path, "")

    with pytest.raises(SetupError, match=f"^{path}: would not be loaded"):
        load_project(load_settings())


def test_an_arguments_keys_that_have_no_effect_are_named_at_start_up(rig):
    rig.tool("ping", "true", args='[args.name]\ntype = "string"\nsanitize = ["html"]\nfeeds_decision = true\n')

    warned = [warning.split(": ")[:2] for warning in load_project(load_settings()).warnings]

    assert warned == [["tools/ping.clad.toml", f"args.name.{key}"] for key in ("sanitize", "feeds_decision")]


def test_a_proxy_that_the_model_cannot_use_stops_start_up(rig, model):
    os.environ.update(KLEEFLEET_MODEL_URL="http://model.test", http_proxy="socks5://127.0.0.1:1080")

    with pytest.raises(SetupError, match=r"^http_proxy: must be an HTTP proxy"):
        rig.start()


def test_large_libraries_are_not_loaded_before_they_are_needed(rig, model):
    start = "import sys, gateway.main, shared.settings as s; gateway.main.GatewayServer(s.load_settings())"
    listing = subprocess.run([sys.executable, "-c", f"{start}; print(*sys.modules)"], capture_output=True, text=True)
    loaded = set(listing.stdout.split())

    assert "gateway.agents.source.parser" in loaded, listing.stderr
    assert not loaded & {"anthropic", "openai", "ldap3", "rapidfuzz", "httpx", "mcp"}
