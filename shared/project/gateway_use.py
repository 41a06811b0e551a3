"""Whether a project has a gateway. Every process and command asks here, so that they all agree."""

from pathlib import Path

from shared.project.files import project_files
from shared.settings import Settings


def needs_gateway(folder: Path = Path()) -> bool:
    """The project holds a runbook or an agent, which only a gateway can run. Whoever starts the fleet starts one."""
    kinds = (("runbooks", ".toml"), ("agents", ".symbi"), ("agents", ".dsl"))
    return any(project_files(folder / part, suffix, on_mistake=_pass_over) for part, suffix in kinds)


def _pass_over(_path: Path, _why: str) -> None:
    """Whoever loads the files reports a misnamed one. It must not stop `status` or `approve` on a running fleet."""


def has_gateway(settings: Settings, folder: Path = Path()) -> bool:
    """There is a gateway to call: the project needs one, or `gateway.url` names one.

    A token alone does not count, since `kleefleet init` writes one for every project.
    """
    return needs_gateway(folder) or "url" in settings.gateway.model_fields_set
