"""One spelling for the ways in which people type a word: "inpresora" and "impresora", "vloqueo" and "bloqueó"."""

import re
from functools import lru_cache

from shared.text.normalize import fold

CODE, NUMBER = "<code>", "<number>"
WORD = re.compile(
    r"[eE]-mails?\b|[^\W_]{1,12}(?:[-_][^\W_]{1,12}){0,3}[-_]\d{1,8}\b|[^\W_]{1,40}(?:['’][^\W_]{1,2}\b)?"
)
_SOUNDS = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        (r"^h", ""),
        (r"v", "b"),
        (r"z|c(?=[ei])", "s"),
        (r"qu|c(?!h)", "k"),
        (r"n(?=[pb])", "m"),
        (r"(?<=[a-qs-z])(?<=(.))\1+", ""),
    )
]


def spelt(text: str) -> list[str]:
    return [spelling(word) for word in WORD.findall(text)]


@lru_cache(maxsize=20_000)
def spelling(word: str) -> str:
    plain = re.sub(r"[^a-z0-9]", "", fold(word))
    if plain.isdigit():
        return plain if re.fullmatch(r"40[134]|50[0234]|100", plain) else NUMBER  # These say what is wrong.
    if re.match(r"[a-z]{2}.*\d\d", plain):
        return CODE
    if len(plain) < 5:  # Short words of different languages would fall together.
        return plain
    for pattern, sound in _SOUNDS:
        plain = pattern.sub(sound, plain)
    return plain


@lru_cache(maxsize=20_000)
def singular(word: str) -> str:
    """A form that a word shares with its plural."""
    if len(word) < 4 or not word.isalpha():
        return word
    stem = re.sub(r"(?<=[a-z]{3})s$", "", word)
    stem = re.sub(r"(?<=[a-z]{3}[lnr])e$", "", stem)
    for pattern, sound in _SOUNDS:
        stem = pattern.sub(sound, stem)
    return stem
