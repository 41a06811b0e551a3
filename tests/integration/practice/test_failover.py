import pytest
from redis import ReadOnlyError, Redis

from practice.desk import PracticeDesk
from practice.redis.failover import RedisPair
from practice.rig import Rig


def test_after_a_failover_old_connections_are_read_only_and_new_ones_find_the_data(need, tmp_path):
    need("redis-server")
    with Rig(tmp_path, PracticeDesk()) as rig, RedisPair(rig) as pair, Redis.from_url(rig.redis_url) as old:
        old.set("count", 1)
        pair.fail_over()

        with pytest.raises(ReadOnlyError):
            old.incr("count")
        with Redis.from_url(rig.redis_url) as new:
            assert new.incr("count") == 2
