"""All that the fleet knows of one case."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from console.operations.client import Fleet, ask_gateway
from console.operations.format import approval_reason, ending
from console.operations.waiting import AtGateway, at_gateway_if_up, undecided
from console.operations.whereabouts import CaseRecords, CaseStatus, whereabouts
from console.words import ENGLISH, Words
from shared.case import Row
from shared.errors import FleetError
from shared.frozen_model import FrozenModel
from shared.gateway.schemas import Approval, Unclear
from shared.run.record import Run
from shared.store.cases import sent_questions
from shared.store.cases.audit_log import Action


class TimelineEntry(NamedTuple):
    at: float
    what: str
    detail: str
    by_operator: bool = False


class CaseDetail(FrozenModel):
    format: Literal[1] = 1
    case: Row
    """As the fleet last read it, which may be before its own writes."""
    status: CaseStatus
    summary: str
    next_look: float | None
    approval: Approval | None
    """The request that waits for an operator, or for named approvers."""
    day: str | None
    """The day for which its request waits."""
    unclear: tuple[Unclear, ...]
    """Its words that wait for a pick."""
    approval_reason: str
    """Why it needs approval, when the runbook would otherwise run without."""
    requests: int
    usd: float
    runs: tuple[Run, ...]
    """Newest first."""
    actions: tuple[Action, ...]
    groups: dict[int, str]
    """The names of the groups that it was handed to."""

    def timeline(self, say: Words = ENGLISH) -> list[TimelineEntry]:
        """The operators' actions and the runs' events, oldest first."""
        entries = [_action_entry(each, say) for each in self.actions]
        for run in self.runs:
            entries += _run_timeline(run, say)
        return sorted(entries, key=lambda each: each.at)


def _action_entry(action: Action, say: Words) -> TimelineEntry:
    what = say("event.by", verb=say(f"verb.{action.verb}"), name=action.by)
    return TimelineEntry(action.at, what, say.detail(action.verb, action.detail), by_operator=True)


def _event_detail(recorded: str, say: Words) -> str:
    kind, _, doubt = recorded.partition(" ")
    if kind == "referral" and say.has(f"doubt.{doubt}"):
        return say("verdict.referral", doubt=say(f"doubt.{doubt}"))
    return say.reason(recorded)


def _run_timeline(run: Run, say: Words) -> Iterator[TimelineEntry]:
    sent = {write.fields.get("request_id") for write in run.written}
    for event in run.events:
        if event.detail in sent:
            yield TimelineEntry(event.at, say("event.sent"), say.table("operation").get(event.what, event.what))
        else:
            key = f"event.{event.what.replace(' ', '_')}"
            yield TimelineEntry(event.at, say(key) if say.has(key) else event.what, _event_detail(event.detail, say))
    if run.ended:
        yield TimelineEntry(run.ended, say("event.ended"), ending(run, say).lower())


def read_case_detail(fleet: Fleet, typed: str, say: Words = ENGLISH) -> CaseDetail:
    return detail_of(fleet, fleet.row(typed), say)


def detail_of(fleet: Fleet, row: Row, say: Words) -> CaseDetail:
    store = fleet.store
    current, finished = store.runs.get(row.id), store.archive.runs(row.id)
    runs = [current, *finished] if current else finished
    case_states = sent_questions.applied(fleet.redis, list(store.case_states.many([row.id]).values()))
    status, summary = whereabouts(
        CaseRecords(
            row=row,
            current_run=current,
            is_in_flight=store.backlog.is_in_flight(row.id),
            backlog_position=store.backlog.position(row.id),
            case_state=next(iter(case_states), None),
            last_run=next(iter(finished), None),
        ),
        say,
    )
    has_asked = status == "approval" or any(run.ending == "approval" for run in runs)
    approval = _undecided_approval(fleet, row) if has_asked else None
    at_gateway = at_gateway_if_up(fleet) if status in ("scheduled", "unclear") else AtGateway()
    handed_to = {run.group for run in runs}
    return CaseDetail(
        case=row,
        status=status,
        summary=summary,
        next_look=store.case_states.look_at(row.id),
        approval=approval,
        day=at_gateway.day_of(row.number),
        unclear=at_gateway.unclear_of(row.number),
        approval_reason=approval_reason(runs, say) if approval else "",
        requests=sum(run.requests for run in runs),
        usd=sum(run.usage.usd for run in runs),
        runs=tuple(runs),
        groups={group: name for group, name in fleet.group_names().items() if group in handed_to},
        actions=tuple(fleet.store.audit_log.latest(case_id=row.id)),
    )


def _undecided_approval(fleet: Fleet, row: Row) -> Approval | None:
    if not (gateway := fleet.gateway):
        return None
    try:
        approvals = ask_gateway(lambda: gateway.approvals(row.number))()
    except FleetError:
        return None  # The rest of the case is worth showing without the gateway.
    return next(iter(undecided(fleet, approvals)), None)
