"""How long `status` and each console page take after a year of 100,000 cases and with 100,000 more queued."""

import statistics
import time
from collections.abc import Iterator
from functools import partial

import httpx
from redis import Redis

from benchmarks.fleet.harness import bench, file_cases, finished, timed
from practice.rig import Rig
from shared.run.card import Card
from shared.run.record import CaseState, Entry, Run
from shared.store import keys
from shared.store.cases import archive, cards, states
from shared.store.cases.runs import Command
from shared.store.fleet import samples

PENDING, FINISHED, TRIES = 100_000, 100_000, 11
YEAR_SECONDS = 365 * 86_400
EVERY_NTH_FAILS, EVERY_NTH_WAITS = 50, 101
PAGES = (
    "/",
    "/?period=month",
    "/cases",
    "/cases?page=300",
    "/cases?q=imprimir",
    "/cases?q=nada",
    "/cases/101",
    "/waiting",
    "/waiting?kind=failure",
    "/runbooks",
    "/runbooks/impresora",
)


def worked(n: int, entry: Entry, run: Run, card: Card, at: float) -> Iterator[Command]:
    """What the fleet keeps of the nth latest case. Runs and cards are kept only for the latest."""
    row, waits = entry.row, run.ending == "waiting" and n % EVERY_NTH_WAITS < 10
    status = "escalated" if run.ending == "waiting" and not waits else run.ending or "left"
    case_state = CaseState(entry=entry, status=status, at=at, checked=at, note=run.reason)
    yield from states.record(case_state, None, failed=n % EVERY_NTH_FAILS == 0)
    if n < archive.MOST_CASES:
        yield from archive.record(run.model_copy(update={"entry": entry, "ended": at}))
        yield from cards.record(card.model_copy(update={"id": row.id, "number": row.number, "at": at}), at)


def swell(redis: Redis) -> None:
    """Copies of real runs, spread over a year."""
    models, now = archive.Archive(redis).latest(), time.time()
    model_cards = cards.Cards(redis).many([model.entry.row.id for model in models])
    batch = redis.pipeline(transaction=False)
    for n in range(PENDING + FINISHED):
        model = models[n % len(models)]
        row = model.entry.row.model_copy(update={"id": 10**6 + n, "number": f"2025-{n:06d}"})
        entry = model.entry.model_copy(update={"row": row})
        if n < FINISHED:
            at = now - YEAR_SECONDS * n / FINISHED
            for command in worked(n, entry, model, model_cards[model.entry.row.id], at):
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
        rig.up("console")
        large = measure(rig)
    print(f"{f'Median of {TRIES}, in ms':<22}{'10 cases':>10}{f'{PENDING:,} pending, {FINISHED:,} finished':>36}")
    for name, milliseconds in large.items():
        print(f"{name:<22}{small[name]:>10.0f}{milliseconds:>36.0f}")


if __name__ == "__main__":
    main()
