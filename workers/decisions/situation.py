"""The facts on which eligibility is decided: the case as just read, and how the fleet last left it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from judgement.technicians import GivenValue
from shared.case import PARKED, Case, Ending, Mark
from shared.gateway.schemas import Approval, ScheduledCase, Unclear
from shared.markers import marks
from shared.ownership import Owner, owner_of
from shared.run.offers import Answer, OpenOffer
from shared.run.reasons import HandOverReason
from shared.run.record import CaseState, Entry
from shared.settings import Settings
from workers.decisions import waits
from workers.decisions.thread import text_digest

CLOCK_SLACK_SECONDS = 3_600
"""A mark that is further in the future than this is not believed."""


@dataclass(frozen=True)
class Situation:
    """All that the decision rests on."""

    case: Case
    entry: Entry
    case_state: CaseState | None
    settings: Settings
    now: float
    identity: str | None = None
    anonymous_log: bool = False
    """This desk's log does not say which agent acted, so any agent's unfinished case may be the fleet's."""
    approval: Approval | Literal["unknown"] | None = None
    """The case's latest request at the gateway, or `unknown` if the gateway did not answer."""
    scheduled: ScheduledCase | Literal["unknown"] | None = None
    """The day that the gateway keeps for it."""
    unclear: tuple[Unclear, ...] | Literal["unknown"] = ()
    """Its words that wait for a pick."""
    offer: OpenOffer | None = None
    """The offer that the case's thread shows, checked against what the case asks now."""
    given: Sequence[GivenValue] = ()
    """What technicians' notes say in answer to the fleet's question."""

    @property
    def operators_answer(self) -> Answer | None:
        """To an offer. A run that was blocked or failed passes it on."""
        is_retry = self.case_state is not None and self.case_state.status == "retry"
        return self.entry.answer or (self.case_state.entry.answer if self.case_state and is_retry else None)

    def is_parked_since(self, answer: Answer) -> bool:
        """Whether a technician may have parked the case after that answer. The desk does not show which came first."""
        if self.case.state != "waiting" or answer.saw_parked:
            return False
        seen_parked = self.case_state is not None and self.case_state.entry.row.state == "waiting"
        return not (seen_parked and self.heard < answer.comments)

    @cached_property
    def last_word(self) -> Mark | None:
        """How the fleet last left the case, by the desk's marks or by its own record, whichever is later."""
        found = [mark for mark in marks(self.case) if mark.at < self.now + CLOCK_SLACK_SECONDS]
        if remembered := _remembered(self.case_state):
            found.append(remembered)
        return max(reversed(found), key=lambda mark: mark.at, default=None)

    @cached_property
    def in_force(self) -> Mark | None:
        """The last word, unless that is a failed run and what came before it still holds."""
        if self.last_word and self.last_word.ending == "retry":
            return _behind_retry(self.case, self.case_state) or self.last_word
        return self.last_word

    @property
    def ending(self) -> Ending | None:
        return self.in_force.ending if self.in_force else None

    @property
    def held_by(self) -> Owner:
        return owner_of(self.case, self.identity)

    @property
    def hand_over(self) -> HandOverReason | None:
        return "reopened" if self.ending == "resolved" else None

    @property
    def heard(self) -> int:
        """How many comments the fleet has taken into account."""
        return self.case_state.comments if self.case_state else 0

    @property
    def was_edited(self) -> bool:
        return self.case_state is not None and self.case_state.words not in ("", text_digest(self.case))

    @property
    def noted_wait(self) -> str:
        """The wait that the case's notes describe: by the fleet's record, or if that is lost, by the gateway's."""
        if self.case_state and self.case_state.noted_wait:
            return self.case_state.noted_wait
        if isinstance(self.approval, Approval) and self.approval.by_consent:
            return waits.for_approval(self.approval.id)
        if isinstance(self.scheduled, ScheduledCase):
            held = self.scheduled.held
            return waits.for_hold(held) if held else waits.for_day(self.scheduled.day)
        return waits.for_pick(self.unclear) if self.unclear and self.unclear != "unknown" else ""

    @property
    def patience(self) -> float:
        return self.settings.waiting_hours * 3600


def _remembered(case_state: CaseState | None) -> Mark | None:
    if case_state is None or case_state.status == "left" or case_state.status == "shadow":
        return None
    # A failed run whose release was refused may have got its last write through: only the desk knows.
    if case_state.status == "retry" and not case_state.current:
        return None
    return Mark(case_state.status, case_state.at)


def _behind_retry(case: Case, case_state: CaseState | None) -> Mark | None:
    """A failed run does not undo a resolution or a wait that came before it, or that its last write got through."""
    earlier = next((each for each in reversed(marks(case)) if each.ending != "retry"), None)
    if earlier is None or earlier.ending == "resolved":
        return earlier
    if case.state != "waiting":
        return None
    if earlier.ending == "approval":
        return earlier
    return earlier if earlier.ending in PARKED and not _wait_has_ended(case_state) else None


def _wait_has_ended(case_state: CaseState | None) -> bool:
    """The fleet saw the case leave the wait that it had set, so a wait that it is in now is a person's."""
    if case_state is None:
        return False
    return case_state.status == "left" or (case_state.was_waiting and case_state.entry.row.state != "waiting")
