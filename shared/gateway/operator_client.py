"""The gateway's client for one operator: every call bears that operator's own token."""

from copy import copy
from typing import Any, Self

from shared.gateway.approval_waits import ApprovalWait
from shared.gateway.audit import AuditQuery, AuditRecord
from shared.gateway.client import QUICK_SECONDS, Gateway
from shared.gateway.people import Credential, Decided, NewOperator, Person, Reported


class OperatorGateway(Gateway):
    def acting_with(self, token: str) -> Self:
        """A client on the same connections that sends this token, and never the fleet's."""
        client = copy(self)
        client._http, client._tokens, client._either = self._http, {"operator": token}, "operator"
        return client

    def me(self) -> Person:
        return Person.model_validate(self._ask("GET", "me", "operator", patience=QUICK_SECONDS))

    def credentials(self) -> list[Credential]:
        found = self._ask("GET", "operators", "operator", patience=QUICK_SECONDS)
        return [Credential.model_validate(each) for each in found]

    def add_operator(self, operator: NewOperator) -> str:
        """The new token, which nobody can see again."""
        return str(self._ask("POST", "operators", "operator", json=operator.model_dump())["token"])

    def remove_operator(self, name: str) -> None:
        self._ask("POST", "operators/remove", "operator", json={"name": name})

    def confirm_operator(self, name: str) -> None:
        self._ask("POST", "operators/confirm", "operator", json={"name": name})

    def sign_on(self, id_token: str) -> str:
        """A session's token for the person whom the provider's token names. The gateway checks that itself."""
        return str(self._ask("POST", "sessions", "operator", json={"id_token": id_token})["token"])

    def sign_off(self) -> None:
        self._ask("POST", "sessions/end", "operator", patience=QUICK_SECONDS)

    def sign(self, decision: Decided) -> None:
        self._ask("POST", "decisions", "operator", json=decision.model_dump(), patience=QUICK_SECONDS)

    def report(self, decision: Reported) -> None:
        self._ask("POST", "decisions/reported", self._either, json=decision.model_dump(), patience=QUICK_SECONDS)

    def audit(self, query: AuditQuery) -> list[AuditRecord]:
        """Newest first."""
        found: list[Any] = self._ask("GET", "audit", "operator", params=query.model_dump(exclude_defaults=True))
        return [AuditRecord.model_validate(each) for each in found]

    def approval_waits(self, *, open_within: float) -> list[ApprovalWait]:
        """The cases' approvals that could still change at some time in the last so many seconds."""
        found = self._ask("GET", "approvals/waits", self._either, params={"open_within": open_within})
        return [ApprovalWait.model_validate(each) for each in found]
