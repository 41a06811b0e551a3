"""What the desk and the services recorded about each case, kept apart where a restore gave one Id to two cases."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, replace

from practice.desk import DeskBackup, PracticeDesk
from practice.drill import outcomes
from practice.records import DeskCase, LedgerEntry
from practice.sample import Story
from practice.site import Site, Visit


@dataclass(frozen=True)
class Trail:
    """One case up to a restore of the desk, or since the last one."""

    story: Story
    case: DeskCase
    group: int | None
    """The group that it was filed in."""
    calls: tuple[LedgerEntry, ...] = ()
    visits: tuple[Visit, ...] = ()
    """To the target that the case is about."""
    restored_at: float | None = None
    """When a restore ended this trail."""
    erased: bool = False
    """The backup did not have the case."""
    inherited_lease: bool = False
    """The backup brought back a lease, which no worker may hold any more."""
    earlier_lease_cut: bool = False
    """The drill cut a lease short before the restore, and the backup may still show that lapse."""

    @property
    def name(self) -> str:
        return f"{self.case.number} (erased)" if self.erased else self.case.number

    @property
    def ending(self) -> str | None:
        """A case that was let go because a technician wrote on it is that technician's, assigned or not."""
        events = self.case.events
        let_go = any(each.role == "technician" for each in events) and events[-1].action == "release"
        return outcomes.ending(self.case) if self.case.state == "resolved" or not let_go else "taken"

    @property
    def lease_was_cut(self) -> bool:
        return self.earlier_lease_cut or any(call.fault == "lease_lost" for call in self.calls)

    @property
    def finished(self) -> bool:
        return self.ending in ("resolved", "escalated", "taken")

    @property
    def is_request(self) -> bool:
        return self.story.type == "Requerimiento"

    @property
    def target(self) -> str | None:
        return self.story.stops or self.story.jams or (self.case.requester if self.story.locks else None)

    @property
    def writes(self) -> list[LedgerEntry]:
        """Those that took effect."""
        return [call for call in self.calls if call.effect]

    @property
    def repairs(self) -> list[Visit]:
        return [visit for visit in self.visits if visit.kind == "repair"]


class Tracker:
    """Follows cases that each have a target of their own."""

    def __init__(self, desk: PracticeDesk, site: Site) -> None:
        self._desk, self._site = desk, site
        self.present: list[Trail] = []
        """The cases on the desk now, without their calls and visits."""
        self._ended: list[Trail] = []
        self._first_call = 0

    def follow(self, story: Story, case: DeskCase) -> None:
        self.present.append(Trail(story, case, case.group))

    def restore(self, backup: DeskBackup) -> None:
        """Restore the desk, and keep what that wipes out."""
        with self._desk.lock:
            now, trails = self._desk.clock(), self._with_calls()
            self._ended += [
                replace(trail, case=deepcopy(trail.case), restored_at=now, erased=trail.case.id not in backup.cases)
                for trail in trails
            ]
            self._desk.restore(backup)
            self._first_call = len(self._desk.ledger)
            self.present = [_after_restore(trail) for trail in trails if trail.case.id in backup.cases]

    def trails(self) -> list[Trail]:
        visits: dict[str | None, list[Visit]] = defaultdict(list)
        for visit in self._site.visits[:]:
            visits[visit.target].append(visit)
        with self._desk.lock:
            return [_with_visits(trail, visits[trail.target]) for trail in self._ended + self._with_calls()]

    def _with_calls(self) -> list[Trail]:
        calls: dict[int | None, list[LedgerEntry]] = defaultdict(list)
        for call in self._desk.ledger[self._first_call :]:
            calls[call.case].append(call)
        return [replace(trail, calls=tuple(calls[trail.case.id])) for trail in self.present]


def _after_restore(trail: Trail) -> Trail:
    lapse_was_cut = bool(trail.case.lapsed) and trail.lease_was_cut
    return replace(trail, calls=(), inherited_lease=bool(trail.case.lease), earlier_lease_cut=lapse_was_cut)


def _with_visits(trail: Trail, visits: list[Visit]) -> Trail:
    """Visits after a restore belong to the case's next trail, if it has one."""
    if trail.restored_at is not None and not trail.erased:
        visits = [visit for visit in visits if visit.at <= trail.restored_at]
    return replace(trail, visits=tuple(visits))
