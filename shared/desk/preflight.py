"""Whether this desk and this credential let the fleet work. No case is claimed until they do."""

from shared.desk.capabilities import Capabilities
from shared.desk.client import Desk
from shared.desk.errors import ForbiddenScopeError
from shared.desk.parsing.field_map import MissingFactError
from shared.desk.permissions import shortfalls
from shared.errors import UnavailableError
from shared.settings import Settings
from shared.store.connection import Redis
from shared.store.desk.preflight import PreflightCache
from shared.store.fleet.halts import Halts

TO_READ = ("cases:read",)
NEEDED = (*TO_READ, "cases:claim")
"""Every write needs a claim. Any other scope stops only its own operation."""


def problems(settings: Settings, capabilities: Capabilities, states_missing: list[str]) -> list[str]:
    """Each reason why the fleet cannot work this desk, as a sentence for the operator."""
    found = []
    needed = TO_READ if settings.shadow else NEEDED
    if lacking := [scope for scope in needed if scope not in capabilities.scopes]:
        found.append(f"The credential lacks the scope {', '.join(lacking)}: ask the desk's administrator for it.")
    if states_missing:
        found.append(
            f"The desk reports configured_states_missing: {', '.join(states_missing)}. Tell its administrator."
        )
    if problem := _fallback_problem(settings, capabilities.groups):
        found.append(problem)
    return found


def _fallback_problem(settings: Settings, groups: dict[int, str]) -> str | None:
    listed = ", ".join(f"{number} ({name})" for number, name in groups.items())
    if settings.fallback_group is None:
        if settings.shadow or settings.fallback_assignee is not None:
            return None
        return f"fallback_group is not set, so a case could have nowhere to go. Groups: {listed or 'not shown'}."
    if groups and settings.fallback_group not in groups:
        return f"fallback_group {settings.fallback_group} is not a group of this desk. Groups: {listed}."
    return None


def check(settings: Settings, desk: Desk, redis: Redis, halts: Halts, *, fresh: bool = False) -> None:
    """Ask the desk, and stop or free the fleet accordingly."""
    cache = PreflightCache(redis)
    # Whatever was lacking may have been granted since, and `resume` asks for a new look.
    in_doubt = "setup" in halts.current() or bool(halts.shortfalls()) or cache.capabilities() is None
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
    cache.record_check()


def await_preflight(settings: Settings, desk: Desk, redis: Redis, halts: Halts) -> None:
    """Make sure that a recent check exists. The scheduler keeps one; failing that, the first to come checks."""
    cache = PreflightCache(redis)
    if cache.is_checked():
        return
    if not cache.may_check():
        raise UnavailableError("the desk is being checked", 0.5)
    check(settings, desk, redis, halts)
