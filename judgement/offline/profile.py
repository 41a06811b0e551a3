"""What the engine knows of one runbook, all of it from the runbook's own wording and parameters."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from judgement.offline.wording import Concepts, concepts, telling, telling_forms
from judgement.parameters import Mention, mentions
from judgement.sentences.features import PLACE, is_known, outline, phrases_in
from judgement.sentences.languages import glossary
from judgement.sentences.meanings import Array, meanings
from judgement.sentences.reading import Clause, read
from judgement.sentences.roles import STOPS
from judgement.sentences.spelling import singular, spelt
from shared.project.runbook import Param, Runbook

SAME_WORDS = 0.7
FEWEST_SHARED = 2
EVERYDAY = frozenset({"any", "computer"})
"""Any fault may be told through these. A "cuenta de red" or a "computer account" is just the account."""


class Profile:
    def __init__(self, runbook: Runbook) -> None:
        self.runbook, self.name = runbook, runbook.name
        self.acts_on_requester = any(each.bind for each in runbook.params.values())
        self.names_its_target = any(not each.bind for each in runbook.params.values())

    @cached_property
    def _phrases(self) -> list[list[str]]:
        return [spelt(each) for each in (self.runbook.title, *self.runbook.symptoms)]

    @cached_property
    def all_words(self) -> list[str]:
        params = (text for each in self.runbook.params.values() for text in (each.ask, *each.one_of))
        return spelt(" . ".join((self.runbook.title, self.runbook.cause, *self.runbook.symptoms, *params)))

    @cached_property
    def words(self) -> frozenset[str]:
        return telling(self.all_words)

    @cached_property
    def phrase_words(self) -> list[frozenset[str]]:
        """Those of its title, and of each symptom."""
        return [telling(each) for each in self._phrases]

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(word[:5] for word in self.words)

    @cached_property
    def vectors(self) -> Array:
        return meanings(telling_forms(self.all_words))

    @cached_property
    def title_vectors(self) -> Array:
        return meanings(telling_forms(self._phrases[0]))

    @cached_property
    def concepts(self) -> Concepts:
        return concepts(self.all_words)

    @cached_property
    def names(self) -> frozenset[str]:
        """The products that its symptoms name, such as "Moodle"."""
        capitalised = (word for each in self.runbook.symptoms for word in each.split() if word[0].isupper())
        return telling(word for word in spelt(" ".join(capitalised)) if not is_known(word))

    @cached_property
    def choices(self) -> list[str]:
        """The values that its parameters list, as they are spelt."""
        return [" ".join(spelt(value)) for each in self.runbook.params.values() for value in each.one_of]

    @cached_property
    def chief(self) -> frozenset[str]:
        """The concepts and unlisted words that name its thing: the title's, and those of half its symptoms."""
        named = [
            concepts(each).topics | {word for word in telling(each) if not is_known(word)} for each in self._phrases
        ]
        counts = Counter(name for each in named for name in each)
        return named[0] | self.names | {name for name, count in counts.items() if count >= max(2, len(named) / 2)}

    @cached_property
    def explained(self) -> frozenset[str]:
        """The concepts that it names, and the things that fail when its own does."""
        knock_on = glossary().knock_on
        return self.concepts.all.union(EVERYDAY, *(knock_on.get(each, ()) for each in self.chief))

    @cached_property
    def state(self) -> frozenset[str]:
        """The kinds of fault that it names, if its title and half its symptoms agree on one."""
        title, *symptoms = (concepts(each).states for each in self._phrases)
        return (
            self.concepts.states if 2 * sum(bool(title & each) for each in symptoms) >= len(symptoms) else frozenset()
        )

    @cached_property
    def _symptoms(self) -> list[Clause]:
        return [clause for each in self.runbook.symptoms for clause in read(each)]

    def is_symptom(self, clause: Clause) -> bool:
        """Whether `clause` says what a symptom says. For a runbook about toner, "no queda tóner" is the report."""
        said = telling(clause.words) - telling(self._extent(clause))
        alike = (telling(each.words) for each in self._symptoms if each.role is clause.role and each.role not in STOPS)
        return any(each and len(said & each) >= SAME_WORDS * len(said | each) for each in alike)

    def lists(self, text: str) -> bool:
        """Whether `text` is one of its symptoms, word for word."""
        return spelt(text) in self._phrases[1:]

    def has_the_words_of(self, clause: Clause) -> bool:
        """Whether `clause` keeps to its wording, but for idle words and those of the same sense."""
        said = telling_forms(clause.words)
        others = [word for word in said if singular(word)[:5] not in self.stems]
        idle = set(glossary().small_words)
        for start, end, concept in phrases_in(clause.words, glossary().things):
            if concept in EVERYDAY:
                idle.update(clause.words[start:end])
        if not self.acts_on_requester:
            idle |= clause.language.wholes | self._extent(clause)
        adds_nothing = all(word in idle or outline(word) in self._senses for word in others)
        return adds_nothing and len(said) - len(others) >= FEWEST_SHARED

    def _extent(self, clause: Clause) -> set[str]:
        """The words of a phrase such as "en toda la planta". Without "en" or "toda", a place may narrow the fault."""
        if self.acts_on_requester:  # A site that is down for everybody is one fault. Locked accounts are many.
            return set()
        words = [word for word in clause.words if word not in clause.language.articles]
        for link, whole, place in zip(words, words[1:], words[2:], strict=False):
            if link in glossary().small_words and whole in clause.language.wholes and outline(place) == PLACE:
                return {whole, place}
        return set()

    @cached_property
    def _senses(self) -> frozenset[str]:
        return frozenset(each for each in map(outline, self.all_words) if each.isupper())

    def has_code_among(self, codes: Iterable[str]) -> bool:
        return any(pattern.fullmatch(code) for code in codes for pattern in self._patterns)

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        written = (each.pattern.pattern for each in self.runbook.params.values() if each.pattern)
        return [re.compile(each, re.IGNORECASE) for each in written]

    def values(self, param: Param, text: str) -> list[Mention]:
        """The values of `param` in `text`. A bare word or number counts only after its label, or as a whole answer."""
        return [each for each in mentions(param, text) if param.one_of or each.is_code or self._is_meant(each, text)]

    def _is_meant(self, mention: Mention, text: str) -> bool:
        if text.strip(" .\n") == text[mention.start : mention.end]:
            return True
        if mention.value.isalpha() and is_known(spelt(mention.value)[0]):
            return False
        before = spelt(text[max(0, mention.start - 40) : mention.start])
        label = before[-4:] if mention.value.isdigit() else before[-1:]
        is_its_word = any(word.startswith(each) for each in telling(label[-1:]) for word in self.words)  # Or "ext".
        return is_its_word or bool(concepts(label).things & self.concepts.things)
