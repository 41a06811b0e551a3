"""Rewrites the tables of docs/configuration.md from the settings: .venv/bin/python scripts/settings_page.py"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shared.settings import Settings, variable

PAGE = Path(__file__).parents[1] / "docs" / "configuration.md"
MARK = "<!-- scripts/settings_page.py writes everything below this line. -->\n"
SCHEMA = Settings.model_json_schema()
TYPES = {"string": "text", "boolean": "true or false", "object": "table"}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤"}

Schema = dict[str, Any]


def kind(field: Schema) -> str:
    field = field.get("anyOf", [field])[0]
    if "enum" in field:
        return ", ".join(f"`{each}`" for each in field["enum"])
    if "$ref" in field:
        return "table"
    if field["type"] == "array":
        return f"list of {kind(field['items'])}"
    name = {"password": "secret", "path": "path"}.get(field.get("format", ""), TYPES.get(field["type"], field["type"]))
    bounds = ", ".join(f"{sign} {field[key]:,}" for key, sign in BOUNDS.items() if key in field)
    return f"{name} {bounds}".strip()


def default(field: Schema) -> str:
    if "default" not in field:
        return "required"
    return "" if field["default"] in (None, "", [], {}) else f"`{json.dumps(field['default'])}`"


def inner_table(field: Schema, key: str) -> tuple[str, Schema] | None:
    """The heading and the schema of the table, or tables, that this key holds."""
    shapes = (
        (f"[{key}]", field),
        (f"[[{key}]]", field.get("items")),
        (f"[{key}.NAME]", field.get("additionalProperties")),
    )
    for heading, shape in shapes:
        if isinstance(shape, dict) and "$ref" in shape:
            return heading, SCHEMA["$defs"][shape["$ref"].rpartition("/")[2]]
    return None


def section(title: str, table: Schema, prefix: str) -> Iterator[str]:
    has_variables = prefix.count(".") < 2
    fields = table["properties"]
    yield f"\n## {title}\n"
    yield f"| Key{' and variable' if has_variables else ''} | Type | Default | Meaning |\n|---|---|---|---|"
    for name, field in fields.items():
        if "$ref" not in field:
            key = f"`{name}`<br>`{variable(prefix + name)}`" if has_variables else f"`{name}`"
            yield f"| {key} | {kind(field)} | {default(field)} | {field['description']} |"
    for name, field in fields.items():
        if inner := inner_table(field, prefix + name):
            yield from section(f"`{inner[0]}`", inner[1], f"{prefix}{name}.")


def page() -> str:
    introduction = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return introduction + MARK + "\n".join(section("Top level", SCHEMA, "")) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
