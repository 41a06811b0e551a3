"""What the whole fleet has spent on models, by UTC day of the fleet's clock."""

from datetime import UTC, datetime, timedelta

from redis import Redis, ResponseError

from shared.store import keys, records
from shared.store.connection import now


def _days(redis: Redis, count: int) -> list[str]:
    today = datetime.fromtimestamp(now(redis), UTC).date()
    return [(today - timedelta(days=ago)).isoformat() for ago in reversed(range(count))]


def add(redis: Redis, usd: float) -> None:
    (today,) = _days(redis, 1)
    key = keys.SPEND.of(today)
    try:
        with redis.pipeline() as both:
            both.incrbyfloat(key, usd)
            both.expire(key, keys.SPEND.seconds)
            both.execute()
    except ResponseError as error:
        if "not a valid float" not in str(error):
            raise
        # The day's count begins again, so a person is told.
        records.set_aside(redis, "Spend", redis.set(key, usd, ex=keys.SPEND.seconds, get=True) or "", today)  # type: ignore[arg-type]


def spent_by_day(redis: Redis, days: int) -> dict[str, float]:
    """USD for each of the last `days` days, oldest first."""
    dates = _days(redis, days)
    return dict(zip(dates, map(records.number, redis.mget(map(keys.SPEND.of, dates))), strict=True))


def is_first_to_reach_cap(redis: Redis, day: str, cap: str) -> bool:
    """True once a day for each cap, so that one alert is sent."""
    key = keys.SPEND_CAP_TOLD.of(f"{day}:told:{cap}")
    return bool(redis.set(key, 1, nx=True, ex=keys.SPEND_CAP_TOLD.seconds))
