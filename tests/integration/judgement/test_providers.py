import os
import subprocess
import sys

import pytest

from judgement.llm.verdict_tool import VERDICT_TOOL
from practice.model import CUT_OFF, HANG, MONTHLY_CAP, REFUSAL, TRICKLE, Account, Answer, ScriptedModel, call, fail
from shared.errors import SetupError
from shared.llm.model import ModelDownError, ModelRefusedRequestError
from shared.llm.providers import connect, endpoint
from shared.settings import Settings
from shared.settings.model import ModelSettings
from tests.integration.judgement.accounts import WAYS, environment

TOOL = {"name": "look", "description": "Look", "input_schema": {"type": "object", "properties": {}}}


@pytest.fixture(params=WAYS)
def served(request, tmp_path):
    with ScriptedModel() as scripted:
        os.environ.update(environment(request.param, scripted, tmp_path))
        yield scripted


@pytest.fixture
def server():
    with ScriptedModel() as scripted:
        yield scripted


def ask(model, messages=({"role": "user", "content": "hi"},), seconds=20, tools=(TOOL,)):
    return model.complete(system="rules", messages=list(messages), tools=list(tools), seconds=seconds, max_tokens=100)


def complete(messages=({"role": "user", "content": "hi"},), seconds=20, **settings):
    return ask(connect(ModelSettings(**settings) if settings else Settings().model), messages, seconds)


def test_every_provider_gives_tool_calls_in_one_shape(served):
    served.script.append(call("look", {"at": "x"}))
    reply = complete()

    assert [(each["name"], each["input"]) for each in reply.tool_calls] == [("look", {"at": "x"})]
    assert served.requests[-1].tools == ["look"]
    assert reply.usage.output_tokens > 0
    assert (reply.usage.usd > 0) == (Settings().model.provider != "local")


@pytest.mark.parametrize("served", ["anthropic", "openai", "responses"], indirect=True)
@pytest.mark.parametrize(
    ("answer", "stop_reason"),
    [(REFUSAL, "refusal"), (CUT_OFF, "max_tokens"), (call("look", {}, stop_reason="max_tokens"), "max_tokens")],
)
def test_an_unfinished_reply_offers_no_tool_call(served, answer, stop_reason):
    served.script.append(answer)
    reply = complete()

    assert (reply.stop_reason, reply.tool_calls) == (stop_reason, [])


@pytest.mark.parametrize("served", ["anthropic", "openai"], indirect=True)
@pytest.mark.parametrize("answer", [HANG, TRICKLE])
def test_the_deadline_holds_against_a_hang_and_a_trickle(served, answer):
    served.script.append(answer)

    with pytest.raises(ModelDownError, match="did not answer in"):
        complete(seconds=0.3)


@pytest.mark.parametrize("served", ["anthropic", "openai", "bedrock"], indirect=True)
@pytest.mark.parametrize("answer", [fail(500), fail(529), fail(401), Answer(body=b"<html>"), Answer(body=b"[]")])
def test_a_failure_is_raised_once_and_never_retried(served, answer):
    served.script.append(answer)

    with pytest.raises(ModelDownError):
        complete()
    assert len(served.requests) == 1


def test_a_rate_limit_carries_its_wait_and_a_bad_request_is_final(served):
    served.script.extend([fail(429, retry_after=17), fail(400)])

    with pytest.raises(ModelDownError) as limited:
        complete()
    with pytest.raises(ModelRefusedRequestError):
        complete()
    assert limited.value.wait == 17


def test_the_verdict_tool_and_a_round_of_tool_use_are_accepted(served):
    served.script.append(call("look", {"at": "x"}))
    model, turns = connect(Settings().model), [{"role": "user", "content": "hi"}]

    first = ask(model, turns, tools=[VERDICT_TOOL, TOOL])
    result = {"type": "tool_result", "tool_use_id": first.tool_calls[0]["id"], "content": "seen"}
    turns += [{"role": "assistant", "content": first.blocks}, {"role": "user", "content": [result]}]

    assert ask(model, turns, tools=[VERDICT_TOOL, TOOL]).text == "ok"
    assert "seen" in served.requests[-1].text


@pytest.mark.parametrize("served", ["anthropic", "openai", "responses"], indirect=True)
@pytest.mark.parametrize(
    "change",
    [
        {"tools": [TOOL | {"name": "look.up"}]},
        {"tools": [TOOL, TOOL]},
        {"tools": [TOOL | {"strict": True}]},
        {"messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "none", "content": "x"}]}]},
    ],
)
def test_the_scripted_model_refuses_what_the_real_apis_do(served, change):
    with pytest.raises(ModelRefusedRequestError):
        ask(connect(Settings().model), **change)


@pytest.mark.parametrize("served", ["anthropic", "openai"], indirect=True)
@pytest.mark.parametrize(
    "answer",
    [
        MONTHLY_CAP,
        fail(402),
        fail(429, error_code="insufficient_quota"),
        fail(400, error="You have reached your specified API usage limits."),
        fail(400, error="Your credit balance is too low."),
    ],
)
def test_a_cap_is_told_from_a_rate_limit_and_from_a_bad_request(served, answer):
    served.script.append(answer)

    with pytest.raises(ModelDownError, match="spending limit is used up") as raised:
        complete()
    assert raised.value.is_out_of_credit


def test_a_key_of_no_one_workspace_works_once_the_workspace_is_named(server):
    server.account = Account(workspace="wrkspc_01")
    os.environ.update(server.environment())

    with pytest.raises(ModelRefusedRequestError) as refused:
        complete()
    assert "anthropic-workspace-id" in refused.value.said
    assert complete(workspace="wrkspc_01").text == "ok"


def test_a_model_that_needs_the_responses_api_is_asked_there_from_then_on(server):
    os.environ.update(server.environment("openai"))
    model = connect(ModelSettings(name="gpt-6.2-sol", effort="low"))

    assert [ask(model).text, ask(model).text] == ["ok", "ok"]
    assert [each.api for each in server.requests] == ["chat", "responses", "responses"]
    assert (server.requests[-1].body["store"], server.requests[-1].body["reasoning"]) == (False, {"effort": "low"})


def test_claude_through_openrouter_is_strict_and_cached(server):
    os.environ.update(server.environment("openrouter"))

    first, second = complete(), complete()

    assert (first.usage.cached_tokens, second.usage.cached_tokens > 0) == (0, True)
    assert second.usage.usd < first.usage.usd
    assert "structured-outputs" in server.requests[0].headers["x-anthropic-beta"]


def test_an_error_inside_openrouters_200_is_read_as_one(server):
    os.environ.update(server.environment("openrouter"))
    server.script.append(Answer(body=b'{"error": {"code": 429, "message": "Failed", "metadata": {"raw": "busy"}}}'))

    with pytest.raises(ModelDownError) as raised:
        complete()
    assert (raised.value.is_rate_limit, raised.value.said) == (True, "Failed: busy")


@pytest.mark.parametrize("served", ["bedrock"], indirect=True)
def test_a_cloud_without_strict_tools_gets_them_without_from_then_on(served):
    served.account = Account(has_strict_tools=False)
    model = connect(Settings().model)

    assert [ask(model, tools=[VERDICT_TOOL]).text for _ in range(2)] == ["ok", "ok"]
    assert ["strict" in each.body["tools"][0] for each in served.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("served", "path", "header", "begins"),
    [
        ("bedrock", "/v1/messages", "authorization", "AWS4-HMAC-SHA256 Credential=MADEUP/"),
        ("bedrock-profile", "/model/eu.anthropic.claude-sonnet-5-6/invoke", "authorization", "Bearer made-up"),
        (
            "vertex",
            "/locations/eu/publishers/anthropic/models/claude-sonnet-5-6:rawPredict",
            "authorization",
            "Bearer ",
        ),
        ("foundry", "/v1/messages", "api-key", "made-up"),
        ("local", "/v1/chat/completions", "authorization", "Bearer made-up"),
    ],
    indirect=["served"],
)
def test_each_platform_gets_its_own_credential_and_never_anthropics_key(served, path, header, begins):
    os.environ["ANTHROPIC_API_KEY"] = "for-anthropic-alone"

    complete()

    [request] = served.requests
    assert request.path.endswith(path)
    assert request.headers[header].startswith(begins)
    assert "for-anthropic-alone" not in str(request.headers)


@pytest.mark.parametrize("served", ["vertex"], indirect=True)
def test_cloud_credentials_that_cannot_be_loaded_are_an_outage_for_an_operator(served, tmp_path):
    os.environ["GOOGLE_APPLICATION_CREDENTIALS"] = str(tmp_path / "absent.json")

    with pytest.raises(ModelDownError, match="GOOGLE_APPLICATION_CREDENTIALS") as raised:
        complete()
    assert raised.value.needs_operator
    assert "absent.json" in raised.value.said


@pytest.mark.parametrize("served", ["local"], indirect=True)
def test_a_compatible_server_costs_what_the_settings_say_and_cannot_echo_the_key(served):
    assert complete(provider="local", url=served.url, output_price=1).usage.usd > 0

    served.account = Account(key="another")
    with pytest.raises(ModelDownError, match="LOCAL_API_KEY") as raised:
        complete()
    assert raised.value.said == "The key [key] is not valid."


def test_a_placeholder_key_leaves_the_providers_message_readable(server):
    server.account, os.environ["LOCAL_API_KEY"] = Account(key="another"), "e"

    with pytest.raises(ModelDownError) as raised:
        complete(provider="local", url=server.url)
    assert raised.value.said == "The key e is not valid."


def test_a_local_model_is_free_and_gets_tool_turns_in_openais_shape():
    used = {"type": "tool_use", "id": "c1", "name": "look", "input": {"at": "x"}}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "seen"}
    with ScriptedModel() as served:
        turns = [{"role": "assistant", "content": [used]}, {"role": "user", "content": [result]}]
        reply = complete(turns, provider="local", url=f"{served.url}/v1")

    _, asked, answered = served.requests[0].body["messages"]
    assert asked["tool_calls"][0]["function"] == {"name": "look", "arguments": '{"at": "x"}'}
    assert answered == {"role": "tool", "tool_call_id": "c1", "content": "seen"}
    assert reply.usage.usd == 0


def test_the_first_key_set_wins_unless_a_provider_is_configured(monkeypatch):
    assert endpoint(ModelSettings()) is None
    for provider in ("openai", "openrouter", "anthropic"):
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", "key")
        assert endpoint(ModelSettings()).provider == provider
    assert endpoint(ModelSettings(provider="openai")).provider == "openai"
    assert endpoint(ModelSettings(provider="offline")) is None


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"provider": "anthropic"}, "ANTHROPIC_API_KEY"),
        ({"provider": "local"}, "model.url"),
        ({"provider": "bedrock"}, "model.region"),
        ({"provider": "vertex", "region": "eu"}, "model.project"),
        ({"provider": "foundry"}, "ANTHROPIC_FOUNDRY_API_KEY"),
    ],
)
def test_a_provider_that_cannot_work_stops_the_start(settings, named, monkeypatch):
    for name in ("AWS_REGION", "AWS_DEFAULT_REGION"):
        monkeypatch.delenv(name, raising=False)

    with pytest.raises(SetupError, match=named):
        endpoint(ModelSettings(**settings))


def test_a_worker_with_no_key_imports_no_sdk():
    check = "import sys, judgement.judge; sys.exit(bool({'anthropic', 'openai'} & sys.modules.keys()))"

    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
