"""Reading `agents/NAME.symbi`.

An agent's statements are for the model to read, so only their brackets must balance. What claims to be enforced
(`policy`, `with`, `webhook`) is enforced, or else what it guards is denied and the agent gets a gap that says so.
"""

import re
from itertools import zip_longest

from gateway.agents.hooks import Hook
from gateway.agents.source.draft import Draft
from gateway.agents.source.hook_blocks import read_hook
from gateway.agents.source.options import OPTIONS, take_option
from gateway.agents.source.policies import take_policy
from gateway.agents.source.syntax import Item, blocks, one_word, pairs, read_items, with_options
from gateway.canonical import digest
from gateway.policy.conditions import SourceError
from gateway.policy.rules import AGENT_NAME, Agent

MAX_SOURCE = 2**20
MAX_RULES = 128
FACTS = ("body", "caller", "context", "headers", "invocation", "principal")
HOMES = dict.fromkeys(("sandbox", "timeout"), "after `with`")
HOMES |= dict.fromkeys(("allow", "deny", "require"), "in a policy block")
NOT_PROVIDED = {
    "memory": "no run remembers another",
    "schedule": "nothing runs unless it is called",
    "channel": "the gateway joins no chat",
}
FIELD_TYPES = re.compile("string|text|str|int(eger)?|number|float|bool(ean)?", re.IGNORECASE)


def parse_agents(name: str, source: str) -> tuple[list[Agent], list[Hook]]:
    """A file's only agent, or the one named as the file is, goes by the file's name. Otherwise each has its own."""
    if len(source) > MAX_SOURCE:
        raise SourceError(1, f"the file is longer than {MAX_SOURCE} characters")
    found = list(blocks(read_items(source)))
    declared = [block for block in found if block[0].text == "agent" and len(block) > 2]
    shared = [block for block in found if block not in declared]
    written = [block[1].text for block in declared]
    if not declared or len(set(written)) < len(written) or not all(map(AGENT_NAME.fullmatch, written)):
        raise SourceError(1, "the file must hold an agent, and each of its agents needs a plain name of its own")
    if len(declared) == 1 or name in written:
        names = {name if name in written else written[0]: name}
    else:
        names = {each: each for each in written}
    drafts = {block[1].text: _draft(source, block, shared) for block in declared if block[1].text in names}
    first = next(iter(drafts.values()))
    for block in declared:
        if block[1].text not in names:
            first.note(block[0].line, f"the agent {block[1].text} is not loaded; give it a file of its own")
    hooks = _hooks(shared, names, first)
    chosen = [block for block in declared if block[1].text in names]
    return [_agent(names[block[1].text], block, drafts[block[1].text]) for block in chosen], hooks


def _draft(source: str, agent: list[Item], shared: list[list[Item]]) -> Draft:
    draft = Draft(source, {*FACTS, *_parameters(agent)})
    scanner = _Scanner(draft)
    for block in shared:
        kind = block[0].text
        if (kind, len(block)) in (("policy", 2), ("policy", 3), ("metadata", 2)) or _is_with(block):
            scanner.scan(block)
        elif kind in NOT_PROVIDED and len(block) == 3:
            draft.note(block[0].line, f"`{kind} {block[1].text[:40]}` has no effect: {NOT_PROVIDED[kind]}")
        elif kind not in ("type", "function", "webhook") or any(item.text in ("policy", "agent") for item in block):
            raise SourceError(block[0].line, f"cannot enforce a block that starts with {kind[:40]}")
    *head, body = agent
    scanner.scan([item for item in head[2:] if item.text != "("])
    scanner.scan(body.inside)
    if len(rules := [rule for policy in draft.policies for rule in policy]) > MAX_RULES:
        raise SourceError(rules[-1].line, f"an agent may have {MAX_RULES} rules at most")
    return draft


def _is_with(block: list[Item]) -> bool:
    return block[0].text == "with" and (len(block) > 2 or _has_options(block[1]))


def _parameters(agent: list[Item]) -> dict[str, str]:
    """Each parameter's name, with the first word of its type."""
    listed = agent[2].inside if agent[2].text == "(" else []
    typed = {key.text: value[0].text if value else "" for key, value in pairs(listed)}
    return typed or {item.text: "" for item in listed if item.text.isidentifier()}


def _agent(name: str, block: list[Item], draft: Draft) -> Agent:
    parameters = _parameters(block)
    first, first_type = next(iter(parameters.items()), ("body", ""))
    takes_body = first_type.upper() == "JSON" or (len(parameters) < 2 and not FIELD_TYPES.fullmatch(first_type))
    return Agent(
        name=name,
        source=draft.text(block),
        source_hash=digest(draft.source),
        policies=tuple(draft.policies),
        limits=draft.limits,
        body_name=first,
        fields=tuple(parameters)[1:] if takes_body else tuple(parameters),
        gaps=tuple(draft.gaps),
    )


def _hooks(shared: list[list[Item]], names: dict[str, str], draft: Draft) -> list[Hook]:
    """`names` has each loaded agent's name in the gateway, by its name in the file."""
    hooks = []
    for block in (each for each in shared if each[0].text == "webhook"):
        try:
            if len(block) != 3:
                raise SourceError(block[0].line, "it needs a name and a block")
            hooks.append(read_hook(block[1], block[2], names))
        except SourceError as error:
            draft.note(block[0].line, f"this webhook is not served: {error.why}")
    return hooks


class _Scanner:
    """Finds policies and options, however deep in the statements they stand."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._options: set[str] = set()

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
                take_policy(self._draft, items[taken - 1])
            elif item.text == "with" and after[1:] in (["="], [":"]):
                options = with_options(items, place + 1)
                taken = place + 1 + len(options)
                self._take_options(options)
            elif item.text == "with" and after[0] in OPTIONS:
                raise SourceError(item.line, f"write `with {after[0]} = VALUE`")
            elif item.text == "with" and after[0] == "{" and _has_options(items[place + 1]):
                taken = place + 2
                self._take_options(items[place + 1].inside)
            elif item.text == "metadata" and after[0] == "{" and not depth:
                _check_metadata(items[place + 1].inside)
            elif item.text in HOMES and after[0] in ("=", ":") and not depth:
                raise SourceError(item.line, f"cannot enforce {item.text} here: it belongs {HOMES[item.text]}")
            else:
                self.scan(item.inside, depth + 1)

    def _take_options(self, items: list[Item]) -> None:
        for item, following in zip_longest(items, items[1:]):
            if item.text in OPTIONS and (not following or following.text not in ("=", ":")):
                raise SourceError(item.line, f"write `{item.text} = VALUE`")
        for key, value in pairs(items):
            if key.text in ("sandbox", "timeout") and key.text in self._options:
                raise SourceError(key.line, f"{key.text} is set twice")
            self._options.add(key.text)
            take_option(self._draft, key, value)


def _has_options(block: Item) -> bool:
    """Whether the block after a bare `with` holds options, and not statements."""
    return any(item.text in OPTIONS for item in block.inside)


def _check_metadata(items: list[Item]) -> None:
    only = {"executor": "orga", "execution_mode": "ephemeral", "external": "false", "improvement_workflow": None}
    for key, value in pairs(items):
        if key.text in only and one_word(key, value) != only[key.text]:
            raise SourceError(key.line, f"cannot enforce {key.text} as it is set: agents run in this gateway's loop")
