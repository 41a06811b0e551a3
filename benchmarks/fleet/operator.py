"""What an operator waits for: a wake or a re-queue until its claim, each command, and each console page."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import httpx

from benchmarks.fleet.harness import bench, file_cases, finished, p95, timed
from practice.records import DeskCase
from practice.rig import Rig

LIMIT = 1200
SAMPLES = 25
PAGES = ("/", "/cases", "/cases?q=consulta", "/cases/2026-000101", "/waiting", "/actions", "/api/v1/status")


def console(rig: Rig) -> httpx.Client:
    token = str(rig.settings["operator_token"])
    headers = {"Authorization": f"Bearer {token}", "Origin": rig.url("console")}
    return httpx.Client(base_url=rig.url("console"), headers=headers, trust_env=False, timeout=30)


def median_ms(act: Callable[[], object], times: int = 5) -> float:
    return statistics.median(timed(act) for _ in range(times))


def console_pages(rig: Rig) -> dict[str, float]:
    with console(rig) as web:
        web.post("/login", data={"token": str(rig.settings["operator_token"])})
        return {page: median_ms(lambda page=page: web.get(page).raise_for_status()) for page in PAGES}


def until_claims(rig: Rig, name: str, start: Callable[[int], DeskCase]) -> list[DeskCase]:
    began = []
    for n in range(SAMPLES):
        began.append((time.time(), start(n)))
        time.sleep(0.4)

    def waits() -> list[float]:
        claims = ((at, call) for at, case in began for call in rig.desk.calls("claim", case))
        return [(call.at - at) * 1000 for at, call in claims if call.at >= at]

    rig.until(lambda: len(waits()) == SAMPLES and not rig.desk.claimed())
    print(f"  {name}: median {statistics.median(waits()):.0f} ms, p95 {p95(waits()):.0f} ms")
    return [case for _, case in began]


def command(rig: Rig, *args: str) -> None:
    rig.cli(*args).check_returncode()


def main() -> None:
    with bench({"per_minute": LIMIT}, poll_seconds=10) as (rig, _), console(rig) as web:
        file_cases(rig.desk, 1, mix=["referral"])
        rig.up("redis", "gateway", "scheduler", "worker", "console")
        rig.until(lambda: finished(rig.desk))

        def new(n: int) -> DeskCase:
            return file_cases(rig.desk, 1, mix=["referral"])[0]

        def ask(verb: str, case: DeskCase) -> DeskCase:
            web.post(f"/api/v1/cases/{case.number}/{verb}").raise_for_status()
            return case

        print(f"Until the claim, under a limit of {LIMIT} a minute:")
        handed_over = until_claims(rig, "left to the default 10 s poll", new)
        until_claims(rig, "woken through the API", lambda n: ask("wake", new(n)))
        until_claims(rig, "re-queued through the API", lambda n: ask("requeue", handed_over[n]))

        bare = median_ms(lambda: subprocess.run([sys.executable, "-c", ""], check=True))
        print(f"Commands, median of 5, beside {bare:.0f} ms for Python to start:")
        number = handed_over[0].number
        for args in (["--help"], ["status"], ["status", "--json"], ["case", number], ["requeue", number], ["doctor"]):
            print(f"  {' '.join(args).replace(number, 'CASE')}: {median_ms(partial(command, rig, *args)):.0f} ms")
        for verb in ("pause", "resume"):
            print(f"  {verb}: {median_ms(partial(command, rig, verb)):.0f} ms")
        print("Console pages:", ", ".join(f"{page} {ms:.0f} ms" for page, ms in console_pages(rig).items()))


if __name__ == "__main__":
    main()
