"""The time of the gateway's records: it counts only seconds that are known to have passed, and never goes back.

The machine's date may be wrong, or jump, so it only sets where a new folder's time begins. From there the time
advances with the kernel's count of seconds since boot, which also measures a gateway's downtime. Across a reboot or a
move to another machine nothing measures the downtime, and it is not counted: no cooldown ends early, and nothing is
pruned early. Compare a record's time only with `SteadyClock.now`, and show it to others through `SteadyClock.date`.
"""

import time
from pathlib import Path

import structlog

from gateway.storage.db import Database
from shared.frozen_model import FrozenModel

log = structlog.get_logger()

LEAST_STEP_SECONDS = 2
NEWEST_RECORD = """SELECT max(at) FROM (
    SELECT max(coalesce(ended, started)) AS at FROM repairs
    UNION ALL SELECT max(max(at, coalesce(reopened, 0))) FROM proofs
    UNION ALL SELECT max(coalesce(decided, created)) FROM approvals
    UNION ALL SELECT max(granted) FROM overrides
    UNION ALL SELECT max(since) FROM trust
)"""


class Boot(FrozenModel):
    id: str
    uptime: float


class ClockStep(FrozenModel):
    """From the records' time `at` onwards, the machine's date was `lead` seconds ahead of it."""

    at: float
    lead: float
    in_doubt: float = 0
    """How many seconds of downtime the date claimed here, which nothing could confirm."""


class SavedClock(FrozenModel):
    """What one gateway leaves for the next."""

    at: float
    boot: Boot | None = None
    steps: tuple[ClockStep, ...] = ()


def this_boot() -> Boot | None:
    """None on a system that does not say."""
    try:
        uptime = float(Path("/proc/uptime").read_text().split()[0])
        return Boot(id=Path("/proc/sys/kernel/random/boot_id").read_text().strip(), uptime=uptime)
    except OSError:
        return None


def steady_seconds() -> float:
    """On Linux this includes the time that the machine was suspended."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def _downtime(then: Boot | None, now: Boot | None) -> float | None:
    if then and now and then.id == now.id and now.uptime >= then.uptime:
        return now.uptime - then.uptime
    return None


class SteadyClock:
    def __init__(self, db: Database) -> None:
        self._db = db
        newest: float = db.run(NEWEST_RECORD).fetchall()[0][0] or 0
        last = self._saved(newest)
        downtime = _downtime(last.boot, this_boot())
        # The last reading is a few seconds old after a kill.
        resumed = max(last.at + (downtime or 0), newest)
        self._origin = resumed - steady_seconds()
        self._steps = list(last.steps) or [ClockStep(at=0, lead=0)]
        self.downtime_in_doubt = 0.0
        """The seconds that this start has not counted, if the machine's date is right."""
        if downtime is None:
            lead = time.time() - resumed
            self.downtime_in_doubt = max(0, lead - self._steps[-1].lead)
            self._steps.append(ClockStep(at=resumed, lead=lead, in_doubt=self.downtime_in_doubt))

    def now(self) -> float:
        return self._origin + steady_seconds()

    def ago(self, seconds: float) -> float:
        """The records' time of what happened `seconds` ago by another's clock, which also ran through any reboot."""
        then = self.now() - seconds
        for step in reversed(self._steps):
            if then < step.at:
                then = min(step.at, then + step.in_doubt)
        return then

    def date(self, at: float) -> float:
        """What the machine's date was, or will be, at the records' time `at`."""
        self._note_step()
        return at + next((step.lead for step in reversed(self._steps) if step.at <= at), 0)

    def earliest_date(self, at: float) -> float:
        """Nothing that was made after the records' time `at` can bear an earlier date than this."""
        self._note_step()
        return at + min(step.lead for step in self._steps)

    def save(self) -> None:
        """Stores the time for the next gateway. Only the folder's owner may call this."""
        self._note_step()
        saved = SavedClock(at=self.now(), boot=this_boot(), steps=tuple(self._steps))
        self._db.set_fact("clock", saved.model_dump_json())

    def _note_step(self) -> None:
        now = self.now()
        lead = time.time() - now
        if abs(step := lead - self._steps[-1].lead) > LEAST_STEP_SECONDS:
            log.warning("clock_stepped", seconds=round(step))
            self._steps.append(ClockStep(at=now, lead=lead))

    def _saved(self, newest: float) -> SavedClock:
        if saved := self._db.fact("clock"):
            return SavedClock.model_validate_json(saved)
        # With none saved, idempotency records bear the machine's date. One from a clock that was fast is ignored.
        created = self._db.run("SELECT max(created) FROM claims WHERE created <= ?", time.time()).fetchall()[0][0]
        return SavedClock(at=max(newest, created or 0) or time.time())
