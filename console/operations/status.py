"""The fleet at a glance. It asks the desk nothing, and its cost does not grow with the backlog."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, get_args

from pydantic import computed_field

from console.operations.client import Fleet, ask_gateway
from console.operations.format import as_sentence
from console.operations.traits import TraitsSummary, read_traits
from console.operations.waiting import AtGateway, WaitingList, at_gateway_if_up, read_waiting_list
from shared.errors import FleetError
from shared.frozen_model import FrozenModel
from shared.gateway.schemas import GatewayState
from shared.settings import variable
from shared.store.cases.audit_log import Action
from shared.store.cases.states import AT_GATEWAY, Listing
from shared.store.fleet import mode, spend
from shared.store.fleet.rate_limit import Bucket
from shared.store.fleet.workers import live_workers

GatewayHealth = Literal["none", "up", "paused", "down"]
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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def working(self) -> bool:
        """Whether every kind of case can be worked now."""
        return self.scheduler and bool(self.workers) and not self.halts and self.gateway != "down"


class GatewayReport(NamedTuple):
    health: GatewayHealth
    distrusted: tuple[str, ...] = ()
    trouble: str = ""
    """Why it could not be asked."""
    outages: tuple[str, ...] = ()
    """What it cannot reach, such as the directory."""


def read_status(fleet: Fleet, listed: int = 5) -> Status:
    """`listed` is how many of the oldest cases each waiting list shows."""
    redis, store = fleet.redis, fleet.store
    # First, so that the gateway answers while Redis is read.
    gateway_state = ask_gateway(fleet.gateway.state) if fleet.gateway else None
    now, announced_mode, workers, halts = store.clock(), mode.current(redis), live_workers(redis), store.halts.current()
    limit, used, silent_for = Bucket(redis).spending()
    gateway = _gateway_report(gateway_state)
    if gateway.health == "paused":
        halts.setdefault("paused", "The gateway holds a pause.")
    # A scheduler's word counts, since this command may run with other settings than the fleet's.
    is_shadow = announced_mode == "shadow" if announced_mode else fleet.settings.shadow
    has_waits = any(store.case_states.count(listing) for listing in AT_GATEWAY)
    at_gateway = at_gateway_if_up(fleet) if has_waits and gateway.health != "down" else AtGateway()
    return Status(
        at=now,
        mode="shadow" if is_shadow else "live",
        halts=tuple(_with_remedy(reason, message) for reason, message in halts.items()),
        warnings=warnings(
            has_scheduler=announced_mode is not None,
            has_workers=bool(workers),
            shortfalls=store.halts.shortfalls(),
            gateway=gateway,
            silent_for=silent_for,
        ),
        scheduler=announced_mode is not None,
        last_poll=store.polls.last_at(),
        workers=workers,
        gateway=gateway.health,
        distrusted=gateway.distrusted,
        backlog=len(store.backlog),
        in_flight=store.backlog.runs_in_flight(),
        budget=RateUsage(per_minute=limit, used=used, silent_for=silent_for),
        last_24_hours=dict(sum(store.archive.tallies(now, 24).values(), Counter())),
        usd_today=sum(spend.spent_by_day(redis, 1).values()),
        waiting={listing: read_waiting_list(fleet, listing, listed, at_gateway) for listing in get_args(Listing)},
        actions=tuple(fleet.store.audit_log.latest(5)),
        learned=read_traits(redis),
    )


def warnings(
    *, has_scheduler: bool, has_workers: bool, shortfalls: Sequence[str], gateway: GatewayReport, silent_for: float
) -> tuple[str, ...]:
    """What holds work up, short of a halt."""
    found = []
    if not has_scheduler:
        found.append("No scheduler is running, so no new case is seen. Start `kleefleet run`.")
    if not has_workers:
        found.append("No worker is running, so no case is worked.")
    found += shortfalls
    if gateway.health == "down":
        found.append(
            "Cases that need a repair wait for the gateway, and the others go on."
            f" Asked from here: {as_sentence(gateway.trouble)}"
        )
    for outage in gateway.outages:
        found.append(f"Requests wait, unclaimed, and the other cases go on: {as_sentence(outage)}")
    for runbook in gateway.distrusted:
        found.append(f"Runbook {runbook} needs approval again, until `kleefleet trust {runbook}`.")
    if silent_for:
        found.append(f"The desk answered 429, so the fleet is silent for {silent_for:.0f} s more.")
    return tuple(found)


def _gateway_report(await_state: Callable[[], GatewayState] | None) -> GatewayReport:
    if await_state is None:
        return GatewayReport("none")
    try:
        state = await_state()
    except FleetError as error:
        return GatewayReport("down", trouble=str(error))
    outages = tuple(sorted(set(state.unavailable.values())))
    return GatewayReport("paused" if state.paused else "up", state.distrusted, outages=outages)


def _with_remedy(reason: str, message: str) -> Halt:
    return Halt(reason=reason, message=f"{message} {REMEDIES.get(reason, '')}".strip())
