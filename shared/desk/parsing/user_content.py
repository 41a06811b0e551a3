"""A detail's `user_content`, parted into the description, the lists of comments, and the rest."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from shared.desk.parsing.comments import is_thread
from shared.desk.parsing.field_map import FieldMap, MappedObject, as_list
from shared.desk.parsing.prose import strings
from shared.text.normalize import fold_name

DEPTH = 8
LABEL_LIMIT, NAME_LIMIT = 40, 200
THREAD_KEY = re.compile("comment|coment|note|nota|messag|mensaj")
INTERNAL_KEY = re.compile("intern|priv")
# The guide's warning, in any wording. "Hay datos sin guardar" under a key called `nota` is somebody's own.
WARNING = re.compile(r"untrusted|no confiable|\bdat(a|os)\b.*\b(nunca|never|no|not)\b.{0,20}instruc", re.I | re.S)
NOTICE_KEY = re.compile("warning|notice|disclaimer|advertencia|aviso|security|seguridad")

KeyPath = tuple[str, ...]


class Text(NamedTuple):
    key: str
    text: str


class Thread(NamedTuple):
    entries: list[Any]
    internal: bool
    """Its key says that these are internal notes."""


def threads(value: Any, fields: FieldMap, path: KeyPath = ()) -> Iterator[tuple[str, Thread]]:
    """Every list within `value` that looks like comments, with its folded key."""
    key = fold_name("".join(path))
    if listed := as_list(value):
        internal = bool(INTERNAL_KEY.search(key))
        if any(is_thread([each], fields) for each in listed[:20]) or (internal and THREAD_KEY.search(key)):
            yield key, Thread(listed, internal)
    elif isinstance(value, dict) and len(path) < DEPTH:
        for name, each in value.items():
            yield from threads(each, fields, (*path, name))


class UserContent:
    def __init__(self, data: Any, fields: FieldMap) -> None:
        self.facts = fields.of(data)
        self._fields = fields

    def requester(self) -> MappedObject:
        """Where to look for the requester. A bare `email` in a form may be anybody's, so by default it is left out."""
        data = self.facts.data
        if self._fields.is_set("requester") or not isinstance(data, dict):
            return self.facts
        return self._fields.of({key: value for key, value in data.items() if fold_name(key) not in ("email", "correo")})

    def described(self) -> list[str]:
        """The strings of the description, if a key holds one."""
        candidates = (list(strings(each, self._fields)) for each in self.facts.values("description"))
        return next((found for found in candidates if any(map(str.strip, found))), [])

    def unknown(self) -> list[Text]:
        """The text that no fact accounts for."""
        facts, requester = self.facts, self.requester()
        names = [each for fact in ("requester", "requester_name") for each in requester.values(fact)]
        known = [
            *facts.values("subject")[:1],
            *facts.values("comments_total"),
            *(each for each in facts.values("comments") if as_list(each) is not None),
            *(each for each in names if len(str(each)) <= NAME_LIMIT),
            *(entry for _, thread in threads(facts.data, self._fields) for entry in thread.entries),
        ]
        described = self.described()
        found = self._texts(facts.data, (), {id(each) for each in known})
        return [each for each in found if each.text.strip() and each.text not in described]

    def _texts(self, value: Any, path: KeyPath, known: Collection[int]) -> Iterator[Text]:
        if id(value) in known or len(path) > DEPTH:
            return
        if isinstance(value, str):
            yield Text(".".join(path), value)
        elif isinstance(value, list):
            for each in value:
                yield from self._texts(each, (*path, "[]"), known)
        elif isinstance(value, dict):
            wrapping = self._wrapping(value)
            for key, each in value.items():
                if id(each) not in wrapping:
                    yield from self._texts(each, (*path, key), known)

    def _wrapping(self, parent: dict[str, Any]) -> set[int]:
        """The labels and warnings that the desk puts on people's text."""
        facts = self._fields.of(parent)
        labels = [each for each in facts.values("label") if len(str(each)) <= LABEL_LIMIT]
        if self._fields.is_set("warning"):
            return set(map(id, [*labels, *facts.values("warning")]))
        notices = [
            *facts.values("warning"),
            *(each for key, each in parent.items() if NOTICE_KEY.search(fold_name(key))),
        ]
        warnings = [each for each in notices if isinstance(each, str) and WARNING.search(each[:1_000])]
        return set(map(id, [*labels, *warnings]))
