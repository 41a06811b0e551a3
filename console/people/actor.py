"""The person behind one request or command, and what they can do at this moment."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import uuid4

from shared.errors import UnavailableError
from shared.gateway.people import Act, Decided, NotAllowedError, Person, Reported, Role

if TYPE_CHECKING:
    from shared.gateway.operator_client import OperatorGateway

ALWAYS_SAFE: tuple[Act, ...] = ("view", "pause")


@dataclass(frozen=True)
class Actor:
    person: Person
    gateway: "OperatorGateway | None"
    """It calls with this person's own token. None in a fleet with no gateway."""
    keep_unsigned: Callable[[Reported], None]
    unchecked: str = ""
    """Why nobody can vouch for this person now. They may then only look and pause."""

    @property
    def name(self) -> str:
        return self.person.name

    @property
    def role(self) -> Role:
        return self.person.role

    def may(self, act: Act) -> bool:
        return self.person.may(act) and (not self.unchecked or act in ALWAYS_SAFE)

    def require(self, act: Act) -> None:
        """Raise NotAllowedError unless the person may. Call it before anything is changed."""
        self.person.require(act)
        if not self.may(act):
            raise NotAllowedError(f"`{act}` is not possible, since {self.unchecked}")

    def sign(self, act: Act, case: str | None = None, detail: str = "", *, key: str = "") -> None:
        """Have the gateway sign a decision that it did not carry out itself. It signs those that it does.

        If it cannot now, the decision is kept, and signed later as one whose maker it could not check.
        """
        if not self.gateway:
            return
        decision = Decided(key=key or uuid4().hex, act=act, case=case, detail=detail[:1000])
        if self.person.proof == "none" or self.unchecked:
            self._keep(decision)
            return
        try:
            self.gateway.sign(decision)
        except UnavailableError:
            self._keep(decision)

    def _keep(self, decision: Decided) -> None:
        self.keep_unsigned(Reported(**dict(decision), said_to_be=self.name, source="unchecked", at=time.time()))
