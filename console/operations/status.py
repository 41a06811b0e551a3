"""The fleet at a glance. It asks the desk nothing, and its cost does not grow with the backlog."""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from typing import Literal, TypeVar, get_args

from pydantic import computed_field

from console.operations.audit_log import Action
from console.operations.client import Fleet
from console.operations.format import as_sentence
from console.operations.traits import TraitsSummary, read_traits
from shared.case import FrozenModel
from shared.errors import FleetError, UnavailableError
from shared.gateway.schemas import GatewayState
from shared.run.record import CaseState
from shared.settings import variable
from shared.store import LAST_POLL, MODE
from shared.store.cases.runs import DUE
from shared.store.cases.states import Listing
from shared.store.fleet import spend
from shared.store.fleet.rate_limit import Bucket
from shared.store.fleet.workers import live_workers

Answer = TypeVar("Answer")
GATEWAY_SECONDS = 2
GO_LIVE = (
    "Nothing is written and nothing is repaired."
    f" To go live, set {variable('shadow')}=false, or shadow = false in kleefleet.toml, and restart."
)
REMEDIES = {
    "paused": "`kleefleet resume` lifts it.",
    "setup": "`kleefleet doctor` shows more. A change on the desk is noticed by itself; a setting needs a restart.",
    "fields": "Then restart the fleet.",
}
"""Every other halt's own message holds its remedy."""


class Halt(FrozenModel):
    reason: str
    message: str


class Waiting(FrozenModel):
    case: str
    subject: str
    since: float
    note: str
    sent: bool
    """The requester has been asked, so only their answer is awaited."""


class Queue(FrozenModel):
    count: int
    oldest: tuple[Waiting, ...]


class RateUsage(FrozenModel):
    per_minute: int
    used: int
    silent_for: float


class Status(FrozenModel):
    format: Literal[1] = 1
    at: float
    mode: Literal["shadow", "live"]
    halts: tuple[Halt, ...]
    warnings: tuple[str, ...]
    scheduler: bool
    last_poll: float | None
    workers: dict[str, int]
    """Each live worker's slots."""
    gateway: Literal["none", "up", "paused", "down"]
    distrusted: tuple[str, ...]
    backlog: int
    in_flight: int
    budget: RateUsage
    last_24_hours: dict[str, int]
    usd_today: float
    waiting: dict[Listing, Queue]
    actions: tuple[Action, ...]
    learned: TraitsSummary

    @computed_field  # type: ignore[prop-decorator]
    @property
    def working(self) -> bool:
        return self.scheduler and bool(self.workers) and not self.halts and self.gateway != "down"


def ask_gateway(ask: Callable[[], Answer]) -> Callable[[], Answer]:
    """Ask the gateway on a thread that nothing waits for long: a report must not hang when the gateway does."""
    answer: Future[Answer] = Future()

    def attend() -> None:
        try:
            answer.set_result(ask())
        except Exception as error:
            answer.set_exception(error)

    def result() -> Answer:
        try:
            return answer.result(GATEWAY_SECONDS)
        except TimeoutError:
            raise UnavailableError(f"the gateway did not answer in {GATEWAY_SECONDS} s") from None

    threading.Thread(target=attend, daemon=True).start()
    return result


def read_status(fleet: Fleet, listed: int = 5) -> Status:
    redis, store, gateway = fleet.redis, fleet.store, fleet.gateway
    asked = ask_gateway(gateway.state) if gateway else None
    now, mode, workers, halts = store.clock(), redis.get(MODE), live_workers(redis), store.halts.current()
    warnings = [] if mode else ["No scheduler is running, so no new case is seen. Start `kleefleet run`."]
    warnings += [] if workers else ["No worker is running, so no case is worked."]
    warnings += store.halts.shortfalls()
    state: GatewayState | None = None
    try:
        state = asked() if asked else None
    except FleetError as error:
        warnings.append(f"Workers claim nothing while they cannot use the gateway, and from here: {as_sentence(error)}")
    if state and state.paused:
        halts.setdefault("paused", "The gateway holds a pause.")
    distrusted = state.distrusted if state else ()
    warnings += [f"Runbook {name} needs approval again, until `kleefleet trust {name}`." for name in distrusted]
    limit, used, silent_for = Bucket(redis).spending()
    if silent_for:
        warnings.append(f"The desk answered 429, so the fleet is silent for {silent_for:.0f} s more.")
    return Status(
        at=now,
        mode="shadow" if (mode == "shadow" if mode else fleet.settings.shadow) else "live",
        halts=tuple(Halt(reason=why, message=f"{text} {REMEDIES.get(why, '')}".strip()) for why, text in halts.items()),
        warnings=tuple(warnings),
        scheduler=bool(mode),
        last_poll=float(redis.get(LAST_POLL) or 0) or None,
        workers=workers,
        gateway="none" if not gateway else "down" if not state else "paused" if state.paused else "up",
        distrusted=distrusted,
        backlog=len(store.backlog),
        in_flight=redis.zcard(DUE),
        budget=RateUsage(per_minute=limit, used=used, silent_for=silent_for),
        last_24_hours=dict(sum(store.archive.tallies(now, 24).values(), Counter())),
        usd_today=sum(spend.spent_by_day(redis, 1).values()),
        waiting={listing: queue(fleet, listing, listed) for listing in get_args(Listing)},
        actions=tuple(fleet.audit_log.latest(5)),
        learned=read_traits(redis),
    )


def queue(fleet: Fleet, listing: Listing, limit: int) -> Queue:
    case_states = fleet.store.case_states
    return Queue(count=case_states.count(listing), oldest=tuple(map(_waiting, case_states.listed(listing, limit))))


def _waiting(case_state: CaseState) -> Waiting:
    row = case_state.entry.row
    return Waiting(
        case=row.number,
        subject=row.subject,
        since=case_state.at,
        note=case_state.note,
        sent=case_state.status == "waiting" and case_state.question_sent,
    )
