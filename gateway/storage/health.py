"""Whether the gateway can keep its records. While it cannot, it is not ready and starts nothing."""

import structlog

from gateway.errors import StorageDownError
from gateway.services import Services

log = structlog.get_logger()


class StorageWatch:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._trouble = ""

    @property
    def is_up(self) -> bool:
        return not self._trouble

    def require(self) -> None:
        if self._trouble:
            raise StorageDownError(self._trouble)

    def check(self) -> None:
        """Tries real writes, to the folder and to the database, and alerts once for each outage."""
        services, was_up = self._services, self.is_up
        try:
            services.archive.require_room()
            services.clock.save()
        except StorageDownError as error:
            self._trouble = str(error)
            if was_up:
                advice = f"Make room in {services.store.folder}, or mend its disk. The gateway then goes on by itself."
                services.alerts.send("storage_down", f"No tool runs, because {error}. {advice}")
        else:
            self._trouble = ""
            if not was_up:
                log.info("storage_recovered")
