"""How a run ends, and the desk writes that are left to bring that about."""

from shared.case import Ending
from shared.run.offers import OpenOffer
from shared.run.part import Part
from shared.run.writes import Write


class RunConclusion(Part):
    ending: Ending
    """In shadow mode, the ending that the case would have had."""
    reason: str
    """Why it ends so, in a sentence."""
    plan: list[Write] = []
    group: int | None = None
    """Where it was, or would be, escalated."""
    undone: bool = False
    """The desk's `release` undid the state that the plan had set."""
    offer: OpenOffer | None = None

    def put_first(self, *writes: Write) -> None:
        self.plan[:0] = writes

    def put_before_last(self, write: Write) -> None:
        """The last write gives the lease back."""
        self.plan.insert(-1, write)

    def replace_next(self, write: Write) -> None:
        self.plan[0] = write

    def note_next_written(self) -> None:
        del self.plan[0]

    def drop_plan(self) -> None:
        self.plan = []

    def note_group(self, group: int) -> None:
        self.group = group

    def note_offer(self, offer: OpenOffer) -> None:
        self.offer = offer

    def note_undone(self) -> None:
        self.undone = True
