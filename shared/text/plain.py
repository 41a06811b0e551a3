"""Plain text from whatever a desk stored: HTML, entities, mail encodings, pasted pictures."""

import html
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import nullcontext

from shared.text.decoding import without_mojibake, without_transfer_encoding
from shared.text.markup import (
    HIDDEN,
    MARKS,
    MARKUP,
    PICTURE,
    STRIKE,
    TICKED,
    UNSTRIKE,
    UNTICKED,
    hidden,
    struck,
    without_markup,
)
from shared.text.normalize import INVISIBLE

__all__ = ["GAP", "HIDDEN", "PICTURE", "TICKED", "UNTICKED", "readable", "shorten", "without_struck"]

GAP = "\n[…]\n"
"""Stands where text was left out for its length."""

# Reading takes many times a text's size, and holds the interpreter anyway. So long texts take turns.
_LONG, _LONG_TEXTS_TURN = 50_000, threading.Lock()
_ESCAPED_MARKUP = re.compile(r"&(?:lt|#60);(?:/(?:p|div|span|b|s|del|strike)|br ?/?)&(?:gt|#62);", re.IGNORECASE)
_MARKS = re.compile(f"[{''.join(MARKS)}]")
_STRUCK = re.compile(f"{STRIKE}([^{STRIKE}{UNSTRIKE}]*+){UNSTRIKE}")
# Markdown's two tildes, within a paragraph, and the single one of chat programs.
_TILDES = re.compile(
    r"~(?<!~~)~(?![\s~])((?:[^~\n]++|~(?!~)|\n(?![ \t\r]*+\n))++)(?<!\s)~~(?!~)"
    r"|~(?<!\S~)(\w[^~\n]*+)(?<!\s)~(?![\w/~])"
)
_STROKE = re.compile("[\u0335-\u0338]")
_WORD = re.compile(r"\S+")
_DATA_URI = re.compile(
    r"data:[\w.+/-]{0,80}+(?:;[\w=.-]{1,60}+){0,3}?;base64,(?:[A-Za-z0-9+/%]{40,}+\r?\n)*+[A-Za-z0-9+/=%]*+"
)
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{400,}+|(?:[A-Za-z0-9+/]{60,}+\r?\n){4,}+)=*+")
_HUGE_ENTITY = re.compile(r"&#\d{12,}+;?")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}+m")
_TAG_LETTERS = re.compile("[\U000e0020-\U000e007e]+")


def readable(raw: str) -> str:
    """The text of `raw`. Takes time in proportion to its length.

    Quoted mail is marked by `>`, boxes are ☐ or ☒, and a tab parts a table's cells. What was struck out leaves its
    line, and follows it on a HIDDEN one.
    """
    with _LONG_TEXTS_TURN if len(raw) > _LONG else nullcontext():
        # Part by part, or a tag that a cut left open would swallow the sign of the cut.
        return GAP.join(map(_readable, raw.split(GAP)))


def _readable(raw: str) -> str:
    text = _TERMINAL_COLOUR.sub("", without_transfer_encoding(raw))
    text = _BASE64.sub(PICTURE, _DATA_URI.sub(PICTURE, _HUGE_ENTITY.sub("", text)))
    if _ESCAPED_MARKUP.search(text) and not MARKUP.search(text):
        text = html.unescape(text)  # PHP desks often store their editor's HTML escaped once more.
    text = without_mojibake(html.unescape(without_markup(_MARKS.sub("", text))))
    text = _TAG_LETTERS.sub(lambda run: hidden("".join(chr(ord(each) - 0xE0000) for each in run[0])), text)
    text = unicodedata.normalize("NFC", INVISIBLE.sub("", re.sub("([\u0300-\u036f]{4})[\u0300-\u036f]+", r"\1", text)))
    lines = (each for line in _with_strikes_marked(text).splitlines() for each in _tidied(line))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def without_struck(text: str) -> str:
    """Plain text or Markdown, less what its tildes or combining strokes strike out."""
    return _MARKS.sub("", _STRUCK.sub("", _with_strikes_marked(_MARKS.sub("", text))))


def shorten(text: str, most: int) -> str:
    """One line of at most `most` characters."""
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most else line[: most - 1].rsplit(" ", 1)[0] + "…"


def _with_strikes_marked(text: str) -> str:
    text = _TILDES.sub(lambda found: _struck_once(found[1] or found[2]), text)
    if _STROKE.search(text):
        text = _WORD.sub(lambda word: _struck_once(word[0]) if _STROKE.search(word[0]) else word[0], text)
    return text


def _struck_once(text: str) -> str:
    """Where marks are there already, a second pair would cross them."""
    text = _STROKE.sub("", text)
    return text if _MARKS.search(text) else struck(text)


def _tidied(line: str) -> Iterator[str]:
    """`line` with single spaces, and then what was struck out of it."""
    gone = _MARKS.sub("", " ".join(" ".join(_STRUCK.findall(line)).split()))
    kept = _MARKS.sub("", _STRUCK.sub("", line))
    kept = "\t".join(" ".join(cell.split()) for cell in kept.split("\t")).strip()
    if kept.lstrip("> ").startswith(HIDDEN):
        kept = kept.lstrip("> ")
    if not gone or kept.strip("> "):
        yield kept
    if gone:
        yield f"{HIDDEN} {gone}"
