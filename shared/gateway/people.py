"""Who acts on the fleet, and the one table of what each role may do, for the gateway, the console and the CLI."""

import hashlib
import secrets
from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import Field

from shared.errors import FleetError
from shared.frozen_model import FrozenModel

Role = Literal["viewer", "technician", "approver", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""From the least to the most. Each may do all that those before it may."""

Act = Literal[
    "view",
    "wake",
    "requeue",
    "accept",
    "decline",
    "pick",
    "forget",
    "mark_sent",
    "dismiss",
    "pause",
    "hold",
    "approve",
    "deny",
    "resume",
    "release",
    "trust",
    "reconcile",
    "clear_traits",
    "operators",
]

LEAST_ROLE: dict[Act, Role] = {
    "view": "viewer",  # Every page, the reports and the audit log.
    "wake": "technician",
    "requeue": "technician",
    "accept": "technician",  # A fix on offer. That removes a doubt, and stands for no approval.
    "decline": "technician",
    "pick": "technician",
    "forget": "technician",
    "mark_sent": "technician",
    "dismiss": "technician",
    "pause": "technician",
    "hold": "technician",
    # Stopping is safe, so a technician may. What lets a fix run takes an approver.
    "approve": "approver",
    "deny": "approver",
    "resume": "approver",
    "release": "approver",
    "trust": "approver",
    "reconcile": "approver",
    "clear_traits": "admin",
    "operators": "admin",
}

Proof = Literal["operator_token", "token", "sign_on", "none"]
"""How a person showed who they are. `operator_token` is the one in the settings, which is the first admin's."""

NAME = r"^[^\W_][\w.@+'-]{0,99}$"
TOKEN_PREFIX = "kfo_"


class NotAllowedError(FleetError):
    """The person is known, and may not do this."""


class Person(FrozenModel):
    name: str
    role: Role
    proof: Proof = "token"

    def may(self, act: Act) -> bool:
        return ROLES.index(self.role) >= ROLES.index(LEAST_ROLE[act])

    def require(self, act: Act) -> None:
        if not self.may(act):
            needed = " or ".join(ROLES[ROLES.index(LEAST_ROLE[act]) :])
            raise NotAllowedError(f"{self.name} has the role {self.role}, and `{act}` needs the role {needed}")


FIRST_ADMIN = Person(name="admin", role="admin", proof="operator_token")
UNNAMED = Person(name="unnamed", role="admin", proof="none")
"""Somebody at the command line with no token, who has only what Redis's address gives them."""
FLEET_NAME = "fleet"
RESERVED_NAMES = (FIRST_ADMIN.name, UNNAMED.name, FLEET_NAME)


class NewOperator(FrozenModel):
    name: str = Field(pattern=NAME)
    role: Role


class Credential(FrozenModel):
    """An operator's token, or the session of somebody who signed on, as it is stored."""

    format: Literal[1] = 1
    digest: str
    """The token's SHA-256. A token has 256 random bits, so this gives nothing away."""
    person: Person
    added: float
    added_by: str = ""
    expires: float | None = None
    """Set for a session."""
    suspended: bool = False
    """It came back with a backup, and no admin has confirmed it yet."""

    def works_at(self, now: float) -> bool:
        return not self.suspended and (self.expires is None or now < self.expires)


class Decided(FrozenModel):
    """A decision that takes effect outside the gateway, and is handed to it to be signed."""

    key: str = Field(min_length=1, max_length=200)
    """The same decision under the same key is signed once."""
    act: Act
    case: str | None = Field(None, max_length=100)
    detail: str = Field("", max_length=1000)


class Reported(Decided):
    """A decision whose maker the gateway could not check. Its record says so."""

    format: Literal[1] = 1
    said_to_be: str = Field(max_length=300)
    source: Literal["desk_note", "unchecked"]
    at: float | None = Field(None, ge=0, le=2**33)


def unlisted_act(method: str) -> Act:
    """What a route needs if it names no act: any role may read it, and only an admin may do more."""
    return "view" if method in ("GET", "HEAD") else "operators"


def name_conflict(name: str, credentials: Iterable[Credential]) -> str:
    """Why a new operator cannot have this name, or an empty text."""
    if name.casefold() in RESERVED_NAMES:
        return f"the name {name} is the fleet's own; use the person's"
    if any(each.person.proof == "token" and each.person.name.casefold() == name.casefold() for each in credentials):
        return f"there is already an operator named {name}; for a new token or role, remove them first"
    return ""


def new_token() -> str:
    return TOKEN_PREFIX + secrets.token_urlsafe(32)


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
