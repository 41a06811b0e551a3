from practice.redis.forwarder import *  # noqa: F403  # TRANSITIONAL
