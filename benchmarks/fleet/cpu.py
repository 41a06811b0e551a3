"""The fleet's CPU time for a case, with 1 and 8 workers and with no runtime at all, beside the guide's flow on DBOS."""

import os
import time
from collections import deque
from contextlib import chdir
from statistics import median
from unittest import mock

import psutil
from dbos import DBOS

from benchmarks.baselines.dbos_flow import DurableFlow, launch
from benchmarks.baselines.guide_flow import GuideFlow
from benchmarks.baselines.servers import postgres, require
from benchmarks.fleet.harness import UNLIMITED, bench, cpu_seconds, file_cases, finished, kind_of, without_holds
from practice.server import serve
from shared.case import Row
from shared.runtime.telemetry import configure_logs
from shared.settings import load_settings
from shared.store import Store, connection
from shared.store.cases.runs import TaskMessage
from shared.store.fleet import workers as registry
from workers import pipeline
from workers.dependencies import build_dependencies
from workers.edits import open_runbooks

CASES = 200
ROUNDS = 3


def fleet(workers: int) -> None:
    names = [f"worker-{n}" for n in range(workers)]
    groups = {"workers": names, "scheduler": ["scheduler"], "redis": ["redis"], "gateway": ["gateway"]}
    with bench({"per_minute": UNLIMITED}, poll_seconds=1) as (rig, site):
        rig.up("redis", "gateway", "scheduler", *names)

        def work(count: int) -> None:
            file_cases(rig.desk, count, site)
            rig.until(lambda: len(finished(rig.desk)) == len(rig.desk.cases) and not rig.desk.claimed(), 180)

        def measure() -> dict[str, float]:
            before = {group: cpu_seconds(rig, *each) for group, each in groups.items()}
            work(CASES)
            return {group: (cpu_seconds(rig, *each) - before[group]) / CASES * 1000 for group, each in groups.items()}

        work(10 * workers)  # The first cases pay for imports.
        rounds = sorted((measure() for _ in range(ROUNDS)), key=without_gateway)
    middle = rounds[ROUNDS // 2]
    parts = ", ".join(f"{group} {value:.1f}" for group, value in middle.items() if group != "gateway")
    print(
        f"{workers} worker(s): {without_gateway(middle):.1f} ms a case ({parts});",
        f"{without_gateway(rounds[0]):.1f} to {without_gateway(rounds[-1]):.1f} over {ROUNDS} rounds.",
        f"The gateway, with its tools, adds {middle['gateway']:.1f} ms.",
    )


def without_gateway(ms: dict[str, float]) -> float:
    return sum(ms.values()) - ms["gateway"]


def stages_alone() -> None:
    """The floor of any tuning of the runtime: one thread, and no Celery, scheduler, log or wait for a hold."""
    with bench({"per_minute": UNLIMITED}, log_level="warning") as (rig, site):
        without_holds(rig)
        rig.up("redis", "gateway")
        with chdir(rig.folder), mock.patch.dict(os.environ, rig.env(), clear=True):
            settings = load_settings()
            configure_logs(settings, "worker")
            messages: deque[TaskMessage] = deque()
            store = Store(settings, connection.connect(settings), messages.append)
            deps = build_dependencies(settings, store, open_runbooks(settings).current)

            def measure(count: int) -> tuple[float, float]:
                own, before = 0.0, cpu_seconds(rig, "redis")
                for case in file_cases(rig.desk, count, site):
                    registry.report_in(store.redis, deps.agent_id, 1)
                    store.backlog.wake(Row(id=case.id, number=case.number))
                    began = time.thread_time()
                    while messages:
                        message = messages.popleft()
                        pipeline.advance(deps, message.case_id, message.fence)
                    own += time.thread_time() - began
                return own / count * 1000, (cpu_seconds(rig, "redis") - before) / count * 1000

            measure(10)
            own, redis = measure(CASES)
        assert len(finished(rig.desk)) == len(rig.desk.cases)
    print(f"The stages alone, on one thread: {own + redis:.1f} ms a case (stages {own:.1f}, redis {redis:.1f})")


def bare_script() -> None:
    with serve(per_minute=UNLIMITED) as desk:
        queue = [(case.id, kind_of(case.subject)) for case in file_cases(desk, CASES)]
        flow, before = GuideFlow(desk.url, desk.habits.token), time.thread_time()
        flow.work(queue, lambda: False)
        ms = (time.thread_time() - before) / CASES * 1000
    print(f"The guide's flow as a bare httpx script, with no queue, record or judgement: {ms:.1f} ms a case")


def on_dbos(database: str, server: psutil.Process) -> None:
    """The desk is a thread of this process, so only the workflow's own thread is counted, with the database server."""

    def spent() -> float:
        return time.thread_time() + sum(sum(each.cpu_times()[:2]) for each in (server, *server.children()))

    with serve(per_minute=UNLIMITED) as desk:
        work = launch(DurableFlow(desk.url, desk.habits.token), database)

        def measure() -> float:
            cases, before = file_cases(desk, CASES), spent()
            for case in cases:
                work(case.id, kind_of(case.subject))
            return (spent() - before) / CASES * 1000

        ms = median(measure() for _ in range(ROUNDS))
        assert len(finished(desk)) == len(desk.cases)
        DBOS.destroy(destroy_registry=True)
    print(f"The guide's flow on DBOS with PostgreSQL, a step for each request: {ms:.1f} ms a case")


if __name__ == "__main__":
    require("initdb", "postgres")
    bare_script()
    with postgres() as (url, process):
        on_dbos(url, process)
    stages_alone()
    fleet(1)
    fleet(8)
