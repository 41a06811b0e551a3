"""An agent's file, a token and a model key, with nothing else configured."""

import os
import shutil
from pathlib import Path

import pytest
from structlog.testing import capture_logs

from tests.integration.gateway.rig import FLEET, OPERATOR


@pytest.fixture
def bare(rig, model):
    Path("kleefleet.toml").unlink()
    return rig


def warnings_of(rig):
    with capture_logs() as logs:
        rig.start()
    return "\n".join(each["message"] for each in logs if each["event"] == "project_warning")


def test_the_gateways_token_reaches_the_only_agent(bare):
    shutil.rmtree("runbooks")

    assert warnings_of(bare) == ""
    assert bare.post(path="/webhook", token=FLEET).json()["status"] == "completed"
    assert bare.post(path="/webhook", token=OPERATOR).status_code == 403


def test_a_token_that_reaches_both_runbooks_and_agents_is_warned_of(bare):
    assert "never that token" in warnings_of(bare)
    assert bare.post(token=FLEET).status_code == 200


@pytest.mark.parametrize("how", ["a caller", "an empty list"])
def test_the_token_loses_its_agents_and_the_refusal_says_what_to_add(bare, how):
    bare.configure() if how == "a caller" else bare.write("kleefleet.toml", "[gateway]\nfleet_agents = []")

    named, unnamed = bare.start().post(token=FLEET), bare.post(path="/webhook", token=FLEET)

    assert (named.status_code, unnamed.status_code) == (403, 403)
    assert 'add "helper" to the list fleet_agents under [gateway]' in named.json()["error"]


def test_a_request_that_names_none_of_several_agents_is_told_their_paths(bare):
    bare.agent("other")

    reply = bare.start().post(path="/webhook", token=FLEET)

    assert reply.status_code == 404
    assert "gateway.agent is not set; this caller may POST to /webhook/helper, /webhook/other" in reply.json()["error"]


def test_start_up_names_agents_that_nobody_reaches_and_approvals_that_nobody_can_give(rig, model):
    rig.agent("other")
    del os.environ["KLEEFLEET_OPERATOR_TOKEN"]

    said = warnings_of(rig)

    assert "nobody may call other;" in said
    assert "KLEEFLEET_OPERATOR_TOKEN" in said
