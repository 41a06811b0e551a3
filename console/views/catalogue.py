"""The project's runbooks, and what each tool does and risks, as the files in force say."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from shared.errors import FleetError, SetupError
from shared.gateway.client import QUICK_SECONDS, Gateway
from shared.gateway.schemas import GatewayState
from shared.project.edits import Stamps, stamps
from shared.project.files import project_files
from shared.project.runbook import Runbook, editions, load_runbooks
from shared.toml_file import read_toml

RUNBOOKS, TOOLS = Path("runbooks"), Path("tools")
UNLOCK_TOOL = "directory_unlock_account"


class ToolFacts(BaseModel):
    """The part of a manifest that a person needs. The gateway alone checks the rest, and holds its secrets."""

    name: str
    description: str = ""
    risk_tier: Literal["info", "low", "medium", "high", "critical"] = "low"
    human_approval: bool = False


class Catalogue(NamedTuple):
    runbooks: Mapping[str, Runbook] = {}
    tools: Mapping[str, ToolFacts] = {}
    trouble: str = ""
    """Why the files cannot be read now. The rest is then from when they last could."""

    def fix_calls(
        self, runbook: Runbook, params: Mapping[str, str | list[str]] | None = None
    ) -> list[tuple[str, dict[str, str]]]:
        """Each tool of the fix with its arguments, which keep their placeholders if there are no `params`."""
        return [(step.tool, step.args if params is None else step.filled(params)) for step in runbook.fix]

    def needs_approval(self, runbook: Runbook) -> bool:
        return self._is_risky(runbook) or runbook.kind == "request" or runbook.approval is not None

    def exempts_own_unlock(self, runbook: Runbook) -> bool:
        """Whether it is the one request that runs unapproved, when people ask for it for themselves."""
        only_unlocks = [step.tool for step in runbook.fix] == [UNLOCK_TOOL]
        return only_unlocks and runbook.kind == "request" and runbook.approval is None and not self._is_risky(runbook)

    def _is_risky(self, runbook: Runbook) -> bool:
        tools = [self.tools[step.tool] for step in runbook.fix if step.tool in self.tools]
        return any(tool.human_approval or tool.risk_tier in ("high", "critical") for tool in tools)


class ProjectFiles:
    """Reads the files again when one has changed, and shows an edit once the gateway has taken it up."""

    def __init__(self, gateway: Gateway | None) -> None:
        self._gateway = gateway
        self._stamps: Stamps | None = None
        self._catalogue = Catalogue()
        self._lock = threading.Lock()

    def catalogue(self) -> Catalogue:
        with self._lock:
            if (now := stamps()) == self._stamps:
                return self._catalogue
            try:
                edited = Catalogue(load_runbooks(RUNBOOKS), _load_tools())
            except (SetupError, OSError) as error:
                return self._catalogue._replace(trouble=str(error))
            state = self._gateway_state() if self._stamps is not None else None
            if state and (state.broken_edit or state.editions != editions(edited.runbooks)):
                return self._catalogue._replace(trouble=state.broken_edit)
            self._catalogue, self._stamps = edited, now
            return edited

    def _gateway_state(self) -> GatewayState | None:
        try:
            return self._gateway.state(patience=QUICK_SECONDS) if self._gateway else None
        except FleetError:
            return None  # It starts on the files as they are.


def _load_tools() -> dict[str, ToolFacts]:
    tools = {}
    for path in project_files(TOOLS, ".clad.toml").values():
        try:
            tool = ToolFacts.model_validate(read_toml(path).get("tool"))
        except ValidationError:
            raise SetupError(f"{path}: its [tool] table is not valid; `kleefleet doctor` says why") from None
        tools[tool.name] = tool
    return tools
