"""What the whole fleet has spent on models, by UTC day of Redis's clock."""

from datetime import UTC, datetime, timedelta

from redis import Redis

from shared.store.connection import now

KEPT = timedelta(days=92)


def _days(redis: Redis, count: int) -> list[str]:
    today = datetime.fromtimestamp(now(redis), UTC).date()
    return [(today - timedelta(days=ago)).isoformat() for ago in reversed(range(count))]


def _key(day: str) -> str:
    return f"kf:spend:v1:{day}"


def add(redis: Redis, usd: float) -> None:
    key = _key(_days(redis, 1)[0])
    with redis.pipeline() as both:
        both.incrbyfloat(key, usd)
        both.expire(key, KEPT)
        both.execute()


def spent_by_day(redis: Redis, days: int) -> dict[str, float]:
    """USD for each of the last `days` days, oldest first."""
    dates = _days(redis, days)
    return {day: float(usd or 0) for day, usd in zip(dates, redis.mget(map(_key, dates)), strict=True)}
