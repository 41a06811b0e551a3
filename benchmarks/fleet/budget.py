"""Cases in one saturated minute under one rate limit, beside the guide's own flow on twin desks in the same minute."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from benchmarks.baselines.guide_flow import GuideFlow
from benchmarks.fleet.harness import bench, file_cases, finished, kind_of
from practice.desk import PracticeDesk
from practice.habits import AWKWARD
from practice.records import DeskCase
from practice.server import serve

LIMIT = 1200
CASES = 600
WARM_UP = 10
GUIDE_COST = {"repair": 12, "question": 10, "referral": 8}
DESKS: dict[str, dict[str, Any]] = {"versions and comments given": {}, "neither given": AWKWARD}


def work_done(cases: list[DeskCase]) -> int:
    """Weighted by what each kind costs the guide's flow, so that picking cheap cases gains nothing."""
    return sum(GUIDE_COST[kind_of(case.subject)] for case in cases)


def main() -> None:
    stop = threading.Event()
    with ExitStack() as stack:
        fleets = {
            name: stack.enter_context(bench(habits | {"per_minute": LIMIT}, poll_seconds=5))
            for name, habits in DESKS.items()
        }
        for rig, site in fleets.values():
            file_cases(rig.desk, CASES, site, age=600)
            rig.up()
        pool = stack.enter_context(ThreadPoolExecutor(4))
        stack.callback(stop.set)
        twins: dict[tuple[str, bool], PracticeDesk] = {}
        flows = []
        for name, note in [(name, note) for name in DESKS for note in (True, False)]:
            # The twin enforces no limit, so that jitter costs the baseline no 429: its pace is its limit.
            twins[name, note] = twin = stack.enter_context(serve(**DESKS[name]))
            queue = [(case.id, kind_of(case.subject)) for case in file_cases(twin, CASES)]
            flow = GuideFlow(twin.url, twin.habits.token, per_minute=LIMIT, opening_note=note)
            flows.append(pool.submit(flow.work, queue, stop.is_set))
        start = time.time() + WARM_UP
        time.sleep(WARM_UP + 30)
        urgent = {
            name: file_cases(rig.desk, 1, site, ["repair"], priority=4)[0] for name, (rig, site) in fleets.items()
        }
        time.sleep(start + 61 - time.time())
        stop.set()
        for each in flows:
            each.result()
        print(f"A limit of {LIMIT} a minute and {CASES} cases: 40% repairs, 40% hand-overs, 20% questions")
        for name, (rig, _) in fleets.items():
            report(name, rig.desk, {note: twins[name, note] for note in (True, False)}, urgent[name], start)


def report(name: str, desk: PracticeDesk, twins: dict[bool, PracticeDesk], urgent: DeskCase, start: float) -> None:
    ours = finished(desk, start, start + 60)
    print(f"{name}: {len(ours)} cases a minute")
    for note, twin in twins.items():
        theirs = finished(twin, start, start + 60)
        flow = f"the guide's flow {'with' if note else 'without'} its opening note"
        print(f"  {work_done(ours) / work_done(theirs):.2f}x {flow} ({len(theirs)} a minute)")
    minute = [call for call in desk.ledger if start <= call.at < start + 60]
    polls = sum(call.case is None for call in minute)
    claims = desk.calls("claim", urgent)
    print(
        f"  {len(minute) / LIMIT:.1%} of the limit used, {polls / LIMIT:.1%} on polls;",
        f"{sum(call.status == 429 for call in desk.ledger)} answers of 429;",
        f"an urgent case claimed in {claims[0].at - urgent.created:.1f} s" if claims else "an urgent case NOT claimed",
    )


if __name__ == "__main__":
    main()
