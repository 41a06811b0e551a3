"""Finding out whose a token is, and adding and removing operators, with a gateway or without one."""

import time
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from console.people.actor import Actor
from shared.errors import FleetError, SetupError, UnavailableError
from shared.gateway.people import (
    FIRST_ADMIN,
    UNNAMED,
    Credential,
    NewOperator,
    Person,
    name_conflict,
    new_token,
    token_digest,
)
from shared.project.gateway_use import has_gateway
from shared.settings import Settings, variable
from shared.store import connection
from shared.store.connection import StoreError
from shared.store.fleet.roster import Roster

if TYPE_CHECKING:
    from shared.gateway.operator_client import OperatorGateway

GATEWAY_DOWN = "the gateway does not answer, so nobody can check who you are; until it does you can look and pause"


class UnknownTokenError(SetupError):
    """The token is nobody's: it is wrong, or its operator was removed."""


class People:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.gateway: OperatorGateway | None = None
        """It calls with the tokens in the settings."""
        if has_gateway(settings):
            from shared.gateway import operator_client  # Its HTTP library is slow to import.

            self.gateway = operator_client.OperatorGateway(settings)

    @cached_property
    def roster(self) -> Roster:
        if not self._settings.redis.url:
            raise UnavailableError(f"no fleet is running in this folder, and {variable('redis.url')} is not set")
        return Roster(connection.connect(self._settings))

    def identify(self, token: str) -> Actor:
        """Whose token this is. The gateway is asked each time, so that a removal holds at once."""
        if not self.gateway:
            return self._actor(self._listed(token), token)
        from shared.gateway.client import TokenRefusedError

        try:
            return self._actor(self.gateway.acting_with(token).me(), token)
        except TokenRefusedError as refusal:
            self._drop_copy(token)
            raise UnknownTokenError(str(refusal)) from None
        except UnavailableError as outage:
            try:
                return self._actor(self._listed(token), token, GATEWAY_DOWN)
            except (UnknownTokenError, StoreError):
                raise outage from None

    def first_admin(self, token: str) -> Actor:
        """The holder of the operator token. The gateway still checks it at each call."""
        return self._actor(FIRST_ADMIN, token)

    def unnamed(self) -> Actor:
        """Somebody with no token. Once the fleet has named operators, they may only look and pause."""
        has_names = True
        with suppress(StoreError, UnavailableError):  # With no Redis to ask, the gateway can still be paused.
            has_names = bool(self._settings.oidc.issuer or self.roster.credentials())
        why = f"nothing says who you are; set {variable('operator.token')} to your own token" if has_names else ""
        return Actor(UNNAMED, self.gateway, lambda decision: self.roster.keep_unsigned(decision), why)

    def credentials(self, actor: Actor) -> list[Credential]:
        actor.require("operators")
        if actor.gateway:
            return actor.gateway.credentials()
        return [each for each in self.roster.credentials() if each.works_at(time.time())]

    def add(self, actor: Actor, operator: NewOperator) -> str:
        """The new operator's token."""
        actor.require("operators")
        if actor.gateway:
            token = actor.gateway.add_operator(operator)
        elif conflict := name_conflict(operator.name, self.credentials(actor)):
            raise FleetError(conflict)
        else:
            token = new_token()
        self._list(token, Person(name=operator.name, role=operator.role), added_by=actor.name)
        return token

    def remove(self, actor: Actor, name: str) -> None:
        """End the operator's token, and every session of a person of that name."""
        actor.require("operators")
        if not actor.gateway and not self._named(name):
            raise FleetError(f"there is no operator named {name!r}")
        if actor.gateway:
            actor.gateway.remove_operator(name)
        with self._copying():
            self.roster.remove(*self._named(name))

    def confirm(self, actor: Actor, name: str) -> None:
        actor.require("operators")
        if not actor.gateway:
            raise FleetError("this project has no gateway, so no restore has suspended anybody")
        actor.gateway.confirm_operator(name)

    def hand_over_unsigned(self) -> None:
        """Have the gateway sign the decisions that it could not be told of when they were made."""
        if self.gateway:
            self.roster.hand_over(self.gateway.report)

    def begin_session(self, person: Person, id_token: str) -> str:
        """A token for somebody whom the provider has named. One made while the gateway is down ends when it is back."""
        token = new_token()
        if self.gateway:
            with suppress(UnavailableError):
                token = self.gateway.sign_on(id_token)
        self._list(token, person, expires=time.time() + self._settings.console.session_hours * 3600)
        return token

    def end_session(self, token: str) -> None:
        self._drop_copy(token)
        if self.gateway:
            with suppress(FleetError):  # The browser forgets it in any case, and it expires.
                self.gateway.acting_with(token).sign_off()

    def refresh_copy(self) -> None:
        """Bring Redis's list into line with the gateway's, or with no gateway drop the sessions that are over."""
        if self.gateway:
            self.roster.replace(self.gateway.credentials)
        else:
            self.roster.remove(*(each.digest for each in self.roster.credentials() if not each.works_at(time.time())))

    def _actor(self, person: Person, token: str, unchecked: str = "") -> Actor:
        gateway = self.gateway.acting_with(token) if self.gateway else None
        return Actor(person, gateway, lambda decision: self.roster.keep_unsigned(decision), unchecked)

    def _listed(self, token: str) -> Person:
        found = self.roster.find(token_digest(token))
        if not found or not found.works_at(time.time()):
            raise UnknownTokenError(f"{variable('operator.token')} is no operator's token; it may have been removed")
        return found.person

    def _named(self, name: str) -> list[str]:
        return [each.digest for each in self.roster.credentials() if each.person.name.casefold() == name.casefold()]

    def _list(self, token: str, person: Person, *, added_by: str = "", expires: float | None = None) -> None:
        with self._copying():
            self.roster.add(
                Credential(
                    digest=token_digest(token), person=person, added=time.time(), added_by=added_by, expires=expires
                )
            )

    def _drop_copy(self, token: str) -> None:
        with self._copying():
            self.roster.remove(token_digest(token))

    def _copying(self) -> AbstractContextManager[None]:
        """A mere copy may fail to be written, since the console makes it anew every few seconds."""
        return suppress(StoreError, UnavailableError) if self.gateway else nullcontext()
