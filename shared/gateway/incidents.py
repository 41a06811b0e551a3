"""Incidents: the reports of one outage, kept together."""

from typing import Literal

from shared.frozen_model import FrozenModel

ALERT_PREFIX = "alert:"
"""Begins the name that stands for a case's number when a monitor's alert asks for a repair."""

NAMED_REPORTS = 5
QUIET_SECONDS = 4 * 3600
"""An open incident that nobody reports for this long is over, and the next report begins another."""

IncidentState = Literal[
    "open",  # The fault was there when it was last looked for. An incident with no runbook stays so until it is quiet.
    "repaired",  # A repair of it is proved.
    "recovered",  # A probe saw health, with no proved repair.
    "quiet",  # Nobody has reported it for a long time, and nothing is known of its end.
]


class Report(FrozenModel):
    """A case or an alert that belongs to an incident."""

    case: str
    """A case's number, or an alert's name after `alert:`."""
    at: float
    outcome: str = ""
    """How the gateway last answered it: a `RepairOutcome`. Empty with no runbook."""

    @property
    def is_alert(self) -> bool:
        return self.case.startswith(ALERT_PREFIX)


class IncidentRepair(FrozenModel):
    """The latest fix that was started for an incident."""

    calls: str
    case: str
    """The report for which it ran."""
    at: float
    at_text: str
    """The same, in the team's time zone."""
    is_proved: bool
    invocation: str


class IncidentSummary(FrozenModel):
    """What a case's notes say of its incident."""

    id: str
    """`INC-12` for a runbook's target. With no runbook, `INC-` and the number of its first case."""
    title: str
    state: IncidentState
    runbook: str | None = None
    """None if its cases were grouped by their likeness."""
    target: str = ""
    opened: float
    count: int
    """How many reports it has."""
    first: tuple[str, ...] = ()
    """Its first few reports."""
    repair: IncidentRepair | None = None

    @property
    def subject(self) -> str:
        return f"{self.title} ({self.target})" if self.target else self.title

    @property
    def heading(self) -> str:
        return f"{self.id}, {self.subject}"

    @property
    def how_to_see(self) -> str:
        return f"Later reports send no alert: see `kleefleet incident {self.id}`."


class Incident(IncidentSummary):
    format: Literal[1] = 1
    reports: tuple[Report, ...] = ()
    """Oldest first."""

    def summary(self) -> IncidentSummary:
        return IncidentSummary(**{name: getattr(self, name) for name in IncidentSummary.model_fields})


class RepairedCase(FrozenModel):
    """A case that has not heard that its incident is repaired."""

    case: str
    invocation: str
    """The repair's."""


def alert_name(case: str) -> str | None:
    """The name of the alert that stands in this case's place, if one does."""
    return case.removeprefix(ALERT_PREFIX).rpartition(":")[0] if case.startswith(ALERT_PREFIX) else None
