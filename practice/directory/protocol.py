"""One client's LDAP conversation: bind, search, add, modify and the password operation."""

from collections.abc import Iterator
from hmac import compare_digest
from typing import NamedTuple

from practice.directory import ber
from practice.directory.ber import Element
from practice.directory.tree import Attributes, Code, EditKind, Tree, matches

BIND, UNBIND, SEARCH, MODIFY, ADD, EXTENDED = 0x60, 0x42, 0x63, 0x66, 0x68, 0x77
SEARCH_ENTRY, SEARCH_DONE = 0x64, 0x65
SET_PASSWORD = "1.3.6.1.4.1.4203.1.11.1"
_WHOSE, _NEW_PASSWORD = 0x80, 0x82


class Write(NamedTuple):
    """A change that a client asked for. A password's value is left out."""

    operation: str
    """`create`, `password`, or `add`, `delete` or `replace` for an attribute."""
    dn: str
    attribute: str = ""
    values: tuple[str, ...] = ()


class LdapSession:
    def __init__(self, tree: Tree, user: str, writes: list[Write], needless_writes: list[Write]) -> None:
        """Only `user` may bind."""
        self._tree, self._user = tree, user
        self._writes, self._needless_writes = writes, needless_writes
        self._is_bound = False

    def answer(self, request: Element) -> Iterator[bytes]:
        if request.tag == SEARCH:
            yield from self._search(request)
            return
        operations = {BIND: self._bind, MODIFY: self._modify, ADD: self._add, EXTENDED: self._set_password}
        if request.tag not in operations:
            raise ValueError("this operation is not supported")
        code = operations[request.tag](request) if self._is_bound or request.tag == BIND else Code.INSUFFICIENT_RIGHTS
        yield _result(request.tag + 1, code)

    def _bind(self, request: Element) -> Code:
        _version, name, password = request.parts
        right = self._tree.values(self._user, "userPassword")[0]
        self._is_bound = name.text.lower() == self._user.lower() and compare_digest(password.body, right.encode())
        return Code.SUCCESS if self._is_bound else Code.INVALID_CREDENTIALS

    def _search(self, request: Element) -> Iterator[bytes]:
        base, scope, *_, condition, wanted = request.parts
        top, names = base.text.lower(), [part.text.lower() for part in wanted.parts]
        if not self._is_bound or top not in self._tree.entries:
            yield _result(SEARCH_DONE, Code.NO_SUCH_OBJECT if self._is_bound else Code.INSUFFICIENT_RIGHTS)
            return
        for key, (dn, entry) in self._tree.entries.items():
            is_in_scope = key == top or (scope.number and key.endswith(f",{top}"))
            if is_in_scope and matches(condition, entry):
                yield _entry(dn, {name: entry[name] for name in names if entry.get(name) and name != "userpassword"})
        yield _result(SEARCH_DONE, Code.SUCCESS)

    def _add(self, request: Element) -> Code:
        dn, attributes = request.parts
        return self._noted(self._tree.add(dn.text, dict(map(_attribute, attributes.parts))), Write("create", dn.text))

    def _modify(self, request: Element) -> Code:
        dn, changes = request.parts
        edits = [(EditKind(change.parts[0].number), *_attribute(change.parts[1])) for change in changes.parts]
        writes = (Write(kind.name.lower(), dn.text, attribute, tuple(values)) for kind, attribute, values in edits)
        return self._noted(self._tree.modify(dn.text, edits), *writes)

    def _set_password(self, request: Element) -> Code:
        name, *value = request.parts
        if name.text != SET_PASSWORD:
            return Code.UNWILLING
        given = {part.tag: part.text for part in value[0].parts[0].parts}
        return self._noted(
            self._tree.set_password(given[_WHOSE], given[_NEW_PASSWORD]), Write("password", given[_WHOSE])
        )

    def _noted(self, code: Code, *writes: Write) -> Code:
        if code == Code.SUCCESS:
            self._writes += writes
        elif code in (Code.VALUE_EXISTS, Code.ALREADY_EXISTS):
            self._needless_writes += writes
        return code


def _attribute(element: Element) -> tuple[str, list[str]]:
    name, values = element.parts
    return name.text, [value.text for value in values.parts]


def _entry(dn: str, attributes: Attributes) -> bytes:
    listed = (
        ber.encode(ber.SEQUENCE, ber.text(name), ber.encode(ber.SET, *map(ber.text, values)))
        for name, values in attributes.items()
    )
    return ber.encode(SEARCH_ENTRY, ber.text(dn), ber.encode(ber.SEQUENCE, *listed))


def _result(tag: int, code: Code) -> bytes:
    return ber.encode(tag, ber.encode(ber.ENUMERATED, bytes([code])), ber.text(""), ber.text(""))
