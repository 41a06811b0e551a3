"""Which agent a webhook reaches."""

from collections.abc import Mapping
from typing import Any

from gateway.http.auth import Caller
from shared.settings.gateway import GatewaySettings, RouteSettings


def beneath(path: str, prefix: str) -> bool:
    """By whole segments: /webhook/vpn does not take /webhook/vpn2."""
    return f"{path}/".startswith(f"{prefix.rstrip('/')}/")


def is_served(settings: GatewaySettings, path: str) -> bool:
    prefixes = [settings.path, *(route.path_prefix for route in settings.routes if route.path_prefix)]
    return any(beneath(path, prefix) for prefix in prefixes)


def _matches(route: RouteSettings, path: str, headers: Mapping[str, str], body: Any) -> bool:
    if route.path_prefix:
        return beneath(path, route.path_prefix)
    if route.header:
        return headers.get(route.header.lower()) == route.equals
    return isinstance(body, dict) and body.get(route.json_field) == route.equals


def agent_for(
    settings: GatewaySettings, caller: Caller, path: str, headers: Mapping[str, str], body: Any
) -> str | None:
    """The first route that matches, or the name in the path, or the default, or the caller's only agent."""
    if routed := next((route.agent for route in settings.routes if _matches(route, path, headers, body)), None):
        return routed
    if named := path.removeprefix(settings.path.rstrip("/")).strip("/").partition("/")[0]:
        return named
    return settings.agent or (caller.agents[0] if len(caller.agents) == 1 else None)
