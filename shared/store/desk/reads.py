"""Whether the fleet can make sense of this desk's cases. It tells one odd case from a fault that all will meet."""

from redis import Redis

from shared.store import keys, records
from shared.store.cases.runs import Command


def read_well() -> Command:
    return "DEL", keys.MISREAD


def count_misread(redis: Redis, case_id: int) -> int:
    """Record that this case lacked a needed fact, and return how many have since one was last read well."""
    redis.sadd(keys.MISREAD, case_id)
    return redis.scard(keys.MISREAD)


def judged(at: float) -> Command:
    return "SET", keys.JUDGED, at


def last_judged(redis: Redis) -> float:
    """When any case was last judged, or 0."""
    return records.number(redis.get(keys.JUDGED))
