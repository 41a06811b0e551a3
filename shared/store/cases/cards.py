"""Each case's `Card`, for people to read. Cards expire, and nothing that the fleet decides depends on them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from redis import Redis

from shared.case import Row
from shared.run.card import Card, CardState
from shared.run.record import CaseState
from shared.store import keys, records
from shared.store.cases.archive import MOST_CASES
from shared.store.cases.runs import Command
from shared.store.cases.states import CaseStates

WITH_PEOPLE: tuple[CardState, ...] = ("escalated", "released")


def record(card: Card, now: float) -> Iterator[Command]:
    yield "HSET", keys.CARDS, card.id, records.write(card)
    yield "ZADD", keys.CARDS_CHANGED, now, card.id


class Cards:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def get(self, case_id: int) -> Card | None:
        return self.many([case_id]).get(case_id)

    def many(self, case_ids: Sequence[int]) -> dict[int, Card]:
        stored = self._redis.hmget(keys.CARDS, list(map(str, case_ids))) if case_ids else []
        return {each.id: each for each in records.read_all(self._redis, Card, zip(case_ids, stored, strict=True))}

    def changed(self, since: float = 0) -> dict[int, float]:
        """When each card was last written, for those written from `since` on."""
        found = self._redis.zrangebyscore(keys.CARDS_CHANGED, since, "+inf", withscores=True)
        return {int(case_id): at for case_id, at in cast(list[tuple[str, float]], found) if case_id.isdecimal()}

    def missing(self) -> list[int]:
        """The cases with a finished run and no card, as an earlier release leaves them."""
        return records.case_ids(cast(list[str], self._redis.zdiff([keys.FINISHED, keys.CARDS_CHANGED])))

    def fill_in(self, cards: Iterable[Card]) -> None:
        """Store these, except where a worker has written one meanwhile."""
        with self._redis.pipeline() as batch:
            for card in cards:
                batch.hsetnx(keys.CARDS, str(card.id), records.write(card))
                batch.zadd(keys.CARDS_CHANGED, {str(card.id): card.at}, nx=True)
            batch.execute()

    def close(self, ended: Sequence[Row], now: float) -> None:
        """Note that these cases are over, where people had them. No run looks at such a case again."""
        numbers = {row.id: row.number for row in ended}
        for card in self.many(list(numbers)).values():
            if card.state in WITH_PEOPLE and card.number == numbers[card.id]:
                self._move(card, "closed", now)

    def open_again(self, pending: Mapping[int, CaseState], listed_at: float) -> None:
        """Undo `close` for those of these cases that the desk lists as pending once more."""
        for state in WITH_PEOPLE:
            for card in self.many([case_id for case_id, left in pending.items() if left.status == state]).values():
                if card.state == "closed" and card.at < listed_at:
                    self._move(card, state, listed_at)

    def _move(self, card: Card, state: CardState, at: float) -> None:
        with self._redis.pipeline() as batch:
            for command in record(card.model_copy(update={"state": state, "at": at}), at):
                batch.execute_command(*command)  # type: ignore[no-untyped-call]
            batch.execute()

    def expire(self, before: float, now: float) -> None:
        """Delete the oldest, but keep the card of a case that still waits."""
        excess = max(self._redis.zcount(keys.CARDS_CHANGED, 0, before), len(self) - MOST_CASES)
        if excess <= 0:
            return
        oldest = cast(list[str], self._redis.zrange(keys.CARDS_CHANGED, 0, min(excess, 1_000) - 1))
        waiting = set(map(str, CaseStates(self._redis).all_listed()))
        with self._redis.pipeline() as batch:
            for case_id in oldest:
                if case_id in waiting:
                    batch.zadd(keys.CARDS_CHANGED, {case_id: now})
                else:
                    batch.hdel(keys.CARDS, case_id)
                    batch.zrem(keys.CARDS_CHANGED, case_id)
            batch.execute()

    def __len__(self) -> int:
        return self._redis.zcard(keys.CARDS_CHANGED)
