"""The `[mcp]` section of a manifest."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pydantic import Field, model_validator

from gateway.errors import InvalidCallError
from gateway.secrecy import hide
from gateway.tools.manifest import Manifest, Template
from gateway.tools.mcp.definition import Definition, load_reviewed
from gateway.tools.mcp.servers import SERVERS_FILE, Connection, Server, load_servers
from shared.toml_file import StrictConfig


class McpSection(StrictConfig):
    server: str = Field(min_length=1)
    tool: str = Field(min_length=1)
    field_map: dict[str, str] = {}


@dataclass(frozen=True, repr=False)
class McpAction:
    server: str
    connection: Connection
    reviewed: Definition
    arguments: Mapping[str, Any]

    @property
    def secrets(self) -> Sequence[str]:
        return self.connection.secrets

    def resolved(self, hidden: Sequence[str] = ()) -> dict[str, Any]:
        return {"mcp_server": self.server, "mcp_tool": self.reviewed.name}

    def summary(self, hidden: Sequence[str]) -> str:
        return hide(f"{self.server}: {self.reviewed.name} {json.dumps(self.arguments, ensure_ascii=False)}", hidden)


class McpManifest(Manifest):
    mcp: McpSection

    @cached_property
    def server(self) -> Server | None:
        return load_servers().get(self.mcp.server)

    @cached_property
    def reviewed(self) -> Definition | None:
        definition = load_reviewed(self.tool.name)
        return definition if definition and definition.name == self.mcp.tool else None

    @property
    def parameters(self) -> dict[str, str]:
        """The server's name for each argument."""
        return {name: self.mcp.field_map.get(name, name) for name in self.args}

    @model_validator(mode="after")
    def _maps_its_arguments(self) -> Self:
        if unknown := self.mcp.field_map.keys() - self.args.keys():
            raise ValueError(f"mcp.field_map.{min(unknown)}: names no argument")
        if len(set(self.parameters.values())) < len(self.args):
            raise ValueError("mcp.field_map: two arguments would fill the same parameter")
        return self

    def attachments(self) -> dict[str, Any]:
        parts = {"mcp_server": self.server, "mcp_definition": self.reviewed}
        return {key: part and part.model_dump(mode="json") for key, part in parts.items()}

    def templates(self) -> Iterator[Template]:
        for name, value in (self.server.templates if self.server else {}).items():
            yield Template(f"mcp.server: {name}", value, may_hold_secrets=True)

    def warnings(self) -> Iterator[str]:
        if obstacle := self._obstacle():
            yield f"mcp: every call is refused: {obstacle}"
        if self.server and self.server.command and not shutil.which(self.server.command):
            yield f"mcp.server: {self.server.command} is not installed here, or is not executable"
        if self.server and self.server.public_key_url:
            yield "mcp.server: public_key_url is not used; the tool is held to its reviewed definition instead"

    def _obstacle(self) -> str:
        if self.server is None:
            return f"{SERVERS_FILE} has no [servers.{self.mcp.server}]"
        if self.reviewed is None:
            return f"nobody has reviewed the server's tool; run `kleefleet tool review {self.tool.name}`"
        return "; ".join(self.reviewed.misfits(set(self.parameters.values())))

    def action(self, values: Mapping[str, str]) -> McpAction:
        if obstacle := self._obstacle():
            raise InvalidCallError(obstacle)
        assert self.server and self.reviewed
        given = {parameter: values[name] for name, parameter in self.parameters.items() if values[name]}
        connection = self.server.connection(values.__getitem__)
        return McpAction(self.mcp.server, connection, self.reviewed, self.reviewed.typed(given))
