"""The stages of a run, and the one table of the moves between them. docs/architecture.md draws it."""

from enum import StrEnum
from typing import Final, Literal, get_args

Stage = Literal["claim", "analyse", "diagnose", "resolve", "escalate", "park"]
"""Each is a Celery task. `park` carries out the endings that neither resolve nor escalate."""

STAGES: tuple[Stage, ...] = get_args(Stage)
WRITING: tuple[Stage, ...] = ("resolve", "escalate", "park")
END: Final = "end"
Target = Stage | Literal["end"]


class Trigger(StrEnum):
    """What moves a run on."""

    CLAIMED = "claimed"
    JUDGED = "judged"
    SOLVED = "solved"
    NEEDS_PERSON = "needs_person"
    NEEDS_ANSWER = "needs_answer"
    NEEDS_APPROVAL = "needs_approval"
    NEEDS_PICK = "needs_pick"
    """A name in a request fits no one entry of the directory."""
    SCHEDULED = "scheduled"
    """A request is approved for a later day."""
    RELAPSED = "relapsed"
    """A fresh probe no longer sees the health that the plan rests on."""
    WRITTEN = "written"
    CASE_CHANGED = "case_changed"
    PERSON_STEPPED_IN = "person_stepped_in"
    BLOCKED = "blocked"
    """The run cannot go on, through no fault of its case."""
    FAILED = "failed"
    GAVE_UP = "gave_up"
    """It failed, and another run would fare no better."""
    RELEASE_FAILED = "release_failed"
    LEFT = "left"
    """The case is not the fleet's to work now, and there is nothing to write."""


_MOVES: list[tuple[tuple[Stage, ...], Trigger, Target]] = [
    (("claim",), Trigger.CLAIMED, "analyse"),
    (("analyse",), Trigger.JUDGED, "diagnose"),
    (("diagnose",), Trigger.SOLVED, "resolve"),
    (("diagnose",), Trigger.NEEDS_PERSON, "escalate"),
    (("diagnose",), Trigger.NEEDS_ANSWER, "park"),
    (("diagnose",), Trigger.NEEDS_PICK, "park"),
    (("diagnose",), Trigger.SCHEDULED, "park"),
    # The gateway asks for approval of a repair, and the desk's policy may ask for it at any write.
    (("diagnose", *WRITING), Trigger.NEEDS_APPROVAL, "park"),
    (("resolve",), Trigger.RELAPSED, "diagnose"),
    (WRITING, Trigger.WRITTEN, END),
    # Any stage can be interrupted. workers/error_handling.py says which error is which trigger.
    (STAGES, Trigger.CASE_CHANGED, "analyse"),
    (STAGES, Trigger.PERSON_STEPPED_IN, "park"),
    (STAGES, Trigger.BLOCKED, "park"),
    (STAGES, Trigger.FAILED, "park"),
    (STAGES, Trigger.GAVE_UP, "escalate"),
    (STAGES, Trigger.RELEASE_FAILED, END),
    (STAGES, Trigger.LEFT, END),
]
TRANSITIONS = {(stage, trigger): target for stages, trigger, target in _MOVES for stage in stages}


class IllegalMoveError(Exception):
    """The table has no such move, so the code that asked for it is wrong."""


def next_stage(stage: Stage, trigger: Trigger) -> Target:
    try:
        return TRANSITIONS[stage, trigger]
    except KeyError:
        raise IllegalMoveError(f"`{trigger}` cannot happen in `{stage}`") from None
