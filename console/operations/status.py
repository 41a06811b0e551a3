"""The fleet at a glance. It asks the desk nothing, and its cost does not grow with the backlog."""

from collections import Counter
from typing import Literal, get_args

from console.operations.client import Fleet
from console.operations.health import GatewayHealth, read_health
from console.operations.traits import TraitsSummary, read_traits
from console.operations.waiting import AtGateway, WaitingList, at_gateway_if_up, read_waiting_list
from console.words import ENGLISH
from shared.frozen_model import FrozenModel
from shared.settings import variable
from shared.store.cases.audit_log import Action
from shared.store.cases.states import AT_GATEWAY, Listing
from shared.store.fleet import spend
from shared.store.fleet.rate_limit import Bucket

GO_LIVE = (
    "Nothing is written and nothing is repaired."
    f" To go live, set {variable('shadow')}=false, or shadow = false in kleefleet.toml, and restart."
)
REMEDIES = {
    "paused": "`kleefleet resume` lifts it.",
    "setup": "`kleefleet doctor` shows more. A change on the desk is noticed by itself; a setting needs a restart.",
    "fields": "Then restart the fleet.",
    "model": ENGLISH("halt.model"),
}
"""Every other halt's own message holds its remedy."""


class Halt(FrozenModel):
    reason: str
    message: str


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
    gateway: GatewayHealth
    distrusted: tuple[str, ...]
    backlog: int
    in_flight: int
    budget: RateUsage
    last_24_hours: dict[str, int]
    usd_today: float
    waiting: dict[Listing, WaitingList]
    actions: tuple[Action, ...]
    learned: TraitsSummary
    working: bool
    """Whether every kind of case can be worked now."""
    headline: str
    """How the fleet stands, in a few words."""


def read_status(fleet: Fleet, listed: int = 5) -> Status:
    """`listed` is how many of the oldest cases each waiting list shows."""
    redis, store = fleet.redis, fleet.store
    health, now = read_health(fleet), store.clock()
    limit, used, silent_for = Bucket(redis).spending()
    has_waits = any(store.case_states.count(listing) for listing in AT_GATEWAY)
    at_gateway = at_gateway_if_up(fleet) if has_waits and health.gateway.health != "down" else AtGateway()
    return Status(
        at=now,
        mode="shadow" if health.is_shadow else "live",
        halts=tuple(_with_remedy(reason, message) for reason, message in health.halts.items()),
        warnings=tuple(f"{each.text} {each.cause}".strip() for each in health.warnings()),
        working=health.is_taking_cases and health.gateway.health != "down",
        headline=ENGLISH(f"headline.{health.headline}"),
        scheduler=health.has_scheduler,
        last_poll=store.polls.last_at(),
        workers=dict(health.workers),
        gateway=health.gateway.health,
        distrusted=health.gateway.distrusted,
        backlog=len(store.backlog),
        in_flight=store.backlog.runs_in_flight(),
        budget=RateUsage(per_minute=limit, used=used, silent_for=silent_for),
        last_24_hours=_last_24_hours(fleet, now, is_shadow=health.is_shadow),
        usd_today=sum(spend.spent_by_day(redis, 1).values()),
        waiting={listing: read_waiting_list(fleet, listing, listed, at_gateway) for listing in get_args(Listing)},
        actions=tuple(fleet.store.audit_log.latest(5)),
        learned=read_traits(redis),
    )


def _last_24_hours(fleet: Fleet, now: float, *, is_shadow: bool) -> dict[str, int]:
    """A fleet that has gone live works shadow mode's cases again, so what it would have done is no longer news."""
    tallies = sum(fleet.store.archive.tallies(now, 24).values(), Counter[str]())
    return {name: count for name, count in tallies.items() if is_shadow or not name.startswith("shadow:")}


def _with_remedy(reason: str, message: str) -> Halt:
    return Halt(reason=reason, message=f"{message} {REMEDIES.get(reason, '')}".strip())
