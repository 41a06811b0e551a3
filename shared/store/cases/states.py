"""How the fleet left each pending case, when to look at it again, and which cases wait for a person."""

from collections.abc import Iterator, Sequence
from typing import Literal, cast, get_args

from redis import Redis

from shared.run.record import CaseState
from shared.store import keys, records
from shared.store.cases.runs import Command

Listing = Literal["waiting", "approval", "scheduled", "unclear", "offered", "failed"]
AT_GATEWAY: tuple[Listing, ...] = ("approval", "scheduled", "unclear")
"""The waits of which the gateway keeps a record too."""


def record(case_state: CaseState, look_at: float | None, *, failed: bool = False) -> Iterator[Command]:
    case_id = case_state.entry.row.id
    yield "HSET", keys.CASE_STATES, case_id, records.write(case_state)
    yield ("ZREM", keys.LATER, case_id) if look_at is None else ("ZADD", keys.LATER, look_at, case_id)
    for listing in get_args(Listing):
        belongs = failed if listing == "failed" else _is_on(listing, case_state)
        yield (
            ("ZADD", keys.WAITING_LIST.of(listing), case_state.at, case_id)
            if belongs
            else ("ZREM", keys.WAITING_LIST.of(listing), case_id)
        )


def _is_on(listing: Listing, case_state: CaseState) -> bool:
    if listing == "offered":
        return case_state.offer is not None and case_state.offer.standing == "open"
    return case_state.status == listing


def forget(case_id: int) -> Iterator[Command]:
    yield "HDEL", keys.CASE_STATES, case_id
    for index in (keys.LATER, *map(keys.WAITING_LIST.of, get_args(Listing))):
        yield "ZREM", index, case_id


class CaseStates:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def get(self, case_id: int) -> CaseState | None:
        return self.many([case_id]).get(case_id)

    def many(self, case_ids: Sequence[int | str]) -> dict[int, CaseState]:
        stored = self._redis.hmget(keys.CASE_STATES, list(map(str, case_ids))) if case_ids else []
        found = records.read_all(self._redis, CaseState, zip(case_ids, stored, strict=True))
        return {each.entry.row.id: each for each in found}

    def listed(self, listing: Listing, limit: int | None = None) -> list[CaseState]:
        """The longest waiting first."""
        case_ids = cast(list[str], self._redis.zrange(keys.WAITING_LIST.of(listing), 0, (limit or 0) - 1))
        return list(self.many(case_ids).values())

    def count(self, listing: Listing) -> int:
        return self._redis.zcard(keys.WAITING_LIST.of(listing))

    def is_listed(self, listing: Listing, case_id: int) -> bool:
        return self._redis.zscore(keys.WAITING_LIST.of(listing), str(case_id)) is not None

    def unlist(self, listing: Listing, case_id: int) -> None:
        """The case's next run lists it again, if it still belongs there."""
        self._redis.zrem(keys.WAITING_LIST.of(listing), case_id)

    def all_listed(self) -> set[int]:
        """The cases on any list."""
        lists = [keys.WAITING_LIST.of(listing) for listing in get_args(Listing)]
        return set(records.case_ids(cast(list[str], self._redis.zunion(lists))))

    def set_updated(self, case_state: CaseState, updated: float | None) -> None:
        """Record the date that the fleet's own writes gave the case."""
        self._redis.hset(
            keys.CASE_STATES, str(case_state.entry.row.id), records.write(case_state.with_row(updated=updated))
        )

    def look_at(self, case_id: int) -> float | None:
        return self._redis.zscore(keys.LATER, str(case_id))

    def due(self, now: float) -> list[CaseState]:
        """The cases whose time has come. Each is put off meanwhile, and its run sets the next time or none."""
        case_ids = cast(list[str], self._redis.zrangebyscore(keys.LATER, 0, now, start=0, num=500))
        if case_ids:
            self._redis.zadd(keys.LATER, dict.fromkeys(case_ids, now + 600), xx=True)
        return list(self.many(case_ids).values())

    def prune(self, *, before: float, resolved_before: float) -> None:
        """Forget the cases that are no longer pending: the full scan that began at `before` did not meet them.

        Resolved ones are kept longer, so that a technician who reopens one is noticed.
        """
        for case_id in self._missing_from_full_scan():
            case_state = self.get(case_id)
            if case_state is None or self.look_at(case_id) is not None:
                continue
            if case_state.checked < (min(resolved_before, before) if case_state.status == "resolved" else before):
                self._redis.hdel(keys.CASE_STATES, str(case_id))
                self._redis.zrem(keys.WAITING_LIST.of("failed"), case_id)

    def _missing_from_full_scan(self) -> Iterator[int]:
        cursor = None
        while cursor != 0:
            cursor, found = self._redis.hscan(keys.CASE_STATES, cursor or 0, count=500)
            case_ids = records.case_ids(cast(dict[str, str], found))
            met = self._redis.smismember(keys.FULL_SCAN_SEEN, case_ids) if case_ids else []
            yield from (case_id for case_id, was_met in zip(case_ids, met, strict=True) if not was_met)
