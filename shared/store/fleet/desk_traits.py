"""What the fleet has found out about this desk, so that each thing is paid for once. All of it can be learned again."""

import json
import time
from collections.abc import Sequence
from typing import cast

from pydantic import ConfigDict, RootModel
from redis import Redis

from shared.case import State
from shared.frozen_model import FrozenModel
from shared.store import keys, records
from shared.traits import Correction, DeskTraits

DISPROVED = "?"


class TraitRecord(FrozenModel):
    at: float
    trait: DeskTraits


class _Aliases(RootModel[dict[str, str]]):
    model_config = ConfigDict(defer_build=True)


class LearnedTraits:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._identity: str | None = None

    def identity(self) -> str | None:
        """The technician that a case shows while the fleet holds it: "" for none, None while unknown."""
        stored = cast(str | None, self._redis.get(keys.IDENTITY))
        if stored is not None:
            self._identity = None if stored == DISPROVED else stored
        elif self._identity is not None:
            self._redis.set(keys.IDENTITY, self._identity, nx=True)  # Redis was emptied, and this process remembers.
        return self._identity

    def is_sure_of_identity(self) -> bool:
        """A credential can be renamed or replaced, so the name is looked at again daily, and whenever it is doubted."""
        return bool(self._redis.exists(keys.IDENTITY_SURE))

    def may_learn_identity(self) -> bool:
        """One run looks for all."""
        return bool(self._redis.set(keys.IDENTITY_LOCK, 1, nx=True, ex=keys.IDENTITY_LOCK.seconds))

    def learn_identity(self, name: str, aliases: Sequence[str] = ()) -> None:
        self._redis.mset({keys.IDENTITY: name, keys.ALIASES: json.dumps(dict.fromkeys(set(aliases) - {name}, name))})
        self._redis.set(keys.IDENTITY_SURE, 1, ex=keys.IDENTITY_SURE.seconds)

    def aliases(self) -> dict[str | None, str]:
        """Other ways in which a row may name the fleet."""
        try:
            return dict(_Aliases.model_validate_json(self._redis.get(keys.ALIASES) or "{}").root.items())
        except ValueError:
            return {}  # They are learned again.

    def learn_alias(self, alias: str, name: str) -> None:
        self._redis.set(keys.ALIASES, json.dumps(self.aliases() | {alias: name}))

    def suspects(self) -> set[str]:
        """While the identity is unknown: the names seen on cases that the fleet has worked."""
        return set() if self.identity() is not None else cast(set[str], self._redis.smembers(keys.SUSPECTS))

    def suspect(self, name: str) -> None:
        self._redis.sadd(keys.SUSPECTS, name)
        self._redis.expire(keys.SUSPECTS, keys.SUSPECTS.seconds)

    def doubt_identity(self) -> None:
        self._redis.delete(keys.IDENTITY_SURE)

    def forget_identity(self) -> None:
        self._redis.set(keys.IDENTITY, DISPROVED)
        self._redis.delete(keys.IDENTITY_SURE, keys.ALIASES)

    def versions_added(self, writes: str) -> int | None:
        """How far this sequence of the fleet's own writes raises a case's version, once two cases agree.

        The least is kept, because an unseen edit can only add. Too few costs a conflict; too many would hide a person.
        """
        least = cast(list[tuple[str, float]], self._redis.zrange(keys.VERSIONS.of(writes), 0, 1, withscores=True))
        return int(least[0][1]) if len(least) == 2 and least[0][1] == least[1][1] else None

    def saw_versions_added(self, writes: str, case_id: int, added: int) -> None:
        key = keys.VERSIONS.of(writes)
        with self._redis.pipeline() as batch:
            batch.zadd(key, {str(case_id): added}, lt=True)
            batch.zremrangebyrank(key, 2, -1)
            batch.expire(key, keys.VERSIONS.seconds)
            batch.execute()

    def traits(self) -> DeskTraits:
        stored = cast(dict[str, str], self._redis.hgetall(keys.TRAITS))
        learned = records.read_all(self._redis, TraitRecord, sorted(stored.items()))
        known = [each.trait for each in learned if time.time() - each.at < keys.TRAITS.seconds]
        shows_notes = [each.detail_shows_notes for each in known if each.detail_shows_notes is not None]
        return DeskTraits(
            detail_shows_notes=all(shows_notes) if shows_notes else None,
            corrections=tuple(correction for each in known for correction in each.corrections),
            anonymous_log=any(each.anonymous_log for each in known),
            replies_uncounted=any(each.replies_uncounted for each in known),
            release_keeps=tuple(state for each in known for state in each.release_keeps),
            priorities={number: name for each in known for number, name in each.priorities.items()},
            clock_offset=sum(each.clock_offset for each in known),
        )

    def learn_correction(self, correction: Correction) -> None:
        self._keep(correction.topic, DeskTraits(corrections=(correction,)))

    def learn_anonymous_log(self) -> None:
        self._keep("anonymous_log", DeskTraits(anonymous_log=True))

    def learn_replies_uncounted(self) -> None:
        self._keep("replies_uncounted", DeskTraits(replies_uncounted=True))

    def learn_detail_shows_notes(self, *, shows: bool) -> None:
        self._keep(f"detail_shows_notes:{shows}", DeskTraits(detail_shows_notes=shows))

    def learn_clock_offset(self, seconds: int) -> None:
        self._keep("clock_offset", DeskTraits(clock_offset=seconds))

    def learn_release_keeps(self, state: State) -> None:
        self._keep(f"release_keeps:{state}", DeskTraits(release_keeps=(state,)))

    def doubt_release_keeps(self, state: State) -> None:
        self._redis.hdel(keys.TRAITS, f"release_keeps:{state}")

    def may_learn_priorities(self) -> bool:
        """It takes four requests, so one process asks for all, and not often."""
        return bool(self._redis.set(keys.PRIORITIES_LOCK, 1, nx=True, ex=keys.PRIORITIES_LOCK.seconds))

    def learn_priority(self, number: int, name: str) -> None:
        self._keep(f"priority:{number}", DeskTraits(priorities={number: name}))

    def boilerplate_keys(self) -> list[str]:
        """Each member of that set is a key of `user_content`, "=" and a digest of its text."""
        members = cast(set[str], self._redis.smembers(keys.BOILERPLATE))
        return sorted({each.rpartition("=")[0] for each in members if "=" in each})

    def clear(self) -> None:
        """All but the fleet's own name on the desk, by which it knows its cases. That is only looked at again."""
        versions = self._redis.scan_iter(keys.VERSIONS.of("*"), count=1_000)
        self._redis.delete(
            keys.TRAITS, keys.PRIORITIES_LOCK, keys.IDENTITY_SURE, keys.BOILERPLATE, keys.NOT_BOILERPLATE, *versions
        )

    def _keep(self, topic: str, trait: DeskTraits) -> None:
        """Each in a field of its own, so that two workers who learn at once lose nothing."""
        with self._redis.pipeline() as batch:
            batch.hset(
                keys.TRAITS, topic, records.write(TraitRecord(at=time.time(), trait=trait), exclude_defaults=True)
            )
            batch.expire(keys.TRAITS, keys.TRAITS.seconds)
            batch.execute()
