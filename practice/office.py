"""The desk's cases, and what people do to them through its own screens."""

import threading
from collections.abc import Callable
from typing import Any

from practice.habits import Habits
from practice.records import GROUPS, SERVICE, TECHNICIAN, DeskCase, HistoryEntry, Remark, Role


class Office:
    def __init__(self, habits: Habits, clock: Callable[[], float]) -> None:
        self.habits = habits
        self.clock = clock
        self.lock = threading.RLock()
        self.groups = dict(GROUPS)
        self.cases: dict[int, DeskCase] = {}
        self.listings: dict[object, list[DeskCase]] = {}
        """Sorted answers to `cases`, kept until anything changes."""
        self.leased: dict[int, DeskCase] = {}
        self._last_id = 100

    def add(self, subject: str, description: str = "", *, age: float = 0, **facts: Any) -> DeskCase:
        """File a case `age` seconds ago. `facts` are fields of DeskCase."""
        with self.lock:
            self._last_id += 1
            at = self.clock() - age
            case = DeskCase(self._last_id, subject, description, created=at, updated=at, **facts)
            self.cases[case.id] = case
            self.listings.clear()
            return case

    def add_closed(
        self, subject: str, description: str, *, group: int, solution: str = "", age: float = 86400, **facts: Any
    ) -> DeskCase:
        """A case that a technician of `group` has solved and closed."""
        with self.lock:
            case = self.add(subject, description, age=age, group=group, state="closed", assignee=TECHNICIAN, **facts)
            case.closed = case.updated = case.created + min(3600, age)
            self.groups.setdefault(group, f"Grupo {group}")
            if solution:
                case.comments.append(Remark(case.closed, "technician", TECHNICIAN, solution, internal=False))
            case.events.append(HistoryEntry(case.closed, "technician", TECHNICIAN, "changeStatus", "Cerrado"))
            return case

    def reply(self, case: DeskCase, text: str) -> None:
        """The requester writes."""
        with self.lock:
            case.comments.append(Remark(self.clock(), "requester", case.requester, text, internal=False))
            self.record(case, "requester", "comment", counts=self.habits.replies_count)

    def note(self, case: DeskCase, text: str, *, internal: bool = True) -> None:
        """A technician writes, without taking the case."""
        with self.lock:
            case.comments.append(Remark(self.clock(), "technician", TECHNICIAN, text, internal))
            self.record(case, "technician", "comment")

    def edit(self, case: DeskCase, **facts: Any) -> None:
        """A technician changes any fields of DeskCase."""
        with self.lock:
            for name, value in facts.items():
                setattr(case, name, value)
            self.record(case, "technician", "edit", ", ".join(facts))

    def take_over(self, case: DeskCase) -> None:
        self.edit(case, assignee=TECHNICIAN, state="working")

    def change_group(self, case: DeskCase, group: int) -> None:
        self.edit(case, group=group)

    def close(self, case: DeskCase) -> None:
        self.edit(case, state="closed", closed=self.clock())

    def reopen(self, case: DeskCase, text: str = "") -> None:
        with self.lock:
            self.edit(case, state="open", assignee=None, closed=None)
            if text:
                self.reply(case, text)

    def delete(self, case: DeskCase) -> None:
        with self.lock:
            self.end_lease(case)
            del self.cases[case.id]
            self.listings.clear()

    def record(self, case: DeskCase, role: Role, action: str, detail: str = "", *, counts: bool = True) -> None:
        author = {"agent": SERVICE, "technician": TECHNICIAN, "requester": case.requester}[role]
        case.updated = self.clock()
        case.events.append(HistoryEntry(case.updated, role, author, action, detail))
        case.version += counts
        case.unseen_edit |= counts and role != "agent"
        self.listings.clear()

    def end_lease(self, case: DeskCase) -> None:
        case.lease = None
        self.leased.pop(case.id, None)

    def expire(self, case: DeskCase) -> None:
        """The lease runs out now. That changes no date and no version."""
        with self.lock:
            if not case.lease:
                return
            case.lapsed = case.lease.agent_id
            self.end_lease(case)
            if case.assignee == SERVICE:
                if self.habits.expiry_reopens and case.state == "working":
                    case.state = "open"
                if not self.habits.expiry_keeps_assignee:
                    case.assignee = None
            self.listings.clear()

    def claimed(self) -> list[DeskCase]:
        """The cases under a live lease."""
        with self.lock:
            now = self.clock()
            for case in [case for case in self.leased.values() if case.lease and case.lease.until <= now]:
                self.expire(case)
            return list(self.leased.values())
