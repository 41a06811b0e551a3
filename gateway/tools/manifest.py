"""ToolClad manifests: `tools/NAME.clad.toml`."""

import re
import shlex
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_validator, model_validator

from gateway.storage.canonical import digest
from gateway.tools.arguments import Arg
from shared.project.placeholders import placeholders
from shared.project.runbook import Text
from shared.project.toml_file import Table

INTERPRETERS = re.compile(r"((ba|da|z|k|c|tc|fi|a|pw)?sh|python|pypy|perl|ruby|node|php|lua|[gm]?awk|env|xargs)[0-9.]*")
CLAUSE = re.compile(r"""\s*(\w+)\s*(==|!=)\s*(?:'([^']*)'|"([^"]*)"|([\w.-]+))\s*""")
SECRET = "_secret:"

# A string is split here, before any value goes in, so that no value is ever split.
Argv = Annotated[list[Text], BeforeValidator(lambda words: shlex.split(words) if isinstance(words, str) else words)]


class Cedar(Table):
    resource: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*(::[A-Za-z_][A-Za-z0-9_]*)*$")
    action: str


class Evidence(Table):
    output_dir: str = ""
    capture: bool = False
    hash: Literal["sha256"] = "sha256"


class Limits(Table):
    nproc: int | None = Field(None, ge=1)
    nofile: int = Field(1024, ge=8)
    fsize_bytes: int | None = Field(None, ge=0)
    address_space_bytes: int | None = Field(None, ge=2**20)
    cpu_seconds: int | None = Field(None, ge=1)


class About(Table):
    name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    version: Text = ""
    description: str = ""
    binary: str = ""
    mode: str = "oneshot"
    timeout_seconds: float = Field(30, gt=0, le=3600)
    risk_tier: Literal["info", "low", "medium", "high", "critical"] = "low"
    human_approval: bool = False
    read_only: bool = False
    network_egress: bool = False
    allow_interpreter: bool = False
    cedar: Cedar | None = None
    evidence: Evidence = Field(default_factory=Evidence)
    limits: Limits = Field(default_factory=Limits)

    @field_validator("mode")
    @classmethod
    def _is_oneshot(cls, mode: str) -> str:
        if mode != "oneshot":
            raise ValueError(f"{mode} tools are not supported; only oneshot ones are")
        return mode

    @property
    def needs_approval(self) -> bool:
        return self.human_approval or self.risk_tier in ("high", "critical")


class Conditional(Table):
    when: str
    template: Argv

    @cached_property
    def clauses(self) -> list[tuple[str, bool, str]]:
        """Each argument's name, whether it must be equal, and to what."""
        found = [CLAUSE.fullmatch(clause) for clause in self.when.split(" and ")]
        if not all(found):
            raise ValueError("a conditional's when must be like `mode == 'fast' and port != ''`")
        return [(each[1], each[2] == "==", each[3] or each[4] or each[5] or "") for each in found if each]


class Command(Table):
    exec: list[Text] = []
    template: Argv = []
    defaults: dict[str, Text] = {}
    mappings: dict[str, dict[str, Argv]] = {}
    conditionals: dict[str, Conditional] = {}
    end_of_options: Literal["--"] | None = None
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], Text] = {}
    success_codes: list[int] = [0]

    @property
    def argv(self) -> list[str]:
        return self.exec or self.template

    @cached_property
    def groups(self) -> set[str]:
        """The entries that stand for any number of words."""
        return {f"{{_{name}_flags}}" for name in self.mappings} | {f"{{_{name}}}" for name in self.conditionals}

    def words(self) -> Iterator[str]:
        yield from (word for word in self.argv if word not in self.groups)
        yield from (word for table in self.mappings.values() for words in table.values() for word in words)
        yield from (word for each in self.conditionals.values() for word in each.template)


class Http(Table):
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    url: str
    headers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], str] = {}
    body_template: str = ""
    success_status: list[int] = []

    @model_validator(mode="after")
    def _has_a_fixed_host(self) -> Self:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or "@" in parts.netloc:
            raise ValueError("url must be an http or https address with no password in it")
        hosts = [parts.netloc, *(value for name, value in self.headers.items() if name.lower() == "host")]
        if any("{" in host for host in hosts):
            raise ValueError("the host and port must be written out: an argument may never choose them")
        return self


class Output(Table):
    format: Literal["text", "json", "jsonl", "csv", "xml"] = "text"
    parser: str = ""
    envelope: bool = True
    # Left out of the contract's hash: it changes nothing of what runs, so it voids no approval.
    secret: bool = Field(False, exclude=True)
    max_bytes: int = Field(8 * 2**20, ge=1, le=64 * 2**20)
    json_schema: dict[str, Any] = Field({}, alias="schema")

    @model_validator(mode="after")
    def _can_be_applied(self) -> Self:
        if self.parser not in ("", f"builtin:{self.format}"):
            raise ValueError(f"parser must be builtin:{self.format}; parsing programs are not supported")
        if self.json_schema:
            import jsonschema  # Slow to import, and few manifests have a schema.

            try:
                jsonschema.Draft202012Validator.check_schema(self.json_schema)
            except jsonschema.SchemaError as error:
                raise ValueError(f"schema: {error.message}") from None
        return self


class Manifest(Table):
    tool: About
    args: dict[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")], Arg] = {}
    command: Command | None = None
    http: Http | None = None
    output: Output = Field(default_factory=Output)

    @model_validator(mode="before")
    @classmethod
    def _in_built_in_terms(cls, written: dict[str, Any]) -> dict[str, Any]:
        """`custom_types` is the `[types]` table of `toolclad.toml`."""
        for section in ("mcp", "session", "browser", "source", "filesystem"):
            if section in written:
                raise ValueError(f"[{section}] is not supported; only one-shot [command] and [http] tools are")
        types, args = written.pop("custom_types", {}), written.get("args", {})
        for name, arg in args.items() if isinstance(args, dict) else ():
            if isinstance(arg, dict) and (custom := types.get(str(arg.get("type")))):
                args[name] = custom | arg | {"type": custom["base"]}
                del args[name]["base"]
        return written

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if bool(self.command) == bool(self.http):
            raise ValueError("needs exactly one of [command] and [http]")
        if self.command:
            self._check_program(self.command)
            self._check_choices(self.command)
        known = {*self.args, *(self.command.defaults if self.command else ()), "_scan_id"}
        for key, template, may_hold_secrets in self._templates():
            for name in placeholders(template):
                if name.startswith(SECRET) and not may_hold_secrets:
                    raise ValueError(f"{key}: a secret here would show in logs; use command.env or http.headers")
                if name not in known and not name.startswith(SECRET):
                    raise ValueError(f"{key}: {{{name}}} names no argument; write {{{{{name}}}}} for the text itself")
        return self

    def _check_program(self, command: Command) -> None:
        if bool(command.exec) == bool(command.template):
            raise ValueError("command: needs exactly one of exec and template")
        program = command.argv[0]
        if placeholders(program) or self.tool.binary not in (program, PurePath(program).name):
            raise ValueError("tool.binary: must be the first word of the command, written out")
        if not INTERPRETERS.fullmatch(PurePath(program).name):
            return
        if not self.tool.allow_interpreter:
            raise ValueError(f"tool.binary: {self.tool.binary} runs code; set allow_interpreter = true if it is meant")
        for flag, script in zip(command.argv, command.argv[1:], strict=False):
            if re.fullmatch("-[a-z]*[ce]", flag) and not self.args.keys().isdisjoint(placeholders(script)):
                raise ValueError(
                    "command: an argument inside the script would be run as code; pass it after the script"
                )

    def _check_choices(self, command: Command) -> None:
        for name, table in command.mappings.items():
            arg = self.args.get(name)
            values = ["true", "false"] if arg and arg.type == "boolean" else arg.allowed if arg else []
            if not values or not table.keys() >= set(values):
                raise ValueError(f"command.mappings.{name}: must map every value of an enum or boolean argument")
        for name, conditional in command.conditionals.items():
            if not self.args.keys() >= {clause[0] for clause in conditional.clauses}:
                raise ValueError(f"command.conditionals.{name}.when: names something that is no argument")

    def _templates(self) -> Iterator[tuple[str, str, bool]]:
        if self.command:
            yield from (("command", word, False) for word in self.command.words())
            yield from ((f"command.env.{name}", value, True) for name, value in self.command.env.items())
        if self.http:
            yield from (("http.url", self.http.url, False), ("http.body_template", self.http.body_template, True))
            yield from ((f"http.headers.{name}", value, True) for name, value in self.http.headers.items())

    @cached_property
    def secrets(self) -> dict[str, str]:
        """The variable behind each `{_secret:x}`."""
        names = (name for _, template, _ in self._templates() for name in placeholders(template))
        return {name: f"TOOLCLAD_SECRET_{name[len(SECRET) :].upper()}" for name in names if name.startswith(SECRET)}

    @cached_property
    def contract_hash(self) -> str:
        return digest(self.model_dump(mode="json"))

    def offer(self) -> dict[str, Any]:
        """The tool as a model is shown it."""
        args = sorted(self.args.items(), key=lambda pair: pair[1].position)
        schema = {
            "type": "object",
            "properties": {name: arg.json_schema() for name, arg in args},
            "required": [name for name, arg in args if arg.required and arg.default is None],
            "additionalProperties": False,
        }
        return {"name": self.tool.name, "description": self.tool.description, "input_schema": schema}
