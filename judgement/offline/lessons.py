"""What a desk's own technicians and requesters have shown of its wording, runbook by runbook."""

from collections import Counter
from collections.abc import Iterable

from shared.store.connection import Redis
from shared.store.learning import lessons
from shared.store.learning.lessons import Feedback, Lesson

TRUSTED = 2
"""The credit from which a word raises no doubt. One click may be a slip."""
_CREDIT: dict[Feedback, int] = {"accepted": 1, "declined": -2, "reopened": -2}


class Taught:
    def __init__(self, learned: Iterable[Lesson] = ()) -> None:
        self._credit = Counter[tuple[str, str]]()
        for lesson in learned:
            for key in lesson.wording:
                self._credit[lesson.runbook, key] += _CREDIT[lesson.feedback]

    def explains(self, runbook: str, wording: frozenset[str]) -> bool:
        """Whether technicians have run the runbook in spite of every one of these words."""
        return bool(wording) and all(self._credit[runbook, key] >= TRUSTED for key in wording)

    def warns_of(self, runbook: str, wording: frozenset[str]) -> bool:
        """Whether every one of these words was in a case for which the runbook was not the answer."""
        return bool(wording) and all(self._credit[runbook, key] < 0 for key in wording)


class Lessons:
    """The whole fleet's lessons, read again only when they have changed. With no Redis there are none."""

    def __init__(self, redis: Redis | None = None) -> None:
        self._redis = redis
        self._last: tuple[str | None, Taught] = (None, Taught())

    def taught(self) -> Taught:
        if self._redis is not None and (revision := lessons.revision(self._redis)) != self._last[0]:
            self._last = (revision, Taught(lessons.read(self._redis)))
        return self._last[1]

    def add(self, case_id: int, lesson: Lesson) -> None:
        if self._redis is not None:
            lessons.record(self._redis, case_id, lesson)
