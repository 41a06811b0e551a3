import os
import threading
import time
from pathlib import Path
from uuid import uuid4

import pytest

from gateway.storage.verification import verify
from shared.errors import UnavailableError
from tests.integration.gateway.rig import FLEET, RESTART, events
from tests.waiting import until

PROVED = ["faulty", "fix", "healthy", "healthy", "healthy"]


def story(result):
    return [step.saw or step.role for step in result.steps]


def test_a_repair_is_proved_by_probe_fix_probe_in_a_signed_journal(rig):
    rig.start().service("IMP-1")

    result = rig.repair("1", "imp-1")

    assert (result.outcome, story(result)) == ("proved", PROVED)
    assert result.steps[1].args == {"name": "IMP-1"}
    assert verify(Path(result.audit.path), result.audit.public_key, result.audit.run_id).status == "complete"
    assert [facts["saw"] for name, facts in events(dict(result.audit)) if name == "ProbeRead"] == [
        "faulty",
        *PROVED[2:],
    ]


def test_nothing_is_fixed_unless_the_probe_shows_the_fault(rig):
    rig.start()
    rig.service("IMP-1", "running")
    rig.service("IMP-2", "starting")
    rig.service("IMP-4")

    outcomes = [rig.repair(str(n), f"IMP-{n}", probe_only=n == 4).outcome for n in (1, 2, 3, 4)]

    assert outcomes == ["healthy", "inconclusive", "inconclusive", "faulty"]
    assert not list(Path("site").glob("*.restarts"))


def test_a_probe_may_report_a_fault_but_not_health_with_a_failing_exit(rig):
    rig.tool("status", 'cat "site/$1"; exit 3')
    rig.start().service("IMP-1")

    result = rig.repair("1")

    assert (result.outcome, story(result)) == ("failed", ["faulty", "fix", "probe"])


def test_a_settling_service_is_proved_as_soon_as_it_is_healthy(rig):
    rig.runbook("printer", settle=600)
    rig.tool("status", 'tee -a seen < "site/$1"', about="read_only = true")
    rig.write("seen", "")
    rig.start().service("IMP-1", "stopped", "broken")
    key, request = rig.begin("1")
    until(lambda: Path("seen").read_text().count("stopped") > 1)
    assert rig.ask(key, request, wait=0) is None

    rig.service("IMP-1", "running")

    told = story(rig.finish(key, request))
    assert (told[:3], told[-4:]) == (["faulty", "fix", "faulty"], ["faulty", *PROVED[2:]])


def test_five_hundred_cases_of_one_outage_share_one_repair_across_runbooks(rig):
    rig.runbook("spooler")
    rig.tool("restart", RESTART, about="timeout_seconds = 600")  # It is held for as long as the cases take to arrive.
    rig.start().service("IMP-1", "stopped", "hold")
    waiting = [rig.begin("0"), *(rig.open(str(n), runbook=("printer", "spooler")[n % 2]) for n in range(1, 500))]

    Path("site/IMP-1.hold").unlink()
    results = [rig.finish(*each) for each in waiting]

    assert {result.outcome for result in results} == {"proved"}
    assert len(rig.restarts("IMP-1")) == 1
    assert {result.shared_with for result in results[1:]} == {"0"}
    assert story(results[-1]) == [*PROVED, "healthy"]
    assert results[-1].shared_audit == results[0].audit != results[-1].audit


def test_a_proof_serves_only_cases_of_that_outage_and_that_fault(rig):
    rig.runbook("toner", faulty="^no toner")
    rig.start().service("IMP-1")
    before = time.time()
    rig.repair("1")

    assert rig.repair("earlier", first_seen=before - 1700).outcome == "proved"
    assert rig.repair("1").outcome == "proved"
    assert rig.repair("later").outcome == "healthy"
    assert rig.repair("stale", first_seen=before - 1900).outcome == "healthy"
    assert rig.repair("other fault", runbook="toner", first_seen=before).outcome == "healthy"
    rig.client.report_reopened("1")
    assert rig.repair("1", first_seen=before).outcome == "healthy"


@pytest.mark.parametrize("skew", [-7200, 7200])
def test_first_seen_is_read_by_the_fleets_own_clock(rig, skew):
    rig.start().service("IMP-1")
    before = time.time() - 120
    rig.repair("1")

    def ask(case, seen):
        return rig.ask(uuid4(), rig.request(case, first_seen=seen + skew), now=time.time() + skew, wait=50)

    assert (ask("2", before).outcome, ask("3", time.time()).outcome) == ("proved", "healthy")


def test_an_outage_that_no_restart_cures_gets_one_attempt_until_an_operator_overrides(rig):
    rig.start().service("IMP-1", "stopped", "broken")

    results = [rig.repair(str(n)) for n in range(15)]

    assert [each.outcome for each in results] == ["failed"] + ["cooling"] * 14
    assert (results[1].shared_with, rig.repair("0").outcome, len(rig.restarts("IMP-1"))) == ("0", "failed", 1)
    rig.client.override_cooldown("3")
    rig.client.override_cooldown("4")
    assert [rig.repair(case).outcome for case in "5343"] == ["cooling", "failed", "cooling", "failed"]
    assert len(rig.restarts("IMP-1")) == 2


def test_a_fault_that_comes_back_waits_out_the_cooldown(rig):
    rig.runbook("eager", top="cooldown_minutes = 0")
    rig.start().service("IMP-1")
    rig.repair("1")
    rig.service("IMP-1")

    assert (rig.repair("2").outcome, rig.repair("2", runbook="eager").outcome) == ("cooling", "proved")


def test_a_fix_that_reports_an_error_proves_nothing(rig):
    rig.start().service("IMP-1", "stopped", "errors")

    result = rig.repair("1")

    assert (result.outcome, result.detail) == ("failed", "restart: exit code 1")


def test_a_fix_that_times_out_is_never_run_again_without_the_operator(rig, alerts):
    rig.tool("restart", RESTART, about="timeout_seconds = 1")
    rig.runbook("printer", top="cooldown_minutes = 0")
    rig.start().service("IMP-1", "stopped", "hold")
    key, request = rig.begin("1")

    result = rig.finish(key, request)
    Path("site/IMP-1.hold").unlink()

    assert (result.outcome, story(result)) == ("unknown", ["faulty", "fix"])
    assert rig.finish(key, request) == result
    assert [rig.repair(case).outcome for case in "12"] == ["unknown", "unknown"]
    rig.service("IMP-1", "starting")
    assert rig.repair("1").outcome == "unknown"
    rig.service("IMP-1")
    assert [(each.invocation, each.case) for each in rig.client.unresolved()] == [(str(key), "1")]
    assert [kind for kind, _ in alerts] == ["unresolved"]
    rig.client.override_cooldown("2")
    rig.tool("restart", RESTART)
    assert (rig.start().repair("2").outcome, rig.client.unresolved()) == ("proved", [])


def test_one_key_is_one_repair_and_another_request_under_it_is_unknown(rig):
    rig.start().service("IMP-1")
    key, request = uuid4(), rig.request("1")
    first = rig.finish(key, request)

    assert rig.start().finish(key, request) == first
    assert rig.finish(key, rig.request("2")).outcome == "unknown"
    assert len(rig.restarts("IMP-1")) == 1


def test_two_hundred_requests_at_once_with_one_key_cause_one_effect(rig):
    rig.start().service("IMP-1")
    key, request, results = uuid4(), rig.request("1"), []
    threads = [threading.Thread(target=lambda: results.append(rig.finish(key, request))) for _ in range(200)]

    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert (len(results), len({each.audit for each in results}), len(rig.restarts("IMP-1"))) == (200, 1, 1)


def test_a_value_that_does_not_fit_the_runbook_is_refused(rig):
    result = rig.start().repair("1", "IMP-1; reboot")

    assert (result.outcome, result.steps) == ("refused", ())


@pytest.mark.parametrize("change", [{"runbook": "spooler"}, {"params": {"service": "IMP-1", "site": "A"}}], ids=str)
def test_a_runbook_that_the_gateway_does_not_have_yet_is_a_wait(rig, change):
    rig.start().service("IMP-1")

    with pytest.raises(UnavailableError, match="no runbook named"):
        rig.ask(uuid4(), rig.request("1").model_copy(update=change))


def test_an_investigation_reaches_read_only_tools_and_nothing_else(rig):
    rig.tool("peek", "echo secret", about="read_only = true\nhuman_approval = true")
    rig.tool("innocent", RESTART, about='risk_tier = "info"')
    rig.start().service("IMP-1")

    def check(tool, name="IMP-1", wait=50):
        return rig.client.check(uuid4(), tool, {"name": name}, wait=wait).output

    assert [tool["name"] for tool in rig.client.read_only_tools()] == ["status"]
    assert check("status") == "stopped"
    for refused in (check("restart"), check("innocent"), check("peek"), check("none"), check("status", "../x")):
        assert refused.startswith("[Policy denied] ")
    assert not rig.restarts("IMP-1")
    rig.service("IMP-1", "stopped", "slow")
    assert check("status", wait=0.1).startswith("[Failed] ")
    assert rig.client.unresolved() == []


def test_two_spellings_of_a_target_are_repaired_once(rig):
    for path in ("runbooks/printer.toml", "tools/status.clad.toml", "tools/restart.clad.toml"):
        rig.write(path, Path(path).read_text().replace("[A-Z]", "[A-Za-z]"))
    rig.start().service("IMP-1", "stopped", "broken")
    rig.service("imp-1")

    assert [rig.repair(name, name).outcome for name in ("IMP-1", "imp-1")] == ["failed", "cooling"]


def test_cases_that_waited_for_approval_of_one_outage_share_its_proof(rig):
    rig.start().service("BD-1")
    assert {rig.repair(case, "BD-1", "database").outcome for case in "12"} == {"needs_approval"}

    def approved(case):
        rig.client.approve(rig.client.approvals(case)[0].id)
        return rig.repair(case, "BD-1", "database")

    first, second = approved("1"), approved("2")

    assert (first.outcome, second.outcome, second.shared_with) == ("proved", "proved", "1")
    assert (rig.repair("later", "BD-1", "database").outcome, len(rig.restarts("BD-1"))) == ("healthy", 1)


def test_a_fault_of_the_gateways_own_is_an_outage_to_the_fleet_whatever_error_status_is(rig, monkeypatch):
    os.environ["KLEEFLEET_GATEWAY_ERROR_STATUS"] = "403"
    rig.start()
    monkeypatch.setattr(rig.server.services.trust, "distrusted", lambda: 1 / 0)

    with pytest.raises(UnavailableError, match="internal error"):
        rig.client.state()


def test_a_key_that_was_used_with_no_filing_date_in_the_body_is_replayed_to_the_client(rig):
    rig.start().service("IMP-1", "running")
    key, request = uuid4(), rig.request("1")
    first_fields = request.model_dump(include={"runbook", "params", "case", "first_seen", "probe_only"})
    first = rig.post(first_fields, key=key, path="/api/v1/repairs", token=FLEET)

    assert (first.status_code, rig.finish(key, request).outcome) == (200, "healthy")


def test_a_repair_is_collected_with_a_new_gateway_token(rig):
    rig.start().service("IMP-1")
    key, request = uuid4(), rig.request("1")
    first = rig.finish(key, request)

    os.environ["KLEEFLEET_GATEWAY_TOKEN"] = "another-token-0123456789"

    assert (rig.start().finish(key, request), len(rig.restarts("IMP-1"))) == (first, 1)
