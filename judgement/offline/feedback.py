"""What a desk's own technicians and requesters have shown of its wording, runbook by runbook."""

from collections import Counter
from collections.abc import Iterable

from shared.store.connection import Redis
from shared.store.learning import feedback
from shared.store.learning.feedback import Feedback, Outcome

TRUSTED = 2
"""The credit from which a word raises no doubt. One click may be a slip."""
SUSPECT = -4
"""The credit at which a word raises one. A case mostly comes back because its fault did, whatever its words."""
_CREDIT: dict[Outcome, int] = {"accepted": 1, "declined": -2, "reopened": -2}


class LearnedWording:
    """Credit stays between SUSPECT and TRUSTED, so that thirty clicks in one outage do not outweigh a later "no"."""

    def __init__(self, given: Iterable[Feedback] = ()) -> None:
        self._credit = Counter[tuple[str, str]]()
        for each in given:
            for key in each.wording:
                credit = self._credit[each.runbook, key] + _CREDIT[each.outcome]
                self._credit[each.runbook, key] = min(max(credit, SUSPECT), TRUSTED)

    def words(self, runbook: str, credit: int) -> list[str]:
        """Those that have this credit, whatever part they played in their cases."""
        keys = (key for (name, key), earned in self._credit.items() if name == runbook and earned == credit)
        return sorted({key.partition(":")[2] for key in keys})

    def explains(self, runbook: str, wording: frozenset[str]) -> bool:
        """Whether technicians have run the runbook in spite of every one of these words."""
        return bool(wording) and all(self._credit[runbook, key] >= TRUSTED for key in wording)

    def warns_of(self, runbook: str, wording: frozenset[str]) -> bool:
        """Whether every one of these words was in cases for which the runbook was not the answer."""
        return bool(wording) and all(self._credit[runbook, key] <= SUSPECT for key in wording)


class FleetFeedback:
    """The whole fleet's feedback, read again only when it has changed. With no Redis there is none."""

    def __init__(self, redis: Redis | None = None) -> None:
        self._redis = redis
        self._last: tuple[str | None, LearnedWording] = (None, LearnedWording())

    def learned(self) -> LearnedWording:
        if self._redis is not None and (revision := feedback.revision(self._redis)) != self._last[0]:
            self._last = (revision, LearnedWording(feedback.read(self._redis)))
        return self._last[1]

    def add(self, case_id: int, given: Feedback) -> None:
        if self._redis is not None:
            feedback.record(self._redis, case_id, given)
