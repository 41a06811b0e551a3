"""The directory's operations as tools."""

import asyncio
import time

import pytest

from gateway.errors import InvalidCallError
from gateway.storage.db import Database
from gateway.tools.call import prepare
from gateway.tools.directory import SIGNATURES, DirectoryExecutor
from gateway.tools.executor import ExecutorContext
from gateway.tools.registry import parse_manifest
from practice.directory.server import PracticeDirectory
from shared.runtime.listener import free_port
from tests.integration.directory.relay import LossyRelay


def manifest(operation, names, **tool):
    args = {name: {"type": "literal_text"} for name in names}
    return parse_manifest({"tool": {"name": "t", **tool}, "args": args, "directory": {"operation": operation}})


@pytest.fixture
def kept():
    return {}


@pytest.fixture
def run(tmp_path, kept):
    """Runs one call in an executor of its own, as after a restart."""

    async def keep(account, password):
        if account.startswith("unexpected"):
            raise InvalidCallError("nobody is there to receive it")
        kept[account] = password

    def run(directory, operation, probe=False, **args):
        db = Database(tmp_path)
        call = prepare(manifest(operation, args), args, None, probe=probe or not SIGNATURES[operation].changes)
        try:
            executor = DirectoryExecutor(ExecutorContext(None, db, None, directory, keep))
            return asyncio.run(executor.run(call, 60, sandbox=False))
        finally:
            db.close()

    return run


def test_a_reset_is_proved_even_if_the_password_already_had_to_be_changed(server, directory, run, kept, fresh):
    account = fresh()
    joiner = {"account": account, "reference": "case-1"}
    assert run(directory, "account_created", **joiner).output == "missing"
    assert run(directory, "create_account", given_name="Eva", surname=account, **joiner).output == "done"
    assert run(directory, "account_created", **joiner).output == "created"
    person, first = directory.find_person(account).entry.dn, kept[account]
    assert run(directory, "account_state", person=person).output == "enabled=yes locked=no must_change=yes"
    time.sleep(1)  # OpenLDAP dates a password to the second.

    reset = {"person": person, "reference": "case-2"}
    assert run(directory, "password_state", **reset).output == "pending"
    assert run(directory, "reset_password", **reset).output == "done"

    assert run(directory, "password_state", **reset).output == "reset"
    assert run(directory, "password_state", person=person, reference="case-3").output == "pending"
    assert (server.log_in(person, kept[account]), server.log_in(person, first)) == ("must change", "refused")


def test_a_password_that_cannot_be_kept_is_not_written(slapd, connect, run, fresh):
    person = slapd.add_person(fresh("unexpected"), "Any One")

    assert not run(connect(slapd), "reset_password", person=person, reference="case-1").ran
    assert slapd.log_in(person) == "ok"


def test_a_directory_that_is_down_is_a_wait(slapd, connect, run):
    result = run(connect(slapd, url=f"ldaps://127.0.0.1:{free_port()}"), "add_member", person="cn=a", group="cn=b")

    assert result.unavailable and not result.ran


def test_a_write_whose_answer_is_lost_is_not_sent_again_and_the_probe_settles_it(connect, run):
    with PracticeDirectory() as server, LossyRelay(int(server.url.rpartition(":")[2])) as relay:
        directory = connect(server, url=f"{relay.url} {server.url}")
        args = {"person": server.add_person("ana", "Ana Ruiz"), "group": server.add_group("team")}
        assert run(directory, "membership", **args).output == "none"

        result = run(directory, "add_member", **args)

        assert result.cut_short and not result.unavailable
        assert run(directory, "membership", **args).output == "direct"
        assert len(server.writes) == 1


def test_a_change_cannot_pass_for_a_probe_or_a_read_only_tool(slapd, connect, run, fresh):
    person = slapd.add_person(fresh(), "Any One")

    assert not run(connect(slapd), "disable_account", probe=True, person=person).ran
    assert slapd.log_in(person) == "ok"
    with pytest.raises(ValueError, match="changes the directory"):
        manifest("disable_account", ["person"], read_only=True)


@pytest.mark.parametrize(("names", "cause"), [([], "needs person"), (["person", "password"], "does not take password")])
def test_a_manifest_declares_exactly_its_operations_arguments(names, cause):
    with pytest.raises(ValueError, match=cause):
        manifest("unlock_account", names)
