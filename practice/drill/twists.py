"""What can go wrong with one case about a stopped printer, besides the faults of single calls."""

import time
from collections.abc import Callable
from enum import StrEnum, auto
from functools import partial
from random import Random

from practice.desk import PracticeDesk
from practice.records import DeskCase, Json
from practice.site import Site

# Longer than a fix may lag behind a read of its case, and shorter than the probe's timeout.
SLOW_PROBE_SECONDS = 10
STILL_FAILS = "Sigue sin imprimir."
HANDS_OFF = "NO reiniciar ni cerrar: lo estoy revisando yo."


class Twist(StrEnum):
    RELAPSE = auto()
    """The printer dies again a moment after its restart."""
    FLAP = auto()
    STILL_FAILS = auto()
    """It dies after the proof, and the requester says so."""
    LATE_NOTE = auto()
    """A technician objects just as the case is being resolved."""
    SLOW_TAKEOVER = auto()
    """A technician takes the case while its first probe runs."""
    SLOW_OBJECTION = auto()
    NAMED_REFUSAL = auto()
    """The desk takes no diagnosis on this case, and names the field."""
    UNNAMED_REFUSAL = auto()
    """It takes only a very short one, and does not say what is wrong."""
    REFUSED_GROUP = auto()
    """The printer is jammed, and the desk will not escalate this case to its own group."""


def arrange(twist: Twist, case: DeskCase, printer: str, desk: PracticeDesk, site: Site, dice: Random) -> None:
    """Call it under the desk's lock, with the case just filed, so that the fleet cannot come first."""
    match twist:
        case Twist.RELAPSE:
            site.printers.relapse(printer, seconds=dice.uniform(1, 3))
        case Twist.FLAP:
            site.printers.flap(printer)
        case Twist.STILL_FAILS:
            write = dice.choice(["diagnosis", "solution", "changeStatus"])
            desk.before(write, partial(_complain, case, printer, desk, site), case)
        case Twist.LATE_NOTE:
            desk.before("changeStatus", partial(desk.note, case, HANDS_OFF), case)
        case Twist.SLOW_TAKEOVER:
            site.before_probe[printer] = partial(_slowly, partial(desk.take_over, case))
        case Twist.SLOW_OBJECTION:
            site.before_probe[printer] = partial(_slowly, partial(desk.note, case, HANDS_OFF))
        case Twist.NAMED_REFUSAL:
            desk.refuse("diagnosis", case, field="diagnosis")
        case Twist.UNNAMED_REFUSAL:
            desk.refuse("diagnosis", case, when=_is_long)
        case Twist.REFUSED_GROUP:
            site.printers.jam(printer)
            group = str(case.group)
            desk.refuse("escalate", case, field="group_id", when=lambda body: str(body.get("group_id")) == group)


def _complain(case: DeskCase, printer: str, desk: PracticeDesk, site: Site) -> None:
    site.printers.stop(printer)
    desk.reply(case, STILL_FAILS)


def _slowly(step_in: Callable[[], None]) -> None:
    step_in()
    time.sleep(SLOW_PROBE_SECONDS)


def _is_long(body: Json) -> bool:
    return len(str(body.get("diagnosis"))) > 120
