"""ToolClad manifests, `tools/NAME.clad.toml`: what every type of tool has. Each type adds a section of its own."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Protocol, Self

from pydantic import Field, field_validator, model_validator

from gateway.canonical import digest
from gateway.secrecy import names_a_secret
from gateway.tools.arguments import Arg
from shared.project.placeholders import placeholders
from shared.project.runbook import Text
from shared.toml_file import StrictConfig

SECRET = "_secret:"

VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]


def secret_variable(placeholder: str) -> str:
    """The variable behind a `{_secret:x}`."""
    return f"TOOLCLAD_SECRET_{placeholder.removeprefix(SECRET).upper()}"


def is_unset(value: object) -> bool:
    """For `exclude_if`: a key that a manifest does not use stays out of its hash, so stored approvals still match."""
    return not value


class CedarSection(StrictConfig):
    resource: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*(::[A-Za-z_][A-Za-z0-9_]*)*$")
    action: str


class EvidenceSection(StrictConfig):
    output_dir: str = ""
    capture: bool = False
    hash: Literal["sha256"] = "sha256"


class ResourceLimits(StrictConfig):
    nproc: int | None = Field(None, ge=1)
    nofile: int = Field(1024, ge=8)
    fsize_bytes: int | None = Field(None, ge=0)
    address_space_bytes: int | None = Field(None, ge=2**20)
    cpu_seconds: int | None = Field(None, ge=1)


class ToolSection(StrictConfig):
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
    cedar: CedarSection | None = None
    evidence: EvidenceSection = Field(default_factory=EvidenceSection)
    limits: ResourceLimits = Field(default_factory=ResourceLimits)

    @field_validator("mode")
    @classmethod
    def _is_oneshot(cls, mode: str) -> str:
        if mode != "oneshot":
            raise ValueError(f"{mode} tools are not supported; only oneshot ones are")
        return mode

    @property
    def needs_approval(self) -> bool:
        return self.human_approval or self.risk_tier in ("high", "critical")


class OutputSection(StrictConfig):
    format: Literal["text", "json", "jsonl", "csv", "xml"] = "text"
    parser: str = ""
    envelope: bool = True
    # Left out of the contract's hash: it changes nothing of what runs, so it voids no approval.
    secret: bool = Field(False, exclude=True)
    max_bytes: int = Field(8 * 2**20, ge=1, le=64 * 2**20)
    json_schema: dict[str, Any] = Field({}, alias="schema")
    select: str = Field("", exclude_if=is_unset)

    @field_validator("select")
    @classmethod
    def _is_jmespath(cls, select: str) -> str:
        import jmespath

        jmespath.compile(select)  # Its errors are ValueErrors that point to the mistake.
        return select

    @property
    def has_parsing_program(self) -> bool:
        return bool(self.parser) and not self.parser.startswith("builtin:")

    @model_validator(mode="after")
    def _can_be_applied(self) -> Self:
        if not self.has_parsing_program and self.parser not in ("", f"builtin:{self.format}"):
            raise ValueError(f"parser must be builtin:{self.format}, as the format is, or the path of a program")
        if self.json_schema:
            import jsonschema  # Slow to import, and few manifests have a schema.

            try:
                jsonschema.Draft202012Validator.check_schema(self.json_schema)
            except jsonschema.SchemaError as error:
                raise ValueError(f"schema: {error.message}") from None
        return self


class Template(NamedTuple):
    """A text of a manifest that may hold placeholders."""

    key: str
    text: str
    may_hold_secrets: bool


class ToolAction(Protocol):
    """What one call will do, with every placeholder filled in: a command line, say, or an HTTP request."""

    @property
    def secrets(self) -> Sequence[str]:
        """The values that it sends under a secret's name."""

    def resolved(self, hidden: Sequence[str] = ()) -> dict[str, Any]:
        """The action as policies and the journal see it, without the `hidden` values."""

    def summary(self, hidden: Sequence[str]) -> str:
        """The action in one line, as a model is told it."""


def named_secrets(templates: Mapping[str, str], filled: Mapping[str, str]) -> tuple[str, ...]:
    """The values of variables or headers whose name marks a secret. A `{_secret:x}` is hidden by itself instead."""
    by_name = {name.lower(): value for name, value in filled.items()}
    values = (
        by_name[name.lower()]
        for name, template in templates.items()
        if names_a_secret(name) and not any(each.startswith(SECRET) for each in placeholders(template))
    )
    return tuple(filter(None, values))


class Manifest(StrictConfig):
    tool: ToolSection
    args: dict[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")], Arg] = {}
    output: OutputSection = Field(default_factory=OutputSection)

    @abstractmethod
    def action(self, values: Mapping[str, str]) -> ToolAction:
        """Fills in the type's section. Raises InvalidCallError if a value would change what the call means."""

    def templates(self) -> Iterator[Template]:
        """The texts of the type's section in which placeholders are filled."""
        yield from ()

    def warnings(self) -> Iterator[str]:
        """What in the type's section loads, but will not work on this machine."""
        yield from ()

    def attachments(self) -> dict[str, Any]:
        """What the type takes from other files. It is read as the manifest loads, and approvals are bound to it."""
        return {}

    def companions(self) -> Iterator["Manifest"]:
        """Further tools that the same file gives."""
        yield from ()

    @property
    def settled_by_probe(self) -> bool:
        """Whether a probe can tell if a call whose answer was lost did its work, so that no person has to."""
        return False

    @property
    def defaults(self) -> Mapping[str, str]:
        """Values for placeholders that the type's section gives."""
        return {}

    @property
    def built_in_placeholders(self) -> tuple[str, ...]:
        """Those that the gateway fills in."""
        return ("_scan_id",)

    @model_validator(mode="after")
    def _has_read_its_attachments(self) -> Self:
        self.attachments()
        return self

    @model_validator(mode="after")
    def _placeholders_are_known(self) -> Self:
        known = {*self.args, *self.defaults, *self.built_in_placeholders}
        for key, template, may_hold_secrets in self.templates():
            for name in placeholders(template):
                if name.startswith(SECRET) and not may_hold_secrets:
                    raise ValueError(f"{key}: a secret here would show in logs; use command.env or http.headers")
                if name not in known and not name.startswith(SECRET):
                    raise ValueError(f"{key}: {{{name}}} names no argument; write {{{{{name}}}}} for the text itself")
        return self

    @cached_property
    def secrets(self) -> dict[str, str]:
        """The variable behind each of its `{_secret:x}`."""
        names = (name for template in self.templates() for name in placeholders(template.text))
        return {name: secret_variable(name) for name in names if name.startswith(SECRET)}

    @cached_property
    def contract_hash(self) -> str:
        """Approvals are bound to this. Its input always has these two keys, so stored approvals keep matching."""
        return digest({"command": None, "http": None} | self.model_dump(mode="json") | self.attachments())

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
