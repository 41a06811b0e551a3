"""Finding a runbook's parameters in what a requester wrote. Both engines take their values from here alone."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shared.project.runbook import Param, Runbook
from shared.text.normalize import fold
from shared.verdict import Question

_TOKEN = re.compile(r"[a-z0-9](?:[\w.@/\\:+-]*[a-z0-9])?", re.IGNORECASE)
_PIECE = re.compile(r"[a-z]+|\d+", re.IGNORECASE)
_GAP = re.compile(r"[ _.#:-]{0,3}| (?:n[o°º]?|num|nro|numero)\.? ?", re.IGNORECASE)
_DASHES = str.maketrans("‐‑‒–—−", "------")


class Mention(NamedTuple):
    start: int
    end: int
    value: str
    """As the runbook wants it, however it was typed."""

    @property
    def is_code(self) -> bool:
        """A bare word or number may fit a pattern by chance. A code does not."""
        return not (self.value.isalpha() or self.value.isdigit())


def mentions(param: Param, text: str) -> list[Mention]:
    """Every place where `text` names a value of `param`, in order."""
    if param.one_of:
        found = list(_choices(param, text))
    elif param.pattern:
        plain = text.translate(_DASHES)
        found = [*_as_written(param, plain), *_loosely_written(param, param.pattern.pattern, plain)]
    else:
        return []
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda each: (each.start, -each.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def question(runbook: Runbook, missing: Iterable[str]) -> Question:
    return Question(runbook=runbook.name, text=" ".join(runbook.params[name].ask for name in missing))


def _as_written(param: Param, text: str) -> Iterator[Mention]:
    for token in _TOKEN.finditer(text):
        if text[token.start() - 1 : token.start()].isalpha() or text[token.end() : token.end() + 1].isalpha():
            continue  # Part of an accented word.
        if value := param.canonical(token[0]):
            yield Mention(*token.span(), value)
        elif "@" not in token[0] and "://" not in token[0]:
            for part in re.finditer(r"[^/:]+", token[0]):
                if part[0] != token[0] and (value := param.canonical(part[0])):
                    yield Mention(token.start() + part.start(), token.start() + part.end(), value)


def _loosely_written(param: Param, pattern: str, text: str) -> Iterator[Mention]:
    """`IMP 0042` and `imp0042`. The letters must be the pattern's own, or "de 2026" would pass for a code."""
    spelt_out = set(re.findall(r"[a-z]{2,}", re.sub(r"\[[^]]*]|\\.", " ", pattern.lower())))
    pieces = list(_PIECE.finditer(text)) if spelt_out else []
    for at, first in enumerate(pieces):
        if first[0].lower() not in spelt_out or re.match(r"[\w@/-]", text[first.start() - 1 : first.start()]):
            continue
        parts, end = [first[0]], first.end()
        for piece in pieces[at + 1 : at + 5]:
            if piece[0].lower() in ("n", "no", "num", "nro", "numero"):
                continue
            if not _GAP.fullmatch(text, end, piece.start()):
                break
            parts, end = [*parts, piece[0]], piece.end()
            if not re.match(r"[\w@]|-\w|\.\d", text[end : end + 2]):
                spellings = (param.canonical(joint.join(parts)) for joint in ("-", "", "_", " ", "."))
                yield from (Mention(first.start(), end, value) for value in filter(None, spellings))


def _choices(param: Param, text: str) -> Iterator[Mention]:
    words = [(found, fold(found[0])) for found in re.finditer(r"[^\W_]+", text)]
    for choice in param.one_of:
        wanted = re.findall(r"[a-z0-9]+", fold(choice))
        for at, (first, word) in enumerate(words):
            if wanted[:1] == [word] and [each for _, each in words[at : at + len(wanted)]] == wanted:
                yield Mention(first.start(), words[at + len(wanted) - 1][0].end(), choice)
