"""The directory as the rest of the gateway uses it.

Every method blocks, and may be called from any thread. Each can raise DirectoryDownError or DirectoryRefusedError, and
a change can raise AnswerLostError. A change checks the guards itself, on the connection that it then writes through.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from gateway.directory import accounts
from gateway.directory.active_directory import CAPABILITY, ActiveDirectory
from gateway.directory.backend import Backend
from gateway.directory.entries import AccountState, Change, Group, Level, Match, Membership, NewAccount, Person
from gateway.directory.errors import DirectoryRefusedError
from gateway.directory.guards import Guards
from gateway.directory.names import name_key
from gateway.directory.nesting import Ancestry, owns_groups, people_in
from gateway.directory.openldap import OpenLdap
from gateway.directory.search.finder import Finder
from gateway.directory.servers import Servers
from gateway.directory.session import Record, Session
from shared.locales.explanations import error_text
from shared.settings import missing
from shared.settings.directory import DirectorySettings

Result = TypeVar("Result")


class Directory:
    def __init__(self, settings: DirectorySettings, approver_groups: Sequence[str] = ()) -> None:
        """`approver_groups` are those that runbooks name, which are protected as `staff_approvers` is."""
        if not settings.url:
            raise missing("directory.url", "requests are fulfilled in a directory")
        if not settings.people:
            raise missing("directory.people", "the fleet changes only the accounts under it")
        if not settings.groups:
            raise missing("directory.groups", "the fleet changes only the groups under it")
        self.settings, self.approver_groups = settings, tuple(approver_groups)
        self.servers, self._finder = Servers(settings), Finder()

    def backend(self, session: Session) -> Backend:
        is_active_directory = CAPABILITY in session.root.texts("supportedCapabilities")
        return (ActiveDirectory if is_active_directory else OpenLdap)(session, self.settings)

    def close(self) -> None:
        self.servers.close()

    def find_person(self, words: str) -> Match[Person]:
        return self._run(lambda backend: self._finder.person(backend, words))

    def find_group(self, words: str, level: Level | None = None) -> Match[Group]:
        return self._run(lambda backend: self._finder.group(backend, words, level))

    def person(self, dn: str) -> Person | None:
        return self._run(lambda backend: backend.as_person(found) if (found := backend.read_person(dn)) else None)

    def group(self, dn: str) -> Group | None:
        return self._run(lambda backend: backend.as_group(found) if (found := backend.read_group(dn)) else None)

    def members(self, dn: str) -> list[Person]:
        """The enabled people in a group, at any depth. A person's own name gives that person."""
        return self._run(lambda backend: people_in(backend, dn))

    def owns_groups(self, dn: str) -> bool:
        """Whether joining this group makes one an owner of a managed group."""
        return self._run(lambda backend: owns_groups(backend, _existing(backend.read_group(dn), dn)))

    def may_touch(self, entry: Person | Group, change: Change | None = None, language: str = "en") -> str | None:
        """The reason why the fleet may not change the entry, or None if it may."""

        def refusal(backend: Backend) -> str | None:
            try:
                if isinstance(entry, Person):
                    self._guards(backend).person(entry.dn, change)
                else:
                    self._guards(backend).group(entry.dn)
            except DirectoryRefusedError as error:
                return error_text(error, language)
            return None

        return self._run(refusal)

    def free_account(self, given_name: str, surname: str, reference: str) -> str:
        """A name for a joiner's account. It stays the same once the account has been made for this `reference`."""
        return self._run(lambda backend: accounts.free_account(backend, given_name, surname, reference))

    def membership(self, person: str, group: str) -> Membership:
        def read(backend: Backend) -> Membership:
            found = _existing(backend.read_group(group), group)
            return Ancestry(backend, _existing(backend.read_person(person), person)).membership(found.dn)

        return self._run(read, about=person)

    def account_state(self, person: str) -> AccountState:
        def read(backend: Backend) -> AccountState:
            backend.require_account_states()
            return backend.state(_existing(backend.read_person(person), person))

        return self._run(read, about=person)

    def creation(self, account: str, reference: str) -> accounts.Creation:
        return self._run(lambda backend: accounts.creation(backend, account, reference)[0], about=account)

    def add_member(self, person: str, group: str, deadline: float = math.inf) -> None:
        def write(backend: Backend) -> None:
            guards = self._guards(backend)
            backend.add_member(guards.group(group), guards.person(person, "add_member"))

        self._run(write, about=person, deadline=deadline)

    def remove_member(self, person: str, group: str, deadline: float = math.inf) -> None:
        def write(backend: Backend) -> None:
            guards = self._guards(backend)
            holder, member = guards.group(group), guards.person(person, "remove_member")
            if name_key(holder.dn) in {name_key(parent.dn) for parent in backend.parents(member)}:
                backend.remove_member(holder, member)

        self._run(write, about=person, deadline=deadline)

    def create_account(self, new: NewAccount, password: str, deadline: float = math.inf) -> None:
        def write(backend: Backend) -> None:
            accounts.check_new(backend, new)
            progress, person = accounts.creation(backend, new.account, new.reference)
            if progress == "missing":
                backend.create(new, password)
            elif person and progress in ("incomplete", "created"):
                # The password that is kept for delivery must be the one that opens the account.
                backend.set_password(self._guards(backend).person(person.dn, "reset_password"), password)
            else:
                raise DirectoryRefusedError(f"the account {new.account} is already in use")

        self._run(write, about=new.account, deadline=deadline)

    def disable_account(self, person: str, deadline: float = math.inf) -> None:
        def write(backend: Backend) -> None:
            backend.disable(self._guards(backend).person(person, "disable_account"))

        self._run(write, about=person, deadline=deadline)

    def unlock_account(self, person: str, deadline: float = math.inf) -> None:
        def write(backend: Backend) -> None:
            account = self._guards(backend).person(person, "unlock_account")
            if backend.state(account).locked:
                backend.unlock(account)

        self._run(write, about=person, deadline=deadline)

    def reset_password(self, person: str, password: str, deadline: float = math.inf) -> None:
        def write(backend: Backend) -> None:
            backend.set_password(self._guards(backend).person(person, "reset_password"), password)

        self._run(write, about=person, deadline=deadline)

    def _guards(self, backend: Backend) -> Guards:
        return Guards(backend, self.approver_groups)

    def _run(self, work: Callable[[Backend], Result], *, about: str = "", deadline: float = math.inf) -> Result:
        subject = ",".join(name_key(about))
        return self.servers.run(lambda session: work(self.backend(session)), about=subject, deadline=deadline)


def _existing(record: Record | None, dn: str) -> Record:
    if not record:
        raise DirectoryRefusedError(f"{dn} is not in the directory")
    return record
