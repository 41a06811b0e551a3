"""With 1,000, 10,000 and 100,000 pending cases: a steady poll's requests, the scheduler's memory, and page times.

The baseline is a poll that reads every page. No worker runs, so the backlog stays at its size.
"""

import sys
import time

from redis import Redis

from benchmarks.fleet.harness import UNLIMITED, bench, mebibytes
from benchmarks.fleet.operator import console_pages, median_ms
from shared.store import keys

POLL_SECONDS = 1
STEADY_SECONDS = 8


def measure(pending: int) -> None:
    with (
        bench({"per_minute": UNLIMITED}, poll_seconds=POLL_SECONDS) as (rig, _),
        Redis.from_url(rig.redis_url) as redis,
    ):
        desk = rig.desk
        for n in range(pending):
            desk.add(f"Consulta {n}", "Necesito ayuda.", age=60 + 10 * (pending - n), priority=1 + n % 3)
        rig.up("redis", "gateway", "console", "scheduler")
        began = time.monotonic()
        rig.until(lambda: redis.zcard(keys.BACKLOG) >= pending, 600)
        intake = time.monotonic() - began
        time.sleep(5)
        mark = len(desk.ledger)
        for _ in range(2 * STEADY_SECONDS):
            desk.add("Consulta nueva", "Necesito ayuda.")
            time.sleep(0.5)
        listings = [call for call in desk.ledger[mark:] if call.op == "cases"]
        polls = sum(call.query.get("sort") == "updated" and call.query.get("page") == "1" for call in listings)
        rig.until(lambda: redis.zcard(keys.BACKLOG) == len(desk.cases))
        status = median_ms(lambda: rig.report("status"))
        pages = console_pages(rig)
        slowest = max(pages, key=pages.__getitem__)
        print(
            f"{pending:,} pending: {len(listings) / polls:.1f} requests a poll against {-(-pending // 100):,};",
            f"first pass {intake:.0f} s; scheduler {mebibytes(rig, 'scheduler'):.0f} MiB,",
            f"Redis {redis.info('memory')['used_memory'] / 2**20:.0f} MiB;",
            f"`status` {status:.0f} ms with its start-up; slowest page {slowest} {pages[slowest]:.0f} ms",
        )


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (1_000, 10_000, 100_000)):
        measure(size)
