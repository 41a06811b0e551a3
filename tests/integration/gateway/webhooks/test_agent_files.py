"""Agent files as Symbiont's users write them, served by a real gateway."""

import json
import os

import pytest

from console.doctor.checks import run_checks
from gateway.project import load_project
from practice.model import call, fail, say
from shared.errors import SetupError
from shared.runtime.listener import free_port
from shared.settings import load_settings
from tests.integration.gateway.webhooks.test_senders import mac
from tests.waiting import until

WATCHER = """
webhook pushes {
    path "/hooks/code"
    provider github
    secret "env://HOOK_KEY"
    agent watcher
    filter { json_path "$.ref" contains "main" }
}
agent watcher(event: JSON) -> Text {
    policy guard {
        allow: ["publish_alert", "limits"] if event.forced == true
        deny: ["network_access"]
        require: { signature_verification: true, rate_limiting: "1/hour" }
    }
    with sandbox = "Tier1", timeout = 60000, max_memory_mb = 64 { }
}"""


def push(rig, id, ref="main", key="hook-key"):
    body = json.dumps({"ref": ref, "forced": True})
    headers = {"X-Hub-Signature-256": f"sha256={mac(key, body)}", "X-GitHub-Delivery": id}
    return rig.http.post(f"{rig.url}/hooks/code", content=body, headers=headers)


def test_a_webhook_block_is_served_with_its_signature_filter_rate_and_limits(rig, model, alerts, need):
    need("bwrap")
    os.environ["HOOK_KEY"] = "hook-key"
    rig.write("agents/watcher.symbi", WATCHER)
    rig.tool("limits", "echo data=$(ulimit -d)", args="")
    rig.configure(agents=["watcher"])
    rig.start()
    model.script += [call("limits", {}), call("publish", {"topic": "topic://alerts", "message": "forced"})]

    assert push(rig, "1", key="wrong").status_code == 401
    assert rig.post(path="/hooks/code").status_code == 401
    assert push(rig, "1", ref="draft").json() == {"status": "filtered"}
    assert [push(rig, "1").status_code for _ in range(2)] == [202, 202]
    until(lambda: alerts)
    assert push(rig, "2").json()["status"] == "rate_limited"
    assert rig.post(path="/webhook/watcher").json()["status"] == "unsigned"

    assert [kind for kind, _ in alerts] == ["published", "delivery_refused", "delivery_refused"]
    assert f"data={64 * 1024}" in model.requests[1].text


def test_a_bad_agent_or_a_missing_secret_stops_nothing_else(rig, model):
    rig.agent("broken", "policy p { deny: (")
    rig.write("agents/stray.symbi.txt", "")
    rig.write("agents/watcher.dsl", WATCHER)
    rig.configure(agents=["helper", "broken"])
    rig.service("IMP-1")
    rig.start()

    assert [rig.post(path=f"/webhook/{name}").status_code for name in ("helper", "broken")] == [200, 503]
    assert push(rig, "1").status_code == 503
    rig.repair("1")
    assert len(rig.restarts("IMP-1")) == 1
    project = load_project(load_settings())
    assert project.agents.faults["broken"].startswith("agents/broken.symbi: line 3: ")
    assert "would not be loaded" in project.agents.faults["stray"]
    assert "is closed: secret: the variable HOOK_KEY is not set" in project.warnings[-1]


def test_one_overloaded_answer_of_the_model_does_not_spend_a_callers_key(rig, model):
    rig.start()
    model.script += [fail(529, retry_after=1), say("done")]

    assert rig.post().json()["response"] == "done"


def test_the_doctor_lists_an_agent_out_of_service_and_each_rule_that_cannot_be_enforced(rig):
    rig.agent("broken", "policy p { deny: (")
    rig.agent("strict", 'policy p { allow: "status"\n require: { virus_scanning: true } }')

    os.environ["KLEEFLEET_GATEWAY_URL"] = f"http://127.0.0.1:{free_port()}"

    found = [each.found for each in run_checks(call_model=False).checks if each.topic == "agents"]

    assert [each.partition(":")[0] for each in found] == ["agents/broken.symbi", "agents/strict.symbi"]
    assert "out of service" in found[0] and "cannot check virus_scanning, so every tool is denied" in found[1]


def test_a_key_of_symbionts_configuration_is_answered_with_ours(rig):
    rig.write("kleefleet.toml", '[gateway]\nbind_address = "127.0.0.1"\nrouting_rules = []')

    with pytest.raises(SetupError, match=r"bind_address, write listen .* routing_rules, write routes"):
        load_settings()
