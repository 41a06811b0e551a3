"""A proposed call made exact. What policy evaluates and a person approves is what runs, word for word."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import uuid4

from gateway.canonical import digest
from gateway.errors import InvalidCallError
from gateway.secrecy import secret_arguments, without_named_secrets
from gateway.tools.addresses import Scope
from gateway.tools.manifest import Manifest, ToolAction


@dataclass(frozen=True)
class Ceiling:
    """What an agent allows each process of its tools. It can only tighten the manifest's and the gateway's limits."""

    memory_mb: int | None = None
    cpu_cores: float | None = None


@dataclass(frozen=True)
class ToolCall:
    manifest: Manifest
    args: Mapping[str, str]
    changes: bool
    """False for a probe or a read-only tool, whose failure leaves nothing in doubt."""
    scan_id: str
    action: ToolAction = field(repr=False)
    """It may hold secrets."""
    ceiling: Ceiling = Ceiling()

    @property
    def name(self) -> str:
        return self.manifest.tool.name

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        from_environment = [os.environ[variable] for variable in self.manifest.secrets.values()]
        return (*from_environment, *secret_arguments(self.args), *self.action.secrets)

    @property
    def shown_args(self) -> dict[str, str]:
        """The arguments as they may be stored or shown."""
        shown: dict[str, str] = without_named_secrets(self.args)
        return shown

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the arguments and with any edit of the manifest."""
        return digest([self.manifest.contract_hash, self.args])


def prepare(manifest: Manifest, proposed: Any, scope: Scope, *, probe: bool = False) -> ToolCall:
    """Checks the proposed arguments and fills in the manifest. Raises InvalidCallError if they do not fit."""
    args, scan_id = normalise(manifest, proposed, scope), uuid4().hex
    values = {"_scan_id": scan_id, **manifest.defaults}
    values |= {name: value or manifest.defaults.get(name, "") for name, value in args.items()}
    for name, variable in manifest.secrets.items():
        if not os.environ.get(variable):
            raise InvalidCallError(f"{variable} is not set in the gateway's environment")
        values[name] = os.environ[variable]
    changes = not (probe or manifest.tool.read_only)
    return ToolCall(manifest, args, changes, scan_id, manifest.action(values))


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
