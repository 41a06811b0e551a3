"""The closed cases read so far, and how far the reading has got. Redis holds them, so any scheduler can carry on."""

import time
from collections.abc import Iterator, Mapping, Sequence

from learning.history.closed_case import ClosedCase
from shared.case import Row
from shared.frozen_model import FrozenModel
from shared.store import records
from shared.store.connection import Redis
from shared.store.learning.history import HistoryLine, StoredHistory

MAX_ATTEMPTS = 3


class Cursor(FrozenModel):
    """The position in one state's listing, which is read from the last changed case down."""

    page: int = 1
    top: float | None = None
    """The newest date that this pass has met."""
    through: float | None = None
    """An earlier pass read everything up to this date."""


class History:
    def __init__(self, redis: Redis, limit: int) -> None:
        self._redis = redis
        self._stored = StoredHistory(redis)
        self.limit = limit

    def __len__(self) -> int:
        return len(self._stored)

    def lines(self) -> Iterator[str]:
        """Each readable case as JSON, a few at a time."""
        return (line for case_id, line in self._stored.scan() if self._read(case_id, line))

    def cases(self) -> list[ClosedCase]:
        found = (self._read(case_id, line) for case_id, line in self._stored.scan())
        return list({case.id: case for case in found if case}.values())

    def find(self, ids: Sequence[int]) -> dict[int, ClosedCase]:
        found = (self._read(case_id, line) for case_id, line in zip(ids, self._stored.get(ids), strict=True) if line)
        return {case.id: case for case in found if case}

    def _read(self, case_id: int | str, line: str) -> ClosedCase | None:
        """None for an unreadable record. It is set aside, and the next pass reads its case from the desk again."""
        case = records.read(self._redis, ClosedCase, line, case_id)
        if case is None:
            self._stored.remove(case_id)
            self._stored.count_failed_read(case_id, give_up_at=MAX_ATTEMPTS)
        return case

    def unknown(self, rows: Sequence[Row]) -> list[Row]:
        """The rows never read, or changed since."""
        dates = self._stored.dates([row.id for row in rows])
        return [row for row, read in zip(rows, dates, strict=True) if read is None or (row.updated or 0) > read]

    def newest_ids(self, count: int) -> list[int]:
        return self._stored.newest_ids(count)

    def oldest_kept(self) -> float | None:
        """The oldest date in a full history, or None while there is room. An older case would only be dropped."""
        return self._stored.oldest_date() if len(self) >= self.limit else None

    def add(self, cases: Sequence[ClosedCase]) -> None:
        lines = [HistoryLine(case.id, case.closed or 0, records.write(case, exclude_defaults=True)) for case in cases]
        self._stored.add(lines)
        self.trim()

    def trim(self) -> None:
        self._stored.keep_newest(self.limit)

    def failed(self, case: int) -> None:
        """Record that the case could not be read. The next few passes try it again."""
        self._stored.count_failed_read(case, give_up_at=MAX_ATTEMPTS)

    def unread(self) -> list[int]:
        return self._stored.unread()

    def notes(self) -> dict[str, str]:
        return self._stored.notes()

    def note(self, notes: Mapping[str, str]) -> None:
        self._stored.note(notes)

    def cursor(self, state: str) -> Cursor:
        """Where to go on. Without a readable cursor, that is the top of the listing."""
        return records.read(self._redis, Cursor, self.notes().get(f"cursor:{state}"), state) or Cursor()

    def move(self, state: str, cursor: Cursor) -> None:
        self.note({f"cursor:{state}": records.write(cursor)})

    def forget(self) -> None:
        """Empty the history. The date that is left keeps an older copy, on whatever host, from being restored."""
        self._stored.reset({"trained_at": str(time.time())})
