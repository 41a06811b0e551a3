"""Whether the gateway can keep its records. While it cannot, it is not ready and starts nothing."""

import structlog

from gateway.errors import StorageDownError
from gateway.storage.clock import SteadyClock
from gateway.storage.journal import JournalFolder
from shared.runtime.alerts import Alerts

log = structlog.get_logger()


class StorageWatch:
    def __init__(self, journals: JournalFolder, clock: SteadyClock, alerts: Alerts) -> None:
        self._journals, self._clock, self._alerts = journals, clock, alerts
        self._trouble = ""

    @property
    def is_up(self) -> bool:
        return not self._trouble

    def require(self) -> None:
        if self._trouble:
            raise StorageDownError(self._trouble)

    def check(self) -> None:
        """Tries real writes, to the folder and to the database, and alerts once for each outage."""
        folder, was_up = self._journals.db.folder, self.is_up
        try:
            self._journals.require_room()
            self._clock.save()
        except StorageDownError as error:
            self._trouble = str(error)
            if was_up:
                advice = f"Make room in {folder}, or mend its disk. The gateway then goes on by itself."
                self._alerts.send("storage_down", f"No tool runs, because {error}. {advice}")
        else:
            self._trouble = ""
            if not was_up:
                log.info("storage_recovered")
