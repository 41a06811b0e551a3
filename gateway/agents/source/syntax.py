"""The shape of a `.symbi` file: words, strings and balanced brackets."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from lark import Lark, Token, UnexpectedInput

from gateway.policy.conditions import SourceError

MAX_DEPTH = 24
MAX_OPTION_ITEMS = 100
CLOSERS = {"{": "}", "(": ")", "[": "]"}
LEXICON = r"""
start: (WORD | STRING | MARK)*
WORD: /\w[\w.]*/
STRING: /"(?:[^"\\]|\\[\s\S])*"/
MARK: /(?!\/\*)[^\w\s"#]/
COMMENT.2: /(\/\/|#)[^\n]*|\/\*[\s\S]*?\*\//
%ignore COMMENT
%ignore /\s+/
"""


@dataclass
class Item:
    """A token, or an opening bracket with all that it holds."""

    text: str
    line: int
    start: int
    end: int
    inside: list["Item"] = field(default_factory=list)


@cache
def _lexer() -> Lark:
    return Lark(LEXICON, parser="lalr", lexer="basic")


def read_items(source: str) -> list[Item]:
    try:
        tokens: list[Token] = list(_lexer().lex(source))
    except UnexpectedInput as error:
        raise SourceError(error.line, "a string or a comment is never closed") from None
    nest = [Item("", 1, 0, 0)]
    for token in tokens:
        item = Item(str(token), token.line or 1, token.start_pos or 0, token.end_pos or 0)
        if item.text in CLOSERS.values():
            if CLOSERS.get(nest[-1].text) != item.text:
                raise SourceError(item.line, f"this {item.text} closes nothing")
            nest.pop().end = item.end
            continue
        nest[-1].inside.append(item)
        if item.text in CLOSERS:
            nest.append(item)
        if len(nest) > MAX_DEPTH:
            raise SourceError(item.line, f"brackets may nest {MAX_DEPTH} deep at most")
    if len(nest) > 1:
        raise SourceError(nest[-1].line, f"this {nest[-1].text} is never closed")
    return nest[0].inside


def blocks(items: list[Item]) -> Iterator[list[Item]]:
    """The file's top level: each run of items up to its `{ ... }`."""
    block: list[Item] = []
    for item in items:
        block += [item] if block or item.text != ";" else []
        if item.text == "{":
            yield block
            block = []
    if block:
        raise SourceError(block[0].line, f"{block[0].text[:40]} is outside any agent")


def pairs(items: list[Item]) -> Iterator[tuple[Item, list[Item]]]:
    """Each `key = value`. A value runs up to the next key, with or without a comma between."""
    keys = [place - 1 for place, item in enumerate(items) if place and item.text in ("=", ":")]
    for start, end in pairwise([*keys, len(items)]):
        yield items[start], [item for item in items[start + 2 : end] if item.text not in (",", ";")]


def with_options(items: list[Item], start: int) -> list[Item]:
    """What stands between a `with` and its block."""
    for place in range(start, min(len(items), start + MAX_OPTION_ITEMS)):
        if items[place].text == "{" and items[place - 1].text not in ("=", ":"):
            return items[start:place]
    if len(items) > start + MAX_OPTION_ITEMS:
        raise SourceError(items[start].line, "`with` must be followed by a few options and a block")
    return items[start:]


def one_word(key: Item, value: list[Item]) -> str:
    if len(value) != 1:
        raise SourceError(key.line, f'write the {key.text} as one word, such as 2.minutes or "docker"')
    return value[0].text.strip('"').lower()
