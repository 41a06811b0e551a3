"""Whether the fleet is at work, and what holds it up. Every page's banner and `status` both rest on this."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from console.operations.client import Fleet, ask_gateway
from console.operations.format import as_cause
from console.words import ENGLISH, Words
from shared.errors import FleetError
from shared.gateway.holds import Hold
from shared.store.fleet import mode
from shared.store.fleet.rate_limit import Bucket
from shared.store.fleet.workers import live_workers

GatewayHealth = Literal["none", "up", "paused", "down"]
Headline = Literal["working", "shadow", "limited", "gateway", "paused", "stopped"]
MODEL_RETRY_SECONDS = 60
"""An outage that no worker has met again this long after its wait is over, as after a change of provider."""
LATE_POLL_SECONDS = 180
PAUSED_BY = re.compile(r"Paused by (?P<by>.+?)(?:: (?P<reason>.*))?\.", re.DOTALL)


class GatewayReport(NamedTuple):
    health: GatewayHealth
    distrusted: tuple[str, ...] = ()
    trouble: str = ""
    """Why it could not be asked."""
    outages: tuple[str, ...] = ()
    """What it cannot reach, such as the directory."""
    holds: Sequence[Hold] = ()
    broken_edit: str = ""

    def holds_of(self, runbook: str) -> list[Hold]:
        """Those that may stop a fix of this runbook."""
        return [hold for hold in self.holds if hold.runbook in (None, runbook)]


class Trouble(NamedTuple):
    kind: str
    text: str
    """What it means and what to do, in the reader's language."""
    cause: str = ""
    """As the failing part put it, in English."""
    stops: bool = False
    """No new case is taken while it lasts."""


@dataclass(frozen=True)
class Health:
    has_scheduler: bool
    workers: Mapping[str, int]
    gateway: GatewayReport
    halts: Mapping[str, str] = field(default_factory=dict)
    """Each reason why no case is claimed, with its message."""
    is_shadow: bool = False
    shortfalls: Sequence[str] = ()
    silent_for: float = 0
    polls_missing_for: float = 0
    without_model: str = ""
    """Why the offline engine judges in the model's place."""

    @property
    def is_taking_cases(self) -> bool:
        return self.has_scheduler and bool(self.workers) and not self.halts and not self.polls_missing_for

    @property
    def can_resume(self) -> bool:
        """Whether `resume` would lift anything. Only the model's own answer ends its outage."""
        return bool(self.halts.keys() - {"model"})

    @property
    def headline(self) -> Headline:
        if not self.is_taking_cases:
            return "paused" if list(self.halts) == ["paused"] else "stopped"
        if self.gateway.health == "down":
            return "gateway"
        if any(self.warnings()):
            return "limited"
        return "shadow" if self.is_shadow else "working"

    def troubles(self, say: Words) -> list[Trouble]:
        """All that a reader must know of, the worst first."""
        halts = [_halt(reason, message, say) for reason, message in self.halts.items()]
        shadow = [Trouble("shadow", say("trouble.shadow"))] if self.is_shadow else []
        return [*halts, *self.warnings(say), *shadow]

    def warnings(self, say: Words = ENGLISH) -> Iterator[Trouble]:
        """What holds work up, short of a halt."""
        if not self.has_scheduler:
            yield Trouble("no_scheduler", say("trouble.no_scheduler"), stops=True)
        if not self.workers:
            yield Trouble("no_workers", say("trouble.no_workers"), stops=True)
        if self.polls_missing_for:
            yield Trouble("no_polls", say("trouble.no_polls", span=say.span(self.polls_missing_for)), stops=True)
        if self.gateway.health == "down":
            yield Trouble("gateway", say("trouble.gateway"), as_cause(self.gateway.trouble))
        if self.without_model:
            yield Trouble("without_model", say("trouble.without_model"), self.without_model)
        if self.gateway.broken_edit:
            yield Trouble("broken_edit", say("trouble.broken_edit"), self.gateway.broken_edit)
        for shortfall in self.shortfalls:
            yield Trouble("shortfall", say("trouble.shortfall"), shortfall)
        for outage in self.gateway.outages:
            yield Trouble("outage", say("trouble.outage"), as_cause(outage))
        for runbook in self.gateway.distrusted:
            yield Trouble("distrusted", say("trouble.distrusted", runbook=runbook))
        for hold in self.gateway.holds:
            if not (hold.runbook or hold.target):
                until = say.moment(hold.until, "zoned")
                yield Trouble("hold", say("hold.banner", until=until, by=hold.by, reason=hold.reason))
        if self.silent_for:
            yield Trouble("silent", say("trouble.silent", seconds=round(self.silent_for)))


def read_health(fleet: Fleet) -> Health:
    redis, store = fleet.redis, fleet.store
    # First, so that the gateway answers while Redis is read.
    await_gateway = _ask_for_report(fleet)
    now, announced_mode = store.clock(), mode.current(redis)
    halts = {str(reason): message for reason, message in store.halts.current().items()}
    outage = store.outages.model()
    model_trouble = as_cause(outage.why) if outage and now < outage.until + MODEL_RETRY_SECONDS else ""
    is_model_given_up = outage is not None and outage.is_given_up
    if model_trouble and not is_model_given_up:
        halts["model"] = model_trouble
    since_poll = now - (store.polls.last_at() or now)
    is_poll_late = since_poll > max(LATE_POLL_SECONDS, 3 * fleet.settings.poll_seconds)
    is_explained = announced_mode is None or bool(halts)
    gateway = await_gateway()
    if gateway.health == "paused":
        halts.setdefault("paused", ENGLISH("halt.paused"))
    return Health(
        has_scheduler=announced_mode is not None,
        workers=live_workers(redis),
        gateway=gateway,
        halts=halts,
        # A scheduler's word counts, since this process may run with other settings than the fleet's.
        is_shadow=announced_mode == "shadow" if announced_mode else fleet.settings.shadow,
        shortfalls=store.halts.shortfalls(),
        silent_for=Bucket(redis).spending().silent_for,
        polls_missing_for=since_poll if is_poll_late and not is_explained else 0,
        without_model=model_trouble if is_model_given_up else "",
    )


def pause_text(message: str, say: Words) -> str:
    """Who paused and why, from the message that the store keeps."""
    found = PAUSED_BY.fullmatch(message)
    if not found:  # The gateway's own pause, or the hold of a fleet with no gateway.
        return say("halt.paused") if message == ENGLISH("halt.paused") else say.reason(message)
    return say("halt.paused_by_for" if found["reason"] else "halt.paused_by", **found.groupdict())


def _halt(reason: str, message: str, say: Words) -> Trouble:
    if reason == "paused":
        return Trouble(reason, pause_text(message, say), stops=True)
    key = f"halt.{reason}"
    return Trouble(reason, say(key) if say.has(key) else "", message, stops=True)


def _ask_for_report(fleet: Fleet) -> Callable[[], GatewayReport]:
    if not fleet.gateway:
        return lambda: GatewayReport("none")
    await_state, await_holds = ask_gateway(fleet.gateway.state), ask_gateway(fleet.gateway.holds)

    def report() -> GatewayReport:
        try:
            state, holds = await_state(), await_holds()
        except FleetError as error:
            return GatewayReport("down", trouble=str(error))
        outages = tuple(sorted(set(state.unavailable.values())))
        health: GatewayHealth = "paused" if state.paused else "up"
        return GatewayReport(health, state.distrusted, outages=outages, holds=holds, broken_edit=state.broken_edit)

    return report
