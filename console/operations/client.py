"""An operator's client of a running fleet: its store, and its desk and gateway, which load only when they are used."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from shared.case import Case, Row
from shared.errors import FleetError, UnavailableError
from shared.project.gateway_use import has_gateway
from shared.runtime.threads import call_in_background
from shared.settings import Settings, variable
from shared.store import Store, connection, tenancy
from shared.store.address import address

if TYPE_CHECKING:
    from shared.desk.client import Desk
    from shared.gateway.client import Gateway

T = TypeVar("T")
GATEWAY_SECONDS = 2
REFERENCE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,39}")


class UnknownCaseError(FleetError):
    """There is no such case."""


def ask_gateway(call: Callable[[], T]) -> Callable[[], T]:
    """Start the call in the background, and return a function that waits briefly for its result.

    A report must not hang when the gateway does.
    """
    answer = call_in_background(call, "gateway")

    def result() -> T:
        try:
            return answer.result(GATEWAY_SECONDS)
        except TimeoutError:
            raise UnavailableError(f"the gateway did not answer in {GATEWAY_SECONDS} s") from None

    return result


def redis_trouble(settings: Settings, error: Exception) -> str:
    """Say which Redis failed, without its password."""
    place = address(settings).place
    return f"Redis at {place} cannot be used: {connection.cause(error)}. Is the fleet running, and is redis.url right?"


def require_fleet(settings: Settings) -> None:
    """Raise unless a Redis is set. `run` leaves its Redis's address in the folder only while it runs."""
    if not settings.redis.url:
        raise UnavailableError(
            "no fleet is running in this folder. Start it with `kleefleet run`, or go to its project's folder."
            f" For a fleet that runs elsewhere, set redis.url or {variable('redis.url')}."
        )


def reference(typed: str) -> str:
    """A case's Id or number, as people paste it."""
    name = typed.strip().removeprefix("#")
    if not REFERENCE.fullmatch(name):
        raise UnknownCaseError(f"{typed[:40]!r} is not a case's Id or number, such as 240 or 2026-000240")
    return name


class Fleet:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.redis = connection.connect(settings)
        tenancy.check(settings, self.redis)
        self.store = Store(settings, self.redis)

    @cached_property
    def desk(self) -> "Desk":
        from shared.desk.client import Desk

        return Desk(self.settings, self.redis, self.store.alerts)

    @cached_property
    def gateway(self) -> "Gateway | None":
        if not has_gateway(self.settings):
            return None
        from shared.gateway.client import Gateway

        return Gateway(self.settings)

    def known(self, typed: str) -> Row | None:
        """The case as the fleet last saw it. It costs the desk nothing."""
        store, name = self.store, reference(typed)
        if (case_id := store.archive.case_id(name)) is None:
            return None
        found = store.runs.get(case_id) or store.case_states.get(case_id)
        row = found.entry.row if found else store.archive.last_row(case_id)
        return row if row and _is_named(row, name) else None

    def read(self, typed: str, *, whole: bool = True) -> Case:
        """The case as the desk has it now."""
        from shared.desk.errors import CaseNotFoundError, InvalidRequestError
        from shared.store.fleet.rate_limit import Priority

        name = reference(typed)
        try:
            case_id = self.store.archive.case_id(name)
            case = self.desk.case(case_id or name, Priority.POLL, comments=whole)
            if case_id and not _is_named(case, name):  # A restored desk has given the Id to another case.
                return self.desk.case(name, Priority.POLL, comments=whole)
            return case
        except (CaseNotFoundError, InvalidRequestError):
            raise UnknownCaseError(f"the desk has no case {name}, or does not show it to this credential") from None

    def group_names(self) -> dict[int, str]:
        """The desk's groups by Id, from the stored capabilities. Empty if there are none."""
        from shared.desk.capabilities import read_capabilities
        from shared.desk.parsing.field_map import FieldMap

        desk, stored = self.settings.desk, self.store.preflight.capabilities()
        with suppress(FleetError):
            return read_capabilities(stored or {}, FieldMap(desk.fields), desk.per_minute).groups
        return {}

    def row(self, typed: str) -> Row:
        """The case from the fleet's own records, or else from the desk."""
        return self.known(typed) or as_row(self.read(typed, whole=False))


def _is_named(row: Row, name: str) -> bool:
    return name == row.number or (name.isdecimal() and int(name) == row.id)


def as_row(case: Case) -> Row:
    return Row.model_validate(dict(case) | {"subject": case.subject[:200]})
