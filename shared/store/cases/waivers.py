"""How many of a case's comments an operator had seen when approving its repair. Only those notes are overruled."""

from redis import Redis

from shared.gateway.schemas import Approval

KEY = "kf:waiver:"
KEPT_SECONDS = 35 * 86_400


def record(redis: Redis, approval: Approval, comments: int) -> None:
    redis.set(KEY + approval.id, comments, ex=KEPT_SECONDS)


def comments_seen(redis: Redis, approval: Approval) -> int:
    return int(redis.get(KEY + approval.id) or 0)
