"""A `policy` block, rule by rule. One that cannot be enforced allows nothing, or denies all that it might."""

from collections.abc import Iterator
from itertools import pairwise

from gateway.agents.source.draft import Draft
from gateway.agents.source.requirements import take_requirement
from gateway.agents.source.syntax import Item
from gateway.policy.conditions import SourceError, compile_condition, literal
from gateway.policy.rules import ANY, INFERENCE, Act, Rule

MODEL_NAMES = ("llm", "use_llm")


def take_policy(draft: Draft, block: Item) -> None:
    rules, requirements = [], []
    for effect, items in _statements(block.inside):
        if effect.text in ("allow", "deny"):
            rules.append(_rule(draft, effect, items))
        elif effect.text == "require":
            requirements.append((effect.line, items))
        elif effect.text != "audit":
            draft.deny(effect.line)
            draft.note(effect.line, f"`{effect.text[:40]}` is no kind of rule here, so every tool is denied")
        elif items and items[0].text == "{":
            draft.note(effect.line, "`audit` settings are not applied: every run has the same signed journal")
    draft.policies.append(tuple(rules))
    allows_model = any(rule.allows and INFERENCE in rule.acts for rule in rules)
    for line, items in requirements:
        take_requirement(draft, line, items, frozenset([ANY, INFERENCE] if allows_model else [ANY]))


def _statements(items: list[Item]) -> Iterator[tuple[Item, list[Item]]]:
    """Each `effect: ...`. Text before the first is a statement too, so that it is not passed over."""
    starts = {0, *(place - 1 for place, item in enumerate(items) if place and item.text == ":")}
    for start, end in pairwise([*sorted(starts), len(items)] if items else []):
        effect, *rest = items[start:end]
        if rest and rest[-1].text in (",", ";"):
            rest.pop()
        swallowed = [item for item in rest if item.text in ("allow", "deny", "require")]
        if swallowed:
            raise SourceError(swallowed[0].line, f"{swallowed[0].text} needs a colon after it")
        if not rest or rest[0].text != ":":
            raise SourceError(effect.line, "a rule starts with allow:, deny:, require: or audit:")
        yield effect, rest[1:]


def _rule(draft: Draft, effect: Item, items: list[Item]) -> Rule:
    allows, line = effect.text == "allow", effect.line
    words = [item.text for item in items]
    end = words.index("if") if "if" in words else len(items)
    acts = _acts(items[:end], allows=allows)
    if acts is None:
        consequence = "allows nothing" if allows else "denies every tool"
        draft.note(line, f"`{draft.text(items[:end])[:60]}` is no target here, so the rule {consequence}")
        return Rule(allows, frozenset([] if allows else [ANY]), lambda _facts: True, line)
    if end == len(items):
        return Rule(allows, acts, lambda _facts: True, line)
    try:
        first_line = items[min(end + 1, len(items) - 1)].line
        return Rule(allows, acts, compile_condition(draft.text(items[end + 1 :]), first_line, draft.names), line)
    except SourceError as error:
        draft.note(line, f"{error.why}, so the rule {'allows nothing' if allows else 'always denies'}")
        return Rule(allows, acts, lambda _facts: not allows, line)


def _acts(target: list[Item], *, allows: bool) -> frozenset[Act] | None:
    """What a rule is about, or None if that cannot be told."""
    match [item.text for item in target]:
        case ["true"] | ['"*"']:
            return frozenset([ANY])
        case ["false"]:
            return frozenset()
        case ["["]:
            listed = [item for item in target[0].inside if item.text != ","]
            is_plain = all(_is_string(item) or item.text.isidentifier() for item in listed)
            return frozenset(map(_named, listed)) if listed and is_plain else None
        case [word] if _is_string(target[0]) or word.isidentifier():
            return frozenset([_named(target[0])])
        case [verb, "("] if verb.isidentifier():
            return _called(verb, target[1].inside, allows=allows)
    return None


def _called(verb: str, arguments: list[Item], *, allows: bool) -> frozenset[Act] | None:
    if len(arguments) == 1 and _is_string(arguments[0]):
        if verb == "publish":
            return frozenset([Act("publish", literal(arguments[0].text, arguments[0].line))])
        if verb in ("use", "invoke_tool"):
            return frozenset([_named(arguments[0], model_names=MODEL_NAMES)])
    if verb == "use" and [item.text for item in arguments] == ["llm"]:
        return frozenset([INFERENCE])
    if verb in ("use", "invoke_tool", "publish"):
        return None
    # `read(file)` is the tool `read`. `read("disk")` narrows it in a way that no manifest knows.
    is_general = all(item.text in (",", "*") or item.text.isidentifier() for item in arguments)
    return frozenset([Act("tool", verb)]) if is_general or not allows else None


def _is_string(item: Item) -> bool:
    return item.text.startswith('"')


def _named(item: Item, model_names: tuple[str, ...] = ("use_llm",)) -> Act:
    name = literal(item.text, item.line) if _is_string(item) else item.text
    return INFERENCE if name in model_names else Act("tool", name)
