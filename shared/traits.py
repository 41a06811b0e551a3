"""What a desk turns out to want, beyond its guide: the corrections to a write, and how it behaves."""

from typing import Literal

from shared.case import State
from shared.frozen_model import FrozenModel

Remedy = Literal["shorten", "omit", "spell_state", "note_instead", "avoid_group"]


class Correction(FrozenModel):
    """One thing done differently in an operation, since the desk refused it."""

    remedy: Remedy
    operation: str
    about: str
    """The field, state, approval's name or group that the remedy concerns."""
    value: int | str = ""
    """The most bytes for `shorten`, and the desk's spelling for `spell_state`."""
    general: bool = False
    """The desk named a cause that holds for every case, so the fleet keeps this if the corrected write is accepted."""
    refusal: str = ""
    """What the desk said."""

    @property
    def topic(self) -> str:
        """A later correction on the same topic replaces this one."""
        return f"{self.remedy}:{self.operation}.{self.about}"

    def describe(self) -> str:
        sentences: dict[Remedy, str] = {
            "shorten": f"`{self.about}` of `{self.operation}` is cut to {self.value} bytes",
            "omit": f"`{self.about}` is left out of `{self.operation}`",
            "spell_state": f"The state {self.about} is sent as {self.value}",
            "note_instead": f"Approval of `{self.about}` is asked for in an internal note",
            "avoid_group": f"The case is not escalated to group {self.about}",
        }
        return sentences[self.remedy]


class DeskTraits(FrozenModel):
    """What holds for the whole fleet. The desk has confirmed each, and each is found out again after a day."""

    corrections: tuple[Correction, ...] = ()
    anonymous_log: bool = False
    """A case's `agent_history` does not say which agent acted."""
    replies_uncounted: bool = False
    """A reply can leave the version of its case as it was."""
    detail_shows_notes: bool | None = None
    """Whether a detail's comments, and their total, take in the internal notes. None until a case has shown it."""
    release_keeps: tuple[State, ...] = ()
    """The states that a release has been seen to leave as they are."""
    priorities: dict[int, str] = {}
    """The name of each priority's Id, on a desk that has no catalogue of them."""
    clock_offset: int = 0
    """By how many seconds its dates are ahead of the fleet's clock, as they are if it leaves out their zone."""
