"""The fleet's marks on the desk. They outlive Redis, so a fleet that has lost its memory still knows its own work."""

import re
import secrets
import socket
from typing import NamedTuple, cast

from shared.case import Case, Ending

AGENT_PREFIX = "kleefleet-"
MARK = re.compile(r"\[kleefleet:(resolved|waiting|escalated|approval|released|retry):([0-9a-f]{1,12})\]")


class Mark(NamedTuple):
    ending: Ending
    at: float
    """By the fleet's clock. It orders marks, since the order of the desk's log is not promised."""

    def __str__(self) -> str:
        return f"[kleefleet:{self.ending}:{int(self.at * 1000):x}]"


def new_agent_id() -> str:
    host = re.sub(r"[^A-Za-z0-9.-]", "", socket.gethostname())[-32:]
    return f"{AGENT_PREFIX}{host}-{secrets.token_hex(4)}"


def without_marks(text: str) -> str:
    """For text that others wrote and a note repeats: it must not pass for the fleet's own word."""
    return text.replace("[kleefleet:", "[kleefleet ")


def last_mark(case: Case) -> Mark | None:
    notes = (comment.text for comment in case.comments if comment.by == "fleet" and comment.internal)
    found = (match for text in (*case.log, *notes) for match in MARK.finditer(text))
    marks = [Mark(cast(Ending, match[1]), int(match[2], 16) / 1000) for match in found]
    if not marks and _actions(case, "escal"):
        return Mark("escalated", 0)  # This desk logs what an agent did, but not the reason that held the mark.
    return max(marks, key=lambda mark: mark.at, default=None)


def _actions(case: Case, *stems: str) -> int:
    return sum(any(stem in line.partition(" ")[0] for stem in stems) for line in case.log)


def was_worked(case: Case) -> bool:
    return any(AGENT_PREFIX in line or MARK.search(line) for line in case.log)


def has_open_claim(case: Case) -> bool:
    """The desk's log shows an agent's claim that nothing ended."""
    return _actions(case, "claim", "reclam") > _actions(case, "release", "liber", "escal")
