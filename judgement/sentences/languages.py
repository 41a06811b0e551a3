"""The data files, one for each language: labelled lines, the words that join clauses, and names for things."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import product
from pathlib import Path

from judgement.sentences.roles import Role
from judgement.sentences.spelling import singular, spelling, spelt

DATA = Path(__file__).with_name("data")
RULES, SENSES = "do not touch", "senses"
ANY_THING = "any"
"""The concept of words such as "system", through which any fault may be told."""
MADE_UP = re.compile(r"surret|florp|trink|blem[oiy]|^grund|^sumbo|^fruno")
"""Nonsense in the labelled lines stands for words that no file has, so it must stay unknown."""

_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")

Phrase = tuple[str, ...]


def choices_in(line: str) -> list[list[str]]:
    """The ways to say each part of a line such as `(no|ya no) (carga|abre)`."""
    return [each.split("|") if at % 2 else [each] for at, each in enumerate(_CHOICE.split(line))]


def _wordings(lines: Iterable[str]) -> frozenset[frozenset[str]]:
    return frozenset(frozenset(spelt("".join(parts))) for line in lines for parts in product(*choices_in(line)))


class Language:
    def __init__(self, path: Path) -> None:
        self.name = path.stem
        self.sections: dict[str, list[str]] = {}
        lines: list[str] = []
        text = path.read_text(encoding="utf-8")
        for line in text.splitlines():
            if line.startswith("= "):
                lines = self.sections.setdefault(line[2:].strip(), [])
            elif line.strip() and not line.startswith("#"):
                lines.append(line.strip())
        unworded = (RULES, SENSES, "endings")
        worded = (line for name, each in self.sections.items() if name not in unworded for line in each)
        written = " ".join(line.rpartition(": ")[2] for line in worded)
        self.words = frozenset(word for word in spelt(written) if not MADE_UP.match(word))
        self.articles = frozenset(spelt(", ".join(self.listed("articles"))))
        self.negations = frozenset(spelt(", ".join(self.listed("negations"))))
        self.wholes = frozenset(spelt(", ".join(self.listed("wholes"))))
        self.links = frozenset(spelt(", ".join(self.listed("links"))))

    def listed(self, section: str) -> list[str]:
        return [each.strip() for line in self.sections.get(section, []) for each in line.split(",")]

    def concepts(self, section: str) -> Iterator[tuple[Phrase, str]]:
        """Each phrase of the lines such as `printer: impresora, plotter`, with its concept."""
        for line in self.sections.get(section, []):
            concept, _, phrases = line.partition(":")
            yield from ((tuple(map(singular, spelt(each))), concept) for each in phrases.split(","))

    def senses(self) -> Iterator[tuple[str, str]]:
        """Each word of the lines such as `broken: roto, romp*`, with its sense. The star is kept."""
        for line in self.sections.get(SENSES, []):
            sense, _, words = line.partition(":")
            for word in map(str.strip, words.split(",")):
                # A stem is spelt as the start of a long word, since short words keep their spelling.
                yield (spelling(f"{word[:-1]}axax")[:-4] + "*" if word.endswith("*") else spelling(word)), sense

    @cached_property
    def breaks(self) -> dict[Phrase, bool]:
        """The phrases that start a new clause, and whether each is a part of what that clause says."""
        joints = {tuple(spelt(each)): False for each in self.listed("joints")}
        return joints | {tuple(spelt(each)): True for each in self.listed("openers")}


class Glossary:
    """What all the languages know together. One ticket often mixes them."""

    def __init__(self, languages: list[Language]) -> None:
        self.languages = languages
        self.words = frozenset(singular(word) for each in languages for word in each.words)
        self.small_words = frozenset(
            word for each in languages for word in spelt(", ".join(each.listed("small words")))
        )
        self.endings = tuple(
            sorted(
                {ending for each in languages for ending in each.listed("endings")}, key=lambda each: (-len(each), each)
            )
        )
        self.since = frozenset(word for each in languages for word in spelt(", ".join(each.listed("since"))))
        largest_last = sorted(languages, key=lambda each: len(each.words))
        self.senses = {word: sense for each in largest_last for word, sense in each.senses()}
        self.negations = frozenset(word for each in languages for word in each.negations)
        self.things = {phrase: concept for each in languages for phrase, concept in each.concepts("things")}
        self.thing_concepts = frozenset(self.things.values())
        self.knock_on: dict[str, list[str]] = tomllib.loads((DATA / "knock_on.toml").read_text(encoding="utf-8"))
        self.states = {phrase: concept for each in languages for phrase, concept in each.concepts("states")}
        self.related = {phrase: concept for each in languages for phrase, concept in each.concepts("related")}
        self.first_words = frozenset(phrase[0] for phrase in (*self.things, *self.states, *self.related))

    @cached_property
    def courtesies(self) -> frozenset[frozenset[str]]:
        """The words of each stock phrase. Questions are left out, since "¿todo bien?" greets and "todo bien" tells."""
        lines = (line for each in self.languages for line in each.sections.get(Role.COURTESY, []) if "?" not in line)
        return _wordings(lines)

    @cached_property
    def pleas(self) -> frozenset[frozenset[str]]:
        """The words of each stock way to ask for a fix."""
        return _wordings(line for each in self.languages for line in each.sections.get(Role.FIX, []))

    def language_of(self, words: list[str]) -> Language:
        return max(self.languages, key=lambda each: (sum(word in each.words for word in words), len(each.words)))


@cache
def glossary() -> Glossary:
    return Glossary([Language(path) for path in sorted(DATA.glob("*.txt"))])
