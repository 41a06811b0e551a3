"""A proposed call made exact. What policy weighs and a person approves is what runs, word for word."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit
from uuid import uuid4

from gateway.errors import InvalidCallError
from gateway.storage.canonical import digest
from gateway.tools.addresses import Scope
from gateway.tools.manifest import Command, Http, Manifest
from gateway.tools.secrecy import hide, secrets_of, without_named_secrets
from shared.project.placeholders import fill, placeholders


@dataclass(frozen=True)
class Call:
    manifest: Manifest
    args: Mapping[str, str]
    changes: bool
    """False for a probe or a read-only tool, whose failure leaves nothing in doubt."""
    scan_id: str
    argv: tuple[str, ...] = ()
    url: str = ""
    # These three may hold secrets.
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: str = field(default="", repr=False)

    @property
    def name(self) -> str:
        return self.manifest.tool.name

    @property
    def resolved(self) -> dict[str, Any]:
        http = self.manifest.http
        return {"http_method": http.method, "http_url": self.url} if http else {"argv": list(self.argv)}

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        return tuple(secrets_of(self.manifest, self.args, self.env or self.headers))

    @property
    def shown_args(self) -> dict[str, str]:
        """The arguments as they may be stored or shown."""
        shown: dict[str, str] = without_named_secrets(self.args)
        return shown

    @property
    def shown_resolved(self) -> dict[str, Any]:
        if self.manifest.http:
            return self.resolved | {"http_url": hide(self.url, self.secrets)}
        return {"argv": [hide(word, self.secrets) for word in self.argv]}

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the arguments and with any edit of the manifest."""
        return digest([self.manifest.contract_hash, self.args])


def prepare(manifest: Manifest, proposed: Any, scope: Scope, *, probe: bool = False) -> Call:
    args = normalise(manifest, proposed, scope)
    scan_id = uuid4().hex
    defaults = manifest.command.defaults if manifest.command else {}
    values = {
        "_scan_id": scan_id,
        **defaults,
        **{name: value or defaults.get(name, "") for name, value in args.items()},
    }
    for name, variable in manifest.secrets.items():
        if not os.environ.get(variable):
            raise InvalidCallError(f"{variable} is not set in the gateway's environment")
        values[name] = os.environ[variable]
    effect: dict[str, Any] = {}
    if manifest.http:
        effect = _request(manifest.http, values)
    if manifest.command:
        env = {name: fill(template, values.__getitem__) for name, template in manifest.command.env.items()}
        effect = {"argv": _argv(manifest, manifest.command, values), "env": env}
    return Call(manifest, args, not (probe or manifest.tool.read_only), scan_id, **effect)


def normalise(manifest: Manifest, proposed: Any, scope: Scope) -> dict[str, str]:
    if not isinstance(proposed, dict):
        raise InvalidCallError("the arguments must be a JSON object")
    if undeclared := proposed.keys() - manifest.args.keys():
        raise InvalidCallError(f"{manifest.tool.name} has no argument {min(undeclared)[:64]!r}")
    args = {}
    for name, arg in manifest.args.items():
        value = arg.default if proposed.get(name) in (None, "") else proposed[name]
        if value in (None, "") and arg.required:
            raise InvalidCallError(f"{name} is required")
        try:
            args[name] = "" if value in (None, "") else arg.normalise(value, scope)
        except InvalidCallError as error:
            raise InvalidCallError(f"{name} {error}") from None
    return args


def _argv(manifest: Manifest, command: Command, values: Mapping[str, str]) -> tuple[str, ...]:
    groups = {f"{{_{name}_flags}}": table.get(values[name], []) for name, table in command.mappings.items()}
    for name, conditional in command.conditionals.items():
        holds = all((values[arg] == other) == equal for arg, equal, other in conditional.clauses)
        groups[f"{{_{name}}}"] = conditional.template if holds else []
    words = [word for entry in command.argv for word in groups.get(entry, [entry])]
    if command.end_of_options and "--" not in words:
        operands = {f"{{{name}}}" for name in manifest.args}
        words.insert(1 + max(place for place, word in enumerate(words) if word not in operands), "--")
    argv = tuple(fill(word, values.__getitem__) for word in words)
    options_end = words.index("--") if "--" in words else len(words)
    for word, filled in zip(words[:options_end], argv, strict=False):
        # Many programs read `@name` as "the contents of this file".
        if word.startswith("{") and filled.startswith(("-", "@")):
            _refuse_as_option(manifest, word)
    return argv


def _refuse_as_option(manifest: Manifest, word: str) -> None:
    for name in placeholders(word):
        arg = manifest.args.get(name)
        if arg and not (arg.allow_leading_dash or arg.allowed or arg.type in ("integer", "number")):
            raise InvalidCallError(f"{name} would be read as an option")


def _request(http: Http, values: Mapping[str, str]) -> dict[str, Any]:
    def filled(template: str, escape: Callable[[str], str]) -> str:
        return fill(template, lambda name: escape(values[name]))

    def percent(value: str) -> str:
        return quote(value, safe="")

    url = filled(http.url, percent)
    if {".", ".."} & set(urlsplit(url).path.split("/")):
        raise InvalidCallError("an argument would move the request to another path")
    headers = {name.lower(): filled(value, str) for name, value in http.headers.items()}
    if not all(value.isascii() and value.isprintable() for value in headers.values()):
        raise InvalidCallError("a header would hold more than one line of ASCII")
    if http.body_template:
        headers.setdefault("content-type", "application/json")
    is_form = "x-www-form-urlencoded" in headers.get("content-type", "")
    body = filled(http.body_template, percent if is_form else lambda value: json.dumps(value)[1:-1])
    return {"url": url, "headers": headers, "body": body}
