import asyncio
from contextlib import closing
from dataclasses import dataclass

import pytest

from gateway.storage.db import Database
from gateway.tools import registry
from gateway.tools.addresses import Scope
from gateway.tools.call import prepare
from gateway.tools.executor import ExecutorContext
from gateway.tools.manifest import Manifest, Template
from gateway.tools.outputs import ToolResult
from gateway.tools.registry import Executors, ToolType, parse_manifest
from shared.project.placeholders import fill
from shared.settings import load_settings

ARGS = {"x": {"type": "string"}}
COMMAND = {"tool": {"name": "t", "binary": "ctl"}, "args": ARGS, "command": {"exec": ["ctl", "{x}"]}}
HTTP = {"tool": {"name": "t"}, "args": ARGS, "http": {"url": "https://inside.lan/{x}"}}


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        (COMMAND, "sha256:7905a5ee3eb4b2444de4d3ef7e16bb799dbba1bee1dd99a06b2e4566a0a4273a"),
        (HTTP, "sha256:6d7735eaaaef8db1dca9b85b0ac515de81526af7044d1f30f81515a6dbce948c"),
    ],
)
def test_a_manifest_keeps_the_hash_that_stored_approvals_are_bound_to(written, stored):
    assert parse_manifest(dict(written)).contract_hash == stored


@pytest.mark.parametrize("written", [{"tool": {"name": "t"}}, COMMAND | HTTP])
def test_a_manifest_has_the_section_of_exactly_one_type(written):
    with pytest.raises(ValueError, match=r"needs exactly one of \[command\], \[http\], .* and \[directory\]"):
        parse_manifest(written)


@dataclass
class Echo:
    text: str
    secrets = ()


class EchoManifest(Manifest):
    echo: dict[str, str]

    def templates(self):
        yield Template("echo.text", self.echo["text"], may_hold_secrets=False)

    def action(self, values):
        return Echo(fill(self.echo["text"], values.__getitem__))


class EchoExecutor:
    def __init__(self, _context):
        pass

    async def run(self, call, seconds, *, sandbox):
        return ToolResult(call.action.text, code=0)


def test_one_registration_adds_a_type_of_tool(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "TOOL_TYPES", (*registry.TOOL_TYPES, ToolType("echo", EchoManifest, EchoExecutor)))
    manifest = parse_manifest({"tool": {"name": "t"}, "args": ARGS, "echo": {"text": "hello {x}"}})

    with closing(Database(tmp_path)) as db:
        executors = Executors(ExecutorContext(load_settings(), db, None))
        result = asyncio.run(executors.run(prepare(manifest, {"x": "you"}, Scope()), 1, sandbox=False))

    assert result.output == "hello you"
    with pytest.raises(ValueError, match=r"echo.text: \{y\} names no argument"):
        parse_manifest({"tool": {"name": "t"}, "args": ARGS, "echo": {"text": "{y}"}})
