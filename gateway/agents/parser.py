"""Reading `agents/NAME.symbi`.

An agent's statements are for the model to read, so only their brackets must balance. What claims to be enforced
(`policy`, `with`, `metadata`) is either enforced or refused.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path

from lark import Lark, Token, UnexpectedInput

from gateway.canonical import digest
from gateway.policy.conditions import SourceError, compile_rules
from gateway.policy.rules import Agent
from shared.errors import SetupError
from shared.toml_file import read_text

MAX_SOURCE = 2**20
MAX_DEPTH = 24
MAX_RULES = 128
MAX_SECONDS = 300
MAX_OPTION_ITEMS = 100
CLOSERS = {"{": "}", "(": ")", "[": "]"}
FACTS = ("body", "caller", "context", "headers", "invocation", "principal")
SANDBOXES = {"none": False, "bubblewrap": True, "docker": True, "tier1": True, "landlock": True}
FOR_THE_MODEL = ("context", "memory", "privacy", "security")
HOMES = dict.fromkeys(("sandbox", "timeout"), "after `with`")
HOMES |= dict.fromkeys(("allow", "deny", "require"), "in a policy block")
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


def _items(source: str) -> list[Item]:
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


def _blocks(items: list[Item]) -> Iterator[list[Item]]:
    """The file's top level: each run of items up to its `{ ... }`."""
    block: list[Item] = []
    for item in items:
        block += [item] if block or item.text != ";" else []
        if item.text == "{":
            yield block
            block = []
    if block:
        raise SourceError(block[0].line, f"{block[0].text[:40]} is outside any agent")


def _pairs(items: list[Item]) -> Iterator[tuple[Item, list[Item]]]:
    """Each `key = value`. A value runs up to the next key, with or without a comma between."""
    keys = [place - 1 for place, item in enumerate(items) if place and item.text in ("=", ":")]
    for start, end in pairwise([*keys, len(items)]):
        yield items[start], [item for item in items[start + 2 : end] if item.text not in (",", ";")]


def _options(items: list[Item], start: int) -> list[Item]:
    """What stands between a `with` and its block."""
    for place in range(start, min(len(items), start + MAX_OPTION_ITEMS)):
        if items[place].text == "{" and items[place - 1].text not in ("=", ":"):
            return items[start:place]
    if len(items) > start + MAX_OPTION_ITEMS:
        raise SourceError(items[start].line, "`with` must be followed by a few options and a block")
    return items[start:]


def _word(key: Item, value: list[Item]) -> str:
    if len(value) != 1:
        raise SourceError(key.line, f'write the {key.text} as one word, such as 2.minutes or "docker"')
    return value[0].text.strip('"').lower()


def _seconds(key: Item, value: str) -> float:
    found = re.fullmatch(r"([0-9]{1,6})[. ]?(s|seconds?|m|minutes?|h|hours?)?", value)
    seconds = int(found[1]) * {"s": 1, "m": 60, "h": 3600}[(found[2] or "s")[0]] if found else 0
    if not 1 <= seconds <= 86_400:
        raise SourceError(key.line, "timeout must be from 1 to 86400 seconds, such as 30.seconds or 2.minutes")
    return min(seconds, MAX_SECONDS)


def _check_metadata(items: list[Item]) -> None:
    only = {"executor": "orga", "execution_mode": "ephemeral", "external": "false", "improvement_workflow": None}
    for key, value in _pairs(items):
        if key.text in only and _word(key, value) != only[key.text]:
            raise SourceError(key.line, f"cannot enforce {key.text} as it is set: agents run in this gateway's loop")


class _AgentParts:
    """What has been found so far of one agent."""

    def __init__(self) -> None:
        self.policies: list[Item] = []
        self.options: dict[str, tuple[Item, str]] = {}

    def scan(self, items: list[Item], depth: int = 0) -> None:
        taken = 0
        for place, item in enumerate(items):
            after = [each.text for each in items[place + 1 : place + 3]] or [""]
            if place < taken:
                continue
            if item.text == "policy" and "{" in after and after[0] not in ("=", ":"):
                if depth:
                    raise SourceError(item.line, "a policy belongs at the top of its agent or its file")
                taken = place + 2 + after.index("{")
                self.policies.append(items[taken - 1])
            elif item.text == "with" and after[1:] in (["="], [":"]):
                options = _options(items, place + 1)
                taken = place + 1 + len(options)
                self._take_options(options)
            elif item.text == "metadata" and after[0] == "{" and not depth:
                _check_metadata(items[place + 1].inside)
            elif item.text in HOMES and after[0] in ("=", ":") and not depth:
                raise SourceError(item.line, f"cannot enforce {item.text} here: it belongs {HOMES[item.text]}")
            else:
                self.scan(item.inside, depth + 1)

    def _take_options(self, items: list[Item]) -> None:
        for key, value in _pairs(items):
            if key.text in FOR_THE_MODEL:
                continue
            if key.text not in ("sandbox", "timeout"):
                raise SourceError(key.line, f"cannot enforce {key.text[:40]}: `with` takes sandbox and timeout")
            if key.text in self.options:
                raise SourceError(key.line, f"{key.text} is set twice")
            self.options[key.text] = key, _word(key, value)

    def sandbox_line(self) -> int | None:
        if "sandbox" not in self.options:
            return None
        key, value = self.options["sandbox"]
        if value not in SANDBOXES:
            raise SourceError(key.line, f"cannot enforce the sandbox {value[:40]}: use one of {', '.join(SANDBOXES)}")
        return key.line if SANDBOXES[value] else None


def parse_agent(name: str, source: str) -> Agent:
    if len(source) > MAX_SOURCE:
        raise SourceError(1, f"the file is longer than {MAX_SOURCE} characters")
    parts, agents = _AgentParts(), []
    for block in _blocks(_items(source)):
        if block[0].text == "agent" and len(block) > 2:
            agents.append(block)
        elif (block[0].text, len(block)) in (("policy", 2), ("policy", 3), ("metadata", 2)):
            parts.scan(block)
        elif block[0].text not in ("type", "function") or any(item.text in ("policy", "agent") for item in block):
            raise SourceError(block[0].line, f"cannot enforce a block that starts with {block[0].text[:40]}")
    chosen = agents if len(agents) == 1 else [block for block in agents if block[1].text == name]
    if len(chosen) != 1:
        raise SourceError(1, f"the file must hold one agent, or exactly one that is named {name}")
    *head, body = chosen[0]
    parts.scan([item for item in head[2:] if item.text != "("])
    parts.scan(body.inside)
    body_name = head[2].inside[0].text if len(head) > 2 and head[2].inside else "body"
    policies = tuple(
        compile_rules(source[each.start + 1 : each.end - 1], each.line, {*FACTS, body_name}) for each in parts.policies
    )
    if sum(map(len, policies)) > MAX_RULES:
        raise SourceError(parts.policies[-1].line, f"an agent may have {MAX_RULES} rules at most")
    timeout = _seconds(*parts.options["timeout"]) if "timeout" in parts.options else MAX_SECONDS
    text = source[head[0].start : body.end]
    return Agent(name, text, digest(source), policies, timeout, parts.sandbox_line(), body_name)


def load_agent(name: str, path: Path) -> Agent:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise SetupError(f"{path}: the file's name must be up to 64 ASCII letters, digits, dashes or underscores")
    try:
        return parse_agent(name, read_text(path))
    except SourceError as error:
        raise SetupError(f"{path}: {error}") from None
