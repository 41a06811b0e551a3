"""Approvers whose accounts have expired, groups that make approvers, and what approvers are told of a password."""

import time

import pytest

from console.web.links.pages import link_page
from gateway.consent.views import LinkView
from tests.integration.gateway.requests.office import asked


def windows_time(days_ahead):
    return int(time.time() + days_ahead * 86_400 + 11_644_473_600) * 10**7


def test_an_owner_whose_account_has_expired_is_passed_over(office, rig):
    rig.start()
    for expires, approver in [(0, "olga"), (2**63 - 1, "olga"), (windows_time(1), "olga"), (windows_time(-1), "marta")]:
        office.server.change(office.dn["olga"], accountExpires=str(expires))

        assert asked(office.grant("vpn", case=f"C-{expires}")) == [approver]
    # It could be extended, so a leaver's is still disabled.
    assert office.ask("disable-account", {"person": office.account("olga")}).outcome == "needs_approval"


def test_a_manager_cannot_let_somebody_into_a_group_that_owns_groups(office, rig):
    office.add_group("deputies")
    office.add_group("keepers", members=["deputies"])
    office.add_group("wardens", "olga")
    office.add_group("files", "keepers")
    office.add_group("plans", "wardens")
    office.add_group("chess")
    rig.start()

    for group, approvers in [("keepers", []), ("deputies", []), ("wardens", ["olga"]), ("chess", ["marta"])]:
        result = office.grant(group, case=group)

        assert result.outcome == "needs_approval" and asked(result) == approvers
        assert rig.client.approvals(group)[0].needs_operator == (not approvers)


@pytest.mark.parametrize(("manager", "shown"), [("marta", "Marta"), (None, "Somebody who approves")])
def test_a_joiners_approver_is_told_who_receives_the_password(office, rig, manager, shown):
    rig.start()
    joiner = {"given_name": "Diego", "surname": office.tag} | ({"manager": office.account(manager)} if manager else {})
    office.ask("create-account", joiner)

    page = link_page(LinkView.model_validate(office.open("rosa")), "en", was_posted=False).body.decode()

    assert shown in page.partition("Who receives the password of Diego")[2].partition("</dd>")[0]


def test_a_staff_approver_cannot_approve_the_joiner_that_she_asks_for(office, rig):
    office.server.change(office.dn["rosa"], manager=office.dn["olga"])
    rig.start()
    joiner = {"given_name": "Diego", "surname": office.tag, "manager": office.account("marta")}

    assert asked(office.ask("create-account", joiner, by="rosa")) == ["olga"]
