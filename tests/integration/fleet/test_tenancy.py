"""One Redis database serves one desk."""

import fakeredis
import pytest
from redis import Redis

from practice.rig import Rig
from practice.server import serve
from shared.errors import SetupError
from shared.runtime.subprocesses import SETUP_EXIT
from shared.settings import Settings
from shared.store import keys, tenancy

FIRST, SECOND = "http://mesa.example.org/", "http://127.0.0.1:9/otra/"


def desk(url, **more):
    return Settings(desk={"url": url, **more})


@pytest.fixture
def redis():
    redis = fakeredis.FakeRedis(server=fakeredis.FakeServer(), decode_responses=True)
    redis.set("kf:identity", "from a version that named no desk")
    tenancy.occupy(desk(FIRST), redis)
    return redis


@pytest.mark.parametrize("url", ["https://MESA.example.org", "http://mesa.example.org:80/index.php?c=agentapi"])
def test_another_spelling_of_the_address_is_the_same_desk(redis, url):
    tenancy.occupy(desk(url), redis)

    assert redis.get(keys.DESK) == desk(url).desk.url


@pytest.mark.parametrize("url", ["http://mesa.example.org/pruebas", "http://mesa.example.org:8000", SECOND])
@pytest.mark.parametrize("use", [tenancy.occupy, tenancy.check])
def test_another_desk_is_refused_with_both_names_and_both_ways_on(redis, url, use):
    with pytest.raises(tenancy.ForeignDatabaseError) as refusal:
        use(desk(url, moved_from="http://vieja.example.org"), redis)

    assert all(words in str(refusal.value) for words in (FIRST, url, "redis.url", "desk.moved_from"))
    assert redis.get(keys.DESK) == FIRST


def test_a_desk_that_has_moved_keeps_its_records_and_its_old_address_is_then_refused(redis):
    tenancy.occupy(desk(SECOND, moved_from=FIRST), redis)
    tenancy.occupy(desk(SECOND), redis)

    assert redis.get("kf:identity")
    with pytest.raises(tenancy.ForeignDatabaseError):
        tenancy.occupy(desk(FIRST), redis)


def test_every_process_and_command_refuses_another_desks_database(tmp_path, need):
    need("redis-server")
    with serve() as first, Rig(tmp_path, first) as rig:
        store = Redis.from_url(rig.up("redis", "worker").redis_url)
        rig.until(lambda: store.get(keys.DESK))
        for command in ("worker", "scheduler", "status", "doctor"):
            done = rig.cli(command, desk_url=SECOND)
            said = "".join((done.stdout + done.stderr).split())
            assert done.returncode == (1 if command == "doctor" else SETUP_EXIT)
            assert first.url in said and SECOND in said

        # As when Redis was down at the start, and another desk's fleet reached it first.
        store.set(keys.DESK, SECOND)
        rig.until(lambda: not rig.alive("worker"))
        assert isinstance(rig.failure("worker"), SetupError)
