"""What a clause can mean for one runbook."""

from enum import Enum
from typing import NamedTuple

from judgement.offline.rules.clauses import Clause


class Role(Enum):
    REPORT = "reports the fault"
    CONTEXT = "is context"
    UNKNOWN = "is not understood"
    UNEXPLAINED = "has words that may mean something more"
    ELSEWHERE = "is about something that works"
    UNREAL = "speaks of the fault as past or supposed"
    OVER = "says that the fault is gone"
    OTHER_FAULT = "reports another fault"
    CHANGED = "tells of a change, or of work under way"
    WORK = "asks for other work"
    ASKS = "seems to ask for something else"
    HOLDS = "asks not to act"


class Line(NamedTuple):
    clause: Clause
    role: Role
