"""Telling a person: a log line, a metric, and every Apprise URL in the settings."""

import threading
from collections.abc import Callable

from shared import network
from shared.errors import SetupError
from shared.settings import Settings

NOTICES = ("published", "access_ended")
"""The kinds that tell of work well done. Nothing has gone wrong with the fleet."""


class Alerts:
    def __init__(self, settings: Settings, is_news: Callable[[str], bool] = lambda message: True) -> None:
        """`is_news` lets a fleet of processes send one alert between them."""
        self._is_news = is_news
        self._notifier = None
        if settings.alert.urls:
            import apprise  # Slow to import, and most fleets alert through Prometheus.

            self._notifier = apprise.Apprise()
            for position, url in enumerate(settings.alert.urls.get_secret_value().split(), 1):
                if not self._notifier.add(url):
                    raise SetupError(f"alert.urls: URL {position} is not one that Apprise knows")

    def send(self, kind: str, message: str) -> None:
        """Raise an alert. `kind` is a metric label from a fixed list; `message` says what happened and what to do."""
        if not self._is_news(message):
            return
        import structlog  # These two would be a quarter of the time of `kleefleet status`.

        from shared.runtime.metrics import ALERTS

        log = structlog.get_logger()
        (log.warning if kind in NOTICES else log.error)("alert", kind=kind, message=message)
        ALERTS.labels(kind).inc()
        if self._notifier:
            network.share_with_libraries()
            # A slow mail server must not hold up a case.
            notice = {"title": f"kleefleet: {kind.replace('_', ' ')}", "body": message}
            threading.Thread(target=self._notifier.notify, kwargs=notice, name="alert").start()
