"""How long `status` and each console page take with 100,000 pending and 20,000 finished cases, beside a small fleet."""

import statistics
import time
from functools import partial

import httpx
from redis import Redis

from benchmarks.fleet_kit import bench, file_cases, finished, timed
from practice.rig import Rig
from shared.run.record import CaseState
from shared.store import keys
from shared.store.cases import archive, states
from shared.store.fleet import samples

PENDING, FINISHED, TRIES = 100_000, 20_000, 11
PAGES = (
    "/",
    "/?period=month",
    "/cases",
    "/cases?page=300",
    "/cases?q=imprimir",
    "/cases?q=nada",
    "/cases/101",
    "/waiting",
)


def swell(redis: Redis) -> None:
    """Copies of real runs, spread over a week."""
    models, now = archive.Archive(redis).latest(), time.time()
    batch = redis.pipeline(transaction=False)
    for n in range(PENDING + FINISHED):
        model = models[n % len(models)]
        row = model.entry.row.model_copy(update={"id": 10**6 + n, "number": f"2025-{n:06d}"})
        entry = model.entry.model_copy(update={"row": row})
        if n < FINISHED:
            run = model.model_copy(update={"entry": entry, "ended": now - 30 * n})
            case_state = CaseState(
                entry=entry, status=run.ending or "left", at=now - 30 * n, checked=now, note=run.reason
            )
            for command in (*archive.record(run), *states.record(case_state, None, failed=n % 50 == 0)):
                batch.execute_command(*command)
        else:
            batch.hset(keys.BACKLOG_ENTRIES, str(row.id), entry.model_dump_json())
            batch.zadd(keys.BACKLOG, {str(row.id): n})
        if n % 1_000 == 0:
            batch.execute()
    batch.execute()
    redis.lpush(
        keys.SAMPLES, *(f"{now - back} {PENDING} 100" for back in range(0, samples.KEPT_SECONDS, samples.EVERY_SECONDS))
    )


def measure(rig: Rig) -> dict[str, float]:
    with httpx.Client(base_url=rig.url("console"), trust_env=False) as client:
        client.post("/login", data={"token": str(rig.settings["operator_token"])})
        acts = {path: partial(lambda path: client.get(path).raise_for_status(), path) for path in PAGES}
        acts["kleefleet status"] = partial(lambda: rig.cli("status").check_returncode())
        return {name: statistics.median(timed(act) for _ in range(TRIES)) for name, act in acts.items()}


def main() -> None:
    with bench({}) as (rig, site):
        file_cases(rig.desk, 10, site)
        rig.up().up("console").until(lambda: len(finished(rig.desk)) == 10 and not rig.desk.claimed())
        for name in ("worker", "scheduler"):
            rig.terminate(name)
        small = measure(rig)
        swell(Redis.from_url(rig.redis_url, decode_responses=True))
        large = measure(rig)
    print(f"{f'Median of {TRIES}, in ms':<22}{'10 cases':>10}{f'{PENDING:,} pending, {FINISHED:,} finished':>36}")
    for name, milliseconds in large.items():
        print(f"{name:<22}{small[name]:>10.0f}{milliseconds:>36.0f}")


if __name__ == "__main__":
    main()
