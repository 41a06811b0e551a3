"""The options after an agent's `with`."""

import re
from dataclasses import replace

from gateway.agents.source.draft import Draft, seconds
from gateway.agents.source.syntax import Item, one_word
from gateway.policy.conditions import SourceError
from gateway.policy.rules import NETWORK, PROGRAMS

SANDBOXES = {"none": False, "bubblewrap": True, "docker": True, "tier1": True, "landlock": True}
OPTIONS = ("sandbox", "timeout", "max_memory_mb", "max_cpu_cores", "network_policy", "requires")
LABELS = ("memory", "privacy", "security")


def take_option(draft: Draft, key: Item, value: list[Item]) -> None:
    written = f"`{key.text} = {draft.text(value)[:40]}`"
    match key.text:
        case "context":
            pass  # The agent's own variables.
        case "timeout":
            draft.tighten("run_seconds", _timeout(draft, key, one_word(key, value)))
        case "sandbox":
            _take_sandbox(draft, key, one_word(key, value))
        case "max_memory_mb":
            draft.tighten("memory_mb", max(1, int(_positive(key, one_word(key, value)))))
        case "max_cpu_cores":
            draft.tighten("cpu_cores", _positive(key, one_word(key, value)))
        case "network_policy" if draft.text(value) == '"deny_all"':
            draft.deny(key.line, frozenset([NETWORK]))
        case "memory" if draft.text(value) == '"ephemeral"':
            pass  # As every run is.
        case label if label in LABELS:
            draft.note(key.line, f"{written} is only text for the model")
        case _:
            draft.deny(key.line)
            draft.note(key.line, f"{written} cannot be enforced, so every tool is denied")


def _take_sandbox(draft: Draft, key: Item, name: str) -> None:
    if name not in SANDBOXES:
        draft.deny(key.line, frozenset([PROGRAMS]))
        draft.note(key.line, f"there is no sandbox {name[:40]} here, so every tool that starts a program is denied")
    elif SANDBOXES[name]:
        draft.limits = replace(draft.limits, sandbox_line=key.line)


def _timeout(draft: Draft, key: Item, written: str) -> float:
    # Symbiont's examples write 30000 for half a minute. As seconds, no such number would limit anything.
    if re.fullmatch("[1-9][0-9]{0,4}000", written):
        draft.note(key.line, f"`timeout = {written}` is read as milliseconds; write {written[:-3]}.seconds to be plain")
        written += "ms"
    found = seconds(written)
    if not found or found > 86_400:
        raise SourceError(key.line, "timeout must be from 1 to 86400 seconds, such as 30.seconds or 2.minutes")
    return found


def _positive(key: Item, written: str) -> float:
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})?", written) or not float(written):
        raise SourceError(key.line, f"{key.text} must be a number above 0")
    return float(written)
