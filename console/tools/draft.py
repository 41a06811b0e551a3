"""A first manifest for a server's tool. It trusts nothing that the server says about risk."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from gateway.tools.mcp.definition import Definition, Schema

LONGEST_DESCRIPTION = 500


def manifest_name(server: str, tool: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}_{tool}")[:64]


def draft(server: str, definition: Definition) -> str:
    names = _argument_names(definition.parameters)
    lines = [
        "# A draft. Narrow each argument with pattern or allowed, and delete those that need not be given.",
        "",
        "[tool]",
        f"name = {_toml(manifest_name(server, definition.name))}",
        f"description = {_toml(_one_line(definition.description))}",
        'risk_tier = "medium"',
        "# A person approves each call. A probe must be free to run, so remove this line from one.",
        "human_approval = true",
    ]
    if definition.annotations.get("read_only_hint"):
        lines += ["# The server says that this tool changes nothing. If you agree:", "# read_only = true"]
    for parameter, schema in definition.parameters.items():
        keys = [*_type_keys(schema), ("required", parameter in definition.required)]
        if description := _one_line(schema.get("description", "")):
            keys.append(("description", description))
        lines += ["", f"[args.{names[parameter]}]", *(f"{key} = {_toml(value)}" for key, value in keys)]
    lines += ["", "[mcp]", f"server = {_toml(server)}", f"tool = {_toml(definition.name)}"]
    lines += [f"field_map.{name} = {_toml(parameter)}" for parameter, name in names.items() if name != parameter]
    return "\n".join(lines) + "\n"


def _argument_names(parameters: Iterable[str]) -> dict[str, str]:
    """A name that a manifest allows, for each of the server's."""
    names: dict[str, str] = {}
    for parameter in parameters:
        name = re.sub(r"[^A-Za-z0-9_]", "_", parameter).lstrip("_0123456789") or "value"
        while name in names.values():
            name += "_"
        names[parameter] = name
    return names


def _type_keys(schema: Schema) -> Iterator[tuple[str, Any]]:
    kind, choices = schema.get("type"), schema.get("enum")
    if isinstance(choices, list) and (allowed := [each for each in choices if isinstance(each, str | int | float)]):
        yield from (("type", "enum"), ("allowed", allowed))
    elif kind in ("integer", "number"):
        yield "type", kind
        for key, bound in (("min", schema.get("minimum")), ("max", schema.get("maximum"))):
            if isinstance(bound, int | float):
                yield (key if isinstance(bound, int) else f"{key}_float"), bound
    elif kind == "boolean":
        yield "type", kind
    elif kind in ("array", "object"):
        yield "type", "literal_text"
    else:
        yield from (("type", "string"), ("allow_whitespace", True))


def _one_line(text: Any) -> str:
    return " ".join(str(text).split())[:LONGEST_DESCRIPTION]


def _toml(value: Any) -> str:
    """JSON's strings, numbers and lists are TOML's too, once DEL is escaped."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
