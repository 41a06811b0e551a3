"""People and groups as the directory has them, and the answers to a search for one."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

Level = Literal["read", "write"]
Change = Literal["add_member", "remove_member", "create_account", "disable_account", "unlock_account", "reset_password"]


@dataclass(frozen=True)
class Person:
    dn: str
    account: str
    name: str
    mail: str | None = None
    manager: str | None = None
    """A distinguished name."""
    language: str | None = None
    """Two letters, such as `es`."""
    enabled: bool = True
    """False also once the account has expired."""


@dataclass(frozen=True)
class Group:
    dn: str
    name: str
    description: str = ""
    owner: str | None = None
    """The distinguished name of a person, or of another group."""
    mail: str | None = None


Entry = TypeVar("Entry", Person, Group)


@dataclass(frozen=True)
class Found(Generic[Entry]):
    entry: Entry


@dataclass(frozen=True)
class Ambiguous(Generic[Entry]):
    """The words are not enough to be sure. There may be only one candidate."""

    candidates: tuple[Entry, ...]


@dataclass(frozen=True)
class Unknown:
    """Nothing in the directory is like the words."""


Match = Found[Entry] | Ambiguous[Entry] | Unknown


@dataclass(frozen=True)
class Membership:
    direct: bool
    through: tuple[str, ...] = ()
    """The names of the person's other groups that give them this one too."""


@dataclass(frozen=True)
class AccountState:
    enabled: bool
    locked: bool
    must_change: bool
    password_version: str
    """It changes whenever the password does, and means nothing else."""


@dataclass(frozen=True)
class NewAccount:
    account: str
    given_name: str
    surname: str
    reference: str
    """The request that it is made for. It is kept on the entry, to tell this account from a namesake's."""
    manager: str = ""
    department: str = ""
    title: str = ""
