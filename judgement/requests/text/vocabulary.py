"""The word lists, one file for each language in words/, and what each word of a text means by them."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from rapidfuzz.distance import OSA, Hamming

from shared.text.normalize import fold


class Tag(StrEnum):
    """What a word or a phrase can mean. One may have several tags."""

    # What is to be done, or what has happened.
    ADD = auto()
    GIVE = auto()
    TAKE = auto()
    DELETE = auto()
    DISABLE = auto()
    CREATE = auto()
    UNLOCK = auto()
    LOCKED = auto()
    RESET = auto()
    CHANGE = auto()
    FORGOT = auto()
    LEAVER = auto()
    JOINER = auto()
    JOINS = auto()
    STAYS = auto()
    WORK = auto()
    NEW = auto()
    ENTER = auto()
    # What it is done to.
    ACCESS = auto()
    ACCOUNT = auto()
    PASSWORD = auto()
    RESOURCE = auto()
    LICENCE = auto()
    QUALIFIER = auto()
    SERVICE = auto()
    DIRECTORY = auto()
    SYSTEM = auto()
    HARDWARE = auto()
    NETWORK = auto()
    MAIL = auto()
    READ = auto()
    WRITE = auto()
    # What the sentence is doing.
    WANT = auto()
    PLEASE = auto()
    HELP = auto()
    FAULT = auto()
    BEFORE = auto()
    HOW = auto()
    IF = auto()
    HEARSAY = auto()
    DONE = auto()
    WITHDRAWN = auto()
    NEEDLESS = auto()
    NOTICE = auto()
    NOT = auto()
    ALSO = auto()
    INSTEAD = auto()
    TURN = auto()
    ONLY = auto()
    DUTY = auto()
    QUERY = auto()
    EXCEPT = auto()
    LIKE = auto()
    APPROVAL = auto()
    CHAT = auto()
    # Whom it is about.
    ME = auto()
    I = auto()  # noqa: E741
    MY = auto()
    INTRO = auto()
    THEM = auto()
    ROLE = auto()
    BOSS = auto()
    DEPARTMENT = auto()
    JOB = auto()
    PURPOSE = auto()
    # Grammar.
    DET = auto()
    TO = auto()
    FOR = auto()
    OF = auto()
    IN = auto()
    WITH = auto()
    AND = auto()
    OR = auto()
    BUT = auto()
    BECAUSE = auto()
    LINK = auto()
    # When.
    TODAY = auto()
    NOW = auto()
    TOMORROW = auto()
    OVERMORROW = auto()
    YESTERDAY = auto()
    DAY = auto()
    WEEK = auto()
    MONTH = auto()
    MONTH_END = auto()
    NEXT = auto()
    PAST = auto()
    START = auto()
    SINCE = auto()
    UNTIL = auto()
    AFTER = auto()
    DEADLINE = auto()
    WITHIN = auto()
    LASTING = auto()
    LATER = auto()
    TEMPORARY = auto()
    OPEN_ENDED = auto()
    IGNORED = auto()


class Slot(StrEnum):
    """What a field of a form holds."""

    PERSON = auto()
    GROUP = auto()
    LEVEL = auto()
    START = auto()
    LAST_DAY = auto()
    END = auto()
    GIVEN_NAME = auto()
    SURNAME = auto()
    MANAGER = auto()
    DEPARTMENT = auto()
    JOB = auto()
    TITLE = auto()
    REMARK = auto()
    OTHER = auto()


Tags = frozenset[Tag]
VERBS = frozenset(
    {Tag.ADD, Tag.GIVE, Tag.TAKE, Tag.DELETE, Tag.DISABLE, Tag.CREATE, Tag.UNLOCK, Tag.RESET, Tag.CHANGE, Tag.WORK}
)
MEMBERSHIPS = frozenset({Tag.RESOURCE, Tag.LICENCE, Tag.SERVICE})
ELSEWHERE = frozenset({Tag.SYSTEM, Tag.HARDWARE})
THINGS = MEMBERSHIPS | ELSEWHERE | {Tag.ACCESS, Tag.ACCOUNT, Tag.PASSWORD}


class Phrase(NamedTuple):
    words: tuple[str, ...]
    tags: Tags
    is_interrogative: bool = False
    """Only its accent tells it from other words, as with "qué necesito" and "dice que necesito"."""

    def starts(self, words: Sequence[str], at: int) -> bool:
        ahead = words[at : at + len(self.words)]
        return len(ahead) == len(self.words) and all(map(_fits, self.words, ahead))


def _fits(listed: str, word: str) -> bool:
    return word.startswith(listed[:-1]) if listed.endswith("*") else word == listed


def _listed(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


class Language:
    """One file of word lists."""

    def __init__(self, lists: dict[str, Any]) -> None:
        self.day_first: bool = lists["day_first"]
        self.often_misspelt = _listed(fold(lists["often_misspelt"]))
        self._past_tense = re.compile(lists["past_tense"])
        self.job_endings = tuple(end + plural for end in _listed(lists["job_endings"]) for plural in ("", "s", "es"))
        self.months = _numbered(enumerate(lists["months"], start=1))
        self.weekdays = _numbered(enumerate(lists["weekdays"]))
        self.numbers = _numbered((int(number), names) for number, names in lists["numbers"].items())
        self.endings = {Tag(tag): tuple(_listed(endings)) for tag, endings in lists["endings"].items()}
        self.labels = {fold(label): Slot(slot) for slot, labels in lists["labels"].items() for label in _listed(labels)}
        tags: dict[tuple[str, ...], set[Tag]] = defaultdict(set)
        for tag, phrases in lists["words"].items():
            for phrase in _listed(fold(phrases)):
                tags[tuple(phrase.split())].add(Tag(tag))
        interrogatives = {fold(each) for each in _listed(lists["words"].get(Tag.HOW, "")) if not each.isascii()}
        self._by_first_word: dict[str, list[Phrase]] = defaultdict(list)
        for words, meanings in tags.items():
            self._by_first_word[words[0]].append(Phrase(words, frozenset(meanings), " ".join(words) in interrogatives))
        self.knows = lru_cache(maxsize=20_000)(lambda word: self.match([word], 0) is not None)
        self.phrases_from = lru_cache(maxsize=20_000)(self._phrases_from)

    def is_past_tense(self, phrase: str) -> bool:
        return any(map(self._past_tense.fullmatch, phrase.lower().split()))

    def match(self, words: Sequence[str], at: int, *, may_ask: bool = True) -> Phrase | None:
        """The longest phrase that starts at `at`, with the tags of every listed phrase of that length."""
        candidates = [each for each in self.phrases_from(words[at]) if may_ask or not each.is_interrogative]
        found = [each for each in candidates if len(each.words) == 1 or each.starts(words, at)]
        if not found:
            return None
        longest = [each for each in found if len(each.words) == len(found[0].words)]
        return found[0]._replace(tags=frozenset().union(*(each.tags for each in longest)))

    def _phrases_from(self, word: str) -> list[Phrase]:
        keys = [word, *(f"{word[:length]}*" for length in range(3, min(len(word), 20) + 1))]
        found = [phrase for key in keys for phrase in self._by_first_word.get(key, ())]
        return sorted(found, key=lambda phrase: -len(phrase.words))


def _numbered(names: Iterator[tuple[int, str]]) -> dict[str, int]:
    return {name: number for number, listed in names for name in _listed(fold(listed))}


def _load() -> list[Language]:
    paths = sorted(files("judgement.requests.text").joinpath("words").iterdir(), key=lambda path: path.name)
    return [Language(tomllib.loads(path.read_text("utf-8"))) for path in paths if path.name.endswith(".toml")]


LANGUAGES = _load()
LABELS = {label: slot for language in LANGUAGES for label, slot in language.labels.items()}


@lru_cache(maxsize=20_000)
def respelt(word: str) -> str:
    """The listed word that `word` is a slip for, or `word`. Another letter, or another ending, makes another word."""
    if any(language.phrases_from(word) for language in LANGUAGES):
        return word
    for listed in (each for language in LANGUAGES for each in language.often_misspelt if each[0] == word[:1]):
        is_a_slip = len(word) != len(listed) and OSA.distance(word, listed) == 1 and not word.startswith(listed)
        if is_a_slip or (sorted(word) == sorted(listed) and Hamming.distance(word, listed) == 2):
            return listed
    return word


def language_of(words: Sequence[str], otherwise: Language | None = None) -> Language:
    """The language that knows most of `words`. A tie goes to `otherwise`."""

    def known(language: Language) -> tuple[int, bool]:
        return sum(map(language.knows, words)), language is otherwise

    return max(LANGUAGES, key=known)
