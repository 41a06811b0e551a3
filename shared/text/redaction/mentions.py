"""Passwords in sentences: what follows or precedes a word such as "contraseña"."""

import re
from collections.abc import Iterator

from shared.text.normalize import fold
from shared.text.plain import HIDDEN
from shared.text.redaction.words import (
    ARTICLES,
    GOES_ON,
    HARMLESS,
    LINKS,
    NAMED,
    ORDINARY,
    REDACTED,
    Span,
    looks_secret,
)

REACH = 160
"""How many characters after the word "password" may hold one."""
MAX_PHRASE_WORDS = 24
SENTENCE_WORDS = 8
"""A longer run of words is a sentence, unless it was called a passphrase."""

# Emphasis around a label, and tags and terminal colours that nobody took out.
_MARKUP = re.compile(
    r"(?i)</?(?:b|i|u|p|em|strong|span|code|font|div|td|br)\b[^<>]{0,200}+>|\[/?[biu]\]|&nbsp;|\x1b\[[\d;]{0,20}+m"
    r"|(?<=[:=])[*_`]{1,3}+(?!\S)|(?<![*_`])[*_`]{1,3}+(?= ?[:=])|(?<!\S)[*_`]{1,3}+(?!\S)"
)
_AFTER_NAME = re.compile(r"""[*_`]{1,3}(?!\w)|["']|\(s\)|""")
_WORD = re.compile(r"""["“«'`][^"”»'`\n]{1,100}["”»'`](?!\w)|=>|[:=]|->|\n|[^\s:=]\S{0,200}?(?=[:=]?(?:\s|$))|\S+""")
_PHRASE_WORD = re.compile(r" {1,3}+(\S{1,60}+)")
_BEFORE = re.compile(
    r"(?i)(?<!\S)(\S{4,80}+) (?:es|era|é|is|was|como|as|de) "
    r"(?:(?:mi|la|el|su|my|the|a|minha) ){0,2}(?:nueva |new |nova )?$"
)
_INTRODUCES = {":", "=", "=>", "->", "→", "es", "era", "sea", "son", "seria", "será", "sería", "fue", "siendo"}
_INTRODUCES |= {"is", "was", "are", "é", "eh", "são", "foi", "ficou", "quedó"}
_TO = {"a", "por", "to", "para"}
_CHANGED = re.compile(r"set|reset|changed|cambiad[oa]|restablecid[oa]|alterad[oa]|redefinid[oa]")
_CHANGING = re.compile(r"(?i)\b(cambi|chang|(re)?set|restablec|actuali[zc]|updat|modifi|pus[eo]|dej[eéoó])")
_LAST_WORD = re.compile(r"[ \t]*+\S{1,100}+[ \t\r]*+(?:\n|$)")
_OWNERS = re.compile(
    r"usuari[oa]|user(name)?|login|cuenta|conta|account|equipo|pc|servidor|server|impresora|printer|portatil|laptop|"
    r"caso|case|ticket|error|codigo|code|ext(ension)?|tel(efono)?|phone|sede|oficina|sala|piso|red|ssid|desde|since"
)
_OF = re.compile(r"(?i)\b(del?|d[oa]|of|for|para)( \w{1,3})? $")
_PUNCTUATION = ".,;?!()"


def find(text: str) -> Iterator[Span]:
    text = _MARKUP.sub(lambda found: " " * len(found[0]), text)  # Spaces keep every position as it was.
    names = list(NAMED.finditer(text))
    for name, end in zip(names, [*(each.end() + 40 for each in names[1:]), len(text)], strict=False):
        before = _BEFORE.search(text, max(0, name.start() - 100), name.start())
        if before and looks_secret(before[1]) and not HARMLESS.fullmatch(before[1]):
            yield before.span(1)
        yield from _after(text, name, min(end, name.end() + REACH))


def _after(text: str, name: re.Match[str], end: int) -> Iterator[Span]:
    """The secrets that follow one mention of a password."""
    introduced = owned = was_introduced = False
    same_sentence, words, previous = True, 0, ""
    was_changed = _CHANGING.search(text, max(0, name.start() - 40), name.start())
    closing = _AFTER_NAME.match(text, name.end())
    for found in _WORD.finditer(text, closing.end() if closing else name.end(), end + 200):
        if found.start() >= end:
            break
        written = found[0].strip(_PUNCTUATION)
        word = fold(written)
        changed_to = was_changed and words == 0 and word in ("a", "por", "to")
        if written.lower() in _INTRODUCES or changed_to or _is_reset_to(previous, word, found):
            introduced = same_sentence and not owned and words <= 6
            was_introduced = was_introduced or introduced
        elif word == "\n":
            same_sentence = introduced
        elif written == HIDDEN:  # What was struck out of the line above.
            introduced = was_introduced
        elif word and word not in ("/", "-", "y", "and"):
            if introduced and (phrase_end := _phrase_end(text, found, announced=bool(name["phrase"]))):
                yield found.start(), phrase_end
            elif _is_secret(written, word, introduced=introduced, owned=owned, first=words == 0):
                yield _inner(found)
            owned = _takes_the_value(word, found)
            introduced, words, previous = False, words + 1, word
        if found[0].endswith((".", ",", ";", "?")):
            same_sentence = False


def _is_reset_to(previous: str, word: str, found: re.Match[str]) -> bool:
    """Whether this "to" brings in a new password, as in "reset to girasol" and not "reset to access the portal"."""
    return word in _TO and bool(_CHANGED.fullmatch(previous) and _LAST_WORD.match(found.string, found.end()))


def _takes_the_value(word: str, found: re.Match[str]) -> bool:
    """Whether the next value is this word's, as in "olvidé mi clave, mi usuario es X".

    In "la clave del equipo es X" it is still the password.
    """
    before = found.string[max(0, found.start() - 10) : found.start()]
    return bool(_OWNERS.fullmatch(word)) and not _OF.search(before)


def _inner(found: re.Match[str]) -> Span:
    """Quotes and the sentence's own punctuation stay, so that JSON is still JSON."""
    if len(found[0]) > 2 and found[0][0] in "\"“«'`" and found[0][-1] in "\"”»'`":
        return found.start() + 1, found.end() - 1
    return found.start(), found.end() - found[0].endswith((",", "."))


def _is_secret(written: str, word: str, *, introduced: bool, owned: bool, first: bool) -> bool:
    if REDACTED in written or NAMED.fullmatch(written.strip("*_")):
        return False
    if word[0] in "\"'<`":
        return introduced or first or looks_secret(word)
    if introduced:
        word = word.strip("*_") if word[0] in "*_" else word
        return looks_secret(word) or (len(word) > 3 and not ORDINARY.fullmatch(word.rstrip("}]")))
    return looks_secret(word) and not owned and ((first and "-" not in word) or not HARMLESS.fullmatch(written))


def _phrase_end(text: str, first: re.Match[str], *, announced: bool) -> int | None:
    """Where a passphrase of several words ends, if one begins at `first`. `announced`: it was called a passphrase."""
    opening = fold(first[0]).lstrip("*_")
    if not opening.isalpha() or GOES_ON.fullmatch(opening) or NAMED.fullmatch(first[0]):
        return None
    words = [(opening, first.end()), *_clause(text, first.end())]
    while words and _is_small_word(words[-1][0]):
        words.pop()
    if len(words) > SENTENCE_WORDS and not announced:
        return None
    return words[-1][1] if _is_phrase([word for word, _ in words], announced=announced) else None


def _is_phrase(words: list[str], *, announced: bool) -> bool:
    """Whether these words read as a passphrase, and not as a sentence about one."""
    telling = [word for word in words if not _is_small_word(word)]
    if len(telling) < 2:
        return False
    if ORDINARY.fullmatch(telling[0]) and not (announced and len(telling) > 2):
        # "Correct horse battery staple" opens with a word that a complaint might, and has no word of a sentence.
        return len(telling) == len(words) >= 4 and not any(map(ORDINARY.fullmatch, telling[1:]))
    if announced or (words[0] == telling[0] and len(words[0]) > 3):
        return True
    # It opens with a small word, as most sentences do: "es el perro come manzanas", but "es la del correo".
    reads_as_phrase = telling[0] in words[:2] and not any(map(ORDINARY.fullmatch, telling))
    opens_well = words[0] in (telling[0], "me", "i", "yo", "eu") or bool(ARTICLES.fullmatch(words[0]))
    return reads_as_phrase and opens_well and len(telling) > 2


def _is_small_word(word: str) -> bool:
    return bool(LINKS.fullmatch(word) or ARTICLES.fullmatch(word))


def _clause(text: str, position: int) -> Iterator[tuple[str, int]]:
    """Each folded word, with its end, until the sentence goes on to something else."""
    previous = ""
    for _ in range(MAX_PHRASE_WORDS):
        if not (found := _PHRASE_WORD.match(text, position)):
            return
        written = found[1].rstrip(_PUNCTUATION)
        word = fold(written)
        is_next_field = found[1].endswith(":") or found[1][0] in "([|/-" or NAMED.fullmatch(written)
        is_new_clause = previous in ("y", "e", "and") and (ORDINARY.fullmatch(word) or LINKS.fullmatch(word))
        is_code = not word.isdigit() and HARMLESS.fullmatch(written)
        if not word or GOES_ON.fullmatch(word) or is_next_field or is_new_clause or is_code:
            return
        yield word, found.start(1) + len(written)
        if written != found[1]:
            return
        position, previous = found.end(), word
