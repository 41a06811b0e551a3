"""How an approval ended and how long that took, with nothing of what it was for."""

from typing import Literal

from shared.frozen_model import FrozenModel

ApprovalOutcome = Literal["approved", "denied", "lapsed", "pending"]
"""`lapsed`: it expired or was withdrawn before anybody had decided."""


class ApprovalWait(FrozenModel):
    id: str
    asked: float
    outcome: ApprovalOutcome
    seconds: float | None = None
    """Until it was decided."""
