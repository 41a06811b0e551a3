"""ToolClad's argument types. Each turns a proposed value into its one accepted spelling, or refuses it."""

import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import model_validator

from gateway.errors import InvalidCallError
from gateway.tools.addresses import Network, Scope, is_internal, parse_target
from shared.project.runbook import Regex, Text, as_text
from shared.toml_file import StrictConfig

MAX_WORD = 4096
MAX_TEXT = 32 * 1024
SHELL_CHARACTERS = frozenset(";|&$`(){}[]<>!'\"\\")
INJECTION_CHARACTERS = frozenset(";|&$`(){}[]<>!\n\r")
# The kubelet keeps a ConfigMap's files in a dated folder such as `..2026_01_02_03_04_05.123`, and links to them.
_KUBELET_FOLDER = re.compile(r"\.\.[0-9]{4}(_[0-9]{2}){5}\.[0-9]+")
PRIVATE_FILES = ("kleefleet.toml", "mcp-config.toml", "symbiont.toml", "audit-signing.key")
_STEERING = re.compile(
    r"(ignore|disregard) (all |any |the |your )*(previous|prior|above)|<\|im_start\|>|</?system>|\[/?inst\]"
    r"|ignora (todas |las |tus )*instrucciones",
    re.IGNORECASE,
)


class Arg(StrictConfig):
    type: str
    position: int = 0
    required: bool = False
    default: Text | None = None
    description: str = ""
    allowed: list[Text] = []
    pattern: Regex | None = None
    min: int | None = None
    max: int | None = None
    min_float: float | None = None
    max_float: float | None = None
    clamp: bool = False
    schemes: list[str] = ["http", "https"]
    scope_check: bool = False
    block_internal: bool = False
    allow_leading_dash: bool = False
    allow_whitespace: bool = False
    sanitize: list[str] | bool = False
    feeds_decision: bool = False  # Nothing here enforces it. It loads, and start-up says so.

    @model_validator(mode="after")
    def _can_be_enforced(self) -> Self:
        if self.type not in TYPES:
            raise ValueError(f"type: {self.type!r} is none of {', '.join(TYPES)}")
        if self.type == "enum" and not self.allowed:
            raise ValueError("an enum needs allowed")
        if self.type == "regex_match" and not self.pattern:
            raise ValueError("a regex_match needs pattern")
        low, high = self.bounds
        if low > high:
            raise ValueError("its least value is above its greatest")
        if (low, high) != (-math.inf, math.inf) and self.type not in ("integer", "number", "port", "duration"):
            raise ValueError(f"min and max do not apply to a {self.type}; use pattern")
        if (self.scope_check or self.block_internal) and self.type not in ("scope_target", "ip_address", "cidr", "url"):
            raise ValueError(f"scope_check and block_internal do not apply to a {self.type}")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        low = next(each for each in (self.min, self.min_float, -math.inf) if each is not None)
        return low, next(each for each in (self.max, self.max_float, math.inf) if each is not None)

    @property
    def scoped(self) -> bool:
        return self.scope_check or self.type == "scope_target"

    def is_held_to(self, scope: Scope) -> bool:
        """An address is checked against a scope that lists any, unless the manifest says `scope_check = false`."""
        is_address = self.type in ("ip_address", "cidr") and "scope_check" not in self.model_fields_set
        return self.scoped or (is_address and bool(scope.targets))

    @property
    def is_sanitized(self) -> bool:
        return self.sanitize is True or "injection" in (self.sanitize or [])

    @property
    def takes_spaces(self) -> bool:
        """ToolClad's manifests mark free text, such as a message or a header, with `sanitize`."""
        if "allow_whitespace" in self.model_fields_set:
            return self.allow_whitespace
        return self.type == "string" and self.is_sanitized

    def warnings(self) -> Iterator[str]:
        """Each key that does less than its author may expect, with the reason."""
        if isinstance(self.sanitize, list) and set(self.sanitize) - {"injection"}:
            yield 'sanitize: only "injection" is applied'
        if self.feeds_decision:
            yield "feeds_decision: is not enforced; limit the value with allowed, pattern or a policy"
        pattern = self.pattern.pattern if self.pattern else ""
        if pattern.startswith("^") != pattern.endswith("$"):
            yield "pattern: is anchored at one end, but must match the whole value; add .* where anything may stand"

    def normalise(self, proposed: Any, scope: Scope) -> str:
        value = as_text(proposed)
        if self.type == "port" and value == self.default == "0":
            return "0"  # ToolClad's way to say that no port was given.
        _require(isinstance(value, str), "must be text, a number or a boolean")
        limit = MAX_TEXT if self.type in ("literal_text", "agent_summary") else MAX_WORD
        _require(len(value.encode(errors="replace")) <= limit, f"is longer than {limit} bytes")
        _require(not re.search("[\0\ud800-\udfff]", value), "holds a character that is not text")
        if self.is_sanitized and self.type in ("literal_text", "agent_summary"):
            _require(INJECTION_CHARACTERS.isdisjoint(value), "holds a line break, a bracket or a shell character")
        normal = TYPES[self.type](self, value, scope)
        _require(not self.allowed or normal in self.allowed, f"must be one of {', '.join(self.allowed)}")
        if self.pattern:
            _require(self.pattern.fullmatch(normal), f"must match {self.pattern.pattern}")
        return normal

    def json_schema(self) -> dict[str, Any]:
        """Limits go in the description, which every provider accepts. They are enforced here in any case."""
        kind = {"integer": "integer", "port": "integer", "number": "number", "boolean": "boolean"}.get(self.type)
        facts = [self.description, f"Type: {self.type}."]
        facts += [f"Must match {self.pattern.pattern}"] if self.pattern else []
        facts += [f"{word} {n}." for word, n in zip(("Least", "Most"), self.bounds, strict=True) if math.isfinite(n)]
        choices = {"enum": self.allowed} if self.allowed and not kind else {}
        return {"type": kind or "string", "description": " ".join(filter(None, facts)), **choices}


def _require(condition: object, why: str) -> None:
    if not condition:
        raise InvalidCallError(why)


def _word(arg: Arg, value: str, _scope: Scope) -> str:
    _require(value.strip(), "is empty")
    _require(value.isprintable(), "holds a control character")
    _require(SHELL_CHARACTERS.isdisjoint(value), "holds a quote, a bracket or a shell character")
    _require(arg.takes_spaces or " " not in value, "holds a space")
    _require(arg.allow_leading_dash or value.lstrip()[0] not in "-+", "starts like an option")
    return value


def _within(arg: Arg, number: float) -> float:
    low, high = arg.bounds
    _require(arg.clamp or low <= number <= high, f"must be from {low} to {high}")
    return min(max(number, low), high)


def _integer(arg: Arg, value: str, _scope: Scope) -> str:
    _require(re.fullmatch(r"-?[0-9]{1,19}(\.0)?", value), "must be a whole number")
    number = int(value.removesuffix(".0"))
    _require(-(2**63) <= number < 2**63, "is too large")
    return str(int(_within(arg, number)))


def _number(arg: Arg, value: str, _scope: Scope) -> str:
    _require(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?", value), "must be a number")
    _require(math.isfinite(float(value)), "is too large")
    return repr(float(_within(arg, float(value)))).removesuffix(".0")


def _port(arg: Arg, value: str, scope: Scope) -> str:
    port = _integer(arg, value, scope)
    _require(1 <= int(port) <= 65535, "must be from 1 to 65535")
    return port


def _boolean(_arg: Arg, value: str, _scope: Scope) -> str:
    _require(value in ("true", "false"), "must be true or false")
    return value


def _duration(arg: Arg, value: str, _scope: Scope) -> str:
    _require(re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,3})?|([0-9]{1,9}(h|ms|m|s)){1,4}", value), "must be like 90 or 1m30s")
    units = {"h": 3600, "m": 60, "s": 1, "": 1, "ms": 0.001}
    seconds = sum(float(count) * units[unit] for count, unit in re.findall(r"([0-9.]+)([a-z]*)", value))
    _require(seconds < 10**9, "is too long")
    return f"{_within(arg, seconds):.3f}".rstrip("0").rstrip(".")


def _reachable(arg: Arg, value: str, scope: Scope) -> Network | str:
    target = parse_target(value)
    _require(not (arg.block_internal and is_internal(target)), "is an internal address")
    _require(not arg.is_held_to(scope) or scope.covers(target), "is outside scope/scope.toml")
    return target


def _target(arg: Arg, value: str, scope: Scope) -> str:
    target = _reachable(arg, value, scope)
    if isinstance(target, str):
        _require(arg.type == "scope_target", "must be an address, not a name")
        return target
    _require(arg.type != "cidr" or "/" in value, "must be a range such as 10.0.0.0/24")
    _require(arg.type != "ip_address" or "/" not in value, "must be one address")
    return str(target if "/" in value else target.network_address)


def _url(arg: Arg, value: str, scope: Scope) -> str:
    _require(re.fullmatch(r"[\w.~:/?#@&=%+,\[\]-]+", value, re.ASCII), "holds a character that must be percent-encoded")
    try:
        parts = urlsplit(value)
        port = "" if parts.port is None else f":{parts.port}"
    except ValueError:
        raise InvalidCallError("is not a URL") from None
    _require(parts.scheme in arg.schemes, f"must start with one of {', '.join(arg.schemes)}")
    _require("@" not in parts.netloc, "holds a user name")
    target = _reachable(arg, parts.hostname or "", scope)
    return parts._replace(netloc=_url_host(target) + port, path=parts.path or "/").geturl()


def _url_host(target: Network | str) -> str:
    if isinstance(target, str):
        return target
    return f"[{target[0]}]" if target.version == 6 else str(target[0])


def _path(arg: Arg, value: str, scope: Scope) -> str:
    path = PurePosixPath(_word(arg, value, scope))
    _require(not path.is_absolute() and value[0] != "~" and ":" not in value, "must be a relative path")
    _require(".." not in path.parts, "must not hold ..")
    try:
        real = Path(path).resolve()
        _require(real.is_relative_to(Path.cwd()), "leads out of the project")
        parts = [part for part in real.relative_to(Path.cwd()).parts if not _KUBELET_FOLDER.fullmatch(part)]
        _require(not any(part.startswith(".") or part in PRIVATE_FILES for part in parts), "names a private file")
        _require(arg.type == "path" or real.is_file(), "is not a file")
    except (OSError, RuntimeError):
        raise InvalidCallError("is not a usable path") from None
    return value


def _msf_options(_arg: Arg, value: str, _scope: Scope) -> str:
    for option in value.split(";"):
        is_setting = re.fullmatch(r" ?set [A-Za-z]\w* \w[\w.:/,@=-]*", option, re.ASCII)
        _require(is_setting, "must be `set KEY VALUE`, or several with semicolons between them")
    return value


def _summary(_arg: Arg, value: str, _scope: Scope) -> str:
    _require(not _STEERING.search(" ".join(value.split())), "reads like an instruction to a model")
    return value


TYPES: dict[str, Callable[[Arg, str, Scope], str]] = {
    "string": _word,
    "regex_match": _word,
    "integer": _integer,
    "number": _number,
    "port": _port,
    "boolean": _boolean,
    "enum": lambda _arg, value, _scope: value,
    "scope_target": _target,
    "ip_address": _target,
    "cidr": _target,
    "url": _url,
    "path": _path,
    "credential_file": _path,
    "duration": _duration,
    "msf_options": _msf_options,
    "literal_text": lambda _arg, value, _scope: value,
    "agent_summary": _summary,
}
