"""What a requester waits for with default settings, 60 requests a minute and a desk that answers in 300 ms."""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.fleet.harness import bench, file_cases, finished
from practice.records import DeskCase
from practice.rig import Rig
from practice.site import Site
from shared.settings import Settings

HABITS = {"per_minute": 60, "latency_seconds": 0.3}
POLL_SECONDS = Settings.model_fields["poll_seconds"].default
SAMPLES = 5
OLD_CASES = 5_000


def filed_to_resolved(rig: Rig, site: Site) -> list[float]:
    """Seconds for repairs that are filed one at a time, at any moment between two polls."""
    chance = random.Random(0)
    waits = []
    for _ in range(SAMPLES):
        time.sleep(chance.uniform(0, POLL_SECONDS))
        filed = time.time()
        (case,) = file_cases(rig.desk, 1, site, mix=["repair"])
        rig.until(lambda case=case: case.state == "resolved", 300)
        waits.append(resolved_at(rig, case) - filed)
    return waits


def resolved_at(rig: Rig, case: DeskCase) -> float:
    return rig.desk.calls("changeStatus", case)[-1].at


def summary(waits: list[float]) -> str:
    return f"median {statistics.median(waits):.0f} s, slowest of {len(waits)} {max(waits):.0f} s"


def on_a_quiet_desk() -> None:
    with bench(HABITS, poll_seconds=POLL_SECONDS) as (rig, site):
        file_cases(rig.desk, 1, mix=["referral"])
        rig.up()
        rig.until(lambda: finished(rig.desk), 120)
        print(f"Filed to resolved: {summary(filed_to_resolved(rig, site))}")


def at_go_live() -> None:
    with bench(HABITS, poll_seconds=POLL_SECONDS) as (rig, site):
        file_cases(rig.desk, OLD_CASES, mix=["referral"], age=30 * 86_400)
        rig.up()
        rig.until(lambda: finished(rig.desk), 120)
        began = time.time()
        waits = filed_to_resolved(rig, site)
        drained = (len(finished(rig.desk, began)) - SAMPLES) / (time.time() - began) * 60
        print(f"Behind {OLD_CASES:,} old cases: {summary(waits)}. The old ones go at {drained:.1f} a minute")


if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:  # Both fleets are idle nearly all the time.
        for each in [pool.submit(on_a_quiet_desk), pool.submit(at_go_live)]:
            each.result()
