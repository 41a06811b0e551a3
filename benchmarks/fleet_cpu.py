"""The fleet's CPU time for a case, at 1 and at 8 workers, beside the guide's flow as a bare script."""

import time

from benchmarks.fleet_kit import UNLIMITED, bench, cpu_seconds, file_cases, finished, kind_of
from benchmarks.guide_flow import GuideFlow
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
    median = rounds[ROUNDS // 2]
    parts = ", ".join(f"{group} {value:.1f}" for group, value in median.items() if group != "gateway")
    print(
        f"{workers} worker(s): {without_gateway(median):.1f} ms a case ({parts});",
        f"{without_gateway(rounds[0]):.1f} to {without_gateway(rounds[-1]):.1f} over {ROUNDS} rounds.",
        f"The gateway, with its tools, adds {median['gateway']:.1f} ms.",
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


if __name__ == "__main__":
    bare_script()
    fleet(1)
    fleet(8)
