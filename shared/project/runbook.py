"""Runbooks: a fault or a request that the operator has described, how to see it, and how to put it right."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import islice, product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, field_validator, model_validator

from shared.project.files import project_files
from shared.project.hours import checked_window
from shared.project.placeholders import fill, placeholders
from shared.toml_file import StrictConfig, load

MAX_VALUE = 256
MAX_SPELLINGS = 4096
MAX_PARTS = 20
"""The most that one request may ask for: its people times its groups."""
LEVEL = "level"
"""The parameter that chooses between a folder's groups for reading and for writing."""
REFERENCE, NEW_ACCOUNT = "_reference", "_account"
"""Placeholders that the gateway fills in for a request: a mark of that request, and a joiner's account name."""

ParamType = Literal["person", "group", "date", "text"]
ENTRY_FIELDS: dict[ParamType | None, tuple[str, ...]] = {"person": ("account", "mail", "name"), "group": ("name",)}
"""What a step may use in place of an entry's distinguished name, as in `{person:account}`."""


def _compiled(pattern: Any) -> Any:
    """Pydantic's own error would not say what is wrong with the expression."""
    try:
        return re.compile(pattern) if isinstance(pattern, str) else pattern
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a regular expression: {error}") from None


def as_text(value: Any) -> Any:
    """Arguments are text, and people write `port = 631` and `force = true`."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


Regex = Annotated[re.Pattern[str], BeforeValidator(_compiled)]
Text = Annotated[str, BeforeValidator(as_text)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(as_text)]


class Param(StrictConfig):
    pattern: Regex | None = None
    one_of: list[Words] = []
    bind: Literal["requester"] | None = None
    type: ParamType | None = None
    many: bool = False
    optional: bool = False
    default: Literal["requester"] | None = None
    labels: list[Words] = []
    """How the desk's forms name it."""
    ask: str = ""

    @property
    def is_required(self) -> bool:
        """Whether the case itself must give the value."""
        return not (self.bind or self.optional or self.default)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(map(bool, (self.pattern, self.one_of, self.bind, self.type))) != 1:
            raise ValueError("needs exactly one of pattern, one_of and bind, or a type")
        if self.default and self.type != "person":
            raise ValueError('default is only for type = "person"')
        if self.many and self.type not in ("person", "group"):
            raise ValueError('many is only for type = "person" or "group"')
        if self.is_required and not self.ask.strip():
            raise ValueError("needs ask, the question for a requester who did not give this value")
        if self.pattern and self.pattern.fullmatch(""):
            raise ValueError("pattern matches empty text, so every case would seem to give this value")
        return self

    def canonical(self, value: str) -> str | None:
        """`value` in the letter case that the runbook spells it in, or None if it does not fit."""
        value = value.strip()
        if not 0 < len(value) <= MAX_VALUE:
            return None
        if self.type == "date":
            return _iso_date(value)
        if self.one_of:
            alike = (each for each in self.one_of if each.casefold() == value.casefold())
            return value if value in self.one_of else next(alike, None)
        if not self.pattern:
            return value
        if not re.fullmatch(self.pattern.pattern, value, self.pattern.flags | re.IGNORECASE):
            return None
        return next(filter(self.pattern.fullmatch, _spellings(value, self.pattern.pattern)), None)


def _iso_date(value: str) -> str | None:
    try:
        return date.fromisoformat(value).isoformat()
    except ValueError:
        return None


def _spellings(value: str, pattern: str) -> Iterator[str]:
    """The whole value in one case, then word by word, with the pattern's own words (`PrintSrv`) among the choices."""
    yield from (value, value.upper(), value.lower())
    literals = re.findall(r"[^\W\d_]{2,}", pattern)

    def choices(word: str) -> dict[str, None]:
        plain = [word.upper(), word.lower(), word.capitalize()]
        starts = [each for each in literals if word.lower().startswith(each.lower())]
        return dict.fromkeys(plain + [start + each[len(start) :] for start in starts for each in plain])

    yield from map("".join, islice(product(*map(choices, re.split(r"([^\W\d_]+)", value))), MAX_SPELLINGS))


class Step(StrictConfig):
    tool: str
    args: dict[str, Text] = {}

    def filled(self, params: Mapping[str, str | list[str]]) -> dict[str, str]:
        """Its arguments. A parameter that was left out is empty, and a list, which only a note shows, is joined."""

        def value_of(placeholder: str) -> str:
            value = params.get(placeholder, params.get(placeholder.partition(":")[0], ""))
            return value if isinstance(value, str) else ", ".join(value)

        return {name: fill(template, value_of) for name, template in self.args.items()}


class Probe(Step):
    faulty: Regex
    healthy: Regex
    settle_seconds: float = Field(10, ge=0, le=600)
    hold_seconds: float = Field(5, ge=0, le=600)

    @model_validator(mode="after")
    def _tells_states_apart(self) -> Self:
        if self.faulty == self.healthy or not self.faulty.pattern or not self.healthy.pattern:
            raise ValueError("faulty and healthy must be two different, non-empty patterns")
        return self

    def reads(self, output: str) -> Literal["faulty", "healthy"] | None:
        """The state that the output shows. Output that matches both patterns, or neither, shows none."""
        faulty, healthy = (bool(pattern.search(output.strip())) for pattern in (self.faulty, self.healthy))
        if faulty == healthy:
            return None
        return "faulty" if faulty else "healthy"


class ApprovalRule(StrictConfig):
    by: list[Words] = Field(min_length=1, max_length=5)
    """The stages, in order. One person of each must approve."""

    @field_validator("by")
    @classmethod
    def _are_stages(cls, stages: list[str]) -> list[str]:
        for stage in stages:
            if not re.fullmatch(r"owner|manager|staff|(group|person):\s*\S.*", stage):
                raise ValueError(f"{stage!r} is not owner, manager, staff, group:DN or person:ACCOUNT")
        return stages


class Runbook(StrictConfig):
    name: str
    kind: Literal["repair", "request"] = "repair"
    title: Words
    cause: str = ""
    done: str = Field("", max_length=1000)
    """What the requester is told once the fix is proved. It may name parameters. By default, the title is used."""
    symptoms: list[Words] = Field(min_length=1)
    params: dict[str, Param] = {}
    on: str | None = None
    """The date parameter that says on which day a request runs."""
    until: str | None = None
    """The date parameter that gives the last day of the access."""
    approval: ApprovalRule | None = None
    probe: Probe
    fix: list[Step] = Field([], max_length=20)
    """A repair may have none. Its probe then tells a technician whether the fault is there."""
    hours: list[Annotated[str, AfterValidator(checked_window)]] = []
    """When its fix may start, such as `mon-fri 22:00-06:00`. With none, at any time."""
    cooldown_minutes: float = Field(30, ge=0, le=7 * 24 * 60)
    repairs_per_hour: int | None = Field(None, ge=0)
    repairs_per_target_week: int = Field(2, ge=1)

    @field_validator("name")
    @classmethod
    def _is_one_word(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            raise ValueError("the file's name must be up to 64 letters, digits, dots, dashes or underscores")
        return name

    @field_validator("hours", mode="before")
    @classmethod
    def _may_be_one_text(cls, hours: Any) -> Any:
        return [hours] if isinstance(hours, str) else hours

    @field_validator("fix", mode="before")
    @classmethod
    def _may_be_one_table(cls, fix: Any) -> Any:
        return [fix] if isinstance(fix, dict) else fix

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.needs_directory and not self.fix:
            raise ValueError("fix: a request, or a runbook with approvers, needs at least one step")
        for key, name in (("on", self.on), ("until", self.until)):
            if name is not None and name not in self.params_of("date"):
                raise ValueError(f'{key}: there is no [params.{name}] with type = "date"')
        for name, param in self.params.items():
            if self.kind == "repair" and (param.type or param.optional):
                raise ValueError(f'params.{name}: type and optional need kind = "request"')
        return self

    @model_validator(mode="after")
    def _uses_its_params(self) -> Self:
        unused = set(self.params) - {self.on, self.until}
        if self.params_of("group"):
            unused.discard(LEVEL)
        for key, step in self.steps().items():
            for arg, template in step.args.items():
                for placeholder in placeholders(template):
                    name, _, field = placeholder.partition(":")
                    if self.kind == "request" and placeholder in (REFERENCE, NEW_ACCOUNT):
                        continue
                    if name not in self.params:
                        raise ValueError(f"{key}.args.{arg}: {{{name}}} names no [params.{name}]")
                    if field and field not in ENTRY_FIELDS.get(self.params[name].type, ()):
                        raise ValueError(f"{key}.args.{arg}: {{{placeholder}}}: {name} has no {field}")
                    unused.discard(name)
        if unknown := set(placeholders(self.done)) - set(self.params):
            raise ValueError(f"done: {{{min(unknown)}}} names no parameter")
        if unused:
            raise ValueError(f"params.{min(unused)}: no step uses {{{min(unused)}}}")
        return self

    @property
    def needs_directory(self) -> bool:
        return self.kind == "request" or self.approval is not None

    def params_of(self, type: ParamType) -> list[str]:
        return [name for name, param in self.params.items() if param.type == type]

    def takes(self, given: Mapping[str, object]) -> bool:
        """Whether these are its parameters. One that is optional, or has a default, may be left out."""
        needed = {name for name, param in self.params.items() if not (param.optional or param.default)}
        return needed <= given.keys() <= self.params.keys()

    def steps(self) -> dict[str, Step]:
        """Each step by its key in the file."""
        return {"probe": self.probe} | {f"fix.{position}": step for position, step in enumerate(self.fix)}


def editions(runbooks: Mapping[str, Runbook]) -> dict[str, str]:
    """A digest of each, by which two processes can tell whether they have the same one."""
    texts = {name: runbook.model_dump_json(exclude_defaults=True) for name, runbook in runbooks.items()}
    return {name: hashlib.sha256(text.encode()).hexdigest()[:16] for name, text in texts.items()}


def load_runbooks(folder: Path = Path("runbooks")) -> dict[str, Runbook]:
    paths = project_files(folder, ".toml", mistaken=(".yaml", ".yml", ".json", ".tml", ".ini"))
    return {name: load(Runbook, path, name=name) for name, path in paths.items()}
