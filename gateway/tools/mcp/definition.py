"""What a server says of one of its tools, and the copy of that which a person has reviewed."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gateway.errors import InvalidCallError
from shared.errors import SetupError
from shared.frozen_model import FrozenModel
from shared.toml_file import read_text

Schema = Mapping[str, Any]


class Definition(FrozenModel):
    name: str
    description: str = ""
    input_schema: dict[str, Any]
    output_schema: dict[str, Any] | None = None
    annotations: dict[str, Any] = {}

    @property
    def parameters(self) -> dict[str, Schema]:
        properties = self.input_schema.get("properties")
        listed = properties.items() if isinstance(properties, dict) else ()
        return {name: self._plain(schema) for name, schema in listed}

    @property
    def required(self) -> list[str]:
        required = self.input_schema.get("required")
        return list(map(str, required)) if isinstance(required, list) else []

    def _plain(self, schema: Any) -> Schema:
        """Without the wrappers that generators put around an optional value or a named enum."""
        if not isinstance(schema, dict):
            return {}
        choices = [each for each in schema.get("anyOf", ()) if isinstance(each, dict) and each.get("type") != "null"]
        if len(choices) == 1:
            schema = choices[0] | schema
        if isinstance(kinds := schema.get("type"), list):
            schema = schema | {"type": next((kind for kind in kinds if kind != "null"), None)}
        named = self.input_schema.get("$defs", {}).get(str(schema.get("$ref")).removeprefix("#/$defs/"))
        return dict(named | schema if isinstance(named, dict) else schema)

    def typed(self, texts: Mapping[str, str]) -> dict[str, Any]:
        """Arguments, which are all text, as the JSON types that the tool takes."""
        parameters = self.parameters
        return {name: _typed(name, text, parameters.get(name, {})) for name, text in texts.items()}

    def misfits(self, given: set[str]) -> Iterator[str]:
        """Why a manifest that gives these parameters cannot call the tool."""
        yield from (f"{self.name} has no parameter {name}" for name in sorted(given - self.parameters.keys()))
        yield from (f"{self.name} requires {name}" for name in self.required if name not in given)

    def text(self) -> str:
        return json.dumps(self.model_dump(), indent=2, sort_keys=True, ensure_ascii=False) + "\n"


def _typed(name: str, text: str, schema: Schema) -> Any:
    kind = schema.get("type")
    if kind == "array" and not text.lstrip().startswith("["):
        items = schema.get("items")
        return [_typed(name, each.strip(), items if isinstance(items, dict) else {}) for each in text.split(",")]
    expected = {"integer": (int,), "number": (int, float), "boolean": (bool,), "array": (list,), "object": (dict,)}
    if kind not in expected:
        return text
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if type(value) not in expected[kind]:
        raise InvalidCallError(f"{name} must be a JSON {kind}")
    return value


def reviewed_path(tool: str) -> Path:
    return Path("tools") / f"{tool}.reviewed.json"


def load_reviewed(tool: str) -> Definition | None:
    """The definition that was reviewed for the manifest of this name."""
    path = reviewed_path(tool)
    try:
        return Definition.model_validate_json(read_text(path)) if path.exists() else None
    except ValidationError:
        raise SetupError(f"{path}: is damaged; delete it, and run `kleefleet tool review {tool}`") from None
