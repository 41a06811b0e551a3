"""From words to terms, so that "no imprime", "NO INPRIME" and "won't print" read alike."""

import itertools
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from shared.text import normalize

_WRITTEN, _LISTS = (
    tomllib.loads(files("judgement.offline.rules").joinpath(name).read_text(encoding="utf-8"))
    for name in ("lexicon.toml", "everyday.toml")
)
_EVERYDAY = {
    word + ending: name for name, words in _LISTS.items() for word in words.split() for ending in ("", "s", "es")
}
BUSINESS = frozenset(word for word, name in _EVERYDAY.items() if name == "business")
IMPLIES: dict[str, str] = _WRITTEN["implies"]
SERVES = {thing: frozenset(faults.split()) for thing, faults in _WRITTEN["serves"].items()}
IDIOMS = {name: re.compile(rf"(?<!\S)(?:{idiom})(?!\S)") for name, idiom in _WRITTEN["idiom"].items()}
KIN = {thing: frozenset(things.split()) for thing, things in _WRITTEN["kin"].items()}

_SOUNDS_ALIKE = [("n(?=[pb])", "m"), ("v", "b"), ("cc|cs|x|z|c(?=[ei])", "s"), ("qu|k", "c"), ("ll", "y"), ("h", "")]
_VERB_ENDING = re.compile(r"(ndo|ing|[aei]r(se|l[oa]s?)?|[ae]n)$")
_GUESSED = "tried", "guessed"
"""A past form made by rule. Any listed word outranks it: "bloqueada" is a fault, not something tried."""


class Term(NamedTuple):
    kind: str
    """A list of `[grammar]`; or thing, action or state; or value, number or word."""
    key: str
    """What it means: the same for synonyms, and the stem for a word that the lexicon lacks."""
    text: str


@dataclass
class _Node:
    after: dict[str, "_Node"] = field(default_factory=dict)
    meaning: tuple[str, str] | None = None


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The shared stem, but of a gerund's root: the stemmer leaves short verbs' gerunds whole."""
    return normalize.stem(re.sub(r"(?<=\w{3})(?:(a)|i(e))ndo$", r"\1\2", word))


@cache
def _everyday_stems() -> frozenset[str]:
    return frozenset(map(stem, _LISTS["verbs"].split()))


def is_everyday(word: str) -> bool:
    """Such as "tesorería", "reunión" or "9am"."""
    return word in _EVERYDAY or stem(word) in _everyday_stems() or bool(re.fullmatch(r"\d+[a-z]{1,3}\d*", word))


def _conjugated(verb: str) -> tuple[list[str], list[str]]:
    """A regular -ar verb's requests ("cambiarla", "cambien") and past forms ("cambié")."""
    root = verb.removesuffix("ar")
    soft = re.sub("z$", "c", re.sub("c$", "qu", re.sub("g$", "gu", root)))
    pronouns = ("", "me", "nos", "lo", "la", "le", "los", "las", "melo", "mela")
    requests = [form + pronoun for form in (verb, soft + "en", soft + "eis") for pronoun in pronouns]
    requests += [
        root + "ad",
        root + "an",
        root + "aran",
        *(form + each for form in (root + "a", soft + "e") for each in pronouns[1:]),
    ]
    return requests, [soft + "e", *(root + ending for ending in ("o", "amos", "aron", "ado", "ada", "ando"))]


def _entries() -> Iterator[tuple[str, str, str]]:
    """Phrase, kind and key. Conjugated forms come last, so that a listed word keeps its meaning."""
    conjugated = []
    for table in ("grammar", "thing", "action", "state"):
        for key, listed in _WRITTEN[table].items():
            kind = key if table == "grammar" else table
            for entry in map(str.strip, listed.split(",")):
                if entry.endswith("+"):
                    requests, past = _conjugated(entry[:-1])
                    conjugated += [(each, kind, key) for each in requests] + [(each, *_GUESSED) for each in past]
                else:
                    yield entry, kind, key
    yield from conjugated


@cache
def _trie() -> _Node:
    root = _Node()
    for entry, kind, key in _entries():
        slots = [[*slot.rstrip("?").split("|"), *[""] * slot.endswith("?")] for slot in entry.split()]
        for words in itertools.product(*slots):
            node = root
            for word in filter(None, words):
                node = node.after.setdefault(word, _Node())
            node.meaning = node.meaning or (kind, key)
    return root


@cache
def _action_stems() -> dict[str, str]:
    """For the forms of a verb that the lexicon does not list."""
    return {
        stem(entry): key for entry, kind, key in _entries() if kind == "action" and entry.isalpha() and len(entry) > 4
    }


def _steps(node: _Node, word: str) -> list[_Node]:
    """The exact word first, then ever shorter prefixes."""
    if not node.after:
        return []
    edges = [word, *(word[:length] + "*" for length in range(min(len(word), 14), 2, -1))]
    return [node.after[edge] for edge in edges if edge in node.after]


@lru_cache(maxsize=20_000)
def _first_steps(word: str) -> list[_Node]:
    return _steps(_trie(), word)


def _longest(words: list[str], start: int) -> tuple[int, Term]:
    word = words[start]
    if word.isdigit():
        best = 1, Term("number", word, word)
    else:
        best = 1, Term("filler" if len(word) < 2 or word.endswith(("mente", "ly")) else "word", stem(word), word)
    if _VERB_ENDING.search(word) and stem(word) in _action_stems():
        best = 1, Term("action", _action_stems()[stem(word)], word)
    nodes, end = _first_steps(word), start + 1
    while nodes:
        if meanings := [node.meaning for node in nodes if node.meaning]:
            best = end - start, Term(*min(meanings, key=_GUESSED.__eq__), " ".join(words[start:end]))
        nodes = [step for node in nodes for step in _steps(node, words[end])] if end < len(words) else []
        end += 1
    return best


def terms(words: list[str]) -> list[Term]:
    """A word that starts with `$` stands for a parameter's value."""
    found, at = [], 0
    while at < len(words):
        length, term = (1, Term("value", words[at], words[at])) if words[at][0] == "$" else _longest(words, at)
        found.append(term)
        at += length
    return found


def _sound(word: str) -> str:
    for letters, sound in _SOUNDS_ALIKE:
        word = re.sub(letters, sound, word)
    return re.sub(r"(.)\1+", r"\1", word)


class Speller:
    """Corrects slips in the words that matter: the lexicon's commonest, and those of the operator's runbooks."""

    def __init__(self, runbook_words: Iterable[str] = ()) -> None:
        self._targets = sorted(
            {*_WRITTEN["often_misspelt"].split(), *(word for word in runbook_words if len(word) > 3)}
        )
        self._stems = set(map(stem, self._targets))
        self._by_sound = {_sound(word): word for word in self._targets}
        self.correct = lru_cache(maxsize=20_000)(self._correct)

    def _correct(self, word: str) -> str:
        if word in _WRITTEN["spelling"]:
            return str(_WRITTEN["spelling"][word])
        if not word.isalpha() or len(word) < 4 or _first_steps(word) or word in _EVERYDAY or stem(word) in self._stems:
            return word
        if alike := self._by_sound.get(_sound(word)):
            return alike
        slips = 2 if len(word) > 9 else 1 if len(word) > 4 else 0
        near = process.extractOne(word, self._targets, scorer=OSA.distance, score_cutoff=slips)
        return near[0] if near and len(near[0]) > 5 and near[0][0] == word[0] else word
