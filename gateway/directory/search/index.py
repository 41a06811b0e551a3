"""Entries by their words. Servers cannot be asked for these: OpenLDAP, for one, tells Pérez from Perez."""

from collections.abc import Collection, Iterable
from typing import Generic, NamedTuple, Protocol, TypeVar

from rapidfuzz import process
from rapidfuzz.distance import OSA

MOST_CANDIDATES = 8


class Indexed(Protocol):
    @property
    def dn(self) -> str: ...

    @property
    def words(self) -> Collection[str]: ...


Item = TypeVar("Item", bound=Indexed)


class Shortlist(NamedTuple):
    """The distinguished names that some words may mean, best first."""

    names: tuple[str, ...] = ()
    is_sure: bool = False


def sure_of(item: Indexed) -> Shortlist:
    return Shortlist((item.dn,), is_sure=True)


def in_doubt(items: Iterable[Indexed]) -> Shortlist:
    return Shortlist(tuple(dict.fromkeys(item.dn for item in items))[:MOST_CANDIDATES])


class WordIndex(Generic[Item]):
    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._items: dict[str, Item] = {}
        self._names: dict[str, set[str]] = {}
        for item in items:
            self.put(item)

    def get(self, dn: str) -> Item | None:
        return self._items.get(dn)

    def put(self, item: Item) -> None:
        self.drop(item.dn)
        self._items[item.dn] = item
        for word in item.words:
            self._names.setdefault(word, set()).add(item.dn)

    def drop(self, dn: str) -> None:
        if item := self._items.pop(dn, None):
            for word in item.words:
                self._names[word].discard(dn)

    def with_all(self, words: Iterable[str]) -> list[Item]:
        """The items that have every one of the words, those with the fewest others first."""
        holders = sorted((self._names.get(word, set()) for word in words), key=len)
        items = (self._items[dn] for dn in set.intersection(*holders)) if holders else ()
        return sorted(items, key=lambda item: (len(item.words), item.dn))

    def near(self, words: Collection[str]) -> list[Item]:
        """The items that would fit but for a slip of the keys, or one word too many."""
        if found := self.with_all(map(self._respelt, words)):
            return found
        if len(words) < 2:
            return []
        return [item for left_out in words for item in self.with_all(set(words) - {left_out})]

    def _respelt(self, word: str) -> str:
        if self._names.get(word) or len(word) < 4:
            return word
        # For one slip this is the Damerau-Levenshtein distance, and far quicker.
        closest = process.extractOne(word, self._names.keys(), scorer=OSA.distance, score_cutoff=1)
        return str(closest[0]) if closest else word
