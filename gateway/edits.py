"""Taking up edited runbooks, tools and policies while the gateway runs. An edit is taken whole, or not at all."""

import asyncio
from collections.abc import Callable
from functools import partial

import structlog

from gateway.project import Project, load_project
from shared.project.edits import LOOK_EVERY_SECONDS, Reloader
from shared.runtime.alerts import Alerts
from shared.settings import Settings

log = structlog.get_logger()


def open_project(settings: Settings) -> Reloader[Project]:
    return Reloader(partial(load_project, settings), lambda last: load_project(settings, last.agents))


async def follow_edits(files: Reloader[Project], adopt: Callable[[Project], None], alerts: Alerts) -> None:
    while True:
        await asyncio.sleep(LOOK_EVERY_SECONDS)
        last, last_mistake = files.current, files.mistake
        if not await asyncio.to_thread(files.refresh):
            continue
        if not files.mistake:
            adopt(files.current)
            _log_change(last, files.current)
        elif files.mistake != last_mistake:
            alerts.send("broken_edit", f"An edit has a mistake, so the last good files stay in force: {files.mistake}")


def _log_change(last: Project, now: Project) -> None:
    runbooks = [name for name in last.runbooks | now.runbooks if last.runbooks.get(name) != now.runbooks.get(name)]
    hashes = [{(name, tool.contract_hash) for name, tool in each.tools.items()} for each in (last, now)]
    log.info("project_reloaded", runbooks=runbooks, tools=sorted({name for name, _ in hashes[0] ^ hashes[1]}))
    for warning in now.warnings:
        if warning not in last.warnings:
            log.warning("project_warning", message=warning)
