"""Finished runs, for people to read. They expire, and nothing that the fleet decides depends on them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import cast

from redis import Redis

from shared.run import Run
from shared.runs import Command

HISTORY, FINISHED, TITLES, NUMBERS = "kf:history:", "kf:finished", "kf:titles", "kf:numbers"
TALLY, SEEN = "kf:tally:", "kf:seen:"
MOST_CASES = 20_000
RUNS_A_CASE = 10
HOUR, DAY = 3_600, 86_400
TALLY_DAYS = 35


def record(run: Run) -> Iterator[Command]:
    row, ended = run.entry.row, run.ended or run.started
    yield "LPUSH", f"{HISTORY}{row.id}", run.model_dump_json()
    yield "LTRIM", f"{HISTORY}{row.id}", 0, RUNS_A_CASE - 1
    yield "ZADD", FINISHED, ended, row.id
    yield "HSET", TITLES, row.id, f"{row.number}\t{run.subject}"
    yield "HSET", NUMBERS, row.number, row.id
    hour = f"{TALLY}{int(ended // HOUR)}"
    yield "HINCRBY", hour, f"shadow:{run.ending}" if run.shadow else str(run.ending), 1
    yield "HINCRBY", hour, "requests", run.requests
    if run.errand == "reopened" and run.ending == "escalated" and not run.shadow:
        yield "HINCRBY", hour, "reopened", 1
    yield "EXPIRE", hour, TALLY_DAYS * DAY


class Archive:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def case_id(self, id_or_number: str) -> int | None:
        known = self._redis.hget(NUMBERS, id_or_number)
        return int(known) if known else int(id_or_number) if id_or_number.isdecimal() else None

    def runs(self, case_id: int) -> list[Run]:
        """Newest first."""
        return list(map(Run.model_validate_json, self._redis.lrange(f"{HISTORY}{case_id}", 0, -1)))

    def latest(self, limit: int = MOST_CASES, offset: int = 0) -> list[Run]:
        """The last run of each case, newest first."""
        return self._last_runs(cast(list[str], self._redis.zrevrange(FINISHED, offset, offset + limit - 1)))

    def search(self, words: str, limit: int = 50) -> list[Run]:
        """By number and subject."""
        wanted = words.casefold().split()
        titles = cast(Iterator[tuple[str, str]], self._redis.hscan_iter(TITLES, count=5_000))
        found = (case_id for case_id, title in titles if all(word in title.casefold() for word in wanted))
        return sorted(self._last_runs(islice(found, limit)), key=lambda run: -run.started)

    def _last_runs(self, case_ids: Iterable[str]) -> list[Run]:
        with self._redis.pipeline(transaction=False) as batch:
            for case_id in case_ids:
                batch.lindex(HISTORY + case_id, 0)
            return list(map(Run.model_validate_json, filter(None, batch.execute())))

    def tallies(self, now: float, hours: int) -> dict[float, Counter[str]]:
        """By the start of each hour: runs by ending (`shadow:` first in shadow mode), `reopened` and `requests`."""
        span = range(int(now // HOUR) - hours + 1, int(now // HOUR) + 1)
        with self._redis.pipeline(transaction=False) as batch:
            for hour in span:
                batch.hgetall(f"{TALLY}{hour}")
            counts = [Counter({name: int(count) for name, count in each.items()}) for each in batch.execute()]
        return {hour * HOUR: count for hour, count in zip(span, counts, strict=True)}

    def saw(self, case_ids: list[int], now: float) -> None:
        if case_ids:
            self._redis.pfadd(f"{SEEN}{int(now // DAY)}", *case_ids)
            self._redis.expire(f"{SEEN}{int(now // DAY)}", TALLY_DAYS * DAY)

    def seen(self, now: float, days: int) -> int:
        """Pending cases that polls showed in these UTC days, whoever holds them. Within about 1%."""
        return self._redis.pfcount(*(f"{SEEN}{int(now // DAY) - back}" for back in range(days)))

    def expire(self, before: float) -> None:
        excess = max(self._redis.zcount(FINISHED, 0, before), self._redis.zcard(FINISHED) - MOST_CASES)
        if excess <= 0:
            return
        case_ids = cast(list[str], self._redis.zrange(FINISHED, 0, min(excess, 1_000) - 1))
        titles = cast(list[str | None], self._redis.hmget(TITLES, case_ids))
        with self._redis.pipeline() as batch:
            batch.delete(*(HISTORY + case_id for case_id in case_ids))
            batch.hdel(NUMBERS, *((title or "").partition("\t")[0] for title in titles))
            batch.hdel(TITLES, *case_ids)
            batch.zrem(FINISHED, *case_ids)
            batch.execute()
