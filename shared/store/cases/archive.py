"""Finished runs, for people to read. They expire, and nothing that the fleet decides depends on them."""

from collections import Counter
from collections.abc import Iterator
from typing import cast

from redis import Redis

from shared.case import Row
from shared.run.record import Run
from shared.store import keys, records
from shared.store.cases.runs import Command
from shared.store.keys import DAY, HOUR

MOST_CASES = 20_000
RUNS_A_CASE = 10
SEEN_DAYS = 7


def count(name: str, at: float, amount: int = 1) -> Iterator[Command]:
    hour = keys.TALLY.of(int(at // HOUR))
    yield "HINCRBY", hour, name, amount
    yield "EXPIRE", hour, keys.TALLY.seconds


def record(run: Run) -> Iterator[Command]:
    row, ended = run.entry.row, run.ended or run.started
    yield "LPUSH", keys.FINISHED_RUNS.of(row.id), records.write(run)
    yield "LTRIM", keys.FINISHED_RUNS.of(row.id), 0, RUNS_A_CASE - 1
    yield "ZADD", keys.FINISHED, ended, row.id
    yield "HSET", keys.TITLES, row.id, row.number
    yield "HSET", keys.NUMBERS, row.number, row.id
    yield from count(f"shadow:{run.ending}" if run.shadow else str(run.ending), ended)
    yield from count("requests", ended, run.requests)


def forget(row: Row) -> Iterator[Command]:
    """Another case has this one's Id now, and must not be shown with its past."""
    yield "DEL", keys.FINISHED_RUNS.of(row.id), keys.CASE_AUDIT_LOG.of(row.id)
    yield "ZREM", keys.FINISHED, row.id
    yield "HDEL", keys.TITLES, row.id
    yield "HDEL", keys.NUMBERS, row.number
    yield "HDEL", keys.CARDS, row.id
    yield "ZREM", keys.CARDS_CHANGED, row.id


class Archive:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def case_id(self, id_or_number: str) -> int | None:
        known = cast(str | None, self._redis.hget(keys.NUMBERS, id_or_number))
        return next(iter(records.case_ids([known or "", id_or_number])), None)

    def case_ids(self, numbers: list[str]) -> list[int]:
        """Of those that have a finished run."""
        known = cast(list[str | None], self._redis.hmget(keys.NUMBERS, numbers)) if numbers else []
        return records.case_ids(each for each in known if each)

    def runs(self, case_id: int) -> list[Run]:
        """Newest first."""
        stored = self._redis.lrange(keys.FINISHED_RUNS.of(case_id), 0, -1)
        return records.read_all(self._redis, Run, ((case_id, each) for each in stored))

    def last_row(self, case_id: int) -> Row | None:
        """The case as the last run under this Id saw it."""
        return next((run.entry.row for run in self._last_runs([str(case_id)])), None)

    def latest(self, limit: int = MOST_CASES, offset: int = 0) -> list[Run]:
        """The last run of each case, newest first."""
        return self._last_runs(cast(list[str], self._redis.zrevrange(keys.FINISHED, offset, offset + limit - 1)))

    def _last_runs(self, case_ids: list[str]) -> list[Run]:
        with self._redis.pipeline(transaction=False) as batch:
            for case_id in case_ids:
                batch.lindex(keys.FINISHED_RUNS.of(case_id), 0)
            return records.read_all(self._redis, Run, zip(case_ids, batch.execute(), strict=True))

    def tallies(self, now: float, hours: int) -> dict[float, Counter[str]]:
        """By the start of each hour: runs by ending (`shadow:` first in shadow mode), `reopened` and `requests`."""
        span = range(int(now // HOUR) - hours + 1, int(now // HOUR) + 1)
        with self._redis.pipeline(transaction=False) as batch:
            for hour in span:
                batch.hgetall(keys.TALLY.of(hour))
            counts = [Counter({name: int(records.number(n)) for name, n in each.items()}) for each in batch.execute()]
        return {hour * HOUR: each for hour, each in zip(span, counts, strict=True)}

    def saw(self, case_ids: list[int], now: float) -> None:
        if case_ids:
            self._redis.zadd(keys.SEEN, dict.fromkeys(map(str, case_ids), now))
            self._redis.zremrangebyscore(keys.SEEN, "-inf", now - SEEN_DAYS * DAY)

    def seen(self, now: float) -> int:
        """Pending cases that polls showed in the last SEEN_DAYS UTC days, whoever holds them."""
        days = range(int(now // DAY) - SEEN_DAYS + 1, int(now // DAY) + 1)
        since, before_upgrade = days[0] * DAY, [keys.OLD_SEEN.of(day) for day in days]
        if self._redis.exists(*before_upgrade):
            return self._estimate_seen(since, before_upgrade)
        return self._redis.zcount(keys.SEEN, since, "+inf")

    def _estimate_seen(self, since: float, before_upgrade: list[str]) -> int:
        """Within about 1%. An earlier release kept only HyperLogLogs, and a case may be in both counts."""
        case_ids = cast(list[str], self._redis.zrangebyscore(keys.SEEN, since, "+inf"))
        with self._redis.pipeline() as batch:
            batch.pfadd(keys.SEEN_SKETCH, *case_ids)
            batch.pfcount(keys.SEEN_SKETCH, *before_upgrade)
            batch.delete(keys.SEEN_SKETCH)
            _, estimate, _ = batch.execute()
        return int(estimate)

    def expire(self, before: float) -> None:
        excess = max(self._redis.zcount(keys.FINISHED, 0, before), self._redis.zcard(keys.FINISHED) - MOST_CASES)
        if excess <= 0:
            return
        case_ids = cast(list[str], self._redis.zrange(keys.FINISHED, 0, min(excess, 1_000) - 1))
        titles = cast(list[str | None], self._redis.hmget(keys.TITLES, case_ids))
        with self._redis.pipeline() as batch:
            batch.delete(*(keys.FINISHED_RUNS.of(case_id) for case_id in case_ids))
            batch.hdel(keys.NUMBERS, *((title or "").partition("\t")[0] for title in titles))
            batch.hdel(keys.TITLES, *case_ids)
            batch.zrem(keys.FINISHED, *case_ids)
            batch.execute()
