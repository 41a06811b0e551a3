"""The project's MCP servers: how each is started or reached."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, model_validator

from gateway.tools.manifest import SECRET, HeaderName, VariableName, named_secrets
from shared.project.placeholders import fill, placeholders
from shared.project.runbook import Text
from shared.toml_file import StrictConfig, is_present, load

SERVERS_FILE = Path("mcp-config.toml")
SYMBIONT_FILE = Path("symbiont.toml")


@dataclass(frozen=True, repr=False)
class Connection:
    """A server with its secrets filled in. It has either `argv` or `url`."""

    argv: tuple[str, ...]
    env: Mapping[str, str]
    url: str
    headers: Mapping[str, str]
    secrets: tuple[str, ...]


class Server(StrictConfig):
    command: str = ""
    args: list[Text] = []
    env: dict[VariableName, Text] = {}
    url: str = ""
    headers: dict[HeaderName, str] = {}
    public_key_url: str = ""

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs either command or url")
        if (self.url and (self.args or self.env)) or (self.command and self.headers):
            raise ValueError("args and env go with command, and headers with url")
        parts = urlsplit(self.url)
        if self.url and (parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc):
            raise ValueError("url must be an http or https address with no password in it")
        return self

    @model_validator(mode="after")
    def _fills_in_only_secrets(self) -> Self:
        if any(f"{{{SECRET}" in word for word in (self.url, *self.args)):
            raise ValueError("a secret in args or url would show in logs; use env or headers")
        for name, value in self.templates.items():
            if "${" in value or not all(each.startswith(SECRET) for each in placeholders(value)):
                raise ValueError(f"{name}: only {{_secret:x}} is filled in, from the variable TOOLCLAD_SECRET_X")
        return self

    @property
    def templates(self) -> dict[str, str]:
        return self.env | self.headers

    def connection(self, secret: Callable[[str], str]) -> Connection:
        env, headers = ({name: fill(text, secret) for name, text in each.items()} for each in (self.env, self.headers))
        argv = (self.command, *self.args) if self.command else ()
        given = [secret(name) for text in self.templates.values() for name in placeholders(text)]
        return Connection(argv, env, self.url, headers, (*given, *named_secrets(self.templates, env | headers)))


class ServersFile(StrictConfig):
    servers: dict[str, Server] = {}


class SymbiontFile(StrictConfig):
    """Where ToolClad's documents put the servers. The rest of that file is another program's."""

    model_config = ConfigDict(extra="ignore")

    mcp: ServersFile = Field(default_factory=ServersFile)


def load_servers() -> dict[str, Server]:
    if is_present(SERVERS_FILE):
        return load(ServersFile, SERVERS_FILE).servers
    return load(SymbiontFile, SYMBIONT_FILE).mcp.servers if SYMBIONT_FILE.exists() else {}
