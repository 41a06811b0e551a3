"""The store owns Redis: keys.py describes every key, the manual lists them, and no other package names one."""

import ast
import re
from pathlib import Path

import pytest
from redis import Redis

from practice.habits import AWKWARD
from shared.store import keys
from shared.store.fleet import samples, spend
from tests.simulation.fleet import RESOLVED, simulated

ROOT = Path(__file__).parents[3]
PACKAGES = ("console", "gateway", "judgement", "learning", "scheduler", "shared", "workers")
REDIS_COMMANDS = {name for name in dir(Redis) if not name.startswith("_")} - {"close"}


def describe(key):
    """The most specific description that fits the key."""
    fitting = [each for each in keys.ALL if re.fullmatch(re.sub("<[^>]+>", ".+", each.name), key)]
    assert fitting, f"keys.py does not describe {key}"
    return max(fitting, key=lambda each: len(re.sub("<[^>]+>", "", each.name)))


def check_keys(redis):
    """Compare every key with its description, and return the descriptions' names."""
    met = set()
    for key in redis.scan_iter(count=1_000):
        description, seconds = describe(key), redis.ttl(key)
        lifetime = description.lifetime
        assert redis.type(key) == description.type, key
        assert lifetime.expires in (None, seconds >= 0), key
        assert not lifetime.seconds or seconds <= lifetime.seconds, key
        met.add(description.name)
    return met


@pytest.mark.parametrize("habits", [{}, AWKWARD], ids=["kind", "awkward"])
def test_a_working_fleet_has_no_key_but_those_described(habits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    met = set()
    with simulated(habits) as fleet:
        backup = fleet.desk.back_up()
        fleet.outage(), fleet.request(), fleet.vague(), fleet.workshop.risky.add(fleet.outage()[1])
        for trouble in (lambda: None, lambda: (fleet.desk.restore(backup), fleet.outage())):
            trouble()
            fleet.run(6, until=lambda: met.update(check_keys(fleet.redis)))

    assert {"kf:run:<case>", "kf:history:<case>", "kf:list:<name>", "kf:restored"} <= met and len(met) > 30


@pytest.mark.parametrize("garbage", ["{", "nan", "1e999", "-"])
def test_garbage_in_plain_numbers_and_cached_answers_stops_nothing(garbage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with simulated() as fleet:
        fleet.outage()
        fleet.run()
        redis = fleet.redis
        spend.add(redis, 1)
        plain = (keys.NEXT_POLL, keys.LAST_POLL, keys.JUDGED, keys.RESTORED, keys.CAPABILITIES, keys.ALIASES)
        redis.mset(dict.fromkeys([*plain, *redis.keys(keys.SPEND.of("*"))], garbage))
        for key in (keys.BUCKET, keys.CLOCK, *redis.keys(keys.TALLY.of("*"))):
            redis.hset(key, mapping=dict.fromkeys(redis.hkeys(key), garbage))
        redis.lpush(keys.BUCKET_GRANTS, garbage)
        redis.lpush(keys.SAMPLES, garbage)
        redis.zadd(keys.WORKERS, {garbage: fleet.now + 600})
        fleet.start()
        assert fleet.client.bucket.spending().silent_for == 0
        assert samples.last_hour(redis, fleet.now) == []
        spend.add(redis, 2)
        case, _ = fleet.outage()
        fleet.run()

        assert fleet.desk.effects(case) == RESOLVED
        assert not fleet.store.runs.in_flight()
        assert sum(each["resolved"] for each in fleet.store.archive.tallies(fleet.now, 1).values()) == 1
        assert list(spend.spent_by_day(redis, 1).values()) == [2]


def uses_of_redis(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(str(text)) if text.startswith(keys.PREFIX):
                yield text
            case ast.Call(ast.Attribute(ast.Name(client) | ast.Attribute(attr=client), command)):
                if client.lstrip("_") == "redis" and command in REDIS_COMMANDS:
                    yield command
            case ast.Tuple([ast.Constant(str(word)), _, *_]) if word.isupper() and word.lower() in REDIS_COMMANDS:
                if word != "GET":  # Also a method of HTTP.
                    yield word


def test_only_the_store_names_a_key_or_a_command():
    files = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    outside = [path for path in files if not path.is_relative_to(ROOT / "shared/store")]
    found = {str(path.relative_to(ROOT)): list(uses_of_redis(path.read_text())) for path in outside}

    assert {name: uses for name, uses in found.items() if uses} == {}
    assert len(list(uses_of_redis('store.redis.get(f"kf:{x}"); defer(("HSET", key))'))) == 3


def test_the_manual_lists_every_key_as_it_is_described():
    rows = [line for line in (ROOT / "docs/redis.md").read_text().splitlines() if line.startswith("| `kf:")]

    assert rows == [f"| `{each.name}` | {each.type} | {each.lifetime.text} | {each.purpose} |" for each in keys.ALL]
