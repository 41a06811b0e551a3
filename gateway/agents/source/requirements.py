"""A policy's `require:`. What the gateway cannot check, it takes as not met."""

import re
from dataclasses import replace

from gateway.agents.source.draft import Draft, seconds, unit_seconds
from gateway.agents.source.syntax import Item, pairs
from gateway.policy.conditions import SourceError, compile_condition
from gateway.policy.rules import ANY, Act, Rate, Rule

ALWAYS_MET = ("deduplication", "input_validation")
"""Every request has an idempotency key, and every call's arguments are checked against a manifest."""
APPROVALS = ("approval", "human_approval", "approval_required", "human_approval_required")
SWITCHES = (*ALWAYS_MET, *APPROVALS, "signature_verification")
SIZES = ("max_data_size", "max_document_size", "max_input_size")
TIMES = {"total_timeout": "run_seconds", "timeout_per_request": "tool_seconds"}
UNIT_BYTES = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9}


def take_requirement(draft: Draft, line: int, items: list[Item], guarded: frozenset[Act]) -> None:
    """`guarded` is what the policy would permit if the requirement were met."""
    text = draft.text(items)
    if [item.text for item in items] == ["{"] and _is_table(items[0].inside):
        wanted = [(key.text.strip('"'), draft.text(value).strip('"').lower()) for key, value in pairs(items[0].inside)]
        unmet = [name for name, value in wanted if not _enforce(draft, line, name, value)]
    elif _enforce(draft, line, text, "true") or _enforce_condition(draft, line, text, guarded):
        unmet = []
    else:
        unmet = [" ".join(text.split())[:80]]
    if unmet:
        draft.deny(line, guarded)
        denied = "every tool is" if guarded == {ANY} else "the model and every tool are"
        draft.note(line, f"`require` cannot check {', '.join(unmet)}, so {denied} denied")


def _is_table(items: list[Item]) -> bool:
    return not items or (len(items) > 1 and items[1].text in ("=", ":"))


def _enforce(draft: Draft, line: int, name: str, value: str) -> bool:
    """Binds the agent to one requirement. False if there is no way to."""
    if name in SWITCHES and value in ("true", "false"):
        if value == "true" and name in APPROVALS:
            _enforce_condition(draft, line, "context.has_human_approval", frozenset([ANY]))
        if value == "true" and name == "signature_verification":
            draft.limits = replace(draft.limits, needs_signature=True)
    elif name in ("rate_limiting", "rate_limit") and (rate := _rate(value)):
        draft.limits = replace(draft.limits, rates=(*draft.limits.rates, rate))
    elif name in SIZES and (size := re.fullmatch("([1-9][0-9]{0,9}) ?([kmg]?b)", value)):
        draft.tighten("body_bytes", int(size[1]) * UNIT_BYTES[size[2]])
    elif name in TIMES and (time := seconds(value)):
        draft.tighten(TIMES[name], time)
    else:
        return False
    return True


def _rate(text: str) -> Rate | None:
    """`100/hour/recipient` is held for all recipients together, which is stricter."""
    found = re.fullmatch(r"([1-9][0-9]{0,5})/([a-z]+)(/\w+)?", text)
    window = found and unit_seconds(found[2])
    return Rate(int(found[1]), window) if found and window else None


def _enforce_condition(draft: Draft, line: int, text: str, guarded: frozenset[Act]) -> bool:
    try:
        holds = compile_condition(text, line, draft.names)
    except SourceError:
        return False
    draft.policies.append((Rule(False, guarded, lambda facts: not holds(facts), line),))
    return True
