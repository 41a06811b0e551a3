from dataclasses import replace

import pytest

from gateway.approvers.rules import Relations, approvers_of, password_recipient, stages_for
from gateway.directory.entries import Person


def person(account):
    return Person(dn=f"cn={account}", account=account, name=account, mail=f"{account}@example.org")


ANA, BOSS, CHIEF, OLGA, ROSA = map(person, ["ana", "boss", "chief", "olga", "rosa"])
CHAIN = (BOSS, CHIEF)


def gone(who):
    return replace(who, enabled=False)


def unmailable(who):
    return replace(who, mail=None)


@pytest.mark.parametrize(
    ("stage", "members", "managers", "asked"),
    [
        pytest.param("owner", [OLGA], CHAIN, [OLGA], id="the owner"),
        pytest.param("owner", [OLGA, ROSA], CHAIN, [OLGA, ROSA], id="any member of an owning group"),
        pytest.param("owner", [], CHAIN, [BOSS], id="no owner: the manager"),
        pytest.param("owner", [ANA], CHAIN, [BOSS], id="the owner's own access: their manager"),
        pytest.param("owner", [replace(ANA, dn="CN=ANA")], CHAIN, [BOSS], id="in any letter case"),
        pytest.param("owner", [ANA, OLGA], CHAIN, [OLGA], id="one of the owners: the others"),
        pytest.param("owner", [gone(OLGA)], CHAIN, [BOSS], id="a disabled owner"),
        pytest.param("owner", [unmailable(OLGA)], CHAIN, [BOSS], id="an owner with no address"),
        pytest.param("owner", [ANA], (), [], id="own access and no manager: an operator"),
        pytest.param("manager", [], CHAIN, [BOSS], id="the manager"),
        pytest.param("manager", [], (gone(BOSS), CHIEF), [CHIEF], id="a disabled manager: theirs"),
        pytest.param("manager", [], (unmailable(BOSS),), [], id="no manager who can be asked"),
        pytest.param("manager", [], (ANA,), [], id="one's own manager"),
        pytest.param("staff", [ROSA, gone(OLGA)], CHAIN, [ROSA], id="the staff approvers"),
        pytest.param("staff", [ANA], CHAIN, [BOSS], id="the only staff approver's own leaving"),
        pytest.param("staff", [], CHAIN, [], id="no staff approvers: an operator, and not the manager"),
        pytest.param("person:rosa", [ROSA], CHAIN, [ROSA], id="a named person"),
        pytest.param("person:rosa", [gone(ROSA)], CHAIN, [], id="a named person who has left"),
        pytest.param("person:ana", [ANA], CHAIN, [BOSS], id="a named person's own request"),
        pytest.param("operator", [], CHAIN, [], id="no stage"),
    ],
)
def test_who_approves_a_change_for_ana(stage, members, managers, asked):
    assert list(approvers_of(stage, Relations(ANA, managers, {stage: members}))) == asked


@pytest.mark.parametrize(
    ("written", "operation", "stages"),
    [
        ([], "add_member", ["owner"]),
        ([], "remove_member", ["owner"]),
        ([], "create_account", ["staff"]),
        ([], "disable_account", ["staff"]),
        ([], "unlock_account", ["manager"]),
        ([], "reset_password", ["manager"]),
        ([], None, ["operator"]),
        (["manager", "owner"], "add_member", ["manager", "owner"]),
        (["manager"], "create_account", ["manager", "staff"]),
        (["person:rosa"], "create_account", ["person:rosa"]),
    ],
)
def test_every_change_has_a_stage(written, operation, stages):
    assert list(stages_for(written, operation)) == stages


@pytest.mark.parametrize(
    ("managers", "approvers", "recipient"),
    [(CHAIN, [ROSA], BOSS), ((gone(BOSS), CHIEF), [], CHIEF), ((), [ROSA], ROSA), ((ANA,), [ANA], None)],
)
def test_who_is_shown_anas_password(managers, approvers, recipient):
    assert password_recipient(Relations(ANA, managers), approvers) == recipient


@pytest.mark.parametrize(
    ("staff", "sponsors_managers", "asked"),
    [
        pytest.param([ROSA, OLGA], (CHIEF,), [OLGA], id="the other staff approvers"),
        pytest.param([ROSA], (CHIEF,), [CHIEF], id="her own manager, and not the one that her case names"),
        pytest.param([replace(OLGA, mail=ROSA.mail)], (CHIEF,), [CHIEF], id="not a second account of hers"),
        pytest.param([ROSA], (), [], id="an operator"),
        pytest.param([], (CHIEF,), [], id="no staff approvers: an operator"),
    ],
)
def test_who_approves_a_joiner_that_rosa_asks_for(staff, sponsors_managers, asked):
    relations = Relations(None, (BOSS,), {"staff": staff}, sponsor=ROSA, sponsors_managers=sponsors_managers)

    assert list(approvers_of("staff", relations)) == asked
