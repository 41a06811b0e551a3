"""What the fleet would have done with one case, and groups of cases that read alike."""

from typing import Literal

from shared.frozen_model import FrozenModel
from shared.verdict import Usage

Action = Literal["repair", "question", "routed", "unrouted", "people", "manipulation", "failed"]


class CaseResult(FrozenModel):
    """What the fleet would have done with one case."""

    number: str
    subject: str
    description: str = ""
    action: Action
    runbook: str | None = None
    routed: int | None = None
    """The group that the fleet was sure of."""
    guess: int | None = None
    chance: float = 0.0
    """The router's first candidate and its chance, sure or not."""
    actual: int | None = None
    """The group in which people closed the case, if they have."""
    sources: tuple[str, ...] = ()
    similar: int = 0
    usage: Usage = Usage()

    @property
    def belongs_to(self) -> int | None:
        """The group in which it was closed, or until then the one that the fleet chose."""
        return self.routed if self.actual is None else self.actual

    @property
    def misrouted(self) -> bool:
        return None not in (self.routed, self.actual) and self.routed != self.actual


class Cluster(FrozenModel):
    """Cases that read alike, and that no runbook took."""

    words: tuple[str, ...]
    cases: int
    examples: tuple[tuple[str, str], ...]
    """Numbers and subjects."""
