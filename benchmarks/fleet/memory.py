"""Cases a minute for each GiB with a model that takes 5 s, beside the guide's flow on stock Celery.

Both sides have a pool of 128 threads, and the fleet is counted whole: its worker, scheduler and gateway.
The model is a scripted loopback server, called through the real SDK on both sides. Redis is counted on neither.
"""

import re
import statistics
import sys
from pathlib import Path

from celery import Celery

from benchmarks.fleet.harness import UNLIMITED, bench, file_cases, finished, kind_of, mebibytes
from practice.model import Answer, Request, ScriptedModel, verdict
from practice.rig import Rig

MODEL_SECONDS = 5
SLOTS = 128
WAVES = 6


def reading(request: Request) -> Answer:
    case = request.text.partition("untrusted articles")[0]
    if "no imprime" not in case:
        return verdict(delay=MODEL_SECONDS)
    params = {"printer": code[0]} if (code := re.search(r"IMP-\d{4}", case)) else {}
    return verdict(delay=MODEL_SECONDS, decision="runbook", runbook="impresora", params=params, quote="no imprime")


def steady_rate(rig: Rig, slots: int, names: list[str]) -> tuple[float, dict[str, float]]:
    """Cases a minute and each process's peak MiB. Cases end in waves, so it times whole waves and not a window."""
    peaks = dict.fromkeys(names, 0.0)
    for wave in range(1, WAVES):
        rig.until(lambda wave=wave: len(finished(rig.desk)) >= wave * slots, 90)
        peaks = {name: max(peak, mebibytes(rig, name)) for name, peak in peaks.items()}
    ends = sorted(case.events[-1].at for case in finished(rig.desk))
    three_waves = statistics.mean(ends[n + 3 * slots] - ends[n] for n in range(slots, 2 * slots))
    return 3 * slots / three_waves * 60, peaks


def stock_celery(model: dict[str, str]) -> float:
    with bench({"per_minute": UNLIMITED}, **model) as (rig, _):
        rig.up("redis")
        worker = ["-A", "benchmarks.baselines.stock_celery", "worker", "-P", "threads", f"-c{SLOTS}"]
        rig.start("stock", [sys.executable, "-m", "celery", *worker], rig.env(PYTHONPATH=Path(__file__).parents[2]))
        with Celery(broker=rig.redis_url) as app:
            for case in file_cases(rig.desk, SLOTS * (WAVES + 1)):
                app.send_task("work", (case.id, kind_of(case.subject)))
        rate, peaks = steady_rate(rig, SLOTS, ["stock"])
    print(f"Stock Celery, {SLOTS} threads: {rate:.0f} cases a minute in {peaks['stock']:.0f} MiB")
    return rate / peaks["stock"] * 1024


def fleet(model: dict[str, str], baseline: float) -> None:
    with bench({"per_minute": UNLIMITED}, worker_slots=SLOTS, poll_seconds=5, **model) as (
        rig,
        site,
    ):
        file_cases(rig.desk, SLOTS * (WAVES + 1), site, age=600)
        rig.up()
        rate, peaks = steady_rate(rig, SLOTS, ["worker", "scheduler", "gateway"])
    ideal = SLOTS / MODEL_SECONDS * 60
    print(f"One worker, {SLOTS} slots: {rate:.0f} cases a minute, {rate / ideal:.0%} of the ideal")
    for name, size in (("the whole fleet", sum(peaks.values())), ("its worker alone", peaks["worker"])):
        each = rate / size * 1024
        print(
            f"  {name}: {size:.0f} MiB, {each:.0f} a minute for each GiB against {baseline:.0f}: {each / baseline:.1f}x"
        )


if __name__ == "__main__":
    with ScriptedModel(default=reading) as scripted:
        fleet(scripted.environment(), stock_celery(scripted.environment()))
