"""Operators' holds and runbooks' hours, and the cases that wait for either. Their times are the machine's dates."""

import json
import re
import time
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, tzinfo
from itertools import takewhile
from sqlite3 import Row

from gateway.errors import RequestRefusedError
from gateway.storage.db import Database
from shared.gateway.holds import LONGEST_HOLD_SECONDS, Held, Hold, HoldOrder, time_text
from shared.gateway.schemas import ScheduledCase
from shared.project.hours import next_opening
from shared.project.runbook import Runbook

CODE = re.compile(r"([A-Za-z]+)[-_ ]*\d\w*")


def machine_time() -> float:
    return time.time()


class Holds:
    def __init__(self, db: Database, runbooks: Mapping[str, Runbook], zone: tzinfo | None) -> None:
        self._db, self._runbooks, self.zone = db, runbooks, zone

    def in_force(self) -> list[Hold]:
        """The soonest to end first."""
        statement = "SELECT * FROM holds WHERE until > ? AND lifted_by IS NULL ORDER BY until, id"
        return [_hold(row) for row in self._db.run(statement, machine_time())]

    def set(self, order: HoldOrder, by: str) -> Hold:
        now = machine_time()
        if mistake := self._mistake(order, now):
            raise RequestRefusedError(400, "invalid_request", mistake)
        row = self._db.run(
            "INSERT INTO holds VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)",
            *(order.runbook, order.target, order.until, order.reason, by, now),
        )
        return Hold(**dict(order), id=f"H-{row.lastrowid}", by=by, since=now)

    def lift(self, id: str, by: str) -> Hold:
        hold = next((each for each in self.in_force() if each.id == id), None)
        if hold is None:
            raise RequestRefusedError(404, "not_found", "no hold with that id is in force; see `kleefleet holds`")
        statement = "UPDATE holds SET until = ?, lifted_by = ? WHERE id = ?"
        self._db.run(statement, machine_time(), by, id.removeprefix("H-"))
        return hold

    def held(self, runbook: str | None, names: Collection[str]) -> Held | None:
        """What keeps a fix of this runbook from starting now, on a target that goes by these names."""
        now = machine_time()
        hold = next((each for each in reversed(self.in_force()) if each.covers(runbook, names)), None)
        hours = self._runbooks[runbook].hours if runbook and runbook in self._runbooks else []
        unheld = hold.until if hold else now
        until = next_opening(hours, unheld, self.zone)
        if until <= now:
            return None
        awaited_hours = tuple(hours) if until > unheld else ()
        return Held(until=until, until_text=time_text(until, self.zone), hold=hold, hours=awaited_hours)

    def keep_waiting(self, case: str, runbook: str, names: Iterable[str], held: Held) -> None:
        statement = "INSERT OR REPLACE INTO held_cases VALUES (?, ?, ?, ?)"
        self._db.run(statement, case, runbook, json.dumps(sorted(names)), held.model_dump_json())

    def end_wait(self, case: str) -> None:
        self._db.run("DELETE FROM held_cases WHERE case_number = ?", case)

    def waiting(self) -> list[ScheduledCase]:
        """The held cases. One is due when its wait is over, and also when the end that it was told has moved."""
        found = []
        for case, runbook, names, stored in self._db.run("SELECT * FROM held_cases ORDER BY rowid").fetchall():
            told, held = Held.model_validate_json(stored), self.held(runbook, json.loads(names))
            day = datetime.fromtimestamp(told.until, self.zone).date().isoformat()
            is_due = held is None or held.until != told.until
            found.append(ScheduledCase(case=case, runbook=runbook, day=day, is_due=is_due, held=told))
        return found

    def _mistake(self, order: HoldOrder, now: float) -> str:
        """A misspelt name would hold nothing, while its operator believed that it did."""
        if not now < order.until <= now + LONGEST_HOLD_SECONDS:
            return f"a hold must end within a year from now, which is {time_text(now, self.zone)} at the gateway"
        if order.runbook and order.runbook not in self._runbooks:
            return f"there is no runbook named {order.runbook}; the gateway has {', '.join(self._runbooks) or 'none'}"
        runbooks = [self._runbooks[order.runbook]] if order.runbook else self._runbooks.values()
        if order.target and not any(_may_act_on(each, order.target) for each in runbooks):
            which = f"the runbook {order.runbook}" if order.runbook else "any runbook"
            return f"{order.target} is not a value of a parameter or an argument of {which}, so nothing would be held"
        if order.target and (pattern := _missed_pattern(runbooks, order.target)):
            return (
                f"{order.target} looks like a code and does not fit {pattern}, so that target would not be held;"
                " if it is an account or a group, name its runbook too"
            )
        return ""


def _may_act_on(runbook: Runbook, target: str) -> bool:
    return _is_written_out(runbook, target) or any(param.canonical(target) for param in runbook.params.values())


def _is_written_out(runbook: Runbook, target: str) -> bool:
    values = (value for step in runbook.steps().values() for value in step.args.values())
    return target.casefold() in map(str.casefold, values)


def _missed_pattern(runbooks: Collection[Runbook], target: str) -> str | None:
    """The pattern of which this is a mistyped code, as IMP-042 is. An account's parameter takes any text at all."""
    strict = [param for each in runbooks for param in each.params.values() if param.pattern or param.one_of]
    if any(param.canonical(target) for param in strict) or any(_is_written_out(each, target) for each in runbooks):
        return None
    code = CODE.fullmatch(target)
    patterns = (param.pattern.pattern for param in strict if param.pattern)
    return next((each for each in patterns if code and _prefix(each) == code[1].casefold()), None)


def _prefix(pattern: str) -> str:
    """The letters with which every value of the pattern begins."""
    return "".join(takewhile(str.isalpha, pattern.removeprefix("^"))).casefold()


def _hold(row: Row) -> Hold:
    return Hold.model_validate(dict(row) | {"id": f"H-{row['id']}", "by": row["set_by"]})
