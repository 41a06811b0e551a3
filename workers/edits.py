"""Taking up edited runbooks while a worker runs."""

from contextlib import suppress
from functools import partial

import structlog

from shared.errors import FleetError
from shared.gateway.client import QUICK_SECONDS, Gateway
from shared.project.edits import LOOK_EVERY_SECONDS, Reloader
from shared.project.gateway_use import has_gateway
from shared.project.runbook import Runbook, editions, load_runbooks
from shared.runtime.shutdown import stopping
from shared.settings import Settings
from workers.dependencies import Dependencies

log = structlog.get_logger()


def open_runbooks(settings: Settings) -> Reloader[dict[str, Runbook]]:
    return Reloader(partial(_runbooks_at_start, settings), lambda _last: load_runbooks())


def _runbooks_at_start(settings: Settings) -> dict[str, Runbook]:
    """A worker that starts while an edit is broken takes the last good runbooks, which only the gateway still has."""
    if has_gateway(settings):
        gateway = Gateway(settings)
        with suppress(FleetError):  # One that is not running yet will start on the files as they are.
            if gateway.state(patience=QUICK_SECONDS).broken_edit:
                return {each["name"]: Runbook.model_validate(each) for each in gateway.runbooks()}
    return load_runbooks()


def follow_edits(deps: Dependencies, files: Reloader[dict[str, Runbook]]) -> None:
    """Only the gateway checks a runbook against its tools, so an edit is taken up once the gateway has done so."""
    while not stopping.wait(LOOK_EVERY_SECONDS):
        if files.refresh():
            _report(deps, files)
        try:
            if files.current != deps.runbooks and _is_in_force(deps, files.current):
                deps.adopt(files.current)
                log.info("runbooks_reloaded", runbooks=len(deps.runbooks))
        except FleetError:
            continue  # The gateway's outage is reported where a case meets it.


def _report(deps: Dependencies, files: Reloader[dict[str, Runbook]]) -> None:
    if files.mistake:
        log.warning("broken_edit", message=files.mistake)
    elif files.current and deps.gateway is None:
        message = "The project has its first runbooks. Restart the fleet, with a gateway to run them."
        deps.store.alerts.send("broken_edit", message)


def _is_in_force(deps: Dependencies, runbooks: dict[str, Runbook]) -> bool:
    return deps.gateway is not None and deps.gateway.state(patience=QUICK_SECONDS).editions == editions(runbooks)
