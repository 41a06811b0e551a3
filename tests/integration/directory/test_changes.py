"""Each change, made with the least rights, and seen from the directory's side."""

import pytest

from gateway.directory.entries import Found, Membership, NewAccount
from gateway.directory.errors import DirectoryRefusedError
from gateway.directory.passwords import new_password
from tests.integration.servers.base import GROUPS, PEOPLE
from tests.integration.servers.fixtures import running
from tests.integration.servers.slapd import Slapd


def test_a_member_is_added_and_removed_and_each_can_be_repeated(server, directory, fresh):
    person, group = server.add_person(fresh(), "Any One"), server.add_group(fresh())
    assert directory.membership(person, group) == Membership(direct=False)

    for _ in range(2):
        directory.add_member(person, group)
    assert server.is_member(person, group)
    assert directory.membership(person, group) == Membership(direct=True)

    for _ in range(2):
        directory.remove_member(person, group)
    assert not server.is_member(person, group)
    assert directory.membership(person, group) == Membership(direct=False)


def test_a_groups_last_member_can_be_removed(server, directory, fresh):
    person = server.add_person(fresh(), "Any One")
    group = server.add_group(fresh(), members=[person])

    directory.remove_member(person, group)

    assert not server.is_member(person, group)


def test_access_that_is_kept_through_another_group_shows_after_a_removal(server, directory, fresh):
    person, team_name = server.add_person(fresh(), "Any One"), fresh("team")
    team = server.add_group(team_name, members=[person])
    department = server.add_group(fresh(), members=[team])
    folder = server.add_group(fresh(), members=[department, person])
    server.add_member(team, folder)  # A cycle.

    directory.remove_member(person, folder)

    assert directory.membership(person, folder) == Membership(direct=False, through=(team_name,))


def test_the_members_of_a_group_are_its_enabled_people_at_any_depth(server, directory, fresh):
    near, deep, gone = (server.add_person(fresh(stem), "Any One") for stem in "abc")
    inner = server.add_group(fresh(), members=[deep, gone])
    outer = server.add_group(fresh(), members=[near, inner])
    server.add_member(inner, outer)
    directory.disable_account(gone)

    assert directory.members(outer) == [directory.person(near), directory.person(deep)]
    assert directory.members(near) == [directory.person(near)]


def test_a_new_account_opens_with_its_password_which_must_be_changed(server, directory, fresh):
    manager, surname, password = server.add_person(fresh(), "The Boss"), fresh("Núñez"), new_password()
    account = directory.free_account("José María", f"de la {surname} O'Hara, Jr", "case-1")
    assert account == f"jose.{surname.replace('Núñez', 'nunez')}"
    assert directory.creation(account, "case-1") == "missing"

    new = NewAccount(account, "José María", f"de la {surname} O'Hara, Jr", "case-1", manager, "I+D", "Analyst")
    directory.create_account(new, password)

    found = directory.find_person(account)
    assert isinstance(found, Found) and found.entry.manager.lower() == manager.lower()
    assert server.log_in(found.entry.dn, password) == "must change"
    assert directory.creation(account, "case-1") == "created"
    assert directory.free_account(new.given_name, new.surname, "case-1") == account


def test_a_namesake_gets_another_account_and_never_the_first_ones(server, directory, fresh):
    surname, first_password = fresh("sol"), new_password()
    account = directory.free_account("Eva", surname, "case-1")
    directory.create_account(NewAccount(account, "Eva", surname, "case-1"), first_password)

    assert directory.creation(account, "case-2") == "taken"
    with pytest.raises(DirectoryRefusedError, match="already in use"):
        directory.create_account(NewAccount(account, "Eva", surname, "case-2"), new_password())
    assert directory.free_account("Eva", surname, "case-2") == f"{account}2"
    directory.create_account(NewAccount(f"{account}2", "Eva", surname, "case-2"), new_password())
    assert server.log_in(directory.find_person(account).entry.dn, first_password) == "must change"


def test_a_name_that_is_somebodys_address_is_not_free(server, directory, fresh):
    surname = fresh("rio")
    server.add_person(fresh(), "Eva Rio", mail=f"eva.{surname}@other.test")

    assert directory.free_account("Eva", surname, "case-1") == f"eva.{surname}2"


def test_an_account_whose_password_is_refused_is_not_left_behind(samba, connect, fresh):
    directory, account = connect(samba), fresh()

    with pytest.raises(DirectoryRefusedError, match="refused creating"):
        directory.create_account(NewAccount(account, "Eva", account, "case-1"), "weak")

    assert directory.creation(account, "case-1") == "missing"


def test_an_entry_that_got_no_password_is_finished_by_its_own_request(slapd, connect, fresh):
    directory, account, password = connect(slapd), fresh(), new_password()
    dn = slapd.add_person(account, "Half Made", userPassword="", description="Created by kleefleet for case-1")
    assert directory.creation(account, "case-1") == "incomplete"

    directory.create_account(NewAccount(account, "Half", "Made", "case-1"), password)

    assert slapd.log_in(dn, password) == "must change"


def test_a_disabled_account_lets_nobody_in_and_cannot_be_revived(server, directory, fresh):
    person = server.add_person(fresh(), "Any One")
    assert server.log_in(person) == "ok"

    for _ in range(2):
        directory.disable_account(person)

    assert server.log_in(person) == "refused"
    assert not directory.account_state(person).enabled
    with pytest.raises(DirectoryRefusedError, match="is disabled"):
        directory.unlock_account(person)
    with pytest.raises(DirectoryRefusedError, match="is disabled"):
        directory.reset_password(person, new_password())


def test_an_unlocked_account_opens_again_and_has_all_its_tries(server, directory, fresh):
    person = server.add_person(fresh(), "Any One")
    server.lock_out(person)
    assert directory.account_state(person).locked and server.log_in(person) == "refused"

    directory.unlock_account(person)

    assert not directory.account_state(person).locked
    assert server.log_in(person, "one more slip") == "refused"
    assert server.log_in(person) == "ok"


def test_a_reset_replaces_the_password_and_ends_a_lockout(server, directory, fresh):
    person, password = server.add_person(fresh(), "Any One"), new_password()
    server.lock_out(person)

    directory.reset_password(person, password)

    assert (server.log_in(person, password), server.log_in(person)) == ("must change", "refused")


@pytest.mark.parametrize(
    ("kind", "attribute"), [("groupOfUniqueNames", "uniqueMember"), ("posixGroup", "memberUid")], ids=str
)
def test_other_classes_of_group_work_too(slapd, connect, fresh, kind, attribute):
    directory, person = connect(slapd), slapd.add_person(fresh(), "Any One")
    first = {"gidNumber": "7001"} if kind == "posixGroup" else {"uniqueMember": PEOPLE}
    group = slapd.add(f"cn={fresh()},{GROUPS}", objectClass=kind, **first)

    directory.add_member(person, group)
    assert directory.members(group) == [directory.person(person)]
    assert directory.membership(person, group).direct

    directory.remove_member(person, group)
    assert len(slapd.read(group, attribute)) == (kind != "posixGroup")


def test_without_ppolicy_access_works_and_accounts_are_refused(connect):
    with running(Slapd, policy=False) as server:
        directory, person, group = connect(server), server.add_person("ana", "Ana Ruiz"), server.add_group("team")

        directory.add_member(person, group)

        assert server.is_member(person, group)
        assert "ppolicy" in directory.may_touch(directory.person(person), "disable_account")
        with pytest.raises(DirectoryRefusedError, match="ppolicy"):
            directory.create_account(NewAccount("eva", "Eva", "Sol", "case-1"), new_password())
