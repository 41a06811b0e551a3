"""The real connector does all its work against the practice directory."""

import socket

import pytest

from gateway.directory.checks import check_directory
from gateway.directory.entries import NewAccount
from gateway.directory.errors import DirectoryDownError
from practice.directory.protocol import Write
from practice.directory.server import ADMINISTRATORS, STAFF, PracticeDirectory


@pytest.fixture
def practice():
    with PracticeDirectory() as server:
        yield server


def test_access_is_granted_once_however_often_it_is_asked_for(practice, connect):
    directory, ana = connect(practice), practice.add_person("ana.ruiz", "Ana Ruíz")
    folder = practice.add_group("FS-Obras-RW", "Carpeta J:\\Obras, lectura y escritura", ana)
    practice.add_member(STAFF, ana)

    for _ in range(2):
        directory.add_member(directory.find_person("Ruiz, Ana").entry.dn, directory.find_group("J:\\Obras").entry.dn)

    assert practice.is_member(ana, folder) and directory.membership(ana, folder).direct
    assert {finding.grade for finding in check_directory(directory)} == {"ok", "note"}
    assert practice.writes == [Write("add", folder, "member", (ana,))]


def test_an_account_is_created_unlocked_reset_and_disabled(practice, connect):
    directory = connect(practice)
    directory.create_account(NewAccount(directory.free_account("Eva", "Sol", "1"), "Eva", "Sol", "1"), "first")
    eva = practice.people()["eva.sol"]
    assert (directory.creation("eva.sol", "1"), practice.log_in(eva, "first")) == ("created", "must change")

    practice.lock_out(eva)
    assert directory.account_state(eva).locked
    directory.unlock_account(eva)
    assert not practice.is_locked(eva)

    directory.reset_password(eva, "second")
    assert (practice.log_in(eva, "first"), practice.log_in(eva, "second")) == ("refused", "must change")

    directory.disable_account(eva)
    assert not practice.is_enabled(eva)


def test_an_administrator_is_protected(practice, connect):
    directory, ivan = connect(practice), practice.add_person("ivan", "Iván Roca")
    practice.add_member(ADMINISTRATORS, ivan)

    assert "privileged" in directory.may_touch(directory.person(ivan))


def test_a_wrong_password_and_noise_are_turned_away(practice, connect):
    with socket.create_connection(("127.0.0.1", int(practice.url.rpartition(":")[2]))) as noise:
        noise.sendall(b"\x30\x02\x01\x00")
        assert noise.recv(1) == b""
    with pytest.raises(DirectoryDownError, match="refuses"):
        connect(practice, password="wrong").find_person("Ana Ruiz")


def test_a_group_that_owns_another_is_known(practice, connect):
    keepers = practice.add_group("Keepers")
    owned = practice.add_group("FS-Obras-RW", owner=keepers)

    assert [connect(practice).owns_groups(each) for each in (keepers, owned)] == [True, False]
