"""The fleet's marks on the desk. They outlive Redis, so a fleet that has lost its memory still knows its own work."""

import re
import secrets
import socket
from collections.abc import Iterable
from typing import cast

from shared.case import Case, Ending
from shared.case import Mark as Mark

AGENT_PREFIX = "kleefleet-"
MARK = re.compile(r"\[kleefleet:(resolved|waiting|escalated|approval|released|retry):([0-9a-f]{1,12})\]")

# What a desk's log may call an agent's actions.
CLAIMS, RELEASES, LAPSES = ("claim", "reclam"), ("release", "liber"), ("expir", "venc")
ESCALATIONS, APPROVALS, SOLUTIONS = ("escal",), ("approv", "aprob"), ("solution", "solucion")


def new_agent_id() -> str:
    host = re.sub(r"[^A-Za-z0-9.-]", "", socket.gethostname())[-32:]
    return f"{AGENT_PREFIX}{host}-{secrets.token_hex(4)}"


def without_marks(text: str) -> str:
    """For text that others wrote and a note repeats: it must not pass for the fleet's own word."""
    return text.replace("[kleefleet:", "[kleefleet ")


def marks(case: Case) -> list[Mark]:
    """Oldest first."""
    # In public the fleet only ever asks, and only on a case that it has claimed.
    notes = [each for each in case.comments if each.by == "fleet" and (each.internal or case.log)]
    in_notes = [m for each in notes for m in _marks_in(each.text) if each.internal or m.ending == "waiting"]
    logged = [mark for line in case.log for mark in _marks_in(line)]
    found = sorted({*logged, *in_notes}, key=lambda mark: mark.at)
    if logged:
        return found
    # This desk logs what an agent did, but not the reason that held the mark.
    endings: dict[Ending, tuple[str, ...]] = {"escalated": ESCALATIONS, "approval": APPROVALS}
    shown = (ending for ending, stems in endings.items() if count(_since_claim(case) or [], stems))
    return found + [Mark(ending, found[-1].at if found else 0) for ending in shown][:1]


def last_mark(case: Case) -> Mark | None:
    return next(reversed(marks(case)), None)


def _marks_in(text: str) -> list[Mark]:
    return [Mark(cast(Ending, match[1]), int(match[2], 16) / 1000) for match in MARK.finditer(text)]


def count(lines: Iterable[str], stems: tuple[str, ...]) -> int:
    """How many of these lines of a case's log are such an action."""
    return sum(any(stem in line.partition(" ")[0] for stem in stems) for line in lines)


def _since_claim(case: Case) -> tuple[str, ...] | None:
    claims = [n for n, line in enumerate(case.log) if count([line], CLAIMS) > count([line], RELEASES + LAPSES)]
    return case.log[claims[-1] + 1 :] if claims else None


def was_worked(case: Case) -> bool:
    return any(AGENT_PREFIX in line or MARK.search(line) for line in case.log)


def has_open_claim(case: Case) -> bool:
    """The desk's log shows an agent's claim that nothing ended. On some desks resolving ends it."""
    since = _since_claim(case)
    return (
        since is not None and not count(since, RELEASES + ESCALATIONS) and "[kleefleet:resolved" not in "".join(since)
    )
