"""Reading the fleet's marks on the desk. They outlive Redis, so a fleet that lost its records knows its own work."""

import re
import secrets
import socket
from collections.abc import Iterable
from typing import cast, get_args

from shared.case import Case, Ending, LogAction, LogEntry, Mark

AGENT_PREFIX = "kleefleet-"
MARK = re.compile(rf"\[kleefleet:({'|'.join(get_args(Ending))}):([0-9a-f]{{1,12}})\]")
TAG = re.compile(r"\[kleefleet:[a-z-]+(?::[0-9a-f]{1,12}){1,2}\]")
"""A mark, or the tag of an offer or of its answer."""
ACTION_STEMS: dict[LogAction, tuple[str, ...]] = {
    "claim": ("claim", "reclam"),
    "release": ("release", "liber"),
    "lapse": ("expir", "venc"),
    "escalation": ("escal",),
    "approval": ("approv", "aprob"),
    "solution": ("solution", "solucion"),
}
"""What a desk's log may call each action of an agent."""


def new_agent_id() -> str:
    """The name under which one worker process claims cases."""
    host = re.sub(r"[^A-Za-z0-9.-]", "", socket.gethostname())[-32:]
    return f"{AGENT_PREFIX}{host}-{secrets.token_hex(4)}"


def without_marks(text: str) -> str:
    """Spoil any mark in text that others wrote and a note repeats, so that it cannot pass for the fleet's own."""
    return text.replace("[kleefleet:", "[kleefleet ")


def read_log_entry(action: str, words: str = "", *, case_text: str = "") -> LogEntry:
    """Read an entry from the name of its action, without accents, and from all the words that it holds.

    An entry may quote its case, so a mark that also stands in `case_text` is the requester's and does not count.
    """
    name = action.lower()
    return LogEntry(
        actions=tuple(known for known, stems in ACTION_STEMS.items() if any(stem in name for stem in stems)),
        names_fleet=AGENT_PREFIX in words,
        marks=tuple(_mark(match) for match in MARK.finditer(words) if match[0] not in case_text),
    )


def count_actions(entries: Iterable[LogEntry], *actions: LogAction) -> int:
    """How many of the entries are any of these actions."""
    return sum(any(action in entry.actions for action in actions) for entry in entries)


def marks(case: Case) -> list[Mark]:
    """The fleet's marks in the case's log and notes, oldest first."""
    logged = [mark for entry in case.log for mark in entry.marks]
    found = sorted({*logged, *_marks_in_notes(case)}, key=lambda mark: mark.at)
    # Some desks log what an agent did, but not the reason that held the mark.
    ending = None if logged else _ending_in_log(case)
    # The approval that goes with a question or a resolution is of a message or of closing, and nothing waits for it.
    is_parked = case.state == "waiting" and bool(found) and found[-1].ending == "waiting"
    if ending and not (ending == "approval" and (is_parked or case.state == "resolved")):
        found.append(Mark(ending, found[-1].at if found else 0))
    return found


def last_mark(case: Case) -> Mark | None:
    return next(reversed(marks(case)), None)


def was_worked(case: Case) -> bool:
    """The desk's log shows that the fleet has acted on the case."""
    return any(entry.names_fleet or entry.marks for entry in case.log)


def has_open_claim(case: Case) -> bool:
    """The desk's log shows an agent's claim that nothing ended. On some desks resolving ends it."""
    since = _since_claim(case)
    if since is None or count_actions(since, "release", "escalation"):
        return False
    return not any(mark.ending == "resolved" for entry in since for mark in entry.marks)


def _mark(match: re.Match[str]) -> Mark:
    return Mark(cast(Ending, match[1]), int(match[2], 16) / 1000)


def _marks_in_notes(case: Case) -> list[Mark]:
    found: list[Mark] = []
    for note in (each for each in case.comments if each.by == "fleet"):
        in_note = [_mark(match) for match in MARK.finditer(note.text)]
        if note.internal:
            found += in_note
        elif case.log:
            # The first release marked its public questions, and asked only on a case that it had claimed.
            found += [mark for mark in in_note if mark.ending == "waiting"]
    return found


def _ending_in_log(case: Case) -> Ending | None:
    """How the last claim ended, as far as the bare actions show."""
    since = _since_claim(case) or ()
    if count_actions(since, "escalation"):
        return "escalated"
    return "approval" if count_actions(since, "approval") else None


def _since_claim(case: Case) -> tuple[LogEntry, ...] | None:
    """The entries after the last claim, or None if the log shows no claim."""
    claims = [n for n, entry in enumerate(case.log) if _begins_claim(entry)]
    return case.log[claims[-1] + 1 :] if claims else None


def _begins_claim(entry: LogEntry) -> bool:
    return "claim" in entry.actions and not count_actions([entry], "release", "lapse")
