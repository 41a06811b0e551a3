"""What a case's runs pass on to each other while it is being retried."""

from shared.frozen_model import FrozenModel
from shared.run.offers import Answer
from shared.run.part import Part
from shared.run.reasons import HandOverReason

MOST_FAILURES = 3


class Attempts(Part):
    failures: int = 0
    """Failed runs of this case in a row, this one included once it fails."""
    hopeless: bool = False
    """The failure is one that another run would only repeat."""
    giving_up: bool = False
    """This run has failed, and is escalating the case as a last resort."""
    delays: int = 0
    """Runs in a row that gave the case back through no fault of its own."""
    awaits_runbook: str | None = None
    """This run gave the case back, because the gateway cannot run this runbook now."""
    awaits_gateway_since: float | None = None
    awaits_for_thread: str = ""
    """A digest of what the case said when it was found to need that runbook."""

    @property
    def is_exhausted(self) -> bool:
        return self.failures >= self._allowed

    @property
    def failures_past_limit(self) -> int:
        return max(self.failures - self._allowed, 0)

    @property
    def _allowed(self) -> int:
        return 1 if self.hopeless else MOST_FAILURES

    def count_failure(self) -> None:
        self.failures += 1

    def rule_out_retries(self) -> None:
        self.hopeless = True

    def give_up(self) -> None:
        self.giving_up = True

    def count_delay(self) -> None:
        self.delays += 1

    def await_gateway(self, runbook: str, now: float, thread: str) -> None:
        self.awaits_runbook, self.awaits_for_thread = runbook, thread
        self.awaits_gateway_since = self.awaits_gateway_since or now

    def stop_awaiting_gateway(self) -> None:
        self.awaits_gateway_since = None


class Terms(FrozenModel):
    """The terms on which the fleet took the case. They limit what it may do with it."""

    hand_over: HandOverReason | None = None
    """It goes to a person whatever an engine makes of it."""
    was_waiting: bool = False
    """The fleet had asked something, so it does not ask again."""
    waived: int | None = None
    """An operator who told the fleet to go on had this many of the comments before them."""
    noted_wait: str = ""
    """The wait at the gateway that the case's notes describe. If the run ends in the same one, it adds no note."""
    answer: Answer | None = None
    """What a person said to the case's offer."""
    offer_lapsed: bool = False
    """An offer was accepted for a case that has changed since, so the most that the run may do is offer again."""
