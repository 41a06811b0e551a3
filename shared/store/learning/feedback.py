"""What answered offers and reopened cases say of a desk's wording: one record for each case."""

import secrets
from typing import Literal, cast

from redis import Redis

from shared.frozen_model import FrozenModel
from shared.store import keys, records

Outcome = Literal["accepted", "declined", "reopened"]
MOST_CASES = 2_000


class Feedback(FrozenModel):
    format: Literal[1] = 1
    runbook: str
    outcome: Outcome
    wording: tuple[str, ...]
    """The words that it is about, each with the part that it played in the case."""


def record(redis: Redis, case_id: int, feedback: Feedback) -> None:
    """A case's later feedback replaces its earlier one. Past the limit, that of the oldest cases goes."""
    with redis.pipeline() as batch:
        batch.hset(keys.FEEDBACK, str(case_id), records.write(feedback))
        batch.set(keys.FEEDBACK_REVISION, secrets.token_hex(8))
        batch.hlen(keys.FEEDBACK)
        *_, count = batch.execute()
    if count > MOST_CASES:
        case_ids = sorted(records.case_ids(cast(list[str], redis.hkeys(keys.FEEDBACK))))
        if oldest := case_ids[:-MOST_CASES]:
            redis.hdel(keys.FEEDBACK, *map(str, oldest))


def revision(redis: Redis) -> str | None:
    """It changes whenever the feedback does."""
    return cast("str | None", redis.get(keys.FEEDBACK_REVISION))


def read(redis: Redis) -> list[Feedback]:
    """That of the oldest case first."""
    return list(_by_case(redis).values())


def forget(redis: Redis, runbook: str | None = None) -> int:
    """One runbook's feedback, or all. Returns how many cases it was of."""
    case_ids = [str(case_id) for case_id, each in _by_case(redis).items() if runbook in (None, each.runbook)]
    if case_ids:
        with redis.pipeline() as batch:
            batch.hdel(keys.FEEDBACK, *case_ids)
            batch.set(keys.FEEDBACK_REVISION, secrets.token_hex(8))
            batch.execute()
    return len(case_ids)


def _by_case(redis: Redis) -> dict[int, Feedback]:
    stored = cast(dict[str, str], redis.hgetall(keys.FEEDBACK))
    case_ids = sorted(records.case_ids(list(stored)))
    return {each: found for each in case_ids if (found := records.read(redis, Feedback, stored[str(each)], each))}
