"""Real processes through a failover, a Redis that takes no writes, and a step of the clock."""

import json
import time
from pathlib import Path

import httpx
import pytest
from redis import Redis
from structlog.testing import capture_logs

from practice.redis.forwarder import Forwarder
from practice.rig import Rig
from practice.server import serve
from shared.runtime.alerts import Alerts
from shared.runtime.listener import free_port, listening
from shared.runtime.private_files import write_private
from shared.runtime.redis_server import redis_argv
from shared.settings import Settings
from shared.store import Store, connection
from shared.store.cases.runs import RunLostError
from shared.store.health import RedisWatch, takes_writes
from tests.simulation.fleet import ESCALATED, simulated

DAY = 86_400


@pytest.fixture
def rig(tmp_path, need):
    need("redis-server")
    with serve(max_lease_minutes=1) as desk, Rig(tmp_path, desk) as made:
        yield made


@pytest.fixture
def wrong_clock(tmp_path):
    """The environment of a process whose clock is as wrong as the file says, and that file."""
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None) or pytest.skip("no libfaketime")
    file = tmp_path / "clock"
    file.write_text("+0")
    # With libc's allocator: the one that Redis comes with reads the clock before libfaketime is ready.
    faked = {"LD_PRELOAD": f"{library} libc.so.6", "FAKETIME_TIMESTAMP_FILE": file, "FAKETIME_CACHE_DURATION": 1}
    return faked | {"FAKETIME_DONT_FAKE_MONOTONIC": 1}, file


def start_redis(rig, name, **environment):
    port = free_port()
    rig.start(name, redis_argv("redis-server", rig.folder / name, port), rig.env(**environment))
    rig.until(lambda: listening(port))
    client = Redis("127.0.0.1", port)
    client.config_set("repl-diskless-sync-delay", 0)
    return port, client


def is_worked(rig, seconds=40):
    case = rig.desk.add("Silla", "Necesito una silla nueva.")
    rig.until(lambda: case.escalations, seconds)
    return rig.desk.effects(case) == ESCALATED


def probes(rig):
    urls = [rig.url(name) for name in ("worker", "scheduler")]
    return {
        probe: {httpx.get(f"{url}/{probe}", timeout=30).status_code for url in urls} for probe in ("livez", "readyz")
    }


def test_the_fleet_follows_a_failover_to_a_slow_clock_and_one_back_that_loses_writes(rig, wrong_clock):
    faked, clock = wrong_clock
    clock.write_text("-1h")
    (first_port, first), (second_port, second) = start_redis(rig, "first"), start_redis(rig, "second", **faked)
    assert first.time()[0] - second.time()[0] > 3_500
    second.replicaof("127.0.0.1", first_port)
    with Forwarder(first_port) as address:
        rig.up("scheduler", "worker", redis_url=f"redis://127.0.0.1:{address.port}/0")
        assert is_worked(rig)
        rig.until(lambda: first.info("replication").get("slave0", {}).get("state") == "online")
        first.execute_command("FAILOVER")
        rig.until(lambda: second.info("replication")["role"] == "master")
        address.target = second_port
        assert is_worked(rig)

        first.replicaof("NO", "ONE")  # It hears nothing of the next case.
        assert is_worked(rig)
        second.replicaof("127.0.0.1", first_port)
        time.sleep(6)  # The address follows late, when every client has used up its retries.
        address.target = first_port
        assert is_worked(rig)
        assert probes(rig) == {"livez": {200}, "readyz": {200}}

    # A Redis that lost the end of a run has its last write sent again, which the desk only replays.
    assert [rig.desk.effects(case) for case in rig.desk.cases.values()] == [ESCALATED] * 4


def test_the_fleet_goes_on_when_its_whole_machines_clock_is_set_back(rig, wrong_clock):
    faked, clock = wrong_clock
    port, redis = start_redis(rig, "first", **faked)
    # libfaketime breaks the system call behind Python's own sleep.
    (rig.folder / "sitecustomize.py").write_text(
        "import select, time\ntime.sleep = lambda s: select.select([], [], [], s)"
    )
    rig.up("scheduler", "worker", redis_url=f"redis://127.0.0.1:{port}/0", PYTHONPATH=rig.folder, **faked)
    assert is_worked(rig)
    write_private(clock, "-2d")  # In one step, since the processes read it meanwhile.
    rig.until(lambda: redis.time()[0] < time.time() - DAY)
    time.sleep(3)  # Until the ticks that were already sent are spent.

    assert is_worked(rig)


def test_a_redis_that_takes_no_writes_fails_the_probes_and_doctor_and_is_alerted_once(rig):
    rig.up()
    assert is_worked(rig)
    redis = Redis.from_url(rig.redis_url)
    redis.config_set("maxmemory", 1)

    def alerts():
        lines = [json.loads(line) for line in rig.log("scheduler").splitlines() if line.startswith("{")]
        return [line["message"] for line in lines if line.get("kind") == "redis_down"]

    assert probes(rig) == {"livez": {200}, "readyz": {503}}
    assert "maxmemory" in rig.cli("doctor").stdout
    rig.until(alerts)
    redis.config_set("maxmemory", 0)
    assert is_worked(rig)
    assert ["maxmemory" in message for message in alerts()] == [True]


def demote(rig, redis):
    redis.replicaof("127.0.0.1", start_redis(rig, "second")[0])


def spoil_saving(rig, redis):
    (rig.folder / "first" / "dump.rdb").mkdir()
    redis.config_set("save", "3600 1")
    redis.bgsave()
    rig.until(lambda: redis.info()["rdb_last_bgsave_status"] == "err")


@pytest.mark.parametrize(
    ("harm", "named"),
    [(demote, "read only"), (spoil_saving, "MISCONF"), (lambda rig, redis: rig.kill("first"), "ConnectionError")],
)
def test_alerts_go_out_once_without_redis(rig, harm, named):
    port, server = start_redis(rig, "first")
    settings = Settings(redis={"url": f"redis://127.0.0.1:{port}/0"})
    redis = connection.connect(settings)
    watch, store = RedisWatch(redis, Alerts(settings), patience=0), Store(settings, redis)
    with capture_logs() as logs:
        watch.check()
        harm(rig, server)
        for _ in range(3):
            watch.check()
            store.alerts.send("case_stuck", "A case is stuck.")

    assert not takes_writes(redis)
    assert [line["kind"] for line in logs] == ["redis_down", "case_stuck"]
    assert named in logs[0]["message"]


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with simulated() as fleet:
        yield fleet


def test_a_failover_that_loses_a_tasks_hold_on_a_run_does_not_give_the_run_two_owners(fleet):
    fleet.request()
    fleet.run(until=lambda: fleet.messages)
    (_, hint), runs = fleet.messages[0], fleet.store.runs
    first = runs.begin(hint.case_id, hint.fence)
    fleet.redis.hset(f"kf:run:{hint.case_id}", "fence", hint.fence)
    runs.begin(hint.case_id, hint.fence)

    with pytest.raises(RunLostError):
        runs.commit(hint.case_id, first.fence, [])


def test_status_and_the_console_show_what_they_can_read(rig):
    rig.up().up("console")
    assert is_worked(rig)
    redis = Redis.from_url(rig.redis_url)
    (case_id,) = map(int, rig.until(lambda: redis.zrange("kf:finished", 0, -1)))
    rig.kill("worker")
    redis.hset("kf:standings", case_id, b"\xff{")
    redis.zadd("kf:list:waiting", {case_id: 1})
    redis.hset(f"kf:run:{case_id}", "run", '{"format": 2}')
    redis.zadd("kf:due", {case_id: 1})
    for key in (f"kf:history:{case_id}", "kf:logbook"):
        redis.lpush(key, "{")

    assert rig.report("status")
    assert rig.report("case", str(case_id))
    with httpx.Client(base_url=rig.url("console"), follow_redirects=True, timeout=30) as console:
        console.post("/login", data={"token": rig.settings["operator_token"]})
        paths = ["/", "/cases", "/waiting", f"/cases/{case_id}"]
        assert [(page.status_code, page.url.path) for page in map(console.get, paths)] == [(200, p) for p in paths]
    rig.until(lambda: "unreadable_record" in rig.log("scheduler"))
