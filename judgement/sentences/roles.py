"""The things that a clause can be doing. Each is a heading in the data files."""

from enum import StrEnum


class Role(StrEnum):
    COURTESY = "courtesy"
    CONTEXT = "context"
    """Who, where, since when, what was tried and why it matters."""
    FAULT = "fault"
    UNABLE = "unable"
    """Somebody cannot do something. It may be the fault, or only follow from it."""
    FIX = "fix"
    """It asks for help with the fault."""
    SOLVED = "solved"
    WITHDRAWN = "withdrawn"
    HOLD = "hold"
    """It asks to wait, or not to touch."""
    SUPPOSED = "supposed"
    """A fault that is past, feared or imagined."""
    QUESTION = "question"
    """It asks how, who or why."""
    REQUEST = "request"
    """It asks for work that is no repair."""
    MORE = "more"
    """It brings up a second matter."""
    DAMAGE = "damage"
    DIFFERENT = "different"
    """It narrows the fault, gives it another cause, takes something back, or tells of something else."""
    OTHERS = "others"
    """It speaks for somebody else."""


REPORTS = (Role.FAULT, Role.UNABLE, Role.FIX)
HARMLESS = (Role.COURTESY, Role.CONTEXT)
OBJECTIONS = tuple(role for role in Role if role not in (*HARMLESS, *REPORTS))
STOPS = (Role.SOLVED, Role.WITHDRAWN, Role.HOLD)
