"""The ledger: one book for each kind of entry. Nothing that the fleet does to a case depends on it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Generic, TypeVar, cast

from redis import Redis

from shared.store import keys, records
from shared.store.cases.runs import Command
from shared.store.report.entries import Asking, Closing, Handling, LedgerEntry, Reading, Reopening, Resolution

Entry = TypeVar("Entry", bound=LedgerEntry)
BATCH = 2_000
"""Redis answers nobody else while it reads one batch."""
HISTORY_DAYS = 90
"""How much of the desk's time before the fleet is read, to compare with."""


class Book(Generic[Entry]):
    """Entries by name, and by date. Where `first_stands`, a later entry of the same name changes nothing."""

    def __init__(self, redis: Redis, name: str, kind: type[Entry], *, first_stands: bool) -> None:
        self._redis, self.name, self.kind = redis, name, kind
        self._entries, self._dates = keys.LEDGER.of(name), keys.LEDGER_DATES.of(name)
        self._first_stands = first_stands

    def record(self, entry: Entry) -> Iterator[Command]:
        """The commands that add it, for the step that ends a run."""
        set_entry = "HSETNX" if self._first_stands else "HSET"
        yield set_entry, self._entries, entry.name, records.write(entry, exclude_defaults=True)
        yield "ZADD", self._dates, "NX", entry.at, entry.name

    def add(self, entries: Iterable[Entry]) -> None:
        remaining = iter(entries)
        while some := list(islice(remaining, BATCH)):
            with self._redis.pipeline() as batch:
                for command in (command for entry in some for command in self.record(entry)):
                    batch.execute_command(*command)  # type: ignore[no-untyped-call]
                batch.execute()

    def merge(self, copied: Sequence[Entry]) -> None:
        """Add a batch from a backup. What is here stays, unless the first entry stands and the backup's came first."""
        here = self.find([each.name for each in copied])
        with self._redis.pipeline() as batch:
            for entry in copied:
                if self._first_stands and entry.name in here and entry.at < here[entry.name].at:
                    batch.hdel(self._entries, entry.name)
                    batch.zrem(self._dates, entry.name)
                batch.hsetnx(self._entries, entry.name, records.write(entry, exclude_defaults=True))
                batch.zadd(self._dates, {entry.name: entry.at}, nx=True)
            batch.execute()

    def every_entry(self) -> Iterator[Entry]:
        """All that were there when it began, a batch at a time. Redis may give one twice."""
        for name, stored in self._redis.hscan_iter(self._entries, count=BATCH):
            if entry := records.read(self._redis, self.kind, stored, name):
                yield entry

    def find(self, names: Sequence[str]) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        for some in (names[start : start + BATCH] for start in range(0, len(names), BATCH)):
            stored = zip(some, self._redis.hmget(self._entries, list(some)), strict=True)
            found |= {each.name: each for each in records.read_all(self._redis, self.kind, stored)}
        return found

    def between(self, start: float, end: float) -> list[Entry]:
        """Oldest first, from `start` to just before `end`."""
        return list(self.find(cast(list[str], self._redis.zrangebyscore(self._dates, start, f"({end}"))).values())

    def earliest(self) -> float | None:
        first = cast(list[tuple[str, float]], self._redis.zrange(self._dates, 0, 0, withscores=True))
        return first[0][1] if first else None

    def expire(self, before: float) -> None:
        if names := cast(list[str], self._redis.zrangebyscore(self._dates, "-inf", before, start=0, num=BATCH)):
            with self._redis.pipeline() as batch:
                batch.hdel(self._entries, *names)
                batch.zrem(self._dates, *names)
                batch.execute()


class Ledger:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self.handled = Book(redis, "handled", Handling, first_stands=False)
        self.resolved = Book(redis, "resolved", Resolution, first_stands=True)
        self.reopened = Book(redis, "reopened", Reopening, first_stands=True)
        self.closed = Book(redis, "closed", Closing, first_stands=True)
        self.asked = Book(redis, "asked", Asking, first_stands=False)
        self.books: tuple[Book[Any], ...] = (self.handled, self.resolved, self.reopened, self.closed, self.asked)

    def began(self) -> float | None:
        """When the fleet first worked a case live, as far back as the ledger goes."""
        return self.handled.earliest()

    def counted_as_resolved(self, numbers: Sequence[str]) -> set[str]:
        """Those of the cases that the fleet resolved, and has not seen open since."""
        resolved = self.resolved.find(numbers)
        return resolved.keys() - self.reopened.find(list(resolved)).keys()

    def reading(self, source: str) -> Reading:
        return records.read(self._redis, Reading, self._redis.hget(keys.LEDGER_READINGS, source), source) or Reading()

    def readings(self) -> dict[str, Reading]:
        return {source: self.reading(source) for source in cast(list[str], self._redis.hkeys(keys.LEDGER_READINGS))}

    def note_reading(self, source: str, reading: Reading) -> None:
        self._redis.hset(keys.LEDGER_READINGS, source, records.write(reading))

    def takes_turn(self, reader: str, seconds: int) -> bool:
        """True once in so many seconds, among all the processes that go by this name."""
        return bool(self._redis.set(keys.LEDGER_REST.of(reader), 1, nx=True, ex=seconds))

    def expire(self, before: float) -> None:
        for book in self.books:
            book.expire(before)
