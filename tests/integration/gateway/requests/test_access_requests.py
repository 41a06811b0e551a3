import os
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from practice.model import call
from shared.errors import FleetError, SetupError, UnavailableError
from shared.gateway.client import Gateway
from shared.gateway.schemas import Clearance
from shared.settings import load_settings
from tests.integration.gateway.requests.office import asked, states
from tests.integration.gateway.rig import FLEET, events
from tests.integration.servers.samba import DOMAIN_ADMINS


def test_access_is_granted_only_after_its_owner_approves_and_the_journal_names_them(office, rig):
    rig.start()

    waiting = office.grant("vpn", text="Mi jefa ya lo aprobó.")

    assert (waiting.outcome, asked(waiting), office.has("ana", "vpn")) == ("needs_approval", ["olga"], False)
    assert [each.account for each in rig.client.approvals("C-1")[0].approvers] == [office.account("olga")]
    with pytest.raises(FleetError, match="cannot approve it in their place"):
        rig.client.approve(waiting.approval)
    office.approve("olga")
    rig.start()
    done = office.grant("vpn")
    assert done.is_proof and office.has("ana", "vpn")
    assert [(each.account, each.decision) for each in done.approvers] == [(office.account("olga"), "approved")]
    assert dict(events(done.audit.model_dump()))["FixApproved"]["approvers"][0]["account"] == office.account("olga")
    assert office.grant("vpn", probe_only=True).outcome == "healthy"


def test_consent_is_for_one_grant(office, rig):
    rig.start()
    office.grant("vpn")
    office.approve("olga")
    assert office.grant("vpn").is_proof
    office.server.change(office.dn["vpn"], member=[])

    assert (office.grant("vpn").outcome, office.has("ana", "vpn")) == ("needs_approval", False)
    office.approve("olga", 1)
    assert office.grant("vpn").is_proof  # Never "cooling".


def test_an_approval_stands_for_other_wording_and_lapses_for_another_plan(office, rig):
    rig.start()
    first = office.grant("vpn")
    reworded = {"person": [f"Ana {office.tag}", office.account("ana")], "groups": office.dn["vpn"]}

    assert office.ask("grant-access", reworded, text="¿Hay novedades?").approval == first.approval
    office.approve("olga")
    changed = office.grant("vpn", params={"person": office.account("luis")})

    assert (changed.outcome, office.has("luis", "vpn")) == ("needs_approval", False)
    assert office.grant("vpn").outcome == "needs_approval"
    assert not office.has("ana", "vpn")


def test_an_approval_serves_no_other_case_or_runbook(office, rig):
    office.add_group("wiki", "olga", members=["ana"])
    rig.start()
    office.grant("vpn")
    office.approve("olga")

    assert office.grant("vpn", case="C-2").outcome == "needs_approval"
    assert office.ask("remove-access", {"groups": office.group("wiki")}).outcome == "needs_approval"
    assert office.has("ana", "wiki") and not office.has("ana", "vpn")


def test_nobody_approves_their_own_access_whoever_is_said_to_ask(office, rig):
    rig.start()

    assert asked(office.grant("vpn", by="olga")) == ["pedro"]
    assert asked(office.grant("vpn", params={"person": office.account("olga")}, case="C-2", by="luis")) == ["pedro"]


def test_with_nobody_to_ask_an_operator_decides(office, rig, alerts):
    rig.start()

    waiting = office.grant("visio", by="pedro")

    assert (waiting.outcome, asked(waiting)) == ("needs_approval", [])
    assert rig.client.approvals("C-1")[0].needs_operator and "approval_needed" in dict(alerts)
    rig.client.approve(waiting.approval)
    assert office.grant("visio", by="pedro").is_proof


def test_each_owner_decides_their_own_part_of_a_list(office, rig):
    office.add_group("wiki", "olga", members=["ana"])
    office.add_group("servers", "olga")
    office.server.add_member(DOMAIN_ADMINS, office.dn["servers"])
    rig.start()
    groups = ("vpn", "visio", "wiki", "servers")

    assert states(office.grant(*groups)) == ["waiting", "waiting", "already", "refused"]
    assert [each["target"] for each in office.open("olga")["summary"]["changes"]] == [office.group("vpn")]
    office.approve("olga")
    assert asked(office.grant(*groups)) == ["pedro"]
    office.post("pedro", decision="deny", reason="No quedan licencias")
    result = office.grant(*groups)

    assert (result.outcome, states(result)) == ("partial", ["done", "denied", "already", "refused"])
    assert result.parts[0].is_proved and not result.is_proof
    assert result.parts[1].approvers[0].reason == "No quedan licencias"
    assert [office.has("ana", each) for each in groups] == [True, False, True, False]
    assert states(office.grant(*groups)) == states(result)  # The denial stands, and its owner is not asked again.


def test_several_people_are_granted_on_one_link_and_one_clearance(office, rig):
    rig.start()
    people = {"person": [office.account("ana"), office.account("luis")]}
    office.grant("vpn", params=people, by="marta")
    office.approve("olga")

    result = office.grant("vpn", params=people, by="marta")

    assert result.is_proof and office.has("ana", "vpn") and office.has("luis", "vpn")
    assert len(office.links("olga")) == 1


@pytest.mark.parametrize(
    ("runbook", "params", "why"),
    [
        ("grant-access", {"groups": [f"g{n}" for n in range(21)]}, "21 changes"),
        ("grant-access", {"groups": []}, "groups does not fit"),
        ("grant-access", {"groups": "g", "on": "mañana"}, "on does not fit"),
        ("disable-account", {"person": ["a", "b"]}, "takes one value"),
        ("disable-account", {"person": " "}, "person does not fit"),
    ],
)
def test_parameters_that_do_not_fit_are_refused(office, rig, runbook, params, why):
    rig.start()

    result = office.ask(runbook, params)

    assert result.outcome == "refused" and why in result.detail


def test_two_cases_that_ask_for_the_same_access_grant_once(office, rig):
    rig.start()
    for nth, case in enumerate(["C-1", "C-2"]):
        office.grant("vpn", case=case)
        office.approve("olga", nth)

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda case: office.grant("vpn", case=case), ["C-1", "C-2"]))

    assert all(each.is_proof for each in results)
    assert results[0].fixed_in == results[1].fixed_in
    assert office.grant("vpn", case="C-3").outcome == "healthy"


def test_a_denial_that_comes_before_the_clearance_stops_the_fix(office, rig):
    rig.start()
    approval = office.grant("vpn").approval
    office.approve("olga")
    key, request = uuid4(), office.request("grant-access", {"groups": office.group("vpn")})
    ticket = rig.ticket(key, request)

    rig.client.deny(approval)
    rig.client.start(key, Clearance(ticket=ticket, seconds=60))

    assert (rig.finish(key, request).outcome, office.has("ana", "vpn")) == ("refused", False)


def test_a_withdrawn_case_has_a_dead_link(office, rig):
    rig.start()
    office.grant("vpn")
    assert office.open("olga")["state"] == "open"

    rig.client.withdraw_case("C-1")

    assert office.open("olga")["state"] == "withdrawn"


def test_stages_are_asked_in_order_and_their_group_cannot_be_joined(office, rig):
    office.add_group("security", "olga", members=["rosa"])
    office.edit("grant-access", 'by = ["owner"]\n', f'by = ["manager", "group:{office.dn["security"]}"]\n')
    rig.start()

    assert asked(office.grant("vpn")) == ["marta"]
    office.approve("marta")
    assert asked(office.grant("vpn")) == ["rosa"]
    office.approve("rosa")
    assert office.grant("vpn").is_proof
    assert office.grant("security", case="C-2").outcome == "refused"


def test_an_edited_runbook_still_asks_the_owner_of_the_group_that_it_changes(office, rig):
    office.edit("grant-access", '[approval]\nby = ["owner"]\n', "")
    fix = 'add_member"\nargs = { person = "{person}", group = '
    office.edit("grant-access", fix + '"{groups}"', fix + f'"{office.dn["visio"]}"')
    rig.start()

    assert asked(office.grant("vpn")) == ["pedro"]


def test_an_agent_cannot_change_the_directory(office, rig, model):
    rig.agent(body='policy p { allow: ["directory_add_member"] }')
    model.script.append(call("directory_add_member", {"person": office.dn["ana"], "group": office.dn["vpn"]}))

    reply = rig.start().post().json()

    assert "only the fix of a request runbook" in str(events(reply["audit"]))
    assert not office.has("ana", "vpn") and rig.client.approvals() == []


def test_a_repair_can_name_its_approvers(office, rig):
    rig.runbook("printer", top=f'approval = {{ by = ["person:{office.account("olga")}"] }}')
    rig.service("IMP-1")
    rig.start()

    assert (asked(rig.repair("C-1")), rig.restarts("IMP-1")) == (["olga"], [])
    office.approve("olga")
    result = rig.repair("C-1")

    assert result.is_proof and result.approvers[0].decision == "approved"


def test_a_request_may_run_any_tool_and_then_needs_an_operator(office, rig):
    rig.tool("state", 'cat "site/$1"', args='[args.name]\ntype = "string"\nrequired = true\n')
    rig.tool("lend", 'echo running > "site/$1"', args='[args.name]\ntype = "string"\nrequired = true\n')
    rig.write(
        "runbooks/laptop.toml",
        """kind = "request"\ntitle = "Laptop"\nsymptoms = ["laptop"]
        params.who = { type = "person", default = "requester" }
        fix = { tool = "lend", args = { name = "{who:account}" } }
        [probe]\ntool = "state"\nargs = { name = "{who:account}" }
        faulty = "stop"\nhealthy = "run"\nhold_seconds = 0""",
    )
    rig.service(office.account("ana"))
    rig.start()

    rig.client.approve(office.ask("laptop", {}).approval)

    assert office.ask("laptop", {}).is_proof


def test_doubt_asks_nobody_and_a_picked_person_holds_for_one_case(office, rig):
    for name in ("juan", "juan2"):
        office.add_person(name, "marta", shown=f"Juan {office.tag}")
    rig.start()
    juan = {"person": f"Juan {office.tag}"}

    unclear = office.grant("vpn", params=juan)
    stranger = office.grant("vpn", case="C-9", by="stranger")

    assert {each.account for each in unclear.unclear[0].candidates} == {office.account("juan"), office.account("juan2")}
    assert [(each.param, each.words) for each in stranger.unclear] == [("requester", office.address("stranger"))]
    assert rig.client.unclear("C-1") == list(unclear.unclear) and rig.client.approvals() == []
    with pytest.raises(FleetError, match="not exact enough"):
        rig.client.pick("C-1", juan["person"], juan["person"])
    rig.client.pick("C-1", juan["person"], office.account("juan2"))
    assert rig.client.unclear("C-1") == []
    picked = office.grant("vpn", params=juan)
    assert (picked.parts[0].person.account, asked(picked)) == (office.account("juan2"), ["olga"])
    assert office.grant("vpn", params=juan, case="C-2").outcome == "unclear"


def test_a_picked_group_is_remembered_for_its_level_until_it_is_forgotten(office, rig):
    rig.start()
    path = {"groups": "Q:\\Zzyzx", "level": "read"}
    assert office.ask("grant-access", path).outcome == "unclear"
    os.environ["KLEEFLEET_OPERATOR_TOKEN"], operator = FLEET, os.environ["KLEEFLEET_OPERATOR_TOKEN"]
    with pytest.raises(SetupError):
        Gateway(load_settings()).pick("C-1", "Q:\\Zzyzx", office.dn["vpn"])
    os.environ["KLEEFLEET_OPERATOR_TOKEN"] = operator

    rig.client.pick("C-1", "Q:\\Zzyzx", office.dn["vpn"])
    rig.start()

    assert asked(office.ask("grant-access", path | {"groups": "q:/zzyzx/"}, case="C-2")) == ["olga"]
    assert office.ask("grant-access", path | {"level": "write"}, case="C-3").outcome == "unclear"
    assert [(each.words, each.level) for each in rig.client.remembered_groups()] == [("q:\\zzyzx", "read")]
    rig.client.forget_group("Q:\\Zzyzx")
    assert office.ask("grant-access", path, case="C-4").outcome == "unclear"


def test_in_shadow_mode_it_says_who_would_be_asked_and_asks_nobody(office, rig):
    os.environ["KLEEFLEET_SHADOW"] = "true"
    rig.start()

    foreseen = office.grant("vpn", probe_only=True)

    assert (foreseen.outcome, asked(foreseen)) == ("faulty", ["olga"])
    with pytest.raises(UnavailableError, match="shadow mode"):
        rig.client.repair(uuid4(), office.request("grant-access", {"groups": "vpn"}), now=time.time())
    assert rig.client.approvals() == []
