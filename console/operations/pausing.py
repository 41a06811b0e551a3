"""Pausing and resuming. The gateway and Redis each keep the pause, and either stops new repairs."""

from typing import Literal

from console.operations.actions import REASON_LIMIT, Operator, Result
from console.operations.client import redis_trouble
from console.operations.format import as_sentence
from console.operations.health import PAUSED_BY, pause_text
from shared.errors import FleetError
from shared.store.cases.turns import turn
from shared.store.connection import StoreError


def pause(operator: Operator, reason: str = "") -> Result:
    """Each of the two is tried even if the other fails. A colleague's pause keeps its name and reason."""
    fleet, actor, say = operator.fleet, operator.actor, operator.say
    actor.require("pause")
    reason, message = " ".join(reason.split())[:REASON_LIMIT], say("result.paused")
    caveats, at_gateway = [], False
    try:
        if actor.gateway:
            actor.gateway.pause(reason)
            at_gateway = True
    except FleetError as error:
        caveats.append(say("result.gateway_not_paused", why=as_sentence(say.reason(error))))
    try:
        with turn(fleet.redis, "pause"):
            standing = fleet.store.halts.current().get("paused", "")
            if PAUSED_BY.fullmatch(standing):
                message = say("already.pause", standing=pause_text(standing, say))
            else:
                because = f": {reason.rstrip('.')}" if reason else ""
                fleet.store.halts.begin("paused", f"Paused by {actor.name}{because}.")
                operator.record("pause", None, " ".join([reason, *caveats]).strip())
                if not at_gateway:
                    operator.sign("pause", detail=reason)
    except StoreError as error:
        if not at_gateway:
            raise
        caveats.append(say("result.only_gateway_paused", why=say.reason(redis_trouble(fleet.settings, error))))
    return Result(status="partly" if caveats else "done", message=message, caveats=tuple(caveats))


def resume(operator: Operator) -> Result:
    """Lift every halt in Redis, and the gateway's pause."""
    halts, gateway, say = operator.fleet.store.halts, operator.actor.gateway, operator.say
    operator.actor.require("resume")
    lifted = list(halts.current())
    halts.resume()
    paused_there, is_signed = "paused" in lifted, False
    caveats: tuple[str, ...] = ()
    try:
        if gateway and (paused_there := gateway.state().paused):
            gateway.resume()
            is_signed = True
    except FleetError as error:
        caveats = (
            say(
                "result.stays_paused" if paused_there else "result.may_stay_paused", why=as_sentence(say.reason(error))
            ),
        )
    if is_signed and "paused" not in lifted:
        lifted.append("paused")
    if not lifted:
        return Result(status="done", message=say("already.resume"), caveats=caveats)
    operator.record("resume", None, " ".join([", ".join(lifted), *caveats]).strip())
    if not is_signed:
        operator.sign("resume", detail=", ".join(lifted))
    message = say("result.resumed" if lifted == ["paused"] else "result.lifted", halts=say.reason(", ".join(lifted)))
    status: Literal["done", "partly"] = "partly" if caveats and paused_there else "done"
    return Result(status=status, message=message, caveats=caveats)
