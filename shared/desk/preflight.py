"""Whether this desk and this credential let the fleet work. No case is claimed until they do."""

from redis import Redis

from shared.desk.capabilities import Capabilities
from shared.desk.client import Desk
from shared.desk.errors import ForbiddenScopeError
from shared.desk.parsing.field_map import MissingFactError
from shared.desk.permissions import shortfalls
from shared.errors import UnavailableError
from shared.settings import Settings
from shared.store.fleet.halts import CAPABILITIES, VETTED, Halts

NEEDED = ("cases:read", "cases:claim")
"""Every write needs a claim. Any other scope stops only its own operation."""


def problems(settings: Settings, capabilities: Capabilities, states_missing: list[str]) -> list[str]:
    found = []
    if lacking := [scope for scope in NEEDED[: 1 if settings.shadow else None] if scope not in capabilities.scopes]:
        found.append(f"The credential lacks the scope {', '.join(lacking)}: ask the desk's administrator for it.")
    if states_missing:
        found.append(
            f"The desk reports configured_states_missing: {', '.join(states_missing)}. Tell its administrator."
        )
    groups = ", ".join(f"{number} ({name})" for number, name in capabilities.groups.items())
    if settings.fallback_group is None and settings.fallback_assignee is None and not settings.shadow:
        found.append(f"fallback_group is not set, so a case could have nowhere to go. Groups: {groups or 'not shown'}.")
    if (
        settings.fallback_group is not None
        and capabilities.groups
        and settings.fallback_group not in capabilities.groups
    ):
        found.append(f"fallback_group {settings.fallback_group} is not a group of this desk. Groups: {groups}.")
    return found


def check(settings: Settings, desk: Desk, redis: Redis, halts: Halts, *, fresh: bool = False) -> None:
    """Ask the desk, and stop or free the fleet accordingly."""
    # Whatever was lacking may have been granted since, and `resume` asks for a new look.
    in_doubt = "setup" in halts.current() or bool(halts.shortfalls()) or not redis.exists(CAPABILITIES)
    try:
        capabilities = desk.capabilities(fresh=fresh or in_doubt)
        halts.set_shortfalls([] if settings.shadow else shortfalls(capabilities))
        found = problems(settings, capabilities, desk.health())
    except MissingFactError as error:
        found = [str(error)]
    except ForbiddenScopeError:
        found = ["The credential lacks the scope cases:read: ask the desk's administrator for it."]
    if found:
        halts.begin("setup", " ".join(["No case is claimed.", *found]))
    else:
        halts.end("setup")
    redis.set(VETTED, 1, ex=90)


def await_preflight(settings: Settings, desk: Desk, redis: Redis, halts: Halts) -> None:
    """The scheduler keeps the verdict fresh. Without one, the first to come asks for all."""
    if redis.exists(VETTED):
        return
    if not redis.set(f"{VETTED}:asking", 1, nx=True, ex=3):
        raise UnavailableError("the desk is being checked", 0.5)
    check(settings, desk, redis, halts)


vet = check  # TRANSITIONAL
