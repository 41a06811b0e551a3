"""The gateway as a real process, killed or stopped between a claim, its effect and its result."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from gateway.storage.db import Database
from practice.model import HANG, call
from shared.errors import FleetError, UnavailableError
from tests.integration.gateway.rig import CALLER, FLEET, RESTART, is_gone
from tests.waiting import until

ASYNC = {"Prefer": "respond-async"}


def test_a_kill_before_the_fix_loses_nothing_and_one_during_or_after_it_repeats_nothing(rig, alerts, cli):
    rig.runbook("printer", settle=600)
    rig.spawn()
    rig.service("IMP-1", "stopped", "slow")
    rig.service("IMP-2", "stopped", "hold")
    rig.service("IMP-3", "stopped", "broken")
    probing, fixing, settling = (rig.begin(n, f"IMP-{n}") for n in "123")
    waiting = rig.begin("4", "IMP-2")
    until(lambda: Path("site/IMP-1.probing").exists() and rig.restarts("IMP-2") and rig.restarts("IMP-3"))
    Path("site/IMP-3.slow").touch()
    until(lambda: Path("site/IMP-3.probing").exists())

    rig.stop()
    assert cli("invocation", "inspect", fixing[0]).exit_code == 2
    for slow in ("IMP-1", "IMP-3"):
        Path(f"site/{slow}.slow").unlink()
    rig.service("IMP-3", "running")
    rig.start()

    results = [rig.finish(*each) for each in (probing, fixing, settling, waiting)]
    assert [each.outcome for each in results] == ["proved", "unknown", "proved", "unknown"]
    assert (results[2].is_proof, results[2].fixed_in) == (True, str(settling[0]))
    assert results[2].shared_audit not in (None, results[2].audit)
    Path("site/IMP-2.hold").unlink()
    until(lambda: is_gone(rig.restarts("IMP-2")[0]))
    assert rig.repair("2", "IMP-2").outcome == "unknown"
    assert [len(rig.restarts(f"IMP-{n}")) for n in "123"] == [1, 1, 1]
    assert {each.case for each in rig.client.unresolved()} == {"2"}

    cli("invocation", "reconcile", fixing[0], "--outcome", "failed", "--rationale", "I looked at it.")
    rig.service("IMP-2")
    assert (rig.finish(*fixing).outcome, rig.repair("2", "IMP-2").outcome) == ("unknown", "cooling")
    rig.client.override_cooldown("2")
    assert rig.repair("2", "IMP-2").outcome == "proved"


def test_the_tool_of_a_killed_gateway_is_ended_at_its_time_limit_by_the_next(rig, alerts):
    rig.tool("restart", RESTART, about="timeout_seconds = 3")
    rig.spawn().service("IMP-1", "stopped", "hold")
    rig.begin("1")
    (pid,) = until(lambda: rig.restarts("IMP-1"))
    rig.client.state()  # Answered only after the tool is on record.

    rig.start()

    assert until(lambda: is_gone(pid))
    assert Path("site/IMP-1").read_text() == "stopped"


def test_sigterm_lets_a_running_repair_finish_and_starts_no_other(rig):
    rig.spawn().service("IMP-1", "stopped", "hold")
    rig.service("IMP-2")
    running = rig.begin("1")
    until(lambda: rig.restarts("IMP-1"))

    rig.process.terminate()
    until(lambda: rig.http.get(f"{rig.url}/readyz").status_code == 503)
    with pytest.raises(UnavailableError):
        rig.repair("2", "IMP-2")
    Path("site/IMP-1.hold").unlink()

    assert rig.process.wait(60) == 0
    assert (rig.start().finish(*running).outcome, rig.restarts("IMP-2")) == ("proved", [])


def test_a_repair_that_outlasts_the_shutdown_is_ended_and_left_unknown(rig):
    os.environ["KLEEFLEET_GATEWAY_SHUTDOWN_SECONDS"] = "0"
    rig.start().service("IMP-1", "stopped", "hold")
    rig.service("IMP-2", "stopped", "slow")
    running, probing = rig.begin("1"), rig.begin("2", "IMP-2")
    (pid,) = until(lambda: rig.restarts("IMP-1"))

    rig.stop()
    Path("site/IMP-2.slow").unlink()

    assert is_gone(pid)
    assert (rig.start().finish(*running).outcome, rig.finish(*probing).outcome) == ("unknown", "proved")


def test_a_kill_leaves_begun_agent_runs_unresolved_and_stored_deliveries_waiting(rig, model, alerts, cli):
    rig.configure("concurrency = 2")
    rig.spawn().service("IMP-1", "stopped", "hold")
    model.script += [HANG, call("restart", {"name": "IMP-1"})]
    thinking, acting, stored = uuid4(), uuid4(), uuid4()
    for key, begun in (
        (thinking, lambda: model.requests),
        (acting, lambda: rig.restarts("IMP-1")),
        (stored, time.time),
    ):
        assert rig.post(key=key, headers=ASYNC).status_code == 202
        until(begun)
    assert cli("invocation", "inspect", acting).exit_code == 1

    rig.start()

    assert rig.post(key=stored, headers={"Prefer": "respond-async, wait=50"}).json()["status"] == "completed"
    for key in (thinking, acting):
        reply = rig.post(key=key)
        assert (reply.status_code, reply.json()["status"], reply.json()["replayed"]) == (409, "unresolved", False)
    assert (len(model.requests), len(rig.restarts("IMP-1")), len(alerts)) == (3, 1, 2)
    assert str(acting) in cli("invocation", "list").output

    found = json.loads(cli("invocation", "inspect", acting, "--json").output)
    assert "restart was started, and how it ended is not known" in found["recovery"]["problems"]
    review = {"snapshot_hash": "sha256:stale", "outcome": "completed", "rationale": "Visto: está en marcha."}
    review |= {"evidence": [{"reference": "syslog", "sha256": "0" * 64}], "effects_stopped": True}

    def reconcile(key=acting, **changes):
        rig.write("review.json", json.dumps(review | changes))
        return json.loads(cli("invocation", "reconcile", key, "--review", "review.json").output)

    with pytest.raises(FleetError, match="inspect it again"):
        reconcile()
    review["snapshot_hash"] = found["snapshot_hash"]
    with pytest.raises(FleetError, match="effects_stopped"):
        reconcile(effects_stopped=False)
    with pytest.raises(FleetError, match="has a saved result"):
        reconcile(stored)
    assert reconcile() == reconcile()
    with pytest.raises(FleetError, match="different review"):
        reconcile(outcome="no_effects")

    reply = rig.post(key=acting)
    body = reply.json()
    assert (reply.status_code, body["status"], body["work_repeated"]) == (409, "reconciled", False)
    signed = json.dumps(body["resolution"], separators=(",", ":"), ensure_ascii=False).encode()
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(cli("audit", "key").output))
    key.verify(bytes.fromhex(body["resolution_signature"]), b"symbi-invocation-resolution:v1\n" + signed)
    assert cli("invocation", "inspect", acting).exit_code == 0


def test_the_process_logs_requests_serves_metrics_and_keeps_its_folder_to_itself(rig):
    rig.spawn().service("IMP-1")
    rig.repair("1")
    rig.post()

    second = subprocess.run([sys.executable, "-m", "console", "gateway"], capture_output=True, text=True)

    assert (second.returncode, "another gateway is running" in second.stderr) == (2, True)
    metrics = rig.http.get(rig.logged("metrics_listening")[0]["url"]).text
    assert 'kleefleet_gateway_repairs_total{outcome="proved"} 1.0' in metrics
    assert 'kleefleet_gateway_requests_total{code="401",route="webhook"} 1.0' in metrics
    assert [(each["status"], each.get("caller")) for each in rig.logged("request")][-2:] == [
        (200, "fleet"),
        (401, None),
    ]
    assert all(token not in Path("gateway.log").read_text() for token in (FLEET, CALLER))
    assert Path(".kleefleet/gateway").stat().st_mode & 0o777 == 0o700


def test_an_override_given_while_a_fix_ran_does_not_repeat_it_after_a_kill(rig, alerts, cli):
    rig.spawn().service("IMP-1", "stopped", "hold", "broken")
    key, _ = rig.begin("1")
    until(lambda: rig.restarts("IMP-1"))
    rig.client.override_cooldown("2")

    rig.start()
    Path("site/IMP-1.hold").unlink()

    assert (rig.repair("2").outcome, len(rig.restarts("IMP-1"))) == ("unknown", 1)
    cli("invocation", "reconcile", key, "--outcome", "no_effects", "--rationale", "It never got that far.")
    assert (rig.repair("3").outcome, len(rig.restarts("IMP-1"))) == ("failed", 2)


def test_a_key_whose_fix_ended_but_whose_result_was_lost_does_not_fix_again(rig):
    rig.runbook("printer", top="cooldown_minutes = 0")
    rig.start().service("IMP-1", "stopped", "broken")
    begun = rig.begin("1")
    rig.finish(*begun)
    rig.stop()
    with closing(Database(Path(".kleefleet"))) as store:
        store.run("UPDATE claims SET state = 'running', result = NULL, seal = NULL")

    assert (rig.start().finish(*begun).outcome, len(rig.restarts("IMP-1"))) == ("failed", 1)
