"""The types of tool: which manifest each has, and which executor runs its calls."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import ConfigDict, RootModel, model_validator

from gateway.tools.ansible.executor import AnsibleExecutor
from gateway.tools.ansible.manifest import AnsibleManifest
from gateway.tools.call import ToolCall
from gateway.tools.command import CommandExecutor, CommandManifest
from gateway.tools.directory import DirectoryExecutor, DirectoryManifest
from gateway.tools.executor import Executor, ExecutorContext
from gateway.tools.http import HttpExecutor, HttpManifest
from gateway.tools.kubernetes import KubernetesExecutor, KubernetesManifest
from gateway.tools.manifest import Manifest
from gateway.tools.mcp.executor import McpExecutor
from gateway.tools.mcp.manifest import McpManifest
from gateway.tools.outputs import ToolResult, selected
from gateway.tools.programs import Programs
from gateway.tools.publish import PublishExecutor, PublishManifest


class ToolType(NamedTuple):
    section: str | None
    """The section that makes a manifest file of this type. None for a tool that the gateway itself provides."""
    manifest: type[Manifest]
    executor: Callable[[ExecutorContext], Executor]


TOOL_TYPES = (
    ToolType("command", CommandManifest, CommandExecutor),
    ToolType("http", HttpManifest, HttpExecutor),
    ToolType("mcp", McpManifest, McpExecutor),
    ToolType("ansible", AnsibleManifest, AnsibleExecutor),
    ToolType("kubernetes", KubernetesManifest, KubernetesExecutor),
    ToolType("directory", DirectoryManifest, DirectoryExecutor),
    ToolType(None, PublishManifest, PublishExecutor),
)
TOOLCLAD_SECTIONS = ("command", "http", "mcp", "session", "browser", "source", "filesystem")
"""Those of the format. One that has no type above is refused by name."""


def parse_manifest(written: dict[str, Any]) -> Manifest:
    """The manifest of whichever type has its section here. `custom_types` is `[types]` of `toolclad.toml`."""
    by_section = {each.section: each.manifest for each in TOOL_TYPES if each.section}
    *others, last = (f"[{section}]" for section in by_section)
    supported = f"{', '.join(others)} and {last}"
    for section in TOOLCLAD_SECTIONS:
        if section in written and section not in by_section:
            raise ValueError(f"[{section}] is not supported; only one-shot {supported} tools are")
    present = [section for section in by_section if section in written]
    if len(present) != 1:
        raise ValueError(f"needs exactly one of {supported}")
    custom_types, args = written.pop("custom_types", {}), written.get("args")
    if isinstance(args, dict):
        written["args"] = {name: _in_built_in_terms(arg, custom_types) for name, arg in args.items()}
    return by_section[present[0]].model_validate(written)


def _in_built_in_terms(arg: Any, custom_types: dict[str, dict[str, Any]]) -> Any:
    custom = custom_types.get(str(arg.get("type"))) if isinstance(arg, dict) else None
    if not custom:
        return arg
    merged = custom | arg | {"type": custom["base"]}
    del merged["base"]
    return merged


class ManifestFile(RootModel[Manifest]):
    """A manifest of any type, as a model that a TOML file can be loaded into."""

    model_config = ConfigDict(hide_input_in_errors=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _of_its_type(cls, written: dict[str, Any]) -> Manifest:
        return parse_manifest(written)


class Executors:
    """Hands each call to the executor of its type."""

    def __init__(self, context: ExecutorContext) -> None:
        self._by_manifest = {each.manifest: each.executor(context) for each in TOOL_TYPES}
        self._programs = Programs(context)
        self.slots = asyncio.Semaphore(context.settings.gateway.tool_slots)

    async def run(self, call: ToolCall, seconds: float, *, sandbox: bool) -> ToolResult:
        began = time.monotonic()
        result = await self._by_manifest[type(call.manifest)].run(call, seconds, sandbox=sandbox)
        took = time.monotonic() - began
        if result.ok and call.manifest.output.select:
            result = selected(result, call.manifest.output.select)
        result = replace(result, seconds=took, secrets=call.secrets, is_secret=call.manifest.output.secret)
        if result.ok and call.manifest.output.has_parsing_program:
            return await self._programs.parse(call, result, sandbox=sandbox)
        return result
