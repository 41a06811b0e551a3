"""The background work of requests: noticing that the directory is down, and taking back access that has ended."""

import asyncio
import time
from collections.abc import Callable

import structlog

from gateway.approvers.lookup import Lookup
from gateway.requests.take_back import TakeBack
from shared.errors import FleetError, UnavailableError
from shared.runtime.alerts import Alerts

log = structlog.get_logger()

TICK_SECONDS = 5
ALERT_AFTER_SECONDS = 60


class DirectoryWatch:
    def __init__(self, lookup: Callable[[], Lookup], take_back: TakeBack, alerts: Alerts) -> None:
        self._lookup, self._take_back, self._alerts = lookup, take_back, alerts
        self.problem: str | None = None
        """Why the directory could not be used at the last look."""
        self._last_up, self._has_alerted = time.monotonic(), False

    async def run(self) -> None:
        """Works until it is cancelled."""
        while True:
            try:
                await self._look()
                if self.problem is None:
                    await self._take_back.take_back_due()
            except UnavailableError:
                pass  # A shutdown, or an outage of the gateway's storage, which has its own alert.
            except Exception:
                log.exception("directory_watch_failed")  # Were this task to end, no access would be taken back.
            await asyncio.sleep(TICK_SECONDS)

    async def _look(self) -> None:
        try:
            await self._lookup().check()
        except FleetError as outage:
            self.problem = str(outage)
        else:
            self.problem, self._last_up, self._has_alerted = None, time.monotonic(), False
        if self.problem and not self._has_alerted and time.monotonic() - self._last_up >= ALERT_AFTER_SECONDS:
            self._has_alerted = True
            self._alerts.send("directory_down", f"Requests wait, and no ended access is taken back: {self.problem}.")
