"""Loading `agents/`. A file that cannot be used puts its own agent out of service, and nothing else."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path

from pydantic import SecretStr

from gateway.agents.hooks import Hook
from gateway.policy.rules import AGENT_NAME, Agent
from gateway.tools.manifest import Manifest
from shared.errors import SetupError
from shared.project.files import project_files
from shared.settings.secrets import reveal
from shared.toml_file import read_text

FOLDER = Path("agents")


class AgentFolder(dict[str, Agent]):
    """The agents that are in service, by name, with what else their files gave."""

    def __init__(self) -> None:
        super().__init__()
        self.hooks: list[Hook] = []
        self.faults: dict[str, str] = {}
        """Why each file that gave no agent did not, by its name."""
        self.warnings: list[str] = []
        self.written: dict[str, Agent] = {}
        """Each agent before its rules were fitted to the tools."""

    def rebound(self, tools: Mapping[str, Manifest]) -> "AgentFolder":
        """The same agents fitted to edited tools, so that a wide denial covers a new tool too."""
        folder = copy(self)
        if self.written:
            from gateway.agents.binding import bind

            folder.update({name: bind(agent, tools) for name, agent in self.written.items()})
        return folder

    def hook_at(self, path: str) -> Hook | None:
        return next((hook for hook in self.hooks if hook.path == path.rstrip("/")), None)


def load_agents(tools: Mapping[str, Manifest]) -> AgentFolder:
    folder = AgentFolder()
    paths: dict[str, Path] = {}

    def put_out_of_service(path: Path, why: str) -> None:
        folder.faults[path.name.partition(".")[0]] = f"{path}: {why}"

    # `.dsl` is Symbiont's older suffix.
    for suffix, mistaken in ((".symbi", (".symb",)), (".dsl", ())):
        for name, path in project_files(FOLDER, suffix, mistaken=mistaken, on_mistake=put_out_of_service).items():
            if paths.setdefault(name, path) != path:
                put_out_of_service(path, f"is not loaded, since {paths[name]} is")
    for name, path in paths.items():
        try:
            _load_file(folder, name, path, paths, tools)
        except SetupError as error:
            folder.faults[name] = str(error)
    return folder


def _load_file(
    folder: AgentFolder, name: str, path: Path, paths: Mapping[str, Path], tools: Mapping[str, Manifest]
) -> None:
    # A project without agents does not pay for the parser.
    from gateway.agents.binding import bind
    from gateway.agents.source.parser import parse_agents
    from gateway.policy.conditions import SourceError

    if not AGENT_NAME.fullmatch(name):
        raise SetupError(f"{path}: the file's name must be up to 64 ASCII letters, digits, dashes or underscores")
    try:
        agents, hooks = parse_agents(name, read_text(path))
    except SourceError as error:
        raise SetupError(f"{path}: {error}") from None
    for agent in agents:
        if agent.name in folder or paths.get(agent.name, path) != path:
            raise SetupError(f"{path}: another file has an agent named {agent.name}")
    for agent in agents:
        folder.written[agent.name] = agent
        bound = folder[agent.name] = bind(agent, tools)
        folder.warnings += [f"{path}: line {gap.line}: {gap.what}" for gap in bound.gaps]
    for hook in hooks:
        try:
            folder.hooks.append(_opened(hook, folder.hooks))
        except SetupError as error:
            folder.hooks.append(hook)
            folder.warnings.append(f"{path}: line {hook.line}: the webhook {hook.name} is closed: {error}")


def _opened(hook: Hook, others: list[Hook]) -> Hook:
    if any(hook.path == other.path or (hook.agent, hook.name) == (other.agent, other.name) for other in others):
        raise SetupError("another webhook has its path or its name")
    return replace(hook, key=reveal(SecretStr(hook.secret), "secret").encode())
