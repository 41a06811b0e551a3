from practice.redis.failover import *  # noqa: F403  # TRANSITIONAL
