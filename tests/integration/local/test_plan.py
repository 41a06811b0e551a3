import os
import re
import socket
from pathlib import Path
from unittest import mock

import pytest

from console.local.log_relay import LogRelay
from console.local.plan import plan
from shared.errors import SetupError
from shared.settings import Settings, load_settings
from shared.settings.console import ConsoleSettings

REDIS = {"url": "redis://127.0.0.1:1/0"}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(".kleefleet").mkdir()


@pytest.fixture
def runbook():
    Path("runbooks").mkdir()
    Path("runbooks/a.toml").touch()


@pytest.fixture
def busy():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"


def test_a_project_with_no_runbook_and_no_agent_gets_no_gateway():
    assert list(plan(Settings(redis=REDIS), workers=2).processes) == [
        "scheduler",
        "worker",
        "worker-2",
        "console",
        "flower",
    ]


def test_generated_tokens_differ_are_private_and_are_kept(runbook):
    first, second = (plan(Settings(redis=REDIS)).variables for _ in range(2))
    tokens = [(each["KLEEFLEET_GATEWAY_TOKEN"], each["KLEEFLEET_OPERATOR_TOKEN"]) for each in (first, second)]
    assert tokens[0] == tokens[1] and tokens[0][0] != tokens[0][1]
    assert {path.stat().st_mode & 0o777 for path in Path(".kleefleet").iterdir()} == {0o600}


def test_a_token_that_the_operator_set_is_not_replaced(runbook):
    variables = plan(Settings(redis=REDIS, gateway={"token": "a" * 30}, operator={"token": "b" * 30})).variables
    assert not [name for name in variables if "TOKEN" in name]


def test_a_gateway_on_another_host_is_not_started_here(runbook):
    assert "gateway" not in plan(Settings(redis=REDIS, gateway={"url": "https://gateway.example.org"})).processes


def test_a_port_that_the_operator_chose_never_moves_except_in_the_demo(busy):
    settings = Settings(redis=REDIS, console={"listen": busy})
    with pytest.raises(SetupError, match=f"console.listen: cannot listen on {busy}"):
        plan(settings)
    assert plan(settings, practice=True).variables["KLEEFLEET_CONSOLE_LISTEN"] != busy


def test_a_default_port_that_is_busy_moves(busy):
    settings = Settings(redis=REDIS, console=ConsoleSettings.model_construct(set(), listen=busy))
    assert plan(settings).variables["KLEEFLEET_CONSOLE_LISTEN"] != busy


def test_only_the_gateway_can_load_the_directorys_and_the_mail_servers_credentials(runbook):
    Path(".env").write_text(
        "KLEEFLEET_DIRECTORY_PASSWORD=env://BIND\nBIND=bind-secret\nKLEEFLEET_MAIL_URL=smtps://a:mail-secret@example.org\n"
        "KLEEFLEET_MAIL_SENDER=mesa@example.org\nKLEEFLEET_CONSOLE_LISTEN=127.0.0.1:0\n"
        f"KLEEFLEET_REDIS_URL={REDIS['url']}\n"
    )
    local_plan, seen = plan(load_settings()), {}

    for name, process in local_plan.processes.items():
        with mock.patch.dict(os.environ, local_plan.variables | process.variables):
            load_settings()
            seen[name] = set(re.findall(r"(bind|mail)-secret", " ".join(os.environ.values())))

    assert seen.pop("gateway") == {"bind", "mail"}
    assert seen == {name: set() for name in ("scheduler", "worker", "console", "flower")}


def test_links_lead_to_the_console_unless_the_operator_names_an_address():
    own = plan(Settings(redis=REDIS))

    assert own.variables["KLEEFLEET_CONSOLE_URL"] == own.processes["console"].url
    assert (
        "KLEEFLEET_CONSOLE_URL" not in plan(Settings(redis=REDIS, console={"url": "https://a.example.org"})).variables
    )


def test_no_link_is_made_to_lead_off_this_machine_without_tls(monkeypatch):
    monkeypatch.setattr("console.local.plan.free_port", lambda host="", wanted=0: wanted or 1)

    assert "KLEEFLEET_CONSOLE_URL" not in plan(Settings(redis=REDIS, console={"listen": "192.0.2.1:80"})).variables


def test_the_port_that_mailed_links_name_never_moves(busy):
    mail = {"url": "smtps://example.org", "sender": "mesa@example.org"}

    with pytest.raises(SetupError, match=r"console\.listen"):
        plan(Settings(redis=REDIS, mail=mail, console=ConsoleSettings.model_construct(set(), listen=busy)))


def test_the_processes_never_share_a_fixed_metrics_port():
    first = 19_000
    processes = plan(Settings(redis=REDIS, metrics={"listen": f"127.0.0.1:{first}"}), practice=True).processes
    assert len({each.variables["KLEEFLEET_METRICS_LISTEN"] for each in processes.values()}) == len(processes)


def test_a_real_desk_is_never_worked_from_a_redis_in_memory(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SetupError, match="apt install redis-server"):
        plan(Settings())


def test_the_relay_gives_each_whole_line_once_and_bounds_the_file(monkeypatch):
    monkeypatch.setattr("console.local.log_relay.LARGEST_LOG", 10)
    path = Path("worker.log")
    relay = LogRelay([path])
    with path.open("ab", buffering=0) as log:
        log.write(b"one\ntw")
        assert list(relay.new_lines()) == [("worker", "one")]
        log.write(b"o\nthree\n")
        assert [line for _, line in relay.new_lines()] == ["two", "three"]
        log.write(b"four\n")
    assert list(relay.new_lines()) == [("worker", "four")]
    assert path.read_text() == "four\n"
