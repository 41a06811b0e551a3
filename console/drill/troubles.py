"""The names of what a drill injects, apart from the drill so that the command line loads quickly."""

from enum import StrEnum, auto


class Trouble(StrEnum):
    """What a drill injects besides kills and the faults of single calls."""

    RELAPSES = auto()
    OBJECTIONS = auto()
    REFUSALS = auto()
    FAILOVER = auto()
    RESTORE = auto()
    REQUESTS = auto()
