"""How the fleet left each pending case, when to look at it again, and which cases wait for a person."""

from collections.abc import Iterator, Sequence
from typing import Literal, cast, get_args

from redis import Redis

from shared.run.record import CaseState
from shared.store import records
from shared.store.cases.runs import Command

STANDINGS, LATER, LIST = "kf:standings", "kf:later", "kf:list:"
Listing = Literal["waiting", "approval", "failed"]


def record(case_state: CaseState, look_at: float | None, *, failed: bool = False) -> Iterator[Command]:
    case_id = case_state.entry.row.id
    yield "HSET", STANDINGS, case_id, case_state.model_dump_json()
    yield ("ZREM", LATER, case_id) if look_at is None else ("ZADD", LATER, look_at, case_id)
    for listing in get_args(Listing):
        belongs = failed if listing == "failed" else case_state.status == listing
        yield ("ZADD", LIST + listing, case_state.at, case_id) if belongs else ("ZREM", LIST + listing, case_id)


def forget(case_id: int) -> Iterator[Command]:
    yield "HDEL", STANDINGS, case_id
    for index in (LATER, *(LIST + listing for listing in get_args(Listing))):
        yield "ZREM", index, case_id


class CaseStates:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def get(self, case_id: int) -> CaseState | None:
        return self.many([case_id]).get(case_id)

    def many(self, case_ids: Sequence[int | str]) -> dict[int, CaseState]:
        stored = self._redis.hmget(STANDINGS, list(map(str, case_ids))) if case_ids else []
        found = records.read_all(self._redis, CaseState, zip(case_ids, stored, strict=True))
        return {each.entry.row.id: each for each in found}

    def listed(self, listing: Listing, limit: int | None = None) -> list[CaseState]:
        """The longest waiting first."""
        case_ids = cast(list[str], self._redis.zrange(LIST + listing, 0, (limit or 0) - 1))
        return list(self.many(case_ids).values())

    def count(self, listing: Listing) -> int:
        return self._redis.zcard(LIST + listing)

    def is_listed(self, listing: Listing, case_id: int) -> bool:
        return self._redis.zscore(LIST + listing, str(case_id)) is not None

    def date(self, case_state: CaseState, updated: float | None) -> None:
        self._redis.hset(
            STANDINGS, str(case_state.entry.row.id), case_state.with_row(updated=updated).model_dump_json()
        )

    def look_at(self, case_id: int) -> float | None:
        return self._redis.zscore(LATER, str(case_id))

    def due(self, now: float) -> list[CaseState]:
        """The cases whose time has come. Each is put off meanwhile, and its run sets the next time or none."""
        case_ids = cast(list[str], self._redis.zrangebyscore(LATER, 0, now, start=0, num=500))
        if case_ids:
            self._redis.zadd(LATER, dict.fromkeys(case_ids, now + 600), xx=True)
        return list(self.many(case_ids).values())

    def prune(self, pending: str, before: float, resolved_before: float) -> None:
        """Forget the cases that are no longer in the Redis set `pending`, which was gathered since `before`.

        Resolved ones are kept longer, so that a technician who reopens one is noticed.
        """
        cursor = None
        while cursor != 0:
            cursor, found = self._redis.hscan(STANDINGS, cursor or 0, count=500)
            case_ids = cast(list[str], list(found))
            present = self._redis.smismember(pending, case_ids) if case_ids else []
            for case_id, there in zip(case_ids, present, strict=True):
                case_state = None if there else self.get(int(case_id))
                kept_from = resolved_before if case_state and case_state.status == "resolved" else before
                if case_state and case_state.checked < min(kept_from, before) and self.look_at(int(case_id)) is None:
                    self._redis.hdel(STANDINGS, case_id)
                    self._redis.zrem(LIST + "failed", case_id)
