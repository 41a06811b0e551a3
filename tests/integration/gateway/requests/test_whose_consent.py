"""Consent counts only from somebody who may still give it, and a password goes only where mail can reach."""

import pytest

from tests.integration.gateway.requests.office import asked, day
from tests.waiting import until


@pytest.mark.parametrize("dates", [{}, {"on": day(5)}], ids=["a link that is still open", "a later day"])
def test_a_former_owners_approval_grants_nothing(office, rig, dates):
    rig.start()
    office.grant("vpn", params=dates)
    if dates:
        office.approve("olga")
        assert office.grant("vpn", params=dates).outcome == "scheduled"
    office.server.change(office.dn["vpn"], managedBy=office.dn["rosa"])
    if not dates:
        office.approve("olga")

    assert asked(office.grant("vpn", params=dates)) == ["rosa"]

    assert not office.has("ana", "vpn")
    office.approve("rosa")
    assert office.grant("vpn", params=dates).outcome == ("scheduled" if dates else "proved")


def test_nobody_approves_through_a_second_account_with_their_own_mailbox(office, rig):
    office.add_person("admin", "pedro")
    office.server.change(office.dn["admin"], mail=office.address("ana").upper())
    office.add_group("wiki", "admin")
    rig.start()

    result = office.grant("wiki", params={"person": office.account("ana")}, by="luis")

    assert asked(result) == ["marta"]


def test_a_requeue_asks_the_manager_again_for_an_unlock_that_they_denied(office, rig):
    rig.start()
    office.server.lock_out(office.dn["ana"])
    assert office.ask("unlock-account", {}).is_proof
    office.server.lock_out(office.dn["ana"])
    office.ask("unlock-account", {}, case="C-2")
    office.post("marta", decision="deny")

    rig.client.override_cooldown("C-2")

    assert asked(office.ask("unlock-account", {}, case="C-2")) == ["marta"]


def test_a_password_is_not_offered_to_an_address_that_has_just_been_refused(office, rig, monkeypatch):
    take = office.mail.handle_DATA

    async def refuse_marta(self, server, session, envelope):
        is_refused = office.address("marta") in envelope.rcpt_tos
        return "550 No such user" if is_refused else await take(server, session, envelope)

    monkeypatch.setattr(type(office.mail), "handle_DATA", refuse_marta)
    rig.start()
    approval = office.ask("reset-password", {}).approval
    until(lambda: not asked(office.ask("reset-password", {})))
    rig.client.approve(approval)

    result = office.ask("reset-password", {})

    assert result.parts[0].secret_to.account == office.account("pedro")
    assert office.server.log_in(office.dn["ana"], office.post("pedro")["secret"]) == "must change"


def test_a_namesake_who_joins_another_team_is_not_resolved_by_the_first_ones_account(office, rig):
    rig.start()
    joiner = {"given_name": "Diego", "surname": office.tag, "manager": office.account("marta")}
    namesake = joiner | {"manager": office.account("olga")}
    office.ask("create-account", joiner)
    office.ask("create-account", namesake, case="C-2")
    office.approve("rosa")
    assert office.ask("create-account", joiner).is_proof

    result = office.ask("create-account", namesake, case="C-2")

    assert result.outcome == "refused" and "already has this name" in result.detail
