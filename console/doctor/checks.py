"""Every check in turn. One that cannot be made is reported, and the rest go on."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from console.doctor import directory, learning, mail, model, network
from console.doctor.desk import DeskChecks
from console.doctor.reader import DeskReader
from console.doctor.report import DoctorReport
from console.doctor.symptoms import check_symptoms
from console.local.plan import LOOPBACK
from console.operations.client import Fleet, redis_trouble
from console.operations.format import plural
from console.operations.status import GO_LIVE, REMEDIES
from console.operations.traits import HOW_TO_CLEAR, read_traits
from console.packs.install import PLACEHOLDER
from gateway.http.auth import Callers
from gateway.project import Project, load_project
from learning.knowledge.articles import read_folder
from shared.errors import FleetError, UnavailableError
from shared.gateway.client import Gateway
from shared.project.gateway_use import has_gateway
from shared.project.runbook import Runbook
from shared.runtime.alerts import Alerts
from shared.runtime.redis_server import HOW_TO_GET_REDIS, redis_program
from shared.settings import FILE, Settings, load_settings, variable
from shared.store import health
from shared.store.connection import Redis, StoreError
from shared.store.fleet.workers import live_workers
from shared.store.tenancy import ForeignDatabaseError

OLDEST_REDIS = (6, 2)


def run_checks(*, call_model: bool) -> DoctorReport:
    report = DoctorReport()
    with _failing(report, "settings"):
        settings = load_settings()
        _check_settings(settings, report)
        with _failing(report, network.TOPIC):
            network.check(settings, report)
        with _failing(report, "project"):
            project = load_project(settings)
            _check_project(settings, project, report)
            with _failing(report, directory.TOPIC):
                directory.check(settings, project, report, gateway_is_here=_gateway_is_here(settings))
            with _failing(report, mail.TOPIC):
                mail.check(settings, project, report, gateway_is_here=_gateway_is_here(settings))
        redis = _check_redis(settings, report)
        with _failing(report, learning.TOPIC):
            learning.check(settings, redis, report)
        with _failing(report, "desk"):
            DeskChecks(settings, DeskReader(settings, redis), report).run()
        with _failing(report, "gateway"):
            _check_gateway(settings, report, in_use=bool(redis and live_workers(redis)))
        with _failing(report, model.TOPIC):
            model.check(settings, report, call=call_model)
    network.add_remedies(report)
    return report


@contextmanager
def _failing(report: DoctorReport, topic: str) -> Iterator[None]:
    """Report an error as a failed check, and go on. Its message holds its remedy."""
    try:
        yield
    except (FleetError, StoreError) as error:
        for line in str(error).splitlines():
            report.add(topic, "fail", line)


def _check_settings(settings: Settings, report: DoctorReport) -> None:
    if FILE.exists():
        report.add("settings", "ok", f"{FILE} is valid.")
    else:
        report.add("settings", "note", f"This folder has no {FILE}, so only the environment counts.")
    if os.access(".env", os.R_OK) and Path(".env").stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        report.add("settings", "warn", "Other users of this machine can read .env.", "chmod 600 .env")
    with _failing(report, "settings"):
        Alerts(settings)
    report.add("mode", "note", f"Shadow. {GO_LIVE}" if settings.shadow else "Live: cases are claimed and repaired.")


def _check_project(settings: Settings, project: Project, report: DoctorReport) -> None:
    if _gateway_is_here(settings):
        Callers(settings, has_runbooks=False)  # `run` supplies the fleet's token if it is missing.
    parts = {"runbook": len(project.runbooks), "tool": len(project.tools), "agent": len(project.agents)}
    counts = [plural(count, noun) for noun, count in parts.items()]
    knowledge = read_folder(Path("knowledge"))
    report.add("project", "ok", ", ".join([*counts, plural(len(knowledge.articles), "article")]) + ".")
    for path, cause in knowledge.unreadable.items():
        report.add("knowledge", "warn", f"{path} is not searched: {cause}.")
    blank = [runbook for runbook in project.runbooks.values() if _is_blank(runbook, project)]
    check_symptoms(project.runbooks, report, unfinished={each.name for each in blank})
    if blank:
        found = f"These runbooks still say {PLACEHOLDER}, and repair nothing: {', '.join(each.name for each in blank)}."
        report.add("project", "warn", found, "Fill in their targets under tools/, or delete them.")
    unused = tuple(f"tools/{step.tool}.clad.toml" for runbook in blank for step in runbook.steps().values())
    for warning in project.warnings:
        if warning.startswith("agents/"):
            report.add("agents", "warn", warning)
        elif not warning.startswith(unused):
            report.add("project", "warn", warning, "It matters on the machine that runs the gateway.")


def _is_blank(runbook: Runbook, project: Project) -> bool:
    tools = (project.tools[step.tool].model_dump_json() for step in runbook.steps().values())
    return any(PLACEHOLDER.lower() in text.lower() for text in (runbook.model_dump_json(), *tools))


def _check_redis(settings: Settings, report: DoctorReport) -> Redis | None:
    if not settings.redis.url:
        if redis_program():
            report.add("redis", "ok", "None is set, so `kleefleet run` starts a private, persistent one.")
        else:
            remedy = f"Set {variable('redis.url')}, or get redis-server: {HOW_TO_GET_REDIS}."
            report.add("redis", "fail", "None is set, and redis-server is not installed.", remedy)
        return None
    try:
        fleet = Fleet(settings)
        _check_server(health.examine(fleet.redis), report)
        if refusal := health.refused_by_acl(fleet.redis):
            report.add("redis", "fail", f"Its ACL stops Celery: {refusal}.", "Use the ACL of docs/network.md.")
        workers, halts = live_workers(fleet.redis), fleet.store.halts.current()
    except ForeignDatabaseError as error:
        report.add("redis", "fail", error)
        return None
    except (StoreError, ValueError, FleetError) as error:
        report.add("redis", "fail", redis_trouble(settings, error))
        return None
    report.add("fleet", "ok" if workers else "note", f"{plural(len(workers), 'worker')} running.")
    for reason, message in halts.items():
        report.add("fleet", "warn", f"Stopped ({reason}). {message}", REMEDIES["paused"] if reason == "paused" else "")
    for sentence in read_traits(fleet.redis).adjustments():
        report.add("learned", "note", sentence, HOW_TO_CLEAR)
    return fleet.redis


def _check_server(server: health.ServerFacts, report: DoctorReport) -> None:
    version = server.version
    if version and tuple(map(int, version.split(".")[:2])) < OLDEST_REDIS:
        report.add("redis", "fail", f"Redis {version} lacks commands that the fleet uses.", "Use 6.2 or later.")
    elif server.is_cluster_or_replica:
        report.add(
            "redis", "fail", "It is a cluster or a replica.", "Name a primary in redis.url, or set redis.sentinels."
        )
    else:
        report.add("redis", "ok", f"{server.product} answers, and runs scripts.")
    if server.may_evict:
        report.add("redis", "warn", "It may evict runs in flight when full.", "Set maxmemory-policy noeviction.")
    if server.lacks_append_only_file:
        report.add("redis", "warn", "A restart would lose the latest history of its cases.", "Set appendonly yes.")


def _gateway_is_here(settings: Settings) -> bool:
    return urlsplit(settings.gateway.url).hostname in LOOPBACK


def _check_gateway(settings: Settings, report: DoctorReport, *, in_use: bool) -> None:
    if not has_gateway(settings):
        return report.add("gateway", "ok", "None is needed without runbooks or agents.")
    may_be_down = _gateway_is_here(settings) and not in_use
    later = "`kleefleet run` starts it, or run `kleefleet gateway`."
    # Whatever listens at the default address is not known to be this project's, so it is shown no token.
    if may_be_down and not (settings.gateway.token and "url" in settings.gateway.model_fields_set):
        return report.add("gateway", "note", f"Not started yet. {later}")
    gateway = Gateway(settings)
    try:
        state = gateway.state()
    except UnavailableError as error:
        if may_be_down:
            return report.add("gateway", "note", f"Not running. {later}")
        remedy = "Cases that need a repair wait for it. Start it, or correct gateway.url."
        return report.add("gateway", "fail", error, remedy)
    report.add("gateway", "ok", f"It answers at {settings.gateway.url}, and accepts the token.")
    if state.paused:
        report.add("gateway", "warn", "It is paused.", REMEDIES["paused"])
    for name in state.distrusted:
        report.add("gateway", "warn", f"Runbook {name} has lost its trust.", f"kleefleet trust {name}")
    try:
        gateway.unresolved()
    except FleetError as error:
        report.add("gateway", "warn", "Nothing can be approved from here.", str(error))
