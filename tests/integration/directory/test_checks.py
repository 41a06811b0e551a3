"""What `doctor` finds out about a directory."""

import pytest

from gateway.directory.checks import check_directory
from shared.runtime.listener import free_port
from tests.integration.servers.base import ELSEWHERE, GROUPS


def found(directory, grade):
    return " ".join(finding.found for finding in check_directory(directory) if finding.grade == grade)


@pytest.fixture
def groups(server, fresh):
    """A unit of this test's own, with one group that has an owner."""
    unit = server.add(f"ou={fresh()},{GROUPS}", objectClass="organizationalUnit")
    server.add_group("owned" + fresh(), owner=server.add_person(fresh(), "Any One"), unit=unit)
    return unit


def test_the_least_rights_pass(server, connect, groups):
    directory = connect(server, groups=groups)

    assert found(directory, "fail") == ""
    assert "may change owned" in found(directory, "ok") and "has an owner" in found(directory, "ok")


def test_an_account_with_no_rights_fails_on_each(server, connect, groups, fresh):
    failed = found(connect(server, groups=groups, user=server.add_person(fresh(), "No Rights", unit=ELSEWHERE)), "fail")

    assert "write member" in failed and ("lockoutTime" in failed or "pwdAccountLockedTime" in failed)


def test_groups_that_nobody_can_be_asked_about_are_named(server, connect, groups, fresh):
    unowned, silent = fresh(), fresh()
    server.add_group(unowned, unit=groups)
    server.add_group(silent, owner=server.add_person(fresh(), "No Address", mail=""), unit=groups)

    warned = found(connect(server, groups=groups), "warn")

    assert f"no owner: {unowned}." in warned and f"no address: {silent}." in warned


def test_a_wrong_unit_fails_and_one_dead_server_only_warns(server, connect):
    dead = f"ldaps://127.0.0.1:{free_port()}"

    assert "directory.people" in found(connect(server, people=f"ou=Nowhere,{ELSEWHERE}"), "fail")
    assert dead in found(connect(server, url=f"{dead} {server.url}"), "warn")
    assert dead in found(connect(server, url=dead), "fail")
