"""The gateway beside DBOS and Temporal, and beside Debian's `webhook`, which keeps no record. All run the same command.

Needs `webhook`, `wrk`, `temporal`, PostgreSQL and the `benchmarks` dependency group.
The state folder is under TMPDIR: point that at the disk whose sync time you want.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, chdir, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple
from uuid import uuid4

from benchmarks.baselines.endpoint import TOKEN
from benchmarks.baselines.servers import free_port, listening, postgres, require, temporal
from gateway.canonical import sha256
from gateway.storage.db import Database
from gateway.storage.idempotency import IdempotencyRecords
from gateway.storage.journal import JournalFolder
from gateway.storage.syncs import fsync

RECORDS = 100_000
SECONDS_ALONE, SECONDS_TOGETHER = 1, 2
ROUNDS = 3
CONNECTIONS = 16
REPO = Path(__file__).parents[1]
TOOL = 'tool = { name = "noop", binary = "true", read_only = true }\ncommand.exec = ["true"]\n'
HOOK = {
    "id": "noop",
    "execute-command": shutil.which("true"),
    "include-command-output-in-response": True,
    "trigger-rule-mismatch-http-response-code": 403,  # By default it refuses with 200, which would count as a run.
    "trigger-rule": {
        "match": {
            "type": "value",
            "value": f"Bearer {TOKEN}",
            "parameter": {"source": "header", "name": "Authorization"},
        }
    },
}
# Every reply is checked, so that a fast refusal cannot pass for a fast run.
SCRIPT = """
local sent, threads = 0, {}
wrong = 0
function setup(thread) table.insert(threads, thread) end
function init(args) prefix, stored, expected = args[1], tonumber(args[2]), args[3] end
function request()
  sent = sent + 1
  local key = string.format("%s-0000-4000-8000-%012d", prefix, stored > 0 and math.random(stored) or sent)
  return wrk.format("POST", nil, {Authorization = "Bearer TOKEN", ["Idempotency-Key"] = key}, '{"tool": "noop"}')
end
function response(status, headers, body)
  if status ~= 200 or not body:find(expected, 1, true) then wrong = wrong + 1 end
end
function done(summary, latency)
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3, threads[1]:get("wrong"))
end
""".replace("TOKEN", TOKEN)


class Load(NamedTuple):
    rate: float
    median_ms: float


def load(url: str, connections: int, expected: str = "", stored: int = 0) -> Load:
    prefix = "0" * 8 if stored else uuid4().hex[:8]
    argv = [
        "wrk",
        "-t1",
        f"-c{connections}",
        f"-d{SECONDS_ALONE if connections == 1 else SECONDS_TOGETHER}s",
        "-s",
        "load.lua",
        url,
        "--",
        prefix,
        str(stored),
        expected,
    ]
    rate, median_ms, wrong = map(float, subprocess.check_output(argv, text=True).splitlines()[-1].split())
    if wrong or not rate:
        sys.exit(f"{url} gave {wrong:.0f} wrong replies at {rate:.0f} a second")
    return Load(rate, median_ms)


def side_by_side(urls: dict[str, str], connections: int) -> dict[str, Load]:
    """Each takes its turn in every round, so that a busy moment falls on all."""
    rounds: dict[str, list[Load]] = {name: [] for name in urls}
    for _ in range(ROUNDS):
        for name, url in urls.items():
            rounds[name].append(load(url, connections, "" if name == "webhook" else '"output":""'))
    return {name: Load(*map(median, zip(*loads, strict=True))) for name, loads in rounds.items()}


@contextmanager
def gateway() -> Iterator[str]:
    port = free_port()
    env = {
        "PATH": os.environ["PATH"],
        "KLEEFLEET_GATEWAY_TOKEN": TOKEN,
        "KLEEFLEET_GATEWAY_LISTEN": f"127.0.0.1:{port}",
        "KLEEFLEET_METRICS_LISTEN": "127.0.0.1:0",
    }
    with listening([sys.executable, "-m", "console", "gateway"], port, env=env):
        yield f"http://127.0.0.1:{port}/api/v1/checks"


@contextmanager
def webhook() -> Iterator[str]:
    port = free_port()
    with listening(["webhook", "-hooks", "hooks.json", "-ip", "127.0.0.1", "-port", str(port)], port):
        yield f"http://127.0.0.1:{port}/hooks/noop"


@contextmanager
def baseline(module: str, argument: str) -> Iterator[str]:
    port = free_port()
    with listening([sys.executable, "-m", f"benchmarks.baselines.{module}", str(port), argument], port, cwd=REPO):
        yield f"http://127.0.0.1:{port}/run"


@contextmanager
def contenders() -> Iterator[dict[str, str]]:
    with ExitStack() as stack:
        start = stack.enter_context
        postgres_url, _ = start(postgres())
        yield {
            "kleefleet": start(gateway()),
            "DBOS on SQLite": start(baseline("dbos_gateway", f"sqlite:///{Path.cwd()}/dbos.db")),
            "DBOS on PostgreSQL": start(baseline("dbos_gateway", postgres_url)),
            "Temporal": start(baseline("temporal_gateway", start(temporal(Path.cwd())))),
            "webhook": start(webhook()),
            "Python's floor": start(baseline("floor_gateway", "bare")),
            "Python's floor with limits and two syncs": start(baseline("floor_gateway", "guarded")),
        }


def store_records() -> None:
    """Copies of a real run, each with a journal file and a seal of its own. Running them all would take minutes."""
    with closing(Database(Path(".kleefleet"))) as db, db.transaction():
        journals = JournalFolder(db)
        records = IdempotencyRecords(journals)
        real = records.find(db.run("SELECT id FROM claims WHERE state = 'settled'").fetchall()[0][0])
        assert real and real.journal
        journal, result = (journals.folder / real.journal).read_bytes(), records.verified_result(real)
        for number in range(1, RECORDS + 1):
            copy, name = replace(real, id=f"00000000-0000-4000-8000-{number:012d}"), f"{uuid4()}.{uuid4()}.jsonl"
            (journals.folder / name).write_bytes(journal)
            records.add(copy)
            records.start(copy.id, name)
            records.settle(copy, sha256(journal), result)
    os.sync()


def sync_ms() -> float:
    path, times = Path("probe"), []
    for size in range(1, 51):
        path.write_bytes(b"x" * size)
        began = time.perf_counter()
        fsync(path)
        times.append(time.perf_counter() - began)
    return median(times) * 1000


def measure() -> None:
    Path("tools").mkdir()
    Path("tools/noop.clad.toml").write_text(TOOL)
    Path("hooks.json").write_text(json.dumps([HOOK]))
    Path("load.lua").write_text(SCRIPT)
    print(f"One fsync here takes {sync_ms():.2f} ms. Each figure is the median of {ROUNDS} rounds.")
    with contenders() as urls:
        alone, together = side_by_side(urls, 1), side_by_side(urls, CONNECTIONS)
    our_ms, our_rate = alone["kleefleet"].median_ms, together["kleefleet"].rate
    for name in urls:
        ms, rate = alone[name].median_ms, together[name].rate
        lead = f"kleefleet is {ms / our_ms:.2f}x and {our_rate / rate:.2f}x as fast"
        print(f"{name}: one run {ms:.2f} ms; {rate:,.0f} a second, {CONNECTIONS} at a time ({lead})")
    store_records()
    with gateway() as url:
        # A replay runs nothing, so `webhook`, which would run the command, is no baseline for it.
        rate = median(load(url, CONNECTIONS, '"replayed":true', RECORDS).rate for _ in range(ROUNDS))
    print(f"Replays at random among {RECORDS:,} idempotency records: {rate:,.0f} a second")


def main() -> None:
    require("prlimit", "webhook", "wrk", "temporal", "initdb", "postgres")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        measure()


if __name__ == "__main__":
    main()
