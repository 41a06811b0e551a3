"""All that the fleet knows of one case."""

from contextlib import suppress
from typing import Literal, NamedTuple

from console.operations.audit_log import Action
from console.operations.client import Fleet
from console.operations.format import ENDINGS, VERBS, moment
from console.operations.status import ask_gateway
from shared.case import FrozenModel, Row
from shared.errors import FleetError
from shared.gateway.schemas import Approval
from shared.run.record import CaseState, Run
from shared.store.cases.runs import DUE

LEFT = {
    "resolved": "The fleet resolved it.",
    "escalated": "The fleet handed it over to people.",
    "approval": "Its repair waits for an operator's approval.",
    "released": "A person stepped in, and the fleet left it to them.",
    "retry": "The last run did not finish, and it will be tried again.",
    "shadow": "It was judged in shadow mode: nothing was written or repaired.",
}


class TimelineEntry(NamedTuple):
    at: float
    what: str
    detail: str
    by_operator: bool = False


class CaseDetail(FrozenModel):
    format: Literal[1] = 1
    case: Row
    """As the fleet last read it, which may be before its own writes."""
    status: str
    """An ending, or `working`, `queued`, `left`, `shadow` or `unseen`."""
    summary: str
    next_look: float | None
    approval: Approval | None
    """The request that waits for an operator."""
    requests: int
    usd: float
    runs: tuple[Run, ...]
    """Newest first."""
    actions: tuple[Action, ...]
    groups: dict[int, str]
    """The names of the groups that it was handed to."""

    def timeline(self) -> list[TimelineEntry]:
        moments = [
            TimelineEntry(each.at, f"{VERBS[each.verb]} by {each.by}", each.detail, True) for each in self.actions
        ]
        for run in self.runs:
            sent = {write.fields.get("request_id") for write in run.written}
            moments += [
                TimelineEntry(event.at, "sent", event.what)
                if event.detail in sent
                else TimelineEntry(event.at, event.what, event.detail)
                for event in run.events
            ]
            if run.ended:
                moments.append(TimelineEntry(run.ended, "run ended", ending(run).lower()))
        return sorted(moments, key=lambda each: each.at)


def ending(run: Run) -> str:
    if not run.ended or not run.ending:
        return f"In hand ({run.stage})"
    return f"{ENDINGS[run.ending]} (shadow)" if run.shadow else ENDINGS[run.ending]


def read_case_detail(fleet: Fleet, typed: str) -> CaseDetail:
    store, row = fleet.store, fleet.row(typed)
    current = store.runs.get(row.id)
    runs = [*filter(None, [current]), *store.archive.runs(row.id)]
    status, summary = _whereabouts(fleet, row, current, store.case_states.get(row.id), runs)
    return CaseDetail(
        case=row,
        status=status,
        summary=summary,
        next_look=store.case_states.look_at(row.id),
        approval=_pending(fleet, row) if any(run.ending == "approval" for run in runs) else None,
        requests=sum(run.requests for run in runs),
        usd=sum(run.usage.usd for run in runs),
        runs=tuple(runs),
        groups={group: name for group, name in fleet.group_names().items() if any(run.group == group for run in runs)},
        actions=tuple(fleet.audit_log.latest(case_id=row.id)),
    )


def _pending(fleet: Fleet, row: Row) -> Approval | None:
    # The rest of the case is worth showing without the gateway.
    with suppress(FleetError):
        if gateway := fleet.gateway:
            asked = ask_gateway(lambda: gateway.approvals(row.number))()
            return next((each for each in asked if each.status == "pending"), None)
    return None


def _whereabouts(
    fleet: Fleet, row: Row, current: Run | None, case_state: CaseState | None, runs: list[Run]
) -> tuple[str, str]:
    if current and (current.claimed or current.stage != "claim"):
        return "working", f"The fleet is working it now, at stage {current.stage}."
    if fleet.redis.zscore(DUE, str(row.id)) is not None:
        return "queued", "It is next to be read."
    if (place := fleet.store.backlog.position(row.id)) is not None:
        return "queued", f"It waits for a worker, at place {place + 1:,} of the backlog."
    if case_state and case_state.status == "left":
        return "left", f"The fleet left it alone at {moment(case_state.checked)}: {case_state.note}."
    if case_state and case_state.status == "waiting":
        unsent = "It waits for somebody to send the requester the fleet's question."
        return "waiting", "It waits for the requester's answer." if case_state.question_sent else unsent
    status = case_state.status if case_state else runs and ("shadow" if runs[0].shadow else runs[0].ending)
    if status:
        return status, LEFT.get(status, "The fleet asked a question.")
    return "unseen", f"The fleet has no record of it. On the desk it is {row.state or 'in a state of its own'}."
