"""A run's claim on its case at the desk."""

from enum import StrEnum

from shared.run.part import Part


class LeaseStatus(StrEnum):
    NONE = "none"
    WANTED = "wanted"
    """The run has no claim, and must make one before its next write."""
    UNSURE = "unsure"
    """The run gave up while its claim was unanswered, so the desk may have granted it."""
    HELD = "held"
    LOST = "lost"
    """It ran out. The run must read the case and claim again before its next write."""
    RELEASED = "released"
    """The desk accepted its release."""
    ENDED = "ended"
    """The run is done with it in another way: it escalated, or its release was refused or left out."""


class Lease(Part):
    status: LeaseStatus = LeaseStatus.NONE
    asked_at: float = 0
    """When the latest claim that was granted was asked for."""
    seconds: int = 0
    release_failures: int = 0
    reclaimed_to_release: bool = False
    """It had run out when it was to be released, and was claimed once more for that."""

    @property
    def is_claimed(self) -> bool:
        """The run has taken the case and not let it go, whether or not the lease has run out since."""
        return self.status in (LeaseStatus.HELD, LeaseStatus.LOST)

    @property
    def must_claim(self) -> bool:
        return self.status in (LeaseStatus.WANTED, LeaseStatus.LOST)

    @property
    def is_released(self) -> bool:
        return self.status is LeaseStatus.RELEASED

    @property
    def may_stand(self) -> bool:
        """The desk may still show a claim of this run's."""
        return self.status not in (LeaseStatus.NONE, LeaseStatus.WANTED, LeaseStatus.RELEASED)

    def grant(self, *, asked_at: float, seconds: int) -> None:
        self.status, self.asked_at, self.seconds = LeaseStatus.HELD, asked_at, seconds

    def require(self) -> None:
        """A claim must be made before the next write, since the run has none or it ran out."""
        if not self.is_released:
            self.status = LeaseStatus.LOST if self.may_stand else LeaseStatus.WANTED

    def abandon_claim(self) -> None:
        """The run stops waiting for the answer to its claim."""
        if not self.is_claimed:
            self.status = LeaseStatus.UNSURE

    def require_for_release(self) -> None:
        self.reclaimed_to_release = True
        self.require()

    def note_release_failed(self) -> None:
        self.release_failures += 1

    def note_released(self) -> None:
        self.status = LeaseStatus.RELEASED

    def end(self) -> None:
        if not self.is_released:
            self.status = LeaseStatus.ENDED
