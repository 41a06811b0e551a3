"""The lines that name a case's incident, its repair, and the hold that the case has met."""

from collections.abc import Iterator

from shared.gateway.holds import Held
from shared.gateway.incidents import IncidentSummary, alert_name
from shared.gateway.schemas import RepairResult
from shared.locales import translate


def result_lines(language: str, result: RepairResult | None, *, is_parked: bool) -> Iterator[str]:
    """They hold an operator's words and a runbook's parameters, so the caller makes each fit for a note."""
    if result is None:
        return
    if result.held:
        yield from hold_lines(language, result.held)
    if result.held and is_parked:
        yield from _waiting_lines(language, result.held)
    # A lone case names its incident only with a repair, which later reports may join.
    if result.incident and (result.incident.count > 1 or result.incident.repair):
        yield from _incident_lines(language, result.incident, result)


def hold_lines(language: str, held: Held) -> Iterator[str]:
    if hold := held.hold:
        yield translate(language, "incident.hold", who=hold.by, id=hold.id, reason=hold.reason)
    if held.hours:
        yield translate(language, "incident.hours", hours="; ".join(held.hours))
    yield translate(language, "incident.not_before", until=held.until_text)


def _waiting_lines(language: str, held: Held) -> Iterator[str]:
    """What happens next to a case that is parked for a hold."""
    yield translate(language, "incident.goes_on")
    if held.hold:
        yield translate(language, "incident.lift", id=held.hold.id)


def look_alike_line(language: str, incident: IncidentSummary) -> str:
    first = ", ".join(incident.first)
    return translate(
        language, "incident.look_alike", id=incident.id, count=incident.count, first=first, subject=incident.title
    )


def nearby_line(language: str, incident: IncidentSummary) -> str:
    id, subject, repair = incident.id, incident.subject, incident.repair
    if repair and incident.state == "repaired":
        when, calls = repair.at_text, repair.calls
        return translate(language, "incident.nearby_repaired", id=id, subject=subject, when=when, calls=calls)
    return translate(language, "incident.nearby_open", id=id, subject=subject)


def shared_with_alert(language: str, report: str) -> str | None:
    """None if the repair was another case's."""
    return translate(language, "incident.shared_with_alert", name=name) if (name := alert_name(report)) else None


def _incident_lines(language: str, incident: IncidentSummary, result: RepairResult) -> Iterator[str]:
    if incident.count > 1:
        first = _report(language, incident.first[0])
        yield translate(language, "incident.named_with", id=incident.id, count=incident.count, first=first)
    else:
        yield translate(language, "incident.named", id=incident.id)
    repair = incident.repair
    if repair is None or repair.invocation == result.fixed_in:
        return  # The note lists the steps of the fix that the result rests on.
    when, report = repair.at_text, _report(language, repair.case)
    if repair.is_proved:
        yield translate(language, "incident.repaired", when=when, calls=repair.calls, report=report)
    else:
        yield translate(language, "incident.unproved", when=when, calls=repair.calls, report=report)


def _report(language: str, case: str) -> str:
    name = alert_name(case)
    return (
        translate(language, "incident.alert", name=name) if name else translate(language, "incident.case", number=case)
    )
