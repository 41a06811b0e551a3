"""What an operator controls: the pause, approvals, policies, trust, and who may call each route."""

import os
from pathlib import Path
from uuid import uuid4

import pytest

from shared.errors import FleetError, SetupError, UnavailableError
from shared.gateway.client import Gateway
from shared.settings import load_settings
from tests.integration.gateway.rig import CALLER, FLEET, OPERATOR, RESTART, bearer
from tests.waiting import until

PROVED = ["faulty", "fix", "healthy", "healthy", "healthy"]


def story(result):
    return [step.saw or step.role for step in result.steps]


def test_a_pause_outlives_the_gateway_and_the_same_key_goes_on_after_it(rig):
    rig.start().service("IMP-1")
    rig.client.pause()
    key, request = uuid4(), rig.request("1")

    assert (rig.start().client.state().paused, rig.finish(key, request).outcome) == (True, "paused")
    assert not rig.restarts("IMP-1")
    rig.client.resume()
    assert rig.finish(key, request).outcome == "proved"


def test_a_pause_during_the_probe_stops_the_fix(rig):
    rig.start().service("IMP-1", "stopped", "slow")
    begun = rig.begin("1")
    until(Path("site/IMP-1.probing").exists)

    rig.client.pause()
    Path("site/IMP-1.slow").unlink()

    assert rig.finish(*begun).outcome == "paused"
    assert not rig.start().restarts("IMP-1")


def test_an_approval_is_durable_exact_and_used_once(rig):
    rig.runbook("database", fix="failover", top="cooldown_minutes = 0")
    rig.start().service("BD-1")
    rig.service("BD-2")
    rig.service("BD-3", "running")
    asked = [rig.repair(case, f"BD-{case}", "database").outcome for case in "1123"]
    assert asked == ["needs_approval"] * 3 + ["healthy"]
    (approval,) = rig.client.approvals("1")
    assert (approval.steps, len(rig.client.approvals())) == ((("failover", {"name": "BD-1"}),), 2)

    rig.client.approve(approval.id)
    rig.start()

    assert rig.repair("2", "BD-2", "database").outcome == "needs_approval"
    assert rig.repair("4", "BD-1", "database").outcome == "needs_approval"
    assert story(rig.repair("1", "BD-1", "database")) == PROVED
    rig.service("BD-1")
    assert rig.repair("1", "BD-1", "database").outcome == "needs_approval"
    assert [each.status for each in rig.client.approvals("1")] == ["pending", "used"]
    assert (len(rig.restarts("BD-1")), rig.restarts("BD-2")) == (1, [])


@pytest.mark.parametrize("change", ["arguments", "manifest", "recovery"])
def test_an_approval_lapses_when_what_it_was_for_has_changed(rig, change):
    rig.start().service("BD-1")
    rig.service("BD-2")
    rig.repair("1", "BD-1", "database")
    rig.client.approve(rig.client.approvals("1")[0].id)
    if change == "manifest":
        rig.tool("failover", RESTART, about='risk_tier = "critical"')
        rig.start()
    if change == "recovery":
        rig.service("BD-1", "running")
        assert rig.repair("1", "BD-1", "database").outcome == "healthy"
        rig.service("BD-1")

    assert rig.repair("1", "BD-2" if change == "arguments" else "BD-1", "database").outcome == "needs_approval"
    assert [each.status for each in rig.client.approvals("1")] == ["pending", "expired"]


def test_an_approval_expires(rig):
    os.environ["KLEEFLEET_GATEWAY_APPROVAL_HOURS"] = "0.00001"
    rig.start().service("BD-1")
    rig.repair("1", "BD-1", "database")
    until(lambda: rig.client.approvals("1")[0].status == "expired")

    with pytest.raises(FleetError, match="has expired"):
        rig.client.approve(rig.client.approvals("1")[0].id)


def test_a_denial_stands_until_the_operator_requeues(rig):
    rig.start().service("BD-1")
    rig.repair("1", "BD-1", "database")
    id = rig.client.approvals("1")[0].id

    rig.client.deny(id)
    rig.client.deny(id)

    assert rig.repair("1", "BD-1", "database").outcome == "refused"
    with pytest.raises(FleetError, match="already denied"):
        rig.client.approve(id)
    rig.client.override_cooldown("1")
    assert rig.repair("1", "BD-1", "database").outcome == "needs_approval"


def test_each_route_takes_only_its_own_token(rig):
    rig.agent()
    rig.configure()
    rig.start()

    def codes(path):
        tokens = (FLEET, OPERATOR, CALLER, "wrong")
        return [rig.http.post(f"{rig.url}/api/v1/{path}", headers=bearer(each)).status_code for each in tokens]

    assert codes("repairs") == codes("checks") == [400, 403, 403, 401]
    assert codes("approvals/0/approve") == codes("approvals/0/deny") == [403, 404, 403, 401]
    assert codes("overrides") == codes("trust") == [403, 400, 403, 401]
    assert (codes("pause"), codes("resume")) == ([200, 200, 403, 401], [403, 200, 403, 401])


def test_the_client_tells_an_outage_from_a_wrong_token(rig):
    rig.start()
    os.environ["KLEEFLEET_GATEWAY_TOKEN"] = "wrong"
    del os.environ["KLEEFLEET_OPERATOR_TOKEN"]
    stranger = Gateway(load_settings())

    with pytest.raises(SetupError, match="KLEEFLEET_GATEWAY_TOKEN"):
        stranger.state()
    with pytest.raises(SetupError, match="KLEEFLEET_OPERATOR_TOKEN"):
        stranger.resume()
    rig.stop()
    with pytest.raises(UnavailableError):
        rig.client.state()


def test_cedar_policies_bind_runbooks_too_and_may_demand_approval(rig):
    rig.write(
        "policies/repairs.cedar",
        """permit(principal is Runbook, action, resource);
        forbid(principal, action == Action::"tool_call::restart", resource)
          when { context.invocation.arguments.name == "IMP-1" };
        forbid(principal, action == Action::"tool_call::restart", resource)
          when { context.invocation.arguments.name == "IMP-2" && !context.has_human_approval };""",
    )
    rig.start()
    for n in "123":
        rig.service(f"IMP-{n}")

    assert [rig.repair(n, f"IMP-{n}").outcome for n in "123"] == ["refused", "needs_approval", "proved"]
    rig.client.approve(rig.client.approvals("2")[0].id)
    assert (rig.repair("2", "IMP-2").outcome, rig.restarts("IMP-1")) == ("proved", [])


def test_a_runbook_that_fails_on_ten_targets_in_a_row_needs_approval_until_it_is_trusted(rig, alerts, cli):
    rig.start()
    for n in range(22):
        rig.service(f"IMP-{n}", "stopped", *([] if n in (9, 20) else ["broken"]))

    for n in range(19):
        rig.repair(str(n), f"IMP-{n}")
    assert rig.client.state().distrusted == ()
    rig.repair("19", "IMP-19")

    assert rig.start().client.state().distrusted == ("printer",)
    assert rig.repair("20", "IMP-20").outcome == "needs_approval"
    assert [kind for kind, _ in alerts] == ["trust_lost"]
    cli("trust", "printer")
    assert (rig.repair("21", "IMP-21").outcome, rig.repair("20", "IMP-20").outcome) == ("failed", "proved")


def test_failures_among_repairs_that_are_still_being_proved_are_not_in_a_row(rig, alerts):
    rig.start()
    for n in range(11):
        rig.service(f"IMP-{n}", "stopped", "hold" if n == 5 else "broken")

    for n in range(11):
        (rig.begin if n == 5 else rig.repair)(str(n), f"IMP-{n}")
        until(lambda name=f"IMP-{n}": rig.restarts(name))

    assert (rig.client.state().distrusted, alerts) == ((), [])


def test_a_runbook_loses_its_trust_when_over_a_fifth_of_its_cases_come_back(rig, alerts):
    rig.start()
    for n in range(10):
        rig.service(f"IMP-{n}")
        rig.repair(str(n), f"IMP-{n}")

    for case in ("0", "0", "5", "never ours"):
        rig.client.report_reopened(case)
    assert rig.client.state().distrusted == ()
    rig.client.report_reopened("7")

    assert rig.client.state().distrusted == ("printer",)
    assert "3 of its last 10" in alerts[0][1]
