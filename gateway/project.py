"""Loading the project folder, and checking its parts against each other. Nothing is served or stored."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import field_validator

from gateway.agents.folder import AgentFolder, load_agents
from gateway.errors import InvalidCallError
from gateway.monitoring.routes import route_mistakes
from gateway.policy.cedar import Policies, load_policies
from gateway.requests.mistakes import directory_mistakes
from gateway.tools.addresses import Scope, ScopeFile
from gateway.tools.manifest import Manifest
from gateway.tools.registry import ManifestFile
from shared.errors import SetupError
from shared.project.files import project_files
from shared.project.placeholders import placeholders
from shared.project.runbook import Runbook, Step, load_runbooks
from shared.settings import FILE, Settings, variable
from shared.settings.gateway import GatewaySettings
from shared.toml_file import StrictConfig, is_present, load

TYPES_FILE = Path("toolclad.toml")
SCOPE_FILE = Path("scope/scope.toml")


class TypesFile(StrictConfig):
    types: dict[str, dict[str, Any]] = {}

    @field_validator("types")
    @classmethod
    def _have_bases(cls, types: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        if baseless := [name for name, custom in types.items() if "base" not in custom]:
            raise ValueError(f"{baseless[0]} needs base, the built-in type that it narrows")
        return types


@dataclass(frozen=True)
class Project:
    tools: dict[str, Manifest]
    runbooks: dict[str, Runbook]
    agents: AgentFolder
    policies: Policies | None
    scope: Scope
    warnings: tuple[str, ...]
    """What loads, but has no effect or will not work on this machine as it is."""

    @property
    def approver_groups(self) -> list[str]:
        """The groups that runbooks name as approvers, which the fleet must therefore never change."""
        stages = (stage for each in self.runbooks.values() if each.approval for stage in each.approval.by)
        return sorted({stage.removeprefix("group:").strip() for stage in stages if stage.startswith("group:")})


def load_project(settings: Settings, running_agents: AgentFolder | None = None) -> Project:
    """Raises SetupError, with a line for each mistake. An agent's mistake only puts that agent out of service.

    With `running_agents`, agents/ is not read again: callers and the model were set up for those.
    """
    scope = load(ScopeFile, SCOPE_FILE).scope if is_present(SCOPE_FILE) else Scope()
    files = load_manifests()
    tools = _by_name(files)
    runbooks = load_runbooks()
    agents = load_agents(tools) if running_agents is None else running_agents.rebound(tools)
    problems = [f"{path}: {each}" for path, manifest in files.items() for each in _tool_mistakes(manifest, scope)]
    for name, runbook in runbooks.items():
        problems += [f"runbooks/{name}.toml: {each}" for each in _runbook_mistakes(runbook, tools, scope)]
        problems += [f"runbooks/{name}.toml: {each}" for each in directory_mistakes(runbook, tools)]
    problems += [f"{FILE}: gateway.{each}" for each in _setting_mistakes(settings.gateway, agents)]
    problems += [f"{FILE}: gateway.{each}" for each in route_mistakes(settings.gateway, runbooks)]
    if not settings.directory.url and (needy := [name for name, each in runbooks.items() if each.needs_directory]):
        problems.append(
            f"{variable('directory.url')} is not set, and these runbooks need a directory: {', '.join(needy)}."
            " Set the DIRECTORY_* settings that docs/requests.md lists, or remove those runbooks."
        )
    if problems:
        raise SetupError("\n".join(problems))
    warnings = tuple(f"{path}: {each}" for path, manifest in files.items() for each in _tool_warnings(manifest))
    faults = (f"{fault}. The agent is out of service until that is mended" for fault in agents.faults.values())
    return Project(tools, runbooks, agents, load_policies(), scope, (*warnings, *faults, *agents.warnings))


def load_manifests() -> dict[Path, Manifest]:
    types = load(TypesFile, TYPES_FILE).types if is_present(TYPES_FILE) else {}
    paths = project_files(Path("tools"), ".clad.toml", mistaken=(".toml", ".clad", ".clad.yaml")).values()
    return {path: load(ManifestFile, path, custom_types=types).root for path in paths}


def _by_name(files: dict[Path, Manifest]) -> dict[str, Manifest]:
    tools: dict[str, Manifest] = {}
    homes: dict[str, Path] = {}
    for path, manifest in files.items():
        for each in (manifest, *manifest.companions()):
            if (first := homes.setdefault(each.tool.name, path)) != path:
                raise SetupError(f"{path}: tool.name: {first} has the same name")
            tools[each.tool.name] = each
    return tools


def _tool_mistakes(manifest: Manifest, scope: Scope) -> Iterator[str]:
    if manifest.tool.name == "publish":
        yield "tool.name: publish is the gateway's own tool"
    for name, arg in manifest.args.items():
        if arg.scoped and not (scope.targets or scope.domains):
            yield f"args.{name}: is checked against {SCOPE_FILE}, which lists nothing"
        elif arg.default and (why := _misfit(manifest, name, arg.default, scope)):
            yield f"args.{name}.default: {why}"


def _misfit(manifest: Manifest, name: str, value: str, scope: Scope) -> str:
    try:
        manifest.args[name].normalise(value, scope)
    except InvalidCallError as error:
        return str(error)
    return ""


def _tool_warnings(manifest: Manifest) -> Iterator[str]:
    yield from manifest.warnings()
    for name, arg in manifest.args.items():
        yield from (f"args.{name}.{each}" for each in arg.warnings())
    if manifest.output.has_parsing_program and not shutil.which(manifest.output.parser):
        yield f"output.parser: {manifest.output.parser} is not installed here, or is not executable"
    if manifest.tool.evidence.output_dir:
        yield "tool.evidence.output_dir: is not used; captured output is kept beside the run's journal"
    yield from (f"{variable} is not set" for variable in manifest.secrets.values() if not os.environ.get(variable))


def _runbook_mistakes(runbook: Runbook, tools: dict[str, Manifest], scope: Scope) -> Iterator[str]:
    for key, step in runbook.steps().items():
        manifest = tools.get(step.tool)
        if not manifest:
            yield f"{key}.tool: no manifest in tools/ is named {step.tool}"
        elif step is runbook.probe and manifest.tool.needs_approval:
            yield f"{key}.tool: {step.tool} needs approval, and a probe must be free to run"
        elif step is not runbook.probe and manifest.tool.read_only:
            yield f"{key}.tool: {step.tool} is marked read_only, so it cannot be a fix"
        else:
            yield from (f"{key}.args{each}" for each in _step_mistakes(runbook, step, manifest, scope))


def _step_mistakes(runbook: Runbook, step: Step, manifest: Manifest, scope: Scope) -> Iterator[str]:
    for name, arg in manifest.args.items():
        if arg.required and arg.default is None and not step.args.get(name):
            yield f": {step.tool} requires {name}"
    for name, template in step.args.items():
        if name not in manifest.args:
            yield f".{name}: {step.tool} has no such argument"
            continue
        # Whatever is known now is tried now: a fixed value, and each choice of a parameter that stands alone.
        used = placeholders(template)
        if len(used) > 1:
            continue
        if used and used[0] not in runbook.params:
            continue
        choices = runbook.params[used[0]].one_of if used else [""]
        for choice in choices:
            value = Step(tool=step.tool, args={name: template}).filled(dict.fromkeys(used, choice))[name]
            if value and (why := _misfit(manifest, name, value, scope)):
                yield f".{name}: {value!r} {why}, for {step.tool}"


def _setting_mistakes(settings: GatewaySettings, folder: AgentFolder) -> Iterator[str]:
    named = {"agent": [settings.agent] if settings.agent else [], "fleet_agents": settings.fleet_agents or []}
    named |= {f"routes.{place}.agent": [route.agent] for place, route in enumerate(settings.routes)}
    named |= {f"callers.{name}.agents": caller.agents for name, caller in settings.callers.items()}
    agents = {*folder, *folder.faults}
    for key, names in named.items():
        yield from (f"{key}: there is no agents/{name}.symbi" for name in names if name not in agents)
