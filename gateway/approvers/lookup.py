"""Reading the directory from the event loop, for one request. A directory that is down raises UnavailableError."""

import asyncio
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from gateway.approvers.rules import Relations
from gateway.directory.entries import Ambiguous, Change, Found, Group, Level, Person, Unknown
from shared.gateway.schemas import DirectoryEntry

if TYPE_CHECKING:
    from gateway.directory.connector import Directory

MOST_MANAGERS = 5
LEVELS: dict[str, Level] = {"read": "read", "write": "write"}
Answer = TypeVar("Answer")


def entry_of(found: Person | Group) -> DirectoryEntry:
    if isinstance(found, Person):
        return DirectoryEntry(dn=found.dn, name=found.name, account=found.account, mail=found.mail or "")
    return DirectoryEntry(dn=found.dn, name=found.name, mail=found.mail or "", description=found.description)


class Lookup:
    """It keeps its answers, since the parts of a list ask about the same people. Make a new one for each request."""

    def __init__(self, directory: "Directory", staff_approvers: str | None) -> None:
        self._directory, self._staff = directory, staff_approvers
        self._answers: dict[Hashable, Any] = {}

    async def check(self) -> None:
        """Asks the directory one small question."""
        await self.person(self._directory.settings.people)

    async def find_person(self, words: str) -> Found[Person] | Ambiguous[Person] | Unknown:
        return await self._ask(self._directory.find_person, words)

    async def find_group(self, words: str, level: str) -> Found[Group] | Ambiguous[Group] | Unknown:
        return await self._ask(self._directory.find_group, words, LEVELS.get(level))

    async def people_like(self, words: str) -> tuple[Person, ...]:
        match await self.find_person(words):
            case Found(entry):
                return (entry,)
            case Ambiguous(candidates):
                return candidates
        return ()

    async def account(self, account: str) -> Person | None:
        """The holder of exactly this account, and never somebody whose name is like it."""
        people = await self.people_like(account)
        return next((each for each in people if each.account.casefold() == account.casefold()), None)

    async def person(self, dn: str | None) -> Person | None:
        return await self._ask(self._directory.person, dn) if dn else None

    async def group(self, dn: str | None) -> Group | None:
        return await self._ask(self._directory.group, dn) if dn else None

    async def why_untouchable(self, entry: Person | Group, change: Change | None, language: str) -> str | None:
        return await self._ask(self._directory.may_touch, entry, change, language)

    async def owns_groups(self, group: Group) -> bool:
        return await self._ask(self._directory.owns_groups, group.dn)

    async def free_account(self, given_name: str, surname: str, reference: str) -> str:
        return await self._ask(self._directory.free_account, given_name, surname, reference)

    async def relations(
        self, stages: Iterable[str], person: Person | None, manager: str | None, group: Group | None
    ) -> Relations:
        members = {stage: await self._members(stage, group) for stage in stages}
        return Relations(person, await self._managers(manager), members)

    async def sponsored(self, relations: Relations, sponsor: Person) -> Relations:
        return replace(relations, sponsor=sponsor, sponsors_managers=await self._managers(sponsor.manager))

    async def _managers(self, dn: str | None) -> tuple[Person, ...]:
        chain: list[Person] = []
        while len(chain) < MOST_MANAGERS and (manager := await self.person(dn)) and manager not in chain:
            chain.append(manager)
            dn = manager.manager
        return tuple(chain)

    async def _members(self, stage: str, group: Group | None) -> list[Person]:
        kind, _, name = (each.strip() for each in stage.partition(":"))
        if kind == "person":
            person = await self.account(name)
            return [person] if person else []
        dn = {"owner": group.owner if group else None, "staff": self._staff, "group": name}.get(kind)
        return await self._ask(self._directory.members, dn) if dn else []

    async def _ask(self, question: Callable[..., Answer], *arguments: Hashable) -> Answer:
        key = (question, arguments)
        if key not in self._answers:
            self._answers[key] = await asyncio.to_thread(question, *arguments)
        return cast(Answer, self._answers[key])
