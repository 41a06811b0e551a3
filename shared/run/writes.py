"""What a run writes on the desk: one model for each of the desk's operations, and the form in which it is sent."""

import hashlib
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue
from pydantic_core import to_json

from shared.case import State
from shared.frozen_model import FrozenModel
from shared.markers import MARK

Operation = Literal[
    "claim", "comment", "diagnosis", "solution", "changeStatus", "requestApproval", "escalate", "release"
]


class _Write(FrozenModel):
    @property
    def fields(self) -> dict[str, Any]:
        """Under the names that the desk gives them."""
        return self.model_dump(mode="json", exclude={"operation"})


class Claim(_Write):
    operation: Literal["claim"] = "claim"
    lease_minutes: int


class AddComment(_Write):
    operation: Literal["comment"] = "comment"
    type: Literal["internal", "public"] = "internal"
    message: str


class Diagnosis(_Write):
    """The fields with a default are those that a desk may refuse, and that are then left out."""

    operation: Literal["diagnosis"] = "diagnosis"
    summary: str
    diagnosis: str
    root_cause: str = ""
    actions_performed: tuple[str, ...] = ()
    evidence: str = ""
    confidence: int | float | None = None


class Solution(_Write):
    operation: Literal["solution"] = "solution"
    summary: str
    applied: bool = True
    verification: str = ""
    actions_performed: tuple[str, ...] = ()
    evidence: str = ""


class ChangeStatus(_Write):
    operation: Literal["changeStatus"] = "changeStatus"
    to_status: State
    reason: str


class RequestApproval(_Write):
    operation: Literal["requestApproval"] = "requestApproval"
    name: str
    """What is to be approved. The desk calls this field `operation` too."""
    justification: str
    payload: dict[str, JsonValue] = {}

    @property
    def fields(self) -> dict[str, Any]:
        return {"operation": self.name, "justification": self.justification, "payload": self.payload}


class Escalate(_Write):
    operation: Literal["escalate"] = "escalate"
    reason: str
    group_id: int | None = None
    """Without a group, or if the desk refuses it: the case's present group, and then the fallback."""


class Release(_Write):
    operation: Literal["release"] = "release"
    reason: str


Write = Annotated[
    Claim | AddComment | Diagnosis | Solution | ChangeStatus | RequestApproval | Escalate | Release,
    Field(discriminator="operation"),
]
NOTES = (AddComment, Diagnosis, Solution, RequestApproval)
"""The writes that add text to a case, and change nothing else."""


class WireWrite(FrozenModel):
    """A write in this desk's own terms: its Ids for states, its size limits, and the fields that it takes."""

    operation: Operation
    fields: dict[str, Any]


def sets_state(write: Write, state: State) -> bool:
    return isinstance(write, ChangeStatus) and write.to_status == state


def digest(write: Write) -> str:
    """The same for two writes that differ only in their marks. Digests are stored, so this form must not change."""
    text = to_json({"operation": write.operation, "fields": write.fields}).decode()
    return hashlib.sha256(MARK.sub("", text).encode()).hexdigest()[:12]
