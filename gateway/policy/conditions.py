"""Compiling the text of a `policy` block into rules. Nothing in it is ever run as code."""

import json
import operator
from collections.abc import Callable, Collection
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from gateway.policy.rules import ANY, INFERENCE, Act, Expression, Facts, Rule, UndecidableError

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


@cache
def _parser() -> Lark:
    return Lark(files("gateway.policy").joinpath("rules.lark").read_text(), parser="lalr", propagate_positions=True)


def compile_rules(text: str, first_line: int, names: Collection[str]) -> tuple[Rule, ...]:
    """`names` are what a condition may start from."""
    text = "\n" * (first_line - 1) + text
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        written = text.split("\n")[error.line - 1].strip()[:80]
        raise SourceError(
            max(error.line, first_line),
            f"cannot enforce `{written}`: a rule is `allow: TARGET if CONDITION` or `deny:`",
        ) from None
    rules: list[Any] = tree.children
    return tuple(_rule(each, names) for each in rules if each.data == "rule")


def _rule(tree: Any, names: Collection[str]) -> Rule:
    effect, target, *condition = tree.children
    if sum(len(branch.children) for branch in tree.iter_subtrees()) > MAX_TOKENS:
        raise SourceError(effect.line, f"a rule may have {MAX_TOKENS} parts at most")
    test: Expression = _expression(condition[0], names, 0) if condition else lambda _facts: True
    return Rule(effect == "allow", _acts(target), lambda facts: _truth(test(facts)), effect.line)


def _acts(target: Any) -> frozenset[Act]:
    if target.data == "everything":
        return frozenset([ANY] if target.children[0] == "true" else [])
    if target.data == "tools":
        return frozenset(Act("tool", literal(name)) for name in target.children)
    verb, name = target.children[0], literal(target.children[1])
    if verb == "publish":
        return frozenset([Act("publish", name)])
    if verb == "use":
        return frozenset([INFERENCE if name == "llm" else Act("tool", name)])
    raise SourceError(verb.line, f'cannot enforce {verb}(...): a target is a tool, use("llm") or publish("TOPIC")')


def literal(token: Token) -> Any:
    try:
        return json.loads(token, strict=False)
    except ValueError:
        raise SourceError(token.line, f"{token[:80]} holds an unknown escape") from None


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
            value = literal(words[0])
            return lambda _facts: value
    if words[0] not in names:
        raise SourceError(words[0].line, f"cannot enforce {words[0]}: a condition may read {', '.join(sorted(names))}")
    path = list(map(str, words))
    if tree.data == "field":
        return lambda facts: _field(facts, path)
    if path[-1] not in METHODS:
        raise SourceError(words[0].line, f"cannot enforce {path[-1]}(...): the methods are {', '.join(METHODS)}")
    return lambda facts: _method(_field(facts, path[:-1]), path[-1], parts[0](facts))


def _field(facts: Facts, path: list[str]) -> Any:
    value: Any = facts
    for name in path:
        if not isinstance(value, dict) or value.get(name) is None:
            raise UndecidableError(f"{'.'.join(path)} is missing")
        value = value[name]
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
