import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis

from shared.settings import Settings
from shared.store import connection


@pytest.fixture
def redis(redis_url):
    with connection.connect(Settings(redis={"url": redis_url})) as client:
        yield client


@pytest.mark.parametrize(
    ("word", "stored"), [("señal 🖨", "señal 🖨"), ("half \ud800", "half ?"), (b"raw", "raw"), (0.1, "0.1"), (7, "7")]
)
def test_any_word_can_be_stored(redis, word, stored):
    redis.set("word", word)

    assert redis.get("word") == stored


def test_no_thread_gets_anothers_answer(redis):
    words = [str(n) for n in range(400)]

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(redis.echo, words)) == words


def test_a_connection_that_redis_closed_while_it_was_idle_is_replaced_with_no_error(redis, redis_url):
    closed = redis.client_id()
    with Redis.from_url(redis_url) as other:
        other.client_kill_filter(_id=closed)
    time.sleep(connection.UNCHECKED_SECONDS)

    assert redis.client_id() != closed
