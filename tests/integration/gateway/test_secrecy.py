"""What a tool prints or is given in secret is in nothing that the gateway stores or returns."""

import json
import os
from pathlib import Path
from uuid import uuid4

import pytest

from gateway.canonical import sha256
from gateway.storage.verification import verify
from practice.model import call, say
from tests.integration.gateway.rig import FLEET, NAME, RESTART, events

CAPTURED = "[tool.evidence]\ncapture = true"


def stored():
    return b"".join(path.read_bytes() for path in Path(".kleefleet").rglob("*") if path.is_file()).decode("latin-1")


def test_a_new_password_is_not_kept_and_the_probe_still_reads_the_real_output(rig):
    rig.tool("restart", f'{RESTART}\necho "New password: Girasol74"', about=CAPTURED)
    rig.tool("status", 'echo "token=$(cat "site/$1")"', about=f"read_only = true\n{CAPTURED}")
    runbook = Path("runbooks/printer.toml")
    runbook.write_text(runbook.read_text().replace('"^', '"token='))
    rig.start().service("IMP-1")

    result = rig.repair("1")

    assert (result.outcome, result.steps[0].output) == ("proved", "token=[redacted]")
    assert "New password: [redacted]" in stored()
    assert "Girasol74" not in stored() + result.model_dump_json()
    assert verify(Path(result.audit.path), result.audit.public_key).status == "complete"
    fix = next(facts for _, facts in events(result.audit.model_dump()) if "New" in facts.get("output_preview", ""))
    evidence = Path(result.audit.path).with_name(fix["output_file"]).read_bytes()
    assert fix["observation_hash"] == f"sha256:{sha256(evidence)}"


def test_an_output_that_its_manifest_calls_secret_is_left_out_whole(rig):
    rig.tool("restart", f"{RESTART}\necho mariposa", about=CAPTURED, more="[output]\nsecret = true")
    rig.start().service("IMP-1")

    result = rig.repair("1")

    assert (result.outcome, result.steps[1].output) == ("proved", "[secret]")
    assert "mariposa" not in stored()
    assert sha256(b"mariposa\n") not in stored()


def test_secret_arguments_and_environment_are_hidden_wherever_they_come_back(rig):
    os.environ["TOOLCLAD_SECRET_KEY"] = "lirio"
    args = f'{NAME}[args.new_password]\ntype = "string"\n'
    env = '[command.env]\nA = "{_secret:key}"\nPGPASSWORD = "amapola"\n'
    rig.tool("echo", 'echo "$1 $2 $A $PGPASSWORD"', about=f"read_only = true\n{CAPTURED}", args=args, more=env)
    manifest = Path("tools/echo.clad.toml")
    manifest.write_text(manifest.read_text().replace('"{name}"]', '"{name}", "{new_password}"]'))
    body = {"tool": "echo", "args": {"name": "IMP-1", "new_password": "mariposa"}}

    reply = rig.start().post(body, key=uuid4(), path="/api/v1/checks", token=FLEET)

    assert reply.json()["check"]["output"] == "IMP-1 [secret] [secret] [secret]"
    assert [word for word in ("mariposa", "lirio", "amapola") if word in stored() + reply.text] == []


@pytest.mark.parametrize(
    ("form", "output"),
    [
        ("text", "Password:\nGirasol74"),
        ("text", '{"password": "Girasol74"}'),
        ("json", '{"user": {"pin": "Girasol74"}}'),
        ("csv", "user,password\nana,x\nluis,Girasol74"),
    ],
)
def test_an_agents_model_and_its_caller_see_no_password_from_a_tool(rig, model, form, output):
    rig.tool("status", 'cat "site/$1"', about="read_only = true", more=f'[output]\nformat = "{form}"')
    rig.service("IMP-1", output)
    model.script += [call("status", {"name": "IMP-1"}), say("done")]

    reply = rig.start().post()

    assert reply.json()["tool_runs"][0]["succeeded"]
    assert "Girasol74" not in reply.text + json.dumps(model.requests[-1].body)
    assert "Girasol74" not in stored()
