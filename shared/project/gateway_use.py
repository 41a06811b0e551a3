"""Whether a project has a gateway. Every process and command asks here, so that they all agree."""

from pathlib import Path

from shared.project.files import project_files
from shared.settings import Settings


def needs_gateway(folder: Path = Path()) -> bool:
    """The project holds a runbook or an agent, which only a gateway can run. Whoever starts the fleet starts one."""
    return bool(project_files(folder / "runbooks", ".toml") or project_files(folder / "agents", ".symbi"))


def has_gateway(settings: Settings, folder: Path = Path()) -> bool:
    """There is a gateway to call: the project needs one, or `gateway.url` names one.

    A token alone does not count, since `kleefleet init` writes one for every project.
    """
    return needs_gateway(folder) or "url" in settings.gateway.model_fields_set
