"""What answered offers and reopened cases have taught the offline engine: one record for each case."""

from typing import Literal, cast

from redis import Redis

from shared.frozen_model import FrozenModel
from shared.store import keys, records

Feedback = Literal["accepted", "declined", "reopened"]
MOST_LESSONS = 2_000


class Lesson(FrozenModel):
    format: Literal[1] = 1
    runbook: str
    feedback: Feedback
    wording: tuple[str, ...]
    """The words that the feedback is about, each with the part that it played in the case."""


def record(redis: Redis, case_id: int, lesson: Lesson) -> None:
    """A case's later lesson replaces its earlier one. Past the limit, the oldest cases' lessons go."""
    with redis.pipeline() as batch:
        batch.hset(keys.LESSONS, str(case_id), records.write(lesson))
        batch.incr(keys.LESSONS_REVISION)
        batch.hlen(keys.LESSONS)
        *_, count = batch.execute()
    if count > MOST_LESSONS:
        case_ids = sorted(records.case_ids(cast(list[str], redis.hkeys(keys.LESSONS))))
        if oldest := case_ids[:-MOST_LESSONS]:
            redis.hdel(keys.LESSONS, *map(str, oldest))


def revision(redis: Redis) -> str | None:
    """It changes whenever the lessons do."""
    return cast("str | None", redis.get(keys.LESSONS_REVISION))


def read(redis: Redis) -> list[Lesson]:
    return records.read_all(redis, Lesson, cast(dict[str, str], redis.hgetall(keys.LESSONS)).items())


def clear(redis: Redis) -> None:
    with redis.pipeline() as batch:
        batch.delete(keys.LESSONS)
        batch.incr(keys.LESSONS_REVISION)
        batch.execute()
