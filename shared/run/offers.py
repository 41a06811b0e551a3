"""A fix that is on offer to a technician, and their answer."""

from typing import Literal

from shared.frozen_model import FrozenModel
from shared.gateway.schemas import ToolRun
from shared.verdict import Reason, Repair

Caution = Literal["technician_note", "offer_lapsed"]
"""Why a runbook that fits is only offered, whatever the engine says."""

Doubt = Reason | Caution
Choice = Literal["run", "run_and_leave_open", "decline"]
OFFER_DAYS = 7
OFFER_SECONDS = OFFER_DAYS * 86_400


class OpenOffer(FrozenModel):
    """What the fleet keeps of an offer. The note on the desk is the lasting record, from which this is rebuilt."""

    id: str
    """A digest of what would be done. An answer names it, so that nothing else is run on that answer."""
    repair: Repair
    doubt: Doubt
    unexplained: str = ""
    """The case's own words that raised the doubt. Untrusted text."""
    probe: tuple[ToolRun, ...] = ()
    """Empty if the probe could not run, or Redis has lost it. `note` still tells of it."""
    note: str
    """As written on the desk."""
    thread: str
    """A digest of what the case asked when the offer was last found to fit it."""
    standing: Literal["open", "held", "lapsed"] = "open"
    """While a technician holds the case, the desk lets no agent claim it. One that has lapsed is kept, so that a note
    which accepts it too late still gets a reply."""


class Answer(FrozenModel):
    """What a person said to an offer."""

    offer: str
    choice: Choice
    by: str = ""
    """The operator. Empty for a technician's note on the desk."""
    comments: int
    """How many comments the case had. The answer overrules those, and no later one."""
    reason: str = ""
    saw_parked: bool = False
    """The operator answered for a case that a technician had parked already, and so overrules that too."""
