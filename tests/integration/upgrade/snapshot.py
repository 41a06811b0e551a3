"""Putting back what record.py saved: the project, its private folder, Redis, the desk and the services."""

import base64
import fcntl
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import pytest
from redis import Redis

from practice.desk import DeskBackup, Operation, PracticeDesk
from practice.records import DeskCase, DeskLease, HistoryEntry, LedgerEntry, Remark
from practice.rig import Rig
from practice.server import serve
from practice.site import Site
from tests.integration.upgrade import faked_clock

DOWNTIME_SECONDS = 120
SERVICE_DESK, EQUIPMENT = 1, 3


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts, self._desk, self._redis = (_load(folder / f"{name}.json") for name in ("facts", "desk", "redis"))
        self.ids = {name: case["id"] for name, case in self._desk["cases"].items()}
        self.journals = sorted(path.name for path in (folder / "state/gateway/journals").glob("*.jsonl"))

    def archived_runs(self, name: str) -> list[dict]:
        return [json.loads(run) for run in self._redis[f"kf:history:{self.ids[name]}"]["value"]]

    @contextmanager
    def restored(self, scratch: Path) -> Iterator[tuple[Rig, Site]]:
        """With an empty Redis running. Every clock reads DOWNTIME_SECONDS after the old fleet was stopped."""
        if not faked_clock.library():
            pytest.skip("libfaketime is not installed")
        project = scratch / "project"
        shutil.copytree(self.folder / "project", project)
        shutil.copytree(self.folder / "state", project / ".kleefleet")
        with (
            _in_turn(),
            _clocks_at(self.facts["stopped"] + DOWNTIME_SECONDS, scratch) as (clock, faked),
            Site(scratch / "site", self.facts["site_listen"]) as site,
            serve(PracticeDesk(clock=clock), self.facts["desk_listen"]) as desk,
            Rig(project, desk, **self.facts["tokens"], **faked) as rig,
        ):
            self._fill_site(site)
            self._fill_desk(desk)
            yield rig.up("redis"), site

    def fill_redis(self, url: str) -> None:
        with Redis.from_url(url) as redis:
            for key, stored in self._redis.items():
                self._write(redis, key, stored["type"], stored["value"])
                if stored["ttl"] is not None:
                    redis.expire(key, stored["ttl"] - DOWNTIME_SECONDS)

    def _write(self, redis: Redis, key: str, kind: str, value) -> None:
        match kind:
            case "string":
                redis.set(key, self._decoded(value))
            case "hash":
                redis.hset(key, mapping={name: self._decoded(each) for name, each in value.items()})
            case "list":
                redis.rpush(key, *value)
            case "set":
                redis.sadd(key, *value)
            case "zset":
                redis.zadd(key, value)
            case _:
                raise ValueError(f"{key} has the unknown type {kind}")

    def _decoded(self, value: str | dict) -> str | bytes:
        match value:
            case {"base64": encoded}:
                return base64.b64decode(encoded)
            case {"file": name}:
                return (self.folder / "state" / name).read_bytes()
        return value

    def _fill_site(self, site: Site) -> None:
        site.disk.fill()
        for printer, status in self.facts["printers"].items():
            (site.printers.install if status == "activa" else site.printers.stop)(printer)

    def _fill_desk(self, desk: PracticeDesk) -> None:
        cases = {case["id"]: _desk_case(case) for case in self._desk["cases"].values()}
        writes = [Operation(LedgerEntry(**each["call"]), each["result"]) for each in self._desk["writes"]]
        desk.restore(DeskBackup(cases, max(cases), {each.call.body["request_id"]: each for each in writes}))
        desk.ledger += [each.call for each in writes]


def file_equipment_case(desk: PracticeDesk) -> DeskCase:
    """A case that only the old router can send to EQUIPMENT: the restored desk has no history to learn from."""
    return desk.add("El monitor parpadea", "La pantalla del monitor parpadea y se queda en negro.", group=SERVICE_DESK)


def _load(path: Path) -> dict:
    def with_dates(table: dict) -> dict | datetime:
        return datetime.fromisoformat(table["datetime"]) if table.keys() == {"datetime"} else table

    return json.loads(path.read_text(encoding="utf-8"), object_hook=with_dates)


def _desk_case(stored: dict) -> DeskCase:
    parts = {
        "lease": stored["lease"] and DeskLease(**stored["lease"]),
        "comments": [Remark(**each) for each in stored["comments"]],
        "events": [HistoryEntry(**each) for each in stored["events"]],
    }
    return DeskCase(**stored | parts)


@contextmanager
def _clocks_at(moment: float, scratch: Path) -> Iterator[tuple[Callable[[], float], dict[str, str]]]:
    """A clock for this process and an environment for its children, which both run on from `moment`."""
    # Asked of a child, since this process may have a faked clock itself.
    machine_time = float(subprocess.check_output([shutil.which("date"), "+%s.%N"], env={}))
    offset = round(moment - machine_time)
    lead = machine_time + offset - time.monotonic()
    yield (lambda: time.monotonic() + lead), faked_clock.environment(offset, scratch / "clock")


@contextmanager
def _in_turn() -> Iterator[None]:
    """The stored records name their ports, so tests that run side by side take turns."""
    with (Path(tempfile.gettempdir()) / f"kleefleet-upgrade-{os.getuid()}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


OLD = Snapshot(Path(__file__).parent / "512afcf")
