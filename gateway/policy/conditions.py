"""Compiling the condition of a rule. Nothing in it is ever run as code."""

import json
import operator
from collections.abc import Callable, Collection
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from gateway.policy.rules import Expression, Facts, UndecidableError

MAX_DEPTH = 24
MAX_TOKENS = 256
ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
METHODS: dict[str, Callable[[str, str], bool]] = {
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "contains": operator.contains,
}


class SourceError(Exception):
    """An agent's file cannot be read or enforced as it is written."""

    def __init__(self, line: int | None, why: str) -> None:
        super().__init__(f"line {line}: {why}")
        self.why = why


@cache
def _parser() -> Lark:
    return Lark(files("gateway.policy").joinpath("rules.lark").read_text(), parser="lalr", propagate_positions=True)


def compile_condition(text: str, first_line: int, names: Collection[str]) -> Callable[[Facts], bool]:
    """`names` are what the condition may start from."""
    try:
        tree: Any = _parser().parse("\n" * (first_line - 1) + text).children[0]
    except UnexpectedInput:
        raise SourceError(first_line, f"cannot enforce `{' '.join(text.split())[:80]}`") from None
    if sum(len(branch.children) for branch in tree.iter_subtrees()) > MAX_TOKENS:
        raise SourceError(first_line, f"a condition may have {MAX_TOKENS} parts at most")
    test = _expression(tree, names, 0)
    return lambda facts: _truth(test(facts))


def literal(text: str, line: int | None) -> Any:
    try:
        return json.loads(text if text.startswith('"') else text.replace("_", ""), strict=False)
    except ValueError:
        raise SourceError(line, f"{text[:80]} holds an unknown escape") from None


def _expression(tree: Tree[Token], names: Collection[str], depth: int) -> Expression:
    if depth > MAX_DEPTH:
        raise SourceError(tree.meta.line, f"a condition may nest {MAX_DEPTH} deep at most")
    words = [child for child in tree.children if isinstance(child, Token)]
    parts = [_expression(child, names, depth + 1) for child in tree.children if isinstance(child, Tree)]
    match tree.data:
        case "any":
            return lambda facts: any(_truth(part(facts)) for part in parts)
        case "all":
            return lambda facts: all(_truth(part(facts)) for part in parts)
        case "negate":
            return lambda facts: not _truth(parts[0](facts))
        case "comparison":
            return lambda facts: _compare(parts[0](facts), str(words[0]), parts[1](facts))
        case "choices":
            return lambda facts: [part(facts) for part in parts]
        case "literal":
            value = literal(words[0], words[0].line)
            return lambda _facts: value
    if words[0] not in names:
        raise SourceError(words[0].line, f"cannot enforce {words[0]}, which is nothing that a condition can read")
    path = list(map(str, words))
    if path[0] == "context" and path[1:2] not in (["has_human_approval"], ["approved_fingerprint"]):
        raise SourceError(words[0].line, f"cannot enforce {'.'.join(path)}, which is not in a call's context")
    if tree.data == "field":
        return lambda facts: _field(facts, path)
    if path[-1] not in METHODS:
        raise SourceError(words[0].line, f"cannot enforce {path[-1]}(...), which is none of {', '.join(METHODS)}")
    return lambda facts: _method(_field(facts, path[:-1]), path[-1], parts[0](facts))


def _field(facts: Facts, path: list[str]) -> Any:
    value: Any = facts
    for name in path:
        if name == "length" and isinstance(value, str | list):
            value = len(value)
        elif isinstance(value, dict) and value.get(name) is not None:
            value = value[name]
        else:
            raise UndecidableError(f"{'.'.join(path)} is missing")
    return value


def _truth(value: Any) -> bool:
    if not isinstance(value, bool):
        raise UndecidableError("a value that is not true or false is used as a condition")
    return value


def _kind(value: Any) -> type:
    return float if type(value) is int else type(value)


def _compare(left: Any, sign: str, right: Any) -> bool:
    if sign == "in":
        if not isinstance(right, list):
            raise UndecidableError("`in` needs a list")
        return True in [_compare(left, "==", each) for each in right]
    if _kind(left) is not _kind(right) or (sign in ORDERINGS and _kind(left) is not float):
        raise UndecidableError(f"`{sign}` does not apply to values of these types")
    return bool(ORDERINGS[sign](left, right)) if sign in ORDERINGS else (left == right) == (sign == "==")


def _method(subject: Any, name: str, argument: Any) -> bool:
    if name == "contains" and isinstance(subject, list):
        return _compare(argument, "in", subject)
    if not isinstance(subject, str) or not isinstance(argument, str):
        raise UndecidableError(f"{name} needs text")
    return METHODS[name](subject, argument)
