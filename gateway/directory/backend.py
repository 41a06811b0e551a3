"""What the connector needs of a kind of directory. `active_directory` and `openldap` each give it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from gateway.directory.entries import AccountState, Group, NewAccount, Person
from gateway.directory.names import all_of, is_under, name_key
from gateway.directory.session import Record, Session
from shared.settings.directory import DirectorySettings

NAME_ATTRIBUTES = ("cn", "displayName", "givenName", "sn")


def creation_mark(reference: str) -> str:
    """The description of an account that the fleet made."""
    return f"Created by kleefleet for {reference}"


def new_person_attributes(new: NewAccount) -> dict[str, str | bytes]:
    """Those that both kinds of directory spell alike."""
    names = {"givenName": new.given_name, "sn": new.surname, "displayName": f"{new.given_name} {new.surname}"}
    return {**names, "manager": new.manager, "title": new.title, "description": creation_mark(new.reference)}


class Backend(ABC):
    """A directory of one kind, seen through one session."""

    title: str
    is_person: str
    """A search filter."""
    is_group: str
    account_attribute: str
    owner_attribute: str
    person_attributes: Sequence[str]
    group_attributes: Sequence[str]
    unseen_rights: str
    """What `lacking_rights` cannot find out."""

    def __init__(self, session: Session, settings: DirectorySettings) -> None:
        self.session, self.settings = session, settings
        unit = settings.people or settings.groups or ""
        contexts = session.root.texts("defaultNamingContext") or session.root.texts("namingContexts")
        holders = (each for each in contexts if is_under(unit, each) or name_key(unit) == name_key(each))
        self.base = next(holders, unit)
        """The top of the tree that holds the managed units."""

    def read_person(self, dn: str) -> Record | None:
        return self.session.read(dn, self.person_attributes, self.is_person) if dn else None

    def read_group(self, dn: str) -> Record | None:
        return self.session.read(dn, self.group_attributes, self.is_group) if dn else None

    def people(self, matching: str) -> list[Record]:
        return list(self.session.search(self.base, all_of(self.is_person, matching), self.person_attributes))

    def groups(self, matching: str) -> list[Record]:
        return list(self.session.search(self.base, all_of(self.is_group, matching), self.group_attributes))

    def as_person(self, record: Record) -> Person:
        full_name = f"{record.text('givenName')} {record.text('sn')}" if record.text("givenName") else ""
        return Person(
            dn=record.dn,
            account=record.text(self.account_attribute),
            name=record.text("displayName") or full_name or record.text("cn"),
            mail=record.text("mail") or None,
            manager=record.text("manager") or None,
            language=record.text("preferredLanguage")[:2].lower() or None,
            enabled=self.state(record).enabled and not self.has_expired(record),
        )

    def as_group(self, record: Record) -> Group:
        owner, mail = record.text(self.owner_attribute) or None, record.text("mail") or None
        return Group(record.dn, record.text("cn"), record.text("description"), owner, mail)

    @abstractmethod
    def has_address(self, address: str) -> str:
        """A filter for the person whose address or login this is."""

    @abstractmethod
    def uses_name(self, account: str) -> str:
        """A filter for any entry that a new account of this name would clash with."""

    @abstractmethod
    def domain_names(self) -> set[str]:
        """In lower case, what may stand before the backslash of `DOMAIN\\user`."""

    @abstractmethod
    def change_mark(self) -> str:
        """A filter for the entries that this server changes from now on."""

    @abstractmethod
    def parents(self, record: Record) -> Iterable[Record]:
        """The groups that a person or group is directly in. Raises DirectoryRefusedError if one cannot be read."""

    @abstractmethod
    def member_names(self, group: Record) -> Iterator[str]:
        """The distinguished names of the direct members."""

    @abstractmethod
    def is_privileged(self, record: Record) -> bool:
        """Whether the directory itself marks this very entry as privileged."""

    @abstractmethod
    def state(self, person: Record) -> AccountState: ...

    def has_expired(self, person: Record) -> bool:
        """Whether the account's last day is over. `state` leaves it out, so such an account can still be disabled."""
        return False

    def require_account_states(self) -> None:  # noqa: B027
        """Raises DirectoryRefusedError if this server cannot show a lock, or a password that must be changed."""

    @abstractmethod
    def lacking_rights(self, person: Record | None, group: Record | None) -> list[str]:
        """What the bind account may not do to these two, found out without changing anything."""

    @abstractmethod
    def add_member(self, group: Record, person: Record) -> None: ...

    @abstractmethod
    def remove_member(self, group: Record, person: Record) -> None: ...

    @abstractmethod
    def create(self, new: NewAccount, password: str) -> None: ...

    @abstractmethod
    def disable(self, person: Record) -> None: ...

    @abstractmethod
    def unlock(self, person: Record) -> None: ...

    @abstractmethod
    def set_password(self, person: Record, password: str) -> None:
        """Sets a password that must be changed at the next login, and ends any lockout."""
