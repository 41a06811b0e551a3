"""What a worker knows of the gateway's health, so that only the cases which need it wait for it."""

import math
import threading
import time

from shared.errors import FleetError, SetupError, UnavailableError
from shared.gateway.client import QUICK_SECONDS
from shared.gateway.schemas import GatewayState
from shared.runtime.alerts import Alerts
from workers.gateway_client import RepairGateway

ASK_EVERY_SECONDS = 1
ALERT_AFTER_SECONDS = 15
"""Processes start in any order, and a restart takes a few seconds."""


class GatewayWatch:
    """Thread-safe. One thread asks for all, and the others go on with the last answer."""

    def __init__(self, gateway: RepairGateway, alerts: Alerts) -> None:
        self._gateway, self._alerts = gateway, alerts
        self._lock = threading.Lock()
        self._asked = -math.inf
        self._state: GatewayState | None = None
        self._trouble: str | None = None
        self._trouble_since = 0.0

    def check_not_paused(self) -> None:
        """The gateway keeps the pause even if Redis loses it. While it is down, its last word stands."""
        self._refresh()
        if self._state and self._state.paused:
            raise UnavailableError("the fleet is paused")

    def is_lacking(self, runbook: str) -> bool:
        """Whether the gateway cannot run this runbook now."""
        if self._trouble or self._state is None:
            return bool(self._trouble)
        return runbook not in self._state.runbooks or runbook in self._state.unavailable

    def is_held_up(self, runbook: str) -> bool:
        """Whether the gateway answers, and says that what this runbook works on is down."""
        self._refresh()
        return self._trouble is None and self._state is not None and runbook in self._state.unavailable

    def edition(self, runbook: str) -> str | None:
        self._refresh()
        return self._state.editions.get(runbook) if self._state else None

    def obstacle(self, runbook: str) -> str | None:
        """Why it cannot, for a case that would need it to."""
        if self._trouble or not self.is_lacking(runbook):
            return self._trouble
        if self._state and (outage := self._state.unavailable.get(runbook)):
            return outage  # The gateway alerts about what it cannot reach.
        lack = f"the gateway has no runbook named {runbook}"
        self._alerts.send("gateway_down", f"Cases wait because {lack}. Give it the workers' project files.")
        return lack

    def _refresh(self) -> None:
        # Until the first answer there is nothing to go on with.
        if not self._lock.acquire(blocking=self._asked == -math.inf):
            return
        try:
            if time.monotonic() - self._asked >= ASK_EVERY_SECONDS:
                self._ask()
                self._asked = time.monotonic()
        finally:
            self._lock.release()

    def _ask(self) -> None:
        try:
            self._state, self._trouble = self._gateway.state(patience=QUICK_SECONDS), None
        except FleetError as error:
            if self._trouble is None:
                self._trouble_since = time.monotonic()
            self._trouble = str(error)
            if isinstance(error, SetupError) or time.monotonic() - self._trouble_since > ALERT_AFTER_SECONDS:
                self._alerts.send("gateway_down", f"Cases that need a repair wait, and the others go on: {error}.")
