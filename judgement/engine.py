"""What the judge needs of an engine."""

from typing import NamedTuple, Protocol

from shared.case import Case
from shared.verdict import Check, Evidence, Manipulation, Offer, Question, Referral, Repair, Usage

EngineVerdict = Repair | Offer | Question | Manipulation | Referral
"""No engine may say Confirmed, which resolves a case with no probe."""


class InvestigationResult(NamedTuple):
    spent: Usage
    """All that the run has cost, this investigation included."""
    checks: tuple[Check, ...] = ()
    referral: Referral | None = None
    """The hand-over, written again in the light of the checks."""


class Engine(Protocol):
    """Reads a case and says what should become of it. It changes nothing, and is called from many threads."""

    name: str

    def check_ready(self) -> None:
        """Raises UnavailableError while no case should be claimed for this engine."""

    def can_afford(self, spent: Usage) -> bool:
        """Whether it may judge for a run that has cost `spent` so far. If not, the offline engine does."""

    def judge(self, case: Case) -> tuple[EngineVerdict, Usage]:
        """The verdict, and what it cost. Raises UnavailableError for an outage, or RunFailedError for this case."""

    def investigate(self, case: Case, evidence: Evidence, spent: Usage) -> InvestigationResult:
        """Makes read-only checks for a case that is going to a person. A failure only cuts them short."""


class EvidenceSource(Protocol):
    def evidence(self, case: Case) -> Evidence:
        """What the desk's history and the knowledge folder say of `case`."""
