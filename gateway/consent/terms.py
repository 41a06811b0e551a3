"""What a request for consent is made of: who is asked, what they are shown, and what they decided."""

from datetime import date
from typing import Literal

from shared.frozen_model import FrozenModel
from shared.locales.consent import detail_label

Action = Literal["grant", "remove", "create", "disable", "unlock", "reset", "run"]


class Approver(FrozenModel):
    """A person who can be mailed a link: to decide, or to fetch a password."""

    account: str
    name: str
    address: str
    """Empty if the directory has none. Such a person cannot be asked."""
    language: str | None = None
    """The directory's `preferredLanguage`, as it is written there."""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.account})"


class PlannedChange(FrozenModel):
    """One thing that a plan does, as its approver reads it."""

    action: Action
    person: str = ""
    """Whose account or access changes, such as "Luis Vega (luis.vega)"."""
    target: str = ""
    """The group with its description, and the calls of the operator's own tools."""
    details: tuple[tuple[str, str], ...] = ()
    """A new account's details, each a parameter's name and its value."""
    password_to: str | None = None
    """Who is shown the new password, if it makes one. Empty for somebody who approves it."""

    def particulars(self, language: str) -> str:
        """The details and the target, on one line."""
        labelled = (f"{detail_label(language, name)}: {value}" for name, value in self.details)
        return ", ".join(filter(None, (*labelled, self.target)))


class PlanSummary(FrozenModel):
    """What an approver is shown."""

    case: str
    title: str
    """The runbook's."""
    changes: tuple[PlannedChange, ...]
    requester: str = ""
    subject: str = ""
    text: str = ""
    """The requester's own words, which nobody has verified."""
    starts: date | None = None
    ends: date | None = None
    language: str = "es"
    """The desk's."""


class Panel(FrozenModel):
    """People of whom any one may decide. With nobody in it, an operator decides."""

    approvers: tuple[Approver, ...]
    covers: tuple[int, ...] | None = None
    """The positions in `Summary.changes` that it decides on. None is all of them."""

    @property
    def accounts(self) -> tuple[str, ...]:
        return tuple(sorted(each.account for each in self.approvers))


Stage = tuple[Panel, ...]
"""Panels that are asked side by side. The next stage is asked when each of them has decided."""


class Decision(FrozenModel):
    stage: int
    by: Approver | None
    """None is an operator."""
    approved: bool
    covers: tuple[int, ...]
    at: str
    """RFC 3339."""
    reason: str = ""
    operator: str = ""
    """The operator's name, for a decision that is by one."""
    instead_of: tuple[str, ...] = ()
    """For an operator's approval: the accounts of the panel that could not be asked."""
    journal: str = ""
    """The path of the signed journal that records it."""


class ConsentProgress(FrozenModel):
    """How far a request for consent has got."""

    waiting_for: tuple[Approver, ...] = ()
    needs_operator: bool = False
    """A panel of the present stage has nobody who can be asked."""
    decisions: tuple[Decision, ...] = ()
    granted: tuple[int, ...] = ()
    """The changes that every stage has approved. Empty until nobody is left to ask. Only these may be made."""
    denied: tuple[int, ...] = ()
