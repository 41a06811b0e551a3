"""From a delivery in Alertmanager's shape, which Grafana sends too, to the repairs that it asks for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pydantic import Field

from gateway.canonical import digest
from shared.frozen_model import FrozenModel
from shared.gateway.incidents import ALERT_PREFIX
from shared.project.placeholders import fill, placeholders
from shared.project.runbook import Runbook
from shared.settings.gateway import GatewaySettings
from shared.settings.incidents import AlertRoute

LONGEST_NAME = 48


class Alert(FrozenModel):
    status: str
    labels: dict[str, str]
    starts_at: str = Field(alias="startsAt")

    @property
    def name(self) -> str:
        """Fit to stand in a note or a log, since a label may hold any text."""
        return re.sub(r"[^\w.-]+", "_", self.labels.get("alertname", ""))[:LONGEST_NAME] or "unnamed"


class AlertDelivery(FrozenModel):
    alerts: list[Alert]


class WantedRepair(NamedTuple):
    name: str
    """Stands where a case's number would. A reminder has the same one, and an alert that fires anew another."""
    runbook: str
    params: dict[str, str]


class Misfit(NamedTuple):
    """An alert that matches a route, and whose labels do not give what the runbook needs."""

    name: str
    runbook: str
    why: str


def repair_for(
    alert: Alert, caller: str, routes: Sequence[AlertRoute], runbooks: Mapping[str, Runbook]
) -> WantedRepair | Misfit | None:
    """What the first route that matches makes of a firing alert."""
    route = next((each for each in routes if each.labels.items() <= alert.labels.items()), None)
    if route is None or alert.status != "firing":
        return None
    name = f"{ALERT_PREFIX}{alert.name}:{digest([caller, alert.labels, alert.starts_at, dict(route)])[-12:]}"
    params = {}
    for key, param in runbooks[route.runbook].params.items():
        template = route.params.get(key, f"{{{key}}}")
        if lacking := [label for label in placeholders(template) if label not in alert.labels]:
            return Misfit(name, route.runbook, f"{alert.name} has no label {lacking[0]}")
        if not (value := param.canonical(fill(template, alert.labels.__getitem__))):
            return Misfit(name, route.runbook, f"the labels of {alert.name} do not fit params.{key}")
        params[key] = value
    return WantedRepair(name, route.runbook, params)


def route_mistakes(settings: GatewaySettings, runbooks: Mapping[str, Runbook]) -> Iterator[str]:
    """Each mistake, after its key within `[gateway]`."""
    for name, caller in settings.callers.items():
        for place, route in enumerate(caller.runbooks):
            yield from (f"callers.{name}.runbooks.{place}.{each}" for each in _mistakes(route, runbooks))


def _mistakes(route: AlertRoute, runbooks: Mapping[str, Runbook]) -> Iterator[str]:
    runbook = runbooks.get(route.runbook)
    if runbook is None:
        yield f"runbook: there is no runbooks/{route.runbook}.toml"
        return
    if runbook.kind == "request" or any(param.bind for param in runbook.params.values()):
        yield f"runbook: {route.runbook} acts for a requester, and an alert has none"
    for key, template in route.params.items():
        if key not in runbook.params:
            yield f"params.{key}: {route.runbook} has no such parameter"
        elif not placeholders(template) and not runbook.params[key].canonical(template):
            yield f"params.{key}: {template!r} does not fit the runbook; write a label as {{name}}"
