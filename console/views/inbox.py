"""All that needs a person, in one list. Its cost grows with what waits, and not with the cases that are over."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

from console.operations.client import Fleet, ask_gateway
from console.operations.request_format import is_for_operator
from console.operations.waiting import undecided
from shared.case import Row
from shared.errors import FleetError
from shared.gateway.incidents import Incident, Report
from shared.gateway.schemas import Approval, RequestPart, ScheduledCase, Unclear, Unresolved
from shared.run.card import Card
from shared.run.record import CaseState, Run
from shared.store.cases import look_alikes, sent_questions
from shared.store.cases.cards import Cards
from shared.store.cases.states import Listing

Need = Literal["unresolved", "incident", "approval", "offer", "unclear", "question", "failure"]
"""What an operator can act on, the most pressing first."""
Wait = Literal["consent", "asked", "scheduled"]
"""What waits for an approver, a requester or a time."""
Kind = Need | Wait
NEEDS: tuple[Need, ...] = get_args(Need)
WAITS: tuple[Wait, ...] = get_args(Wait)
ATTENDED = ("resolved", "closed", "released")
REPORTS_READ = 10
QUESTIONS_READ = 500
"""Any beyond these count as not yet sent."""


@dataclass(frozen=True)
class Item:
    kind: Kind
    key: str
    """Tells it from every other item, now and later."""
    since: float
    number: str | None = None
    """Its case's, if it has one."""
    state: CaseState | None = None
    card: Card | None = None
    runs: Sequence[Run] = ()
    approval: Approval | None = None
    unresolved: Unresolved | None = None
    incident: Incident | None = None
    reports: Sequence[Report] = ()
    """The latest of the incident's that nobody has taken or closed."""
    unclear: Sequence[Unclear] = ()
    scheduled: ScheduledCase | None = None

    @property
    def parts(self) -> Sequence[RequestPart]:
        """What its request asks for, in the desk's own words."""
        return next((run.repair.parts for run in self.runs if run.repair and run.ending == "approval"), ())

    @property
    def quoted_case(self) -> str:
        """The number of the case whose text it shows. For an incident, the first that a requester filed."""
        return self.number or next((report.case for report in self.reports if not report.is_alert), "")

    @property
    def subject(self) -> str:
        if self.incident:
            return self.incident.title
        return self.state.entry.row.subject if self.state else self.card.subject if self.card else ""


class GatewayLists(NamedTuple):
    approvals: Sequence[Approval] = ()
    unresolved: Sequence[Unresolved] = ()
    unclear: Sequence[Unclear] = ()
    scheduled: Sequence[ScheduledCase] = ()
    incidents: Sequence[Incident] = ()
    is_down: bool = False


class Inbox(NamedTuple):
    counts: Counter[Kind]
    items: list[Item]
    """The oldest of each kind."""
    is_gateway_down: bool

    @property
    def total(self) -> int:
        return sum(self.counts[kind] for kind in NEEDS)

    @property
    def oldest(self) -> float | None:
        return min((item.since for item in self.of(*NEEDS)), default=None)

    def of(self, *kinds: Kind) -> list[Item]:
        return [item for kind in kinds for item in self.items if item.kind == kind]


def read_inbox(fleet: Fleet, limit: int, *, case: Row | None = None, is_gateway_down: bool = False) -> Inbox:
    """Up to `limit` items of each kind, or only those of one case. `limit` does not change the counts."""
    at_gateway = GatewayLists(is_down=True) if is_gateway_down else _read_gateway(fleet)
    reader = _Reader(fleet, at_gateway, limit, case)
    items = sorted(reader.items(), key=lambda item: item.since)
    if case:
        items = [item for item in items if item.number == case.number]
    counts = Counter(item.kind for item in items) + reader.unread
    oldest = [item for kind in (*NEEDS, *WAITS) for item in [each for each in items if each.kind == kind][:limit]]
    return Inbox(counts, oldest, at_gateway.is_down)


def with_text(fleet: Fleet, items: Sequence[Item]) -> list[Item]:
    """Add what each case says, for the items that are shown in full."""
    archive = fleet.store.archive
    ids = [item.state.entry.row.id if item.state else archive.case_id(item.quoted_case) for item in items]
    cards = Cards(fleet.redis).many([case_id for case_id in ids if case_id])
    return [
        replace(item, card=cards.get(case_id), runs=archive.runs(case_id) if item.approval else ()) if case_id else item
        for item, case_id in zip(items, ids, strict=True)
    ]


def _read_gateway(fleet: Fleet) -> GatewayLists:
    if not (gateway := fleet.gateway):
        return GatewayLists()
    now = fleet.store.clock()
    approvals, unresolved = ask_gateway(gateway.approvals), ask_gateway(gateway.unresolved)
    unclear, scheduled = ask_gateway(gateway.unclear), ask_gateway(lambda: gateway.scheduled(now=now))
    incidents = ask_gateway(gateway.incidents)
    try:
        return GatewayLists(approvals(), unresolved(), unclear(), scheduled(), incidents())
    except FleetError:
        return GatewayLists(is_down=True)


class _Reader:
    def __init__(self, fleet: Fleet, at_gateway: GatewayLists, limit: int, case: Row | None) -> None:
        self._fleet, self._at_gateway, self._limit, self._case = fleet, at_gateway, max(limit, 1), case
        self.unread: Counter[Kind] = Counter()
        """How many of each kind were only counted."""

    def items(self) -> Iterator[Item]:
        at_gateway = self._at_gateway
        yield from self._approvals()
        for each in at_gateway.unresolved:
            yield Item("unresolved", each.invocation, each.started, each.case, unresolved=each)
        yield from self._incidents()
        for state in self._listed("offered", "offer", self._limit):
            yield _item("offer", state, state.offer.id if state.offer else "")
        for state in self._listed("failed", "failure", self._limit):
            yield _item("failure", state)
        for state in sent_questions.applied(self._fleet.redis, self._listed("waiting", "question", QUESTIONS_READ)):
            yield _item("asked" if state.question_sent else "question", state)
        for state in self._listed("unclear", "unclear", self._limit):
            words = [each for each in at_gateway.unclear if each.case == state.entry.row.number]
            yield replace(_item("unclear", state), unclear=words)
        days = {each.case: each for each in at_gateway.scheduled}
        for state in self._listed("scheduled", "scheduled", self._limit):
            yield replace(_item("scheduled", state), scheduled=days.get(state.entry.row.number))

    def _incidents(self) -> Iterator[Item]:
        """The open ones, unless people have taken or closed all of their latest cases."""
        redis, store = self._fleet.redis, self._fleet.store
        found = (*self._at_gateway.incidents, *look_alikes.incidents(redis, store.clock()))
        latest = [(each, each.reports[-REPORTS_READ:]) for each in found if each.state == "open"]
        case_ids = store.archive.case_ids([report.case for _, reports in latest for report in reports])
        attended = {card.number for card in Cards(redis).many(case_ids).values() if card.state in ATTENDED}
        for incident, reports in latest:
            if unattended := [report for report in reports if report.case not in attended]:
                yield Item("incident", incident.id, incident.opened, incident=incident, reports=unattended)

    def _approvals(self) -> Iterator[Item]:
        states = {each.entry.row.number: each for each in self._listed("approval", "approval", None)}
        approvals = self._at_gateway.approvals
        pending = [each for each in approvals if each.status == "pending"]
        unlisted = undecided(self._fleet, (each for each in pending if each.case not in states))
        for each in [each for each in pending if each.case in states] + unlisted:
            kind: Kind = "approval" if is_for_operator(each) else "consent"
            yield Item(kind, each.id, each.created, each.case, states.get(each.case or ""), approval=each)
        # The gateway is down, or it is the desk's to approve.
        for number in states.keys() - {each.case for each in approvals}:
            state = states[number]
            yield _item("consent" if self._was_mailed(state) else "approval", state)

    def _was_mailed(self, state: CaseState) -> bool:
        """Whether only named approvers were asked, by the fleet's own record of it."""
        runs = self._fleet.store.archive.runs(state.entry.row.id)
        asked = next((run.repair for run in runs if run.repair and run.ending == "approval"), None)
        if asked is None:
            return False
        waiting = [part for part in asked.parts if part.state == "waiting"]
        return all(part.approvers for part in waiting) if waiting else bool(asked.approvers)

    def _listed(self, listing: Listing, kind: Kind, limit: int | None) -> list[CaseState]:
        case_states = self._fleet.store.case_states
        if self._case:
            is_listed = case_states.is_listed(listing, self._case.id)
            return list(case_states.many([self._case.id] if is_listed else []).values())
        found = case_states.listed(listing, limit)
        if len(found) == limit:
            self.unread[kind] += max(case_states.count(listing) - len(found), 0)
        return found


def _item(kind: Kind, state: CaseState, version: str = "") -> Item:
    row = state.entry.row
    return Item(kind, f"{kind}-{row.id}-{version}", state.at, row.number, state)
