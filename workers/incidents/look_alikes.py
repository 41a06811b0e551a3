"""Grouping the cases of an outage that no runbook covers, as they are handed over."""

from functools import partial

from judgement.outages.grouping import group
from judgement.outages.reports import fault_report
from shared.case import Case
from shared.gateway.incidents import IncidentSummary
from shared.settings.incidents import IncidentSettings
from shared.store import Store
from shared.store.cases import look_alikes


def join(store: Store, settings: IncidentSettings, case: Case) -> IncidentSummary | None:
    """The case's incident, if it has one. Asking again for the same case changes nothing."""
    report = fault_report(case, store.clock())
    joined = look_alikes.add(store.redis, report, partial(group, settings)) if report else None
    if joined is None:
        return None
    incident = joined.incident
    if joined.is_new:
        # With no subject in it, since a case's words stay out of alerts.
        store.alerts.send(
            "incident",
            f"{incident.id}: {incident.count} similar cases were filed within {settings.minutes:g} minutes, and no"
            f" runbook covers them: {', '.join(incident.first)}. They may be one outage. {incident.how_to_see}",
        )
    return incident.summary()
