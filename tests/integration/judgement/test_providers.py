import subprocess
import sys

import pytest

from practice.model import CUT_OFF, HANG, REFUSAL, TRICKLE, Answer, ScriptedModel, call, fail
from shared.errors import SetupError
from shared.llm.model import ModelDownError, ModelRefusedRequestError
from shared.llm.providers import connect, endpoint
from shared.settings.model import ModelSettings

TOOL = {"name": "look", "description": "Look", "input_schema": {"type": "object", "properties": {}}}


@pytest.fixture(params=["anthropic", "openai", "openrouter"])
def served(request, monkeypatch):
    with ScriptedModel() as scripted:
        for name, value in scripted.environment(request.param).items():
            monkeypatch.setenv(name, value)
        yield scripted


def complete(messages=({"role": "user", "content": "hi"},), seconds=20, **settings):
    model = connect(ModelSettings(**settings))
    return model.complete(system="rules", messages=list(messages), tools=[TOOL], seconds=seconds, max_tokens=100)


def test_every_provider_gives_tool_calls_in_one_shape(served):
    served.script.append(call("look", {"at": "x"}))
    reply = complete()

    assert [(each["name"], each["input"]) for each in reply.tool_calls] == [("look", {"at": "x"})]
    assert served.requests[0].tools == ["look"]
    assert reply.usage.usd > 0


@pytest.mark.parametrize(
    ("answer", "stop_reason"),
    [(REFUSAL, "refusal"), (CUT_OFF, "max_tokens"), (call("look", {}, stop_reason="max_tokens"), "max_tokens")],
)
def test_an_unfinished_reply_offers_no_tool_call(served, answer, stop_reason):
    served.script.append(answer)
    reply = complete()

    assert (reply.stop_reason, reply.tool_calls) == (stop_reason, [])


@pytest.mark.parametrize("answer", [HANG, TRICKLE])
def test_the_deadline_holds_against_a_hang_and_a_trickle(served, answer):
    served.script.append(answer)

    with pytest.raises(ModelDownError, match="did not answer in"):
        complete(seconds=0.3)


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


@pytest.mark.parametrize(("provider", "named"), [("anthropic", "ANTHROPIC_API_KEY"), ("local", "model.url")])
def test_a_provider_that_cannot_work_stops_the_start(provider, named):
    with pytest.raises(SetupError, match=named):
        connect(ModelSettings(provider=provider))


def test_a_worker_with_no_key_imports_no_sdk():
    check = "import sys, judgement.judge; sys.exit(bool({'anthropic', 'openai'} & sys.modules.keys()))"

    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
