"""Reading a `webhook` block."""

from typing import get_args

from gateway.agents.hooks import JSON_PATH, Filter, Hook
from gateway.agents.source.syntax import Item
from gateway.policy.conditions import SourceError, literal
from shared.settings.gateway import Sender

UNSIGNED = ("alertmanager", "zabbix", "uptime-kuma")
PROVIDERS: dict[str, Sender] = {name: name for name in get_args(Sender) if name not in UNSIGNED}


def read_hook(name: Item, body: Item, agents: dict[str, str]) -> Hook:
    """`agents` has the name in the gateway of each agent of the file, by its name in the file."""
    values, blocks = _properties(body, ("path", "provider", "secret", "agent", "filter"))
    path, provider = values.get("path", ""), values.get("provider", "custom").lower()
    if not path.startswith("/") or path.startswith("/api/v1/") or path in ("/livez", "/readyz"):
        raise SourceError(name.line, "its path must start with / and be none of the gateway's own")
    if provider not in PROVIDERS:
        raise SourceError(name.line, f"its provider must be one of {', '.join(PROVIDERS)}")
    if not values.get("secret"):
        raise SourceError(name.line, "it has no secret")
    agent = agents.get(values.get("agent", next(iter(agents)) if len(agents) == 1 else ""))
    if not agent:
        raise SourceError(name.line, "it must name an agent that is loaded from this file")
    filters = tuple(map(_filter, blocks))
    return Hook(name.text, name.line, agent, path.rstrip("/"), PROVIDERS[provider], values["secret"], filters)


def _filter(block: Item) -> Filter:
    tests, _ = _properties(block, ("json_path", "equals", "contains"))
    if not JSON_PATH.fullmatch(json_path := tests.pop("json_path", "")):
        raise SourceError(block.line, "its filter needs a json_path of names and indexes, such as $.alerts[0].status")
    return Filter(json_path, tests)


def _properties(block: Item, known: tuple[str, ...]) -> tuple[dict[str, str], list[Item]]:
    """Each `key value`, and each `filter { ... }`."""
    items = [item for item in block.inside if item.text not in ("=", ":", ",", ";")]
    if len(items) % 2:
        raise SourceError(block.line, "each of its keys needs one value, in quotes unless it is a word")
    values, filters = {}, []
    for key, value in zip(items[::2], items[1::2], strict=True):
        if key.text not in known or key.text in values or (key.text == "filter") != (value.text == "{"):
            raise SourceError(key.line, f"its keys are {', '.join(known)}, each given once")
        if key.text == "filter":
            filters.append(value)
        else:
            values[key.text] = literal(value.text, value.line) if value.text.startswith('"') else value.text
    return values, filters
