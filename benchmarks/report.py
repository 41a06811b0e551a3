"""How long the monthly report takes, and how much of Redis it needs, with a year of 10,000 and of 100,000 cases."""

import random
import resource
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import httpx
from redis import Redis

from practice.rig import Rig
from practice.sample import HERE
from practice.server import serve
from shared.store.keys import DAY, HOUR
from shared.store.report.entries import Asking, Closing, Handling, LedgerEntry, Reopening, Resolution
from shared.store.report.ledger import HISTORY_DAYS, Ledger
from shared.toml_file import read_toml

TRIES = 3
RUNBOOKS = ("grant-access", "unlock-account", "print-queue", "reset-password", "create-account", "remove-access")


def fill(redis: Redis, cases: int) -> None:
    """A made-up year, and the history before it. The fleet resolves two cases in five, and asks approval for half."""
    chance, now = random.Random(1), time.time()
    subjects = [subject for topic in read_toml(HERE / "history.toml")["topic"] for subject in topic["subjects"]]
    books: defaultdict[str, list[LedgerEntry]] = defaultdict(list)
    for number in range(-cases * HISTORY_DAYS // 365, cases):
        entry = {"name": f"2026-{number % 10**6:06d}", "at": now - 365 * DAY * (1 - number / cases)}
        group, seconds = chance.randint(1, 6), chance.lognormvariate(10, 1)
        cost = {"usd": 0.004, "model_calls": 1, "requests": chance.randint(4, 7)}
        if number >= 0 and chance.random() < 0.4:
            runbook, seconds = chance.choice(RUNBOOKS), chance.lognormvariate(6, 1.5)
            books["handled"].append(Handling(**entry, **cost, ending="resolved", runbook=runbook))
            books["resolved"].append(Resolution(**entry, runbook=runbook, had_technician=chance.random() < 0.1))
            books["reopened"] += [Reopening(**entry)] * (chance.random() < 0.02)
            books["asked"] += [Asking(**entry, outcome="approved", seconds=chance.expovariate(1 / HOUR))] * (number % 2)
        elif number >= 0:
            routed = group if chance.random() < 0.95 else chance.randint(1, 6)
            subject = chance.choice(subjects)
            books["handled"].append(Handling(**entry, **cost, ending="escalated", routed=routed, subject=subject))
        books["closed"].append(Closing(**entry, seconds=round(seconds), group=group))
    for name, entries in books.items():
        getattr(Ledger(redis), name).add(entries)


def measure(cases: int) -> None:
    with tempfile.TemporaryDirectory() as folder, serve() as desk, Rig(Path(folder), desk, gateway_token=None) as rig:
        redis = Redis.from_url(rig.up("redis").redis_url, decode_responses=True)
        fill(redis, cases)
        print(f"{cases:,} cases: {redis.info('memory')['used_memory'] / 2**20:.0f} MiB of Redis")
        took, before = [], resource.getrusage(resource.RUSAGE_CHILDREN)
        for _ in range(TRIES):
            began = time.monotonic()
            closed = rig.report("report", "--month", "last")["closed"]
            took.append(time.monotonic() - began)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / TRIES
        print(f"  report --month last, {closed:,} closed: median {statistics.median(took):.1f} s, {cpu:.1f} s of CPU")
        with httpx.Client(base_url=rig.up("console").url("console"), trust_env=False, timeout=60) as browser:
            browser.post("/login", data={"token": str(rig.settings["operator_token"])})
            first, *rest = (browser.get("/report?month=last").raise_for_status() for _ in range(1 + TRIES))
            later = statistics.median(page.elapsed.total_seconds() for page in rest)
            print(f"  /report: {first.elapsed.total_seconds():.1f} s the first time, then {later:.1f} s")


if __name__ == "__main__":
    for size in (10_000, 100_000):
        measure(size)
