from pathlib import Path

from tests.integration.gateway.requests.office import asked
from tests.integration.servers.base import PEOPLE
from tests.integration.servers.samba import DOMAIN_ADMINS


def test_ones_own_unlock_needs_nobody_until_it_is_repeated(office, rig):
    rig.start()
    office.server.lock_out(office.dn["ana"])

    first = office.ask("unlock-account", {})

    assert first.is_proof and first.approvers == () and office.server.log_in(office.dn["ana"]) == "ok"
    office.server.lock_out(office.dn["ana"])
    assert asked(office.ask("unlock-account", {}, case="C-2")) == ["marta"]
    office.approve("marta")
    assert office.ask("unlock-account", {}, case="C-2").is_proof


def test_anothers_unlock_goes_to_their_manager_whose_denial_stands(office, rig):
    rig.start()
    office.server.lock_out(office.dn["ana"])

    assert asked(office.ask("unlock-account", {"person": office.account("ana")}, by="luis")) == ["marta"]
    office.post("marta", decision="deny")

    assert office.ask("unlock-account", {}, by="ana").outcome == "refused"


def test_a_pick_does_not_make_an_unlock_ones_own(office, rig):
    rig.start()
    office.server.lock_out(office.dn["ana"])
    assert office.ask("unlock-account", {}, by="stranger").outcome == "unclear"

    rig.client.pick("C-1", office.address("stranger"), office.account("ana"))

    assert asked(office.ask("unlock-account", {}, by="stranger")) == ["marta"]


def test_an_unlock_runbook_that_is_edited_into_something_else_needs_consent(office, rig):
    office.edit("unlock-account", "directory_unlock_account", "directory_disable_account")
    rig.start()
    office.server.lock_out(office.dn["ana"])

    assert asked(office.ask("unlock-account", {})) == ["rosa"]


def test_a_reset_gives_the_manager_one_password_however_many_cases_ask(office, rig):
    rig.start()
    for nth, case in enumerate(["C-1", "C-2"]):
        assert asked(office.ask("reset-password", {}, case=case)) == ["marta"]
        office.approve("marta", nth)

    first, second = (office.ask("reset-password", {}, case=case) for case in ["C-1", "C-2"])

    assert first.is_proof and second.is_proof and second.shared_with == "C-1"
    assert first.parts[0].secret_to.account == office.account("marta")
    password = office.post("marta", 2)["secret"]
    assert office.server.log_in(office.dn["ana"], password) == "must change"
    assert not any(password.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert office.ask("reset-password", {}, probe_only=True).outcome == "healthy"
    assert asked(office.ask("reset-password", {}, case="C-3")) == ["marta"]  # That password may have been lost too.


def test_no_reset_for_an_administrator_or_with_nobody_to_receive_it(office, rig):
    office.server.add_member(DOMAIN_ADMINS, office.dn["luis"])
    office.add_person("solo", None)
    rig.start()

    assert office.ask("reset-password", {"person": office.account("luis")}).outcome == "refused"
    assert "no manager" in office.ask("reset-password", {}, by="solo", case="C-2").detail
    assert rig.client.approvals() == []


def test_a_joiner_gets_one_account_and_the_manager_its_password(office, rig):
    rig.start()
    joiner = {"given_name": "Diego", "surname": office.tag, "manager": office.account("marta"), "title": "Vendedor"}

    for case in ["C-1", "C-2"]:
        assert asked(office.ask("create-account", joiner, case=case)) == ["rosa"]
    assert office.account("marta") in dict(office.open("rosa")["summary"]["changes"][0]["details"])["manager"]
    office.approve("rosa")

    assert office.ask("create-account", joiner).is_proof
    assert office.server.log_in(office.address("diego"), office.post("marta")["secret"]) == "must change"
    assert office.ask("create-account", joiner, probe_only=True).outcome == "healthy"
    assert office.ask("create-account", joiner, case="C-2").shared_with == "C-1"
    assert "already has this name" in office.ask("create-account", joiner, case="C-3").detail
    with office.server.as_administrator() as connection:
        connection.search(PEOPLE, f"(&(givenName=Diego)(sn={office.tag}))")
        assert len(connection.entries) == 1


def test_a_joiner_with_no_manager_has_the_password_sent_to_the_approver(office, rig):
    rig.start()
    joiner = {"given_name": "Eva", "surname": office.tag}
    office.ask("create-account", joiner)
    office.approve("rosa")

    assert office.ask("create-account", joiner).parts[0].secret_to.account == office.account("rosa")
