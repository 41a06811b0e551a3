"""The lines and cases from which the linear classifiers learn, as the clause network takes them."""

import re
from collections.abc import Iterator
from random import Random

from judgement.sentences.cases import case_lines
from judgement.sentences.languages import MADE_UP, Language, glossary
from judgement.sentences.reading import Clause, read
from judgement.sentences.roles import OBJECTIONS, Role
from judgement.sentences.spelling import WORD, spelling
from judgement.sentences.training import variants
from training.tickets import roles_of, unmarked

Roles = tuple[Role, ...]
"""A clause has one of these."""
Line = list[tuple[Clause, Roles]]
HARMLESS: Roles = (Role.CONTEXT,)
REPORT: Roles = (Role.FAULT,)
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!]) (?![^[{]*[]}])")


def labelled_lines() -> list[Line]:
    """Natural sentences come twice, since they count for more than those made by pattern."""
    random, found = Random(0), list[Line]()
    for language in glossary().languages:
        found += [*_by_pattern(language, random), *list(_natural(language)) * 2]
    return [each for each in found if each]


def _by_pattern(language: Language, random: Random) -> Iterator[Line]:
    for role in Role:
        for line in language.sections.get(role, []):
            for text in variants(line, random):
                yield [(each, _labels(role)) for each in read(_with_fresh_nonsense(text, random))]


def _natural(language: Language) -> Iterator[Line]:
    for line in case_lines(language):
        for sentence in _BETWEEN_SENTENCES.split(line):
            clauses = read(unmarked(sentence))
            yield [(clause, (role,)) for clause, role in zip(clauses, roles_of(clauses, sentence), strict=True)]


def _labels(role: Role) -> Roles:
    if role in (Role.FIX, Role.UNABLE):  # "Desbloquéenme" reports a fault, and "¿me ayudan?" does not.
        return (*HARMLESS, *REPORT)
    return (role,) if role is Role.FAULT or role in OBJECTIONS else HARMLESS


def _with_fresh_nonsense(text: str, random: Random) -> str:
    """Nonsense stands for words that were never seen, so none may be seen twice."""

    def made_up() -> str:
        return "".join(random.choice(letters) for letters in ("bdfgklmnprst", "aeiou") * 4)

    return WORD.sub(lambda word: made_up() if MADE_UP.match(spelling(word[0])) else word[0], text)
