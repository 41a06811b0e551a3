"""Finding entries: identifiers by the server's own indexes, and names by an index that follows the server's changes."""

import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic

from gateway.directory.backend import NAME_ATTRIBUTES, Backend
from gateway.directory.entries import Ambiguous, Entry, Found, Group, Level, Match, Person, Unknown
from gateway.directory.errors import DirectoryDownError
from gateway.directory.names import all_of, equals, is_under, looks_distinguished
from gateway.directory.search.groups import GroupMeaning, bare_name, choose_group, group_meaning
from gateway.directory.search.index import MOST_CANDIDATES, Item, Shortlist, WordIndex
from gateway.directory.search.people import PersonName, choose_person, person_name
from gateway.directory.session import Record

LONGEST_WORDS = 500
FULL_READ_SECONDS = 6 * 3600
"""A full read also catches what the changes do not show, such as a late replica's or a renamed unit's."""
LOCK_SECONDS = 5
_ADDRESS = re.compile(r"[\w.+'%-]+@[\w-]+(?:\.[\w-]+)*")
_LOGIN = re.compile(r"(?:(?P<domain>[\w.-]+)\\)?(?P<account>[\w.'$-]+)")


@dataclass(frozen=True)
class Source(Generic[Item]):
    """Where an index's entries are, and how one becomes an item."""

    base: str
    matching: str
    attributes: Sequence[str]
    item: Callable[[Record], Item]
    read: Callable[[str], Record | None]
    """Reads one entry whole, with those attributes among the rest."""


class LiveIndex(Generic[Item]):
    """An index that asks for the server's changes before each use, and reads its hits again after it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._index: WordIndex[Item] = WordIndex()
        self._changes: dict[str, str] = {}
        """For each server, a filter for what it has changed since it was last read. Each counts in its own way."""
        self._expires = 0.0

    def choose(
        self, backend: Backend, source: Source[Item], choose: Callable[[WordIndex[Item]], Shortlist]
    ) -> tuple[list[Record], bool]:
        """The chosen entries as the server has them now, and whether the choice is sure."""
        if not self._lock.acquire(timeout=LOCK_SECONDS):
            raise DirectoryDownError("the directory's names are still being read", wait=5)
        try:
            self._follow(backend, source)
            fresh: dict[str, Record | None] = {}
            while unread := set((choice := choose(self._index)).names) - fresh.keys():
                fresh |= {dn: source.read(dn) for dn in unread}
                if not [dn for dn in unread if self._correct(source, dn, fresh[dn])]:
                    break
            return _read(fresh.get, choice.names), choice.is_sure
        finally:
            self._lock.release()

    def _follow(self, backend: Backend, source: Source[Item]) -> None:
        session, from_now = backend.session, backend.change_mark()
        if session.url in self._changes and time.monotonic() < self._expires:
            changed = all_of(self._changes[session.url], source.matching)
            for record in session.search(source.base, changed, source.attributes):
                self._index.put(source.item(record))
            self._changes[session.url] = from_now
        else:
            self._index = WordIndex(map(source.item, session.search(source.base, source.matching, source.attributes)))
            self._changes, self._expires = {session.url: from_now}, time.monotonic() + FULL_READ_SECONDS

    def _correct(self, source: Source[Item], dn: str, record: Record | None) -> bool:
        """Takes in an entry that was read again, and says whether the index was wrong about it."""
        item = source.item(record) if record else None
        if item == self._index.get(dn):
            return False
        self._index.drop(dn)
        if item:
            self._index.put(item)
        return True


class Finder:
    def __init__(self) -> None:
        self._people: LiveIndex[PersonName] = LiveIndex()
        self._groups: LiveIndex[GroupMeaning] = LiveIndex()

    def person(self, backend: Backend, words: str) -> Match[Person]:
        """Looks in the whole directory, since a requester or a namesake may be outside the managed unit."""
        records, is_sure = self._person_records(backend, words.strip()) if _is_usable(words) else ([], False)
        return _match([backend.as_person(record) for record in records], is_sure)

    def group(self, backend: Backend, words: str, level: Level | None) -> Match[Group]:
        """Looks in the managed unit. A group elsewhere is found only by its name or address, so as to be refused."""
        records, is_sure = self._group_records(backend, words.strip(), level) if _is_usable(words) else ([], False)
        return _match([backend.as_group(record) for record in records], is_sure)

    def _person_records(self, backend: Backend, words: str) -> tuple[list[Record], bool]:
        if looks_distinguished(words):
            return _read(backend.read_person, [words]), True
        if addresses := set(_ADDRESS.findall(words.lower())):
            return _distinct([each for a in addresses for each in backend.people(backend.has_address(a))]), len(
                addresses
            ) == 1
        login = _LOGIN.fullmatch(words)
        holders = backend.people(equals(backend.account_attribute, login["account"])) if login else []
        if login and login["domain"]:
            return holders, login["domain"].lower() in backend.domain_names()
        if holders and not words.isalpha():
            return holders, True
        named, is_sure = self._people.choose(backend, _people_source(backend), partial(choose_person, words))
        # The account `luis` is not sure while others are called Luis, and `luis.vega` is an account or nothing.
        return _distinct(holders + named), bool(holders) if login else is_sure

    def _group_records(self, backend: Backend, words: str, level: Level | None) -> tuple[list[Record], bool]:
        if looks_distinguished(words):
            return _read(backend.read_group, [words]), True
        if len(addresses := set(_ADDRESS.findall(words.lower()))) == 1:
            return backend.groups(backend.has_address(addresses.pop())), True
        records, is_sure = self._groups.choose(backend, _groups_source(backend), partial(choose_group, words, level))
        named = backend.groups(equals("cn", bare_name(words))) if bare_name(words) else []
        if elsewhere := [group for group in named if not is_under(group.dn, backend.settings.groups)]:
            return [*records, *elsewhere], not records
        return records, is_sure


def _people_source(backend: Backend) -> Source[PersonName]:
    def item(record: Record) -> PersonName:
        account, shown = record.text(backend.account_attribute), record.text("displayName") or record.text("cn")
        return person_name(
            record.dn, account=account, shown=shown, given=record.text("givenName"), surname=record.text("sn")
        )

    attributes = (*NAME_ATTRIBUTES, backend.account_attribute)
    return Source(backend.base, backend.is_person, attributes, item, backend.read_person)


def _groups_source(backend: Backend) -> Source[GroupMeaning]:
    def item(record: Record) -> GroupMeaning:
        return group_meaning(backend.as_group(record))

    unit, attributes = backend.settings.groups or "", ("cn", "description", "mail")
    return Source(unit, backend.is_group, attributes, item, backend.read_group)


def _is_usable(words: str) -> bool:
    return bool(words.strip()) and len(words) <= LONGEST_WORDS


def _read(read: Callable[[str], Record | None], names: Sequence[str]) -> list[Record]:
    return [record for record in map(read, names) if record]


def _distinct(records: list[Record]) -> list[Record]:
    return list({record.dn: record for record in records}.values())


def _match(entries: list[Entry], is_sure: bool) -> Match[Entry]:
    if not entries:
        return Unknown()
    return Found(entries[0]) if is_sure and len(entries) == 1 else Ambiguous(tuple(entries[:MOST_CANDIDATES]))
