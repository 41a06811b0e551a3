"""The entries, and what searching and changing them means."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from enum import IntEnum

from practice.directory.ber import Element

Attributes = dict[str, list[str]]
"""By lower-case name."""


class Code(IntEnum):
    SUCCESS = 0
    NO_SUCH_ATTRIBUTE = 16
    VALUE_EXISTS = 20
    NO_SUCH_OBJECT = 32
    INVALID_CREDENTIALS = 49
    INSUFFICIENT_RIGHTS = 50
    UNWILLING = 53
    ALREADY_EXISTS = 68


class EditKind(IntEnum):
    ADD = 0
    DELETE = 1
    REPLACE = 2


Edit = tuple[EditKind, str, Sequence[str]]
_AND, _OR, _NOT, _EQUALS, _SUBSTRINGS, _AT_LEAST, _PRESENT, _INITIAL = 0xA0, 0xA1, 0xA2, 0xA3, 0xA4, 0xA5, 0x87, 0x80


def matches(condition: Element, entry: Attributes) -> bool:
    """Whether the entry fits a search filter. Of substrings, only a beginning is understood."""
    if condition.tag == _PRESENT:
        return bool(entry.get(condition.text.lower()))
    if condition.tag in (_AND, _OR, _NOT):
        held = [matches(part, entry) for part in condition.parts]
        return {_AND: all(held), _OR: any(held), _NOT: not any(held)}[condition.tag]
    attribute, wanted = condition.parts
    values = [value.lower() for value in entry.get(attribute.text.lower(), [])]
    if condition.tag == _EQUALS:
        return wanted.text.lower() in values
    if condition.tag == _AT_LEAST:
        return any(value >= wanted.text.lower() for value in values)
    if condition.tag == _SUBSTRINGS and [part.tag for part in wanted.parts] == [_INITIAL]:
        return any(value.startswith(wanted.parts[0].text.lower()) for value in values)
    raise ValueError("this filter is not supported")


def timestamp() -> str:
    return f"{datetime.now(UTC):%Y%m%d%H%M%S.%f}Z"


class Tree:
    def __init__(self) -> None:
        self.entries: dict[str, tuple[str, Attributes]] = {}
        """Each entry's name and attributes, by its lower-case name."""

    def values(self, dn: str, attribute: str) -> list[str]:
        return self.entries[dn.lower()][1].get(attribute.lower(), [])

    def add(self, dn: str, attributes: Attributes) -> Code:
        if dn.lower() in self.entries:
            return Code.ALREADY_EXISTS
        self._store(dn, {name.lower(): values for name, values in attributes.items()})
        return Code.SUCCESS

    def modify(self, dn: str, edits: Iterable[Edit]) -> Code:
        """Makes all the edits or none."""
        if dn.lower() not in self.entries:
            return Code.NO_SUCH_OBJECT
        dn, before = self.entries[dn.lower()]
        entry = dict(before)
        for kind, attribute, values in edits:
            if code := _edit(entry, kind, attribute.lower(), values):
                return code
        self._store(dn, entry)
        return Code.SUCCESS

    def set_password(self, dn: str, password: str) -> Code:
        """As under ppolicy, a new password ends a lockout."""
        changed = {
            "userPassword": [password],
            "pwdChangedTime": [timestamp()],
            "pwdAccountLockedTime": [],
            "pwdReset": [],
        }
        return self.modify(dn, [(EditKind.REPLACE, name, values) for name, values in changed.items()])

    def _store(self, dn: str, entry: Attributes) -> None:
        self.entries[dn.lower()] = (dn, entry | {"entrycsn": [f"{timestamp()}#000000#000#000000"]})


def _edit(entry: Attributes, kind: EditKind, attribute: str, values: Sequence[str]) -> Code:
    present = entry.get(attribute, [])
    known, given = {value.lower() for value in present}, {value.lower() for value in values}
    if kind == EditKind.REPLACE:
        entry[attribute] = list(values)
    elif kind == EditKind.ADD:
        if known & given:
            return Code.VALUE_EXISTS
        entry[attribute] = [*present, *values]
    else:
        if not present or given - known:
            return Code.NO_SUCH_ATTRIBUTE
        entry[attribute] = [value for value in present if given and value.lower() not in given]
    return Code.SUCCESS
