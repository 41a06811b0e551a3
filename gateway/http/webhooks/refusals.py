"""Telling the operators of refused deliveries, since a sender's own log is seldom read and few senders try again."""

import asyncio

from shared.runtime.alerts import Alerts

QUIET_SECONDS = 900


class Refusals:
    """Sends one alert for each caller and cause, and after that only a count every quarter of an hour."""

    def __init__(self, alerts: Alerts) -> None:
        self._alerts = alerts
        self._untold: dict[tuple[str, str], int] = {}

    def report(self, caller: str, status: str, why: str) -> None:
        if (caller, status) in self._untold:
            self._untold[caller, status] += 1
        else:
            self._send(caller, status, f"A delivery from {caller} was refused ({status}): {why[:400]}.")

    def _send(self, caller: str, status: str, message: str) -> None:
        self._untold[caller, status] = 0
        asyncio.get_running_loop().call_later(QUIET_SECONDS, self._sum_up, caller, status)
        self._alerts.send("delivery_refused", message)

    def _sum_up(self, caller: str, status: str) -> None:
        if count := self._untold.pop((caller, status)):
            self._send(caller, status, f"{count} more from {caller} were refused ({status}).")
