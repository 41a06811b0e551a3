"""Cases a minute and memory with 128 cases waiting for a model that takes 5 s, beside the guide's flow on stock Celery.

The fleet is counted whole: its worker, scheduler and gateway. The model is a scripted loopback server, called through
the real SDK on both sides. Redis is counted on neither.
"""

import re
import statistics
import sys
from pathlib import Path

from celery import Celery

from benchmarks.fleet.harness import MIX, UNLIMITED, bench, file_cases, finished, kind_of, mebibytes
from practice.model import Answer, Request, ScriptedModel, verdict
from practice.rig import Rig
from shared.project.runbook import Probe

MODEL_SECONDS = 5
AT_THE_MODEL = 128
HOLD_SECONDS = Probe.model_fields["hold_seconds"].default
SLOTS = round(AT_THE_MODEL * (1 + MIX.count("repair") / len(MIX) * HOLD_SECONDS / MODEL_SECONDS))
"""A repair also waits for its health to hold, so the fleet needs more slots to keep as many at the model."""
WAVES = 5
CELERY = "celery.apps.worker, kombu.transport.redis"
EVERY_PROCESS = "httpx, prometheus_client, pydantic_settings, structlog, typer, uvicorn, uvloop"
LIBRARIES = {
    "worker": f"{EVERY_PROCESS}, {CELERY}, anthropic, numpy",
    "scheduler": f"{EVERY_PROCESS}, {CELERY}",
    "gateway": f"{EVERY_PROCESS}, cryptography.hazmat.primitives.asymmetric.ed25519, sqlite3, starlette.routing",
}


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
    two_waves = statistics.mean(ends[n + 2 * slots] - ends[n] for n in range(slots, 2 * slots))
    return 2 * slots / two_waves * 60, peaks


def report(name: str, rate: float, peaks: dict[str, float]) -> None:
    size = sum(peaks.values())
    print(f"{name}: {rate:.0f} cases a minute in {_in_parts(peaks)}, {rate / size * 1024:.0f} for each GiB")


def _in_parts(sizes: dict[str, float]) -> str:
    return f"{sum(sizes.values()):.0f} MiB ({', '.join(f'{name} {size:.0f}' for name, size in sizes.items())})"


def stock_celery(model: dict[str, str]) -> None:
    with bench({"per_minute": UNLIMITED}, **model) as (rig, _):
        rig.up("redis")
        worker = ["-A", "benchmarks.baselines.stock_celery", "worker", "-P", "threads", f"-c{AT_THE_MODEL}"]
        rig.start("stock", [sys.executable, "-m", "celery", *worker], rig.env(PYTHONPATH=Path(__file__).parents[2]))
        with Celery(broker=rig.redis_url) as app:
            for case in file_cases(rig.desk, AT_THE_MODEL * (WAVES + 1)):
                app.send_task("work", (case.id, kind_of(case.subject)))
        report(f"Stock Celery, {AT_THE_MODEL} threads", *steady_rate(rig, AT_THE_MODEL, ["stock"]))


def fleet(model: dict[str, str]) -> None:
    with bench({"per_minute": UNLIMITED}, worker_slots=SLOTS, poll_seconds=5, **model) as (rig, site):
        file_cases(rig.desk, SLOTS * (WAVES + 1), site, age=600)
        rig.up()
        report(f"The fleet, {SLOTS} slots", *steady_rate(rig, SLOTS, list(LIBRARIES)))


def libraries_alone() -> None:
    with bench({}) as (rig, _):
        for name, libraries in LIBRARIES.items():
            program = f"import time, {libraries}; print('loaded', flush=True); time.sleep(600)"
            rig.start(name, [sys.executable, "-c", program], rig.env())
        rig.until(lambda: all("loaded" in rig.log(name) for name in LIBRARIES))
        sizes = {name: mebibytes(rig, name) for name in LIBRARIES}
    print(f"The floor, three processes that only import the fleet's libraries: {_in_parts(sizes)}")


if __name__ == "__main__":
    with ScriptedModel(default=reading) as scripted:
        stock_celery(scripted.environment())
        fleet(scripted.environment())
    libraries_alone()
