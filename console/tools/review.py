"""Writing drafts, and comparing each manifest's reviewed definition with what its server says now."""

from collections.abc import Sequence
from difflib import unified_diff
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from console.packs.install import Fate, copy_new
from console.tools.draft import draft, manifest_name
from console.tools.listing import offered_by
from gateway.project import load_manifests
from gateway.tools.mcp.definition import Definition, reviewed_path
from gateway.tools.mcp.manifest import McpManifest
from shared.errors import SetupError


def write_drafts(server: str, definitions: Sequence[Definition]) -> dict[str, Fate]:
    """A manifest that exists is kept, and so is its reviewed definition: only a review replaces that."""
    files = {}
    for definition in definitions:
        name = manifest_name(server, definition.name)
        path = Path("tools") / f"{name}.clad.toml"
        files[str(path)] = copy_new(draft(server, definition).encode(), path)
        if files[str(path)] == "written":
            _save(name, definition)
            files[str(reviewed_path(name))] = "written"
    return files


class Review(NamedTuple):
    manifest: McpManifest
    offered: Definition | None

    @property
    def name(self) -> str:
        return self.manifest.tool.name

    @property
    def difference(self) -> list[str]:
        before, now = (each.text().splitlines() if each else [] for each in (self.manifest.reviewed, self.offered))
        return list(unified_diff(before, now, "reviewed", "the server", lineterm=""))

    @property
    def misfits(self) -> list[str]:
        """Why the manifest could not call the tool as it is now."""
        if self.offered is None:
            return [f"{self.manifest.mcp.server} has no tool named {self.manifest.mcp.tool}"]
        return list(self.offered.misfits(set(self.manifest.parameters.values())))

    def details(self) -> dict[str, list[str]]:
        return {"difference": self.difference, "misfits": self.misfits}

    def settle(self, *, accept: bool) -> Literal["current", "changed", "accepted", "unusable"]:
        """How the tool stands. A change is accepted only if the manifest can still call the tool."""
        if self.offered is None or self.misfits:
            return "unusable"
        if self.offered == self.manifest.reviewed:
            return "current"
        if not accept:
            return "changed"
        _save(self.name, self.offered)
        return "accepted"


def reviews(names: Sequence[str]) -> list[Review]:
    """Of the named MCP manifests, or of all. Each server is asked once."""
    manifests = {each.tool.name: each for each in load_manifests().values() if isinstance(each, McpManifest)}
    if unknown := set(names) - manifests.keys():
        raise SetupError(f"no [mcp] manifest in tools/ is named {min(unknown)}")
    offers = cache(offered_by)
    chosen = [manifests[name] for name in names or manifests]
    return [Review(each, offers(each.mcp.server).get(each.mcp.tool)) for each in chosen]


def _save(name: str, definition: Definition) -> None:
    try:
        reviewed_path(name).write_text(definition.text(), encoding="utf-8")
    except OSError as error:
        raise SetupError(f"{reviewed_path(name)}: {error.strerror}") from None
