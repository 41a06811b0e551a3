"""The runbooks' incidents that bear on a case which has not joined one: it names the target, or lacks only that."""

from collections.abc import Iterable, Mapping

from judgement.parameters import mentions
from shared.case import Case
from shared.gateway.incidents import IncidentSummary
from shared.project.runbook import Runbook
from shared.verdict import STRAIGHT_TO_PEOPLE, Question, Referral, Verdict

RECENT_SECONDS = 1800
SEARCHED_CHARACTERS = 2000
MOST_NAMED = 3


def codes_in(case: Case, verdict: Verdict, runbooks: Mapping[str, Runbook]) -> set[str]:
    """The targets that a case names though it reached no runbook."""
    if not isinstance(verdict, Referral) or verdict.reason in STRAIGHT_TO_PEOPLE:
        return set()
    text = f"{case.subject}\n{case.description[:SEARCHED_CHARACTERS]}"
    params = (param for each in runbooks.values() for param in each.params.values() if param.pattern)
    return {each.value for param in params for each in mentions(param, text) if each.is_code}


def nearby(
    incidents: Iterable[IncidentSummary], verdict: Verdict, codes: set[str], now: float
) -> tuple[IncidentSummary, ...]:
    def bears_on_case(incident: IncidentSummary) -> bool:
        if isinstance(verdict, Question):
            return incident.runbook == verdict.runbook
        return not codes.isdisjoint(incident.target.split(", "))

    return tuple(each for each in incidents if _is_current(each, now) and bears_on_case(each))[:MOST_NAMED]


def _is_current(incident: IncidentSummary, now: float) -> bool:
    if incident.state == "repaired" and incident.repair:
        return now - incident.repair.at <= RECENT_SECONDS
    return incident.state == "open"
