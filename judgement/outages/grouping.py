"""Which reports of a fault are one outage: those of several people, close in time, that name the same thing."""

from collections.abc import Sequence

from shared.settings.incidents import IncidentSettings
from shared.store.cases.look_alikes import FaultReport


def group(settings: IncidentSettings, report: FaultReport, recent: Sequence[FaultReport]) -> list[FaultReport]:
    """The reports that now join an incident, the first filed first. An incident lasts while its reports keep coming."""
    near = [each for each in recent if abs(each.filed - report.filed) <= settings.minutes * 60]
    if member := next((each for each in near if each.incident and each.shares in report.topics), None):
        return [_within(report, member.incident, member.shares)]
    free = sorted([*(each for each in near if not each.incident), report], key=lambda each: (each.filed, each.case))
    by_topic = {topic: [each for each in free if topic in each.topics] for topic in sorted(report.topics)}
    outages = [topic for topic, alike in by_topic.items() if _is_outage(topic, alike, settings.reports)]
    if not outages:
        return []
    topic = max(outages, key=lambda each: len(by_topic[each]))
    return [_within(each, f"INC-{by_topic[topic][0].case}", topic) for each in by_topic[topic]]


def _is_outage(topic: str, alike: Sequence[FaultReport], least_people: int) -> bool:
    """A word that people share only in passing is no outage, so half of them must have put it in their subject."""
    people = {each.requester for each in alike}
    return len(people) >= least_people and 2 * sum(topic in each.headline for each in alike) >= len(alike)


def _within(report: FaultReport, incident: str, topic: str) -> FaultReport:
    return report.model_copy(update={"incident": incident, "shares": topic})
