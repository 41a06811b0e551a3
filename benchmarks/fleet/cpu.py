"""The fleet's CPU time for a case, at 1 and at 8 workers, beside the guide's flow on DBOS and as a bare script."""

import tempfile
import time
from statistics import median

import psutil
from dbos import DBOS

from benchmarks.baselines.dbos_flow import DurableFlow, launch
from benchmarks.baselines.guide_flow import GuideFlow
from benchmarks.baselines.servers import postgres, require
from benchmarks.fleet.harness import UNLIMITED, bench, cpu_seconds, file_cases, finished, kind_of
from practice.server import serve

CASES = 400
ROUNDS = 5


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


def bare_script() -> None:
    with serve(per_minute=UNLIMITED) as desk:
        queue = [(case.id, kind_of(case.subject)) for case in file_cases(desk, CASES)]
        flow, before = GuideFlow(desk.url, desk.habits.token), time.thread_time()
        flow.work(queue, lambda: False)
        ms = (time.thread_time() - before) / CASES * 1000
    print(f"The guide's flow as a bare httpx script, with no queue, record or judgement: {ms:.1f} ms a case")


def on_dbos(name: str, database: str, server: psutil.Process | None = None) -> None:
    """The desk is a thread of this process, so only the workflow's own thread is counted, with the database server."""

    def spent() -> float:
        servers = [server, *server.children()] if server else []
        return time.thread_time() + sum(sum(each.cpu_times()[:2]) for each in servers)

    with serve(per_minute=UNLIMITED) as desk:
        work = launch(DurableFlow(desk.url, desk.habits.token), database)

        def measure() -> float:
            cases, before = file_cases(desk, CASES), spent()
            for case in cases:
                work(case.id, kind_of(case.subject))
            return (spent() - before) / CASES * 1000

        ms = median(measure() for _ in range(3))
        assert len(finished(desk)) == len(desk.cases)
        DBOS.destroy(destroy_registry=True)
    print(f"The guide's flow on DBOS with {name}, a step for each request: {ms:.1f} ms a case")


if __name__ == "__main__":
    require("initdb", "postgres")
    bare_script()
    with tempfile.TemporaryDirectory() as folder:
        on_dbos("SQLite", f"sqlite:///{folder}/dbos.db")
    with postgres() as (url, process):
        on_dbos("PostgreSQL", url, process)
    fleet(1)
    fleet(8)
