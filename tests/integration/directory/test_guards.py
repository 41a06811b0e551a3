"""What is never changed. These bind as the administrator, so that only the guards stand in the way."""

import pytest

from gateway.directory.errors import DirectoryRefusedError
from gateway.directory.passwords import new_password
from tests.integration.servers.base import BASE, ELSEWHERE, FLEET, STAFF
from tests.integration.servers.samba import DOMAIN_ADMINS, Samba


@pytest.fixture
def admins(server, fresh):
    return DOMAIN_ADMINS if isinstance(server, Samba) else server.add_group(fresh("admins"), unit=ELSEWHERE)


@pytest.fixture
def directory(server, connect, admins):
    return connect(server, user=server.administrator, protected_groups=[] if admins == DOMAIN_ADMINS else [admins])


def assert_untouchable(server, directory, person, reason):
    assert reason in directory.may_touch(directory.person(person))
    with pytest.raises(DirectoryRefusedError, match=reason):
        directory.reset_password(person, new_password())
    with pytest.raises(DirectoryRefusedError, match=reason):
        directory.disable_account(person)
    assert server.log_in(person) == "ok"


def assert_closed(server, directory, group, reason, fresh):
    person = server.add_person(fresh(), "Any One")
    assert reason in directory.may_touch(directory.group(group))
    with pytest.raises(DirectoryRefusedError, match=reason):
        directory.add_member(person, group)
    assert not server.is_member(person, group)


def test_nothing_outside_the_managed_units(server, directory, fresh):
    assert_untouchable(server, directory, server.add_person(fresh(), "Any One", unit=ELSEWHERE), "outside")
    assert_closed(server, directory, server.add_group(fresh(), unit=ELSEWHERE), "outside", fresh)


def test_privilege_is_followed_through_other_units_and_cycles(server, directory, admins, fresh):
    person = server.add_person(fresh(), "Any One")
    group = server.add_group(fresh(), members=[person])
    assert directory.may_touch(directory.group(group)) is None
    between = server.add_group(fresh(), members=[group], unit=ELSEWHERE)
    server.add_member(group, between)
    server.add_member(admins, between)

    assert_untouchable(server, directory, person, "privileged")
    assert_closed(server, directory, group, "privileged", fresh)


def test_a_primary_group_gives_privilege_though_no_list_shows_it(samba, connect, fresh):
    person = samba.add_person(fresh(), "Any One")
    samba.add_member(DOMAIN_ADMINS, person)
    samba.change(person, primaryGroupID="512")
    assert not samba.is_member(person, DOMAIN_ADMINS)

    assert_untouchable(samba, connect(samba, user=samba.administrator), person, "privileged")


def test_privilege_is_known_by_sid_or_admin_count_and_not_by_name(samba, connect, fresh):
    directory, operators = connect(samba, user=samba.administrator), samba.add_group(fresh())
    samba.add_member(f"cn=Remote Desktop Users,cn=Builtin,{BASE}", operators)

    assert_closed(samba, directory, operators, "privileged", fresh)
    assert_untouchable(samba, directory, samba.add_person(fresh(), "Any One", adminCount="1"), "privileged")
    assert directory.may_touch(directory.group(samba.add_group(fresh("Administrators ")))) is None


def test_nobody_is_made_an_approver(server, connect, fresh):
    nested, named = server.add_group(fresh()), server.add_group(fresh())
    server.add_member(STAFF, nested)
    directory = connect(server, approver_groups=[named], user=server.administrator)

    assert_closed(server, directory, nested, "approve requests", fresh)
    assert_closed(server, directory, named, "approve requests", fresh)


def test_an_approver_can_be_unlocked_but_gets_no_new_password(server, directory, fresh):
    person = server.add_person(fresh(), "Any One")
    server.add_member(STAFF, person)

    assert directory.may_touch(directory.person(person), "unlock_account") is None
    with pytest.raises(DirectoryRefusedError, match="approves requests"):
        directory.reset_password(person, new_password())
    assert server.log_in(person) == "ok"


def test_the_fleets_own_account_and_its_groups(server, connect, fresh):
    delegation = server.add_group(fresh(), members=[FLEET])

    assert_untouchable(server, connect(server, people=BASE), FLEET, "own account")
    assert_closed(server, connect(server), delegation, "own account", fresh)


@pytest.mark.parametrize("login", ["kleefleet@acme.test", "ACME\\kleefleet"])
def test_the_fleets_own_account_is_known_by_any_login(samba, connect, login):
    assert_untouchable(samba, connect(samba, people=BASE, user=login), FLEET, "own account")


def test_a_protected_group_that_cannot_be_found_stops_every_change(server, connect, fresh):
    directory = connect(server, protected_groups=[f"cn=Renamed,{ELSEWHERE}"])

    assert_closed(server, directory, server.add_group(fresh()), "cannot be found", fresh)


def test_a_group_owns_what_the_groups_above_it_own(server, directory, fresh):
    inner = server.add_group(fresh())
    keepers = server.add_group(fresh(), members=[inner])
    owned = server.add_group(fresh(), owner=keepers)

    assert [directory.owns_groups(each) for each in (inner, keepers, owned)] == [True, True, False]
