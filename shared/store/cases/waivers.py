"""How many of a case's comments an operator had seen when approving its repair. Only those notes are overruled."""

from redis import Redis

from shared.gateway.schemas import Approval
from shared.store import keys, records


def record(redis: Redis, approval: Approval, comments: int) -> None:
    redis.set(keys.WAIVER.of(approval.id), comments, ex=keys.WAIVER.seconds)


def comments_seen(redis: Redis, approval: Approval) -> int:
    return int(records.number(redis.get(keys.WAIVER.of(approval.id))))
