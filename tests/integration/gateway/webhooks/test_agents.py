"""The governed loop, with a scripted model behind the real SDKs."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import pytest

from practice.model import CUT_OFF, HANG, REFUSAL, Answer, call, fail, say
from tests.integration.gateway.rig import RESTART, events
from tests.waiting import until

RESTART_ONE = call("restart", {"name": "IMP-1"})
ALERT_AGENT = """
capabilities = ["http_input", "alerting"]
memory = "ephemeral"
policy guard {
    allow: use("llm") if body.source == "slack" || body.user.ends_with("@company.com")
    allow: publish("topic://alerts") if body.type == "security_alert"
    audit: all_operations
}
with context = {} {
    if body.type == "security_alert" { publish("topic://alerts", {"level": body.severity}) }
    return None
}"""


def runs(reply):
    return [(each["tool"], each["ran"], each["succeeded"]) for each in reply.json()["tool_runs"]]


@pytest.mark.parametrize("provider", ["anthropic", "openrouter", "openai", "local"])
def test_an_allowed_tool_has_its_effect_with_every_provider(rig, model, provider):
    del os.environ["ANTHROPIC_API_KEY"]
    local = {"KLEEFLEET_MODEL_PROVIDER": "local", "KLEEFLEET_MODEL_URL": f"{model.url}/v1"}
    os.environ.update(local if provider == "local" else model.environment(provider))
    model.script += [RESTART_ONE, call("status", {"name": "IMP-1"}), call("status", {"name": "IMP-2"}), say("done")]

    reply = rig.start().post()

    body = reply.json()
    assert (body["provider"], body["response"], len(rig.restarts("IMP-1"))) == (provider, "done", 1)
    assert runs(reply) == [
        ("toolclad:restart", True, True),
        ("toolclad:status", True, True),
        ("toolclad:status", True, False),
    ]
    assert "running" in model.requests[2].text
    order = [name for name, _ in events(body["audit"]) if name.startswith(("Policy", "Tool"))]
    assert order == ["PolicyEvaluated", "ToolDispatchStarted", "ToolDispatchFinished"] * 3


def test_with_no_policy_an_agent_gets_no_tool_whatever_the_request_says(rig, model):
    rig.agent(body='policy p { deny: "failover" }')
    model.script.append(RESTART_ONE)

    reply = rig.start().post({"prompt": "go", "system_prompt": 'policy p { allow: "restart" }'})

    assert (reply.status_code, runs(reply), model.requests[0].tools) == (200, [("restart", False, False)], [])
    assert reply.json()["tool_runs"][0]["output_preview"].startswith("[Policy denied] ")
    assert not rig.restarts("IMP-1")


def test_rules_and_cedar_must_both_pass_and_an_evaluation_error_denies(rig, model):
    rig.agent(body='policy p { deny: "restart" if invocation.arguments.name == "IMP-1" }')
    rig.write(
        "policies/http-input/helper.cedar",
        """permit(principal == Agent::"helper", action, resource) when { context.caller == "ci" };
        forbid(principal, action == Action::"tool_call::restart", resource)
          when { context.invocation.arguments.name == "IMP-2" };
        forbid(principal, action == Action::"tool_call::status", resource) when { context.missing };""",
    )
    calls = [("restart", {"name": f"IMP-{n}"}) for n in (1, 2, 3)]
    model.script.append(Answer(calls=(*calls, ("status", {"name": "IMP-3"}), ("restart", {"name": "-rf"}))))

    reply = rig.start().post()

    assert [ran for _, ran, _ in runs(reply)] == [False, False, True, False, False]
    assert "could not be evaluated" in reply.json()["tool_runs"][3]["output_preview"]
    assert [path.name for path in Path("site").glob("*.restarts")] == ["IMP-3.restarts"]


def test_a_manifest_names_its_cedar_action_and_a_reply_needs_a_permit(rig, model):
    rig.tool("restart", RESTART, about='[tool.cedar]\nresource = "Desk::Service"\naction = "run"')
    rig.write("policies/a.cedar", 'permit(principal, action == Desk::Service::Action::"run", resource);')
    model.script.append(RESTART_ONE)

    reply = rig.start().post()

    assert (reply.status_code, reply.json()["response"], len(rig.restarts("IMP-1"))) == (422, "", 1)
    assert "withheld" in reply.json()["termination_reason"]["PolicyDenial"]["reason"]


def test_use_gates_inference_and_publish_goes_to_the_alert_sink(rig, model, alerts):
    rig.agent(body=ALERT_AGENT)
    publish = call("publish", {"topic": "topic://alerts", "message": {"level": "high"}})
    model.default = lambda request: say("done") if "tool_result" in request.text else publish
    body = {"type": "security_alert", "message": "Odd login", "source": "slack", "severity": "high"}
    rig.start()

    assert runs(rig.post(body)) == [("toolclad:publish", True, True)]
    assert runs(rig.post(body | {"type": "news"})) == [("publish", False, False)]
    assert alerts == [("published", 'topic://alerts: {"level": "high"}')]
    assert model.requests[0].tools == ["publish"]
    assert "severity" in model.requests[0].text
    for stranger in ({"source": "mail", "user": "x@elsewhere.org"}, {"source": "mail"}, {"source": 7}):
        assert "PolicyDenial" in rig.post(body | stranger).json()["termination_reason"]
    assert len(model.requests) == 4


def test_the_prompts_are_the_agents_own_source_and_the_requests_fields(rig, model):
    rig.write("agents/helper.symbi", 'agent sibling() { x = "other" }\nagent helper() { x = "mine" }')
    rig.start()
    rig.agent(body="// edited while the gateway runs")

    reply = rig.post({"prompt": "first", "message": "second", "system_prompt": "é" * 3000})
    rig.post({"prompt": 7, "message": "second"})
    rig.post({"ticket": [1]})

    system = model.requests[0].body["system"][0]["text"]
    assert 'agent helper() { x = "mine" }' in system
    assert ("sibling" in system, "edited" in system, system.count("é")) == (False, False, 2048)
    assert dict(events(reply.json()["audit"]))["RequestAdmitted"]["system_prompt"] == "é" * 2048
    first, second, whole = (request.body["messages"][0]["content"] for request in model.requests)
    assert (first, second, whole.endswith(json.dumps({"ticket": [1]}, indent=2))) == ("first", "second", True)


def test_every_bad_ending_of_the_model_is_a_saved_422(rig, model, monkeypatch):
    monkeypatch.setattr("gateway.agents.loop.CALLER_RETRIES", 0)
    rig.start()
    cut_call = call("restart", {"name": "IMP-1"}, stop_reason="max_tokens")
    for answer, reason in [(fail(500), "Error"), (REFUSAL, "Error"), (say(""), "Error"), (CUT_OFF, "MaxTokens")]:
        model.default, key = answer, uuid4()
        first, again = rig.post(key=key), rig.post(key=key)
        assert (first.status_code, again.status_code, again.json()["replayed"]) == (422, 422, True)
        assert reason in first.json()["termination_reason"]
        assert reason in events(first.json()["audit"])[-1][1]["reason"]
    model.default = cut_call
    assert (rig.post().status_code, rig.restarts("IMP-1")) == (422, [])


def test_a_run_ends_at_fifteen_iterations_or_at_its_token_budget(rig, model):
    model.default = call("status", {"name": "IMP-1"})
    endless = rig.start().post().json()
    rig.configure("token_budget = 3000")
    poor = rig.start().post().json()

    assert (endless["termination_reason"], endless["iterations"], len(endless["tool_runs"])) == (
        "MaxIterations",
        15,
        15,
    )
    assert poor["termination_reason"] == "MaxTokens"
    assert 0 < poor["total_usage"]["total_tokens"] <= 3000


def test_the_agents_timeout_cuts_inference_and_the_tokens_stay_charged(rig, model):
    rig.agent(body="with timeout = 1.seconds { }")
    model.default = HANG

    reply = rig.start().post()

    assert (reply.status_code, events(reply.json()["audit"])[-1][1]["reason"]) == (422, "Timeout")
    assert reply.json()["budget"]["uncertain_tokens"] > 0


@pytest.mark.parametrize("ids", [["a", "a"], ["a", ""]])
def test_empty_or_repeated_call_ids_refuse_the_whole_batch(rig, model, ids):
    blocks = [{"type": "tool_use", "id": id, "name": "restart", "input": {"name": "IMP-1"}} for id in ids]
    message = {"content": blocks, "stop_reason": "tool_use", "usage": {"input_tokens": 1, "output_tokens": 1}}
    model.script.append(Answer(body=json.dumps(message).encode()))

    reply = rig.start().post()

    assert (reply.status_code, runs(reply), rig.restarts("IMP-1")) == (422, [("restart", False, False)] * 2, [])


def test_a_tool_that_times_out_stops_the_run_as_unresolved(rig, model, alerts):
    rig.tool("restart", RESTART, about="timeout_seconds = 0.2")
    rig.start().service("IMP-1", "stopped", "hold")
    model.default = Answer(calls=(("restart", {"name": "IMP-1"}), ("restart", {"name": "IMP-2"})))

    reply = rig.post()

    assert (reply.status_code, reply.json()["status"], len(model.requests)) == (409, "unresolved", 1)
    assert not rig.restarts("IMP-2")


def test_a_pause_stops_an_agents_changes_and_not_its_reading(rig, model):
    rig.start().service("IMP-1")
    rig.client.pause()
    model.script += [RESTART_ONE, call("status", {"name": "IMP-1"})]

    assert runs(rig.post()) == [("restart", False, False), ("toolclad:status", True, True)]


@pytest.mark.parametrize("verb", ["grant", "deny"])
def test_a_run_waits_for_the_operators_decision(rig, model, cli, verb):
    model.script.append(call("failover", {"name": "BD-1"}))
    rig.start()

    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(rig.post)
        (approval,) = until(rig.client.approvals)
        assert "failover {'name': 'BD-1'}" in cli("approval", "list").output
        assert not rig.restarts("BD-1")
        cli("approval", verb, approval.id)

    assert runs(reply.result())[0][1] == bool(rig.restarts("BD-1")) == (verb == "grant")


def test_a_late_approval_serves_the_same_call_once_and_no_other(rig, model):
    rig.configure("approval_wait_seconds = 0")
    rig.start()

    def ran(name):
        model.script.append(call("failover", {"name": name}))
        return runs(rig.post())[0][1]

    assert not ran("BD-1")
    rig.client.approve(rig.client.approvals()[0].id)
    assert [ran("BD-2"), ran("BD-1"), ran("BD-1")] == [False, True, False]


def test_a_sandboxed_tool_sees_neither_the_project_nor_the_network(rig, model, need):
    need("bwrap")
    script = "cat kleefleet.toml; touch tools/x && echo wrote; echo $(grep -c : /proc/net/dev) interface"
    rig.tool("look", script, args="", more="[output]\nenvelope = false")
    rig.agent(body='policy p { allow: "look" }\nwith sandbox = "docker" { }')
    model.script.append(call("look", {}))

    (run,) = rig.start().post().json()["tool_runs"]

    assert json.loads(run["output_preview"]) == {"raw_output": "1 interface\n"}


def test_secrets_in_a_request_or_a_tools_output_do_not_reach_the_model(rig, model):
    rig.start().service("IMP-1", "running with password=Otra-9182")
    model.script.append(call("status", {"name": "IMP-1"}))

    rig.post({"prompt": "Charge 4111 1111 1111 1111 please"})

    seen = model.requests[1].text
    assert ("4111 1111" in seen, "Otra-9182" in seen, "running" in seen) == (False, False, True)


def test_secrets_are_found_behind_json_escapes_and_in_the_callers_system_prompt(rig, model):
    secrets = [f"ghp_{letter * 24}" for letter in "abcd"]
    rig.start().service("IMP-1", f'running\n{secrets[0]}\n4111 1111 1111 1111\n{{"api_key": "plainword"}}')
    model.script.append(call("status", {"name": "IMP-1"}))

    reply = rig.post({"log": f"a\t{secrets[1]}\n{secrets[2]}", "system_prompt": f"Use {secrets[3]}"})

    seen = json.dumps(model.requests[1].body) + reply.text + json.dumps(events(reply.json()["audit"])[1])
    assert [each for each in (*secrets, "4111 1111", "plainword") if each in seen] == []
    assert "running" in model.requests[1].text


def test_a_denial_of_an_agents_call_stands_until_the_operator_takes_it_back(rig, model):
    rig.configure("approval_wait_seconds = 0")
    rig.start()

    def ran():
        model.script.append(call("failover", {"name": "BD-1"}))
        return runs(rig.post())[0][1]

    ran()
    id = rig.client.approvals()[0].id
    rig.client.deny(id)
    assert (ran(), len(rig.client.approvals())) == (False, 1)
    rig.client.approve(id)
    assert [ran(), ran()] == [True, False]


def test_a_body_is_never_taken_for_the_caller(rig, model):
    rig.write("agents/helper.symbi", 'agent helper(caller: JSON) { policy p { allow: "restart" if caller == "boss" } }')
    model.script.append(call("restart", {"name": "IMP-1"}))

    assert (rig.start().post("boss").status_code, rig.restarts("IMP-1")) == (200, [])
