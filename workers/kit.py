"""What a worker process works with. One kit serves all of its threads."""

import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shared.desk import Desk
from shared.errors import FixSetupError, TryLaterError
from shared.gateway_client import Gateway
from shared.marks import new_agent_id
from shared.runbook import Runbook, load_runbooks
from shared.settings import Settings, missing
from shared.store import Store
from workers.judge import Judge

if TYPE_CHECKING:
    from workers.job import Job


@dataclass
class Kit:
    settings: Settings
    store: Store
    desk: Desk
    judge: Judge
    runbooks: dict[str, Runbook]
    gateway: Gateway | None
    agent_id: str = field(default_factory=new_agent_id)
    held: dict[int, tuple[int, float]] = field(default_factory=dict)
    """The runs that this process's threads own now: each case's fence, and when its task began."""
    interrupted: deque["Job"] = field(default_factory=lambda: deque(maxlen=2_048))
    """Runs whose task lost Redis. If it comes back empty, these are all that is left of them."""
    _gateway_seen: float = field(default_factory=lambda: time.monotonic() - 1)
    _gateway_lock: threading.Lock = field(default_factory=threading.Lock)
    _gateway_missed: float | None = None

    def check_gateway(self) -> None:
        """A case is not claimed only to find the gateway down, or the pause that it keeps."""
        with self._gateway_lock:
            if not self.gateway or time.monotonic() - self._gateway_seen < 1:
                return
            try:
                paused = self.gateway.state().paused
            except (TryLaterError, FixSetupError) as error:
                self._gateway_missed = self._gateway_missed or time.monotonic()
                # Processes start in any order, and a restart takes a few seconds.
                if isinstance(error, FixSetupError) or time.monotonic() - self._gateway_missed > 15:
                    self.store.alerts.send("gateway_down", f"No case is claimed for now: {error}.")
                raise TryLaterError(str(error)) from None
            self._gateway_missed = None
            if paused:
                raise TryLaterError("the fleet is paused")
            self._gateway_seen = time.monotonic()


def assemble(settings: Settings, store: Store) -> Kit:
    runbooks = load_runbooks()
    if runbooks and not settings.gateway.token:
        raise missing("gateway.token", "runbooks are run by the gateway")
    gateway = Gateway(settings) if settings.gateway.token else None
    desk = Desk(settings, store.redis, store.alerts)
    judge = Judge(settings, store.redis, runbooks, gateway, store.alerts)
    # Without runbooks the fleet never waits for a gateway, though a model may still use its read-only tools.
    return Kit(settings, store, desk, judge, runbooks, gateway if runbooks else None)
