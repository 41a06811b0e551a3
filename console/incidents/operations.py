"""Setting, listing and lifting holds, and reading incidents. What cannot be done raises FleetError with the cause."""

from typing import Literal

from console.incidents.times import read_until
from console.operations.actions import Result
from console.operations.client import Fleet, ask_gateway
from console.people.actor import Actor
from console.words import ENGLISH, Words
from shared.errors import FleetError
from shared.frozen_model import FrozenModel
from shared.gateway.holds import LONGEST_LINE, Hold, HoldOrder, time_text
from shared.gateway.incidents import Incident
from shared.store.cases import look_alikes
from shared.store.cases.audit_log import Action
from shared.store.cases.turns import turn

ONLY_HOLD = "H-1"
"""A fleet with no gateway has one hold at most."""
SAME_END_SECONDS = 60
"""Two clicks on "2h" ask for two ends, a moment apart."""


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
    fleet: Fleet,
    actor: Actor,
    *,
    until: str,
    reason: str,
    runbook: str | None = None,
    target: str | None = None,
    say: Words = ENGLISH,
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
    with turn(fleet.redis, "holds"):
        if standing := next((each for each in read_holds(fleet) if _repeats(order, each)), None):
            message = say("already.hold", id=standing.id, until=time_text(standing.until, zone))
            return Result(status="done", message=message)
        hold = actor.gateway.hold(order) if actor.gateway else _hold_in_redis(fleet, actor, order)
        _record(fleet, actor, "hold", hold)
    key = "result.held" if actor.gateway else "result.held_as_pause"
    message = say(key, id=hold.id, scope=_scope(hold, say), until=time_text(hold.until, zone))
    return Result(status="done", message=message)


def lift_hold(fleet: Fleet, actor: Actor, id: str, say: Words = ENGLISH) -> Result:
    actor.require("release")
    id = _prefixed(id, "H-")
    with turn(fleet.redis, "holds"):
        if (hold := fleet.store.halts.hold()) and hold.id == id:
            fleet.store.halts.lift_hold()
        elif _was_lifted(fleet, id):
            return Result(status="done", message=say("already.lift", id=id))
        elif actor.gateway:
            hold = actor.gateway.lift(id)
        else:
            raise FleetError("no hold with that id is in force; see `kleefleet holds`")
        _record(fleet, actor, "lift", hold)
    return Result(status="done", message=say("result.hold_lifted", id=hold.id, scope=_scope(hold, say)))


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


def _repeats(order: HoldOrder, standing: Hold) -> bool:
    """A twin would go on holding the fix after its operator had lifted the first."""
    is_alike = (order.runbook, order.target, order.reason) == (standing.runbook, standing.target, standing.reason)
    return is_alike and abs(order.until - standing.until) <= SAME_END_SECONDS


def _was_lifted(fleet: Fleet, id: str) -> bool:
    lifts = (each for each in fleet.store.audit_log.latest() if each.verb == "lift")
    is_recorded = any(each.detail.startswith(f"{id}:") for each in lifts)
    # A restored backup can bring a lifted hold back.
    return is_recorded and all(each.id != id for each in read_holds(fleet))


def _scope(hold: Hold, say: Words) -> str:
    if not hold.runbook:
        return hold.target or say("result.scope_fleet")
    return say("result.scope_both" if hold.target else "result.scope_runbook", runbook=hold.runbook, target=hold.target)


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
