"""Setting, listing and lifting holds, and reading incidents. What cannot be done raises FleetError with the cause."""

from typing import Literal

from console.incidents.times import read_until
from console.operations.actions import Result
from console.operations.client import Fleet, ask_gateway
from console.people.actor import Actor
from shared.errors import FleetError
from shared.frozen_model import FrozenModel
from shared.gateway.holds import LONGEST_LINE, Hold, HoldOrder, time_text
from shared.gateway.incidents import Incident
from shared.store.cases import look_alikes
from shared.store.cases.audit_log import Action

ONLY_HOLD = "H-1"
"""A fleet with no gateway has one hold at most."""


class IncidentList(FrozenModel):
    incidents: tuple[Incident, ...]
    """Newest first."""
    trouble: str = ""
    """Why the incidents of runbooks are missing."""


def read_holds(fleet: Fleet) -> list[Hold]:
    """Those in force, the soonest to end first."""
    at_gateway = ask_gateway(fleet.gateway.holds)() if fleet.gateway else []
    in_redis = fleet.store.halts.hold()
    return [*at_gateway, *([in_redis] if in_redis else [])]


def set_hold(
    fleet: Fleet, actor: Actor, *, until: str, reason: str, runbook: str | None = None, target: str | None = None
) -> Result:
    """Hold a target, a runbook, or with neither the whole fleet. `until` is as the person typed it."""
    actor.require("hold")
    now, zone = fleet.store.clock(), fleet.settings.timezone
    order = HoldOrder(
        runbook=None if runbook is None else _line(runbook, "runbook"),
        target=None if target is None else _line(target, "target"),
        until=read_until(until, now, zone),
        reason=_line(reason, "reason"),
    )
    if actor.gateway:
        hold, effect = (
            actor.gateway.hold(order),
            "No fix of it starts until then. One that has started runs to its end.",
        )
    else:
        hold, effect = _hold_in_redis(fleet, actor, order), "With no gateway, that is a pause: no case is claimed."
    _record(fleet, actor, "hold", hold)
    return Result(status="done", message=f"{hold.id} holds {hold.scope} until {time_text(hold.until, zone)}. {effect}")


def lift_hold(fleet: Fleet, actor: Actor, id: str) -> Result:
    actor.require("release")
    id = _prefixed(id, "H-")
    if (hold := fleet.store.halts.hold()) and hold.id == id:
        fleet.store.halts.lift_hold()
    elif actor.gateway:
        hold = actor.gateway.lift(id)
    else:
        raise FleetError("no hold with that id is in force; see `kleefleet holds`")
    _record(fleet, actor, "lift", hold)
    message = f"{hold.id} on {hold.scope} is lifted. Cases that waited only for it are read again and go on."
    return Result(status="done", message=message)


def read_incidents(fleet: Fleet, runbook: str = "") -> IncidentList:
    """The latest incidents, or those of one runbook. A gateway that is down hides only its own."""
    found, trouble = [] if runbook else _of_look_alikes(fleet), ""
    try:
        if gateway := fleet.gateway:
            found += ask_gateway(lambda: gateway.incidents(runbook=runbook))()
    except FleetError as error:
        trouble = str(error)
    return IncidentList(incidents=tuple(sorted(found, key=lambda each: -each.opened)), trouble=trouble)


def read_incident(fleet: Fleet, id: str) -> Incident:
    id = _prefixed(id, "INC-")
    found = [each for each in _of_look_alikes(fleet) if each.id.upper() == id]
    if not found and (gateway := fleet.gateway):
        found = ask_gateway(lambda: gateway.incidents(id=id))()
    if not found:
        raise FleetError(f"there is no incident {id[:40]}; see `kleefleet incidents`")
    return found[0]


def _of_look_alikes(fleet: Fleet) -> list[Incident]:
    return look_alikes.incidents(fleet.redis, fleet.store.clock())


def _hold_in_redis(fleet: Fleet, actor: Actor, order: HoldOrder) -> Hold:
    if order.runbook or order.target:
        raise FleetError("this project has no gateway, so it runs no fix, and only the whole fleet can be held")
    now, standing = fleet.store.clock(), fleet.store.halts.hold()
    if standing and standing.until > order.until:
        raise FleetError(f"{standing.id} already holds the fleet for longer; lift it first")
    hold = Hold(**dict(order), id=ONLY_HOLD, by=actor.name, since=now)
    fleet.store.halts.begin_hold(hold)
    return hold


def _record(fleet: Fleet, actor: Actor, verb: Literal["hold", "lift"], hold: Hold) -> None:
    detail = hold.describe(fleet.settings.timezone)
    fleet.store.audit_log.record(Action(at=fleet.store.clock(), by=actor.name, verb=verb, detail=detail))


def _line(typed: str, what: str) -> str:
    """An empty target must not turn into a hold of everything."""
    line = " ".join(typed.split())
    if not 0 < len(line) <= LONGEST_LINE:
        raise FleetError(f"a hold's {what} needs 1 to {LONGEST_LINE} characters")
    return line


def _prefixed(typed: str, prefix: str) -> str:
    return prefix + typed.strip().upper().removeprefix(prefix)
