"""The recent reports of faults that no runbook covers, and the incidents that some of them make."""

import threading
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, cast

from redis import Redis
from redis.client import Pipeline

from shared.frozen_model import FrozenModel
from shared.gateway.incidents import NAMED_REPORTS, QUIET_SECONDS, Incident, Report
from shared.store import keys, records

MOST_REPORTS = 300
_ONE_THREAD = threading.Lock()
"""In an outage every thread adds a report at once, and each would make all the others start again."""


class FaultReport(FrozenModel):
    """A case that says that something is not working, reduced to what it may have in common with others."""

    format: Literal[1] = 1
    case: str
    subject: str
    requester: str
    filed: float
    """By the desk's clock, so it is only ever compared with another case's."""
    seen: float
    topics: frozenset[str]
    headline: frozenset[str]
    """Those of its topics that stand in its subject."""
    incident: str = ""
    shares: str = ""
    """The topic that its incident's cases have in common."""


class Joined(NamedTuple):
    incident: Incident
    is_new: bool


Grouping = Callable[[FaultReport, Sequence[FaultReport]], Sequence[FaultReport]]
"""From a new report and the recent ones, to those that now join an incident, each with its `incident` set."""


def add(redis: Redis, report: FaultReport, group: Grouping) -> Joined | None:
    """Keep the report, and return its incident if it has one. Of workers that race, one finds an incident new."""

    def attempt(batch: Pipeline) -> Joined | None:
        stored = cast(dict[str, str], batch.hgetall(keys.FAULT_REPORTS))
        recent = sorted(records.read_all(redis, FaultReport, stored.items()), key=lambda each: -each.seen)
        kept = {each.case: each for each in recent[:MOST_REPORTS]}
        known = kept.pop(report.case, None)
        joining = [known] if known and known.incident else group(report, list(kept.values()))
        joined = _joined(redis, joining) if joining else None
        batch.multi()
        if dropped := stored.keys() - kept.keys():
            batch.hdel(keys.FAULT_REPORTS, *dropped)
        for each in joining or [report]:
            batch.hset(keys.FAULT_REPORTS, each.case, records.write(each))
        batch.expire(keys.FAULT_REPORTS, keys.FAULT_REPORTS.seconds)
        if joined:
            batch.hset(keys.INCIDENTS, joined.incident.id, records.write(joined.incident))
            batch.expire(keys.INCIDENTS, keys.INCIDENTS.seconds)
        return joined

    # redis-py's annotation leaves out `value_from_callable`.
    transact = cast(Callable[..., Joined | None], redis.transaction)
    with _ONE_THREAD:
        joined = transact(attempt, keys.FAULT_REPORTS, value_from_callable=True)
    if joined and joined.is_new:
        _forget_old(redis, report.seen)
    return joined


def incidents(redis: Redis, now: float) -> list[Incident]:
    stored = cast(dict[str, str], redis.hgetall(keys.INCIDENTS))
    return [
        each.model_copy(update={"state": "quiet"}) if now - each.reports[-1].at > QUIET_SECONDS else each
        for each in records.read_all(redis, Incident, stored.items())
    ]


def _joined(redis: Redis, joining: Sequence[FaultReport]) -> Joined:
    first = joining[0]
    earlier = records.read(redis, Incident, redis.hget(keys.INCIDENTS, first.incident), first.incident)
    reports = {each.case: each for each in earlier.reports} if earlier else {}
    for each in joining:
        reports.setdefault(each.case, Report(case=each.case, at=each.seen))
    incident = Incident(
        id=first.incident,
        title=earlier.title if earlier else first.subject,
        state="open",
        opened=min(each.at for each in reports.values()),
        count=len(reports),
        first=tuple(reports)[:NAMED_REPORTS],
        reports=tuple(reports.values()),
    )
    return Joined(incident, is_new=earlier is None)


def _forget_old(redis: Redis, now: float) -> None:
    if old := [each.id for each in incidents(redis, now) if now - each.reports[-1].at > keys.INCIDENTS.seconds]:
        redis.hdel(keys.INCIDENTS, *old)
