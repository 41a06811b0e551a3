"""Noticing that the desk was restored from a backup: an Id now names another case, or a case has gone back in time.

A listing can only raise a doubt. A read of the case settles it.
"""

from typing import Literal

from shared.case import WAITS, Case, Row
from shared.markers import count_actions, marks, was_worked
from shared.ownership import is_same_case, may_be_row_of
from shared.run.record import CaseState

Restore = Literal["another_case", "went_back"]
WRITTEN = ("resolved", "escalated", *WAITS)
TIE_SECONDS = 600
WHOLE_LOG_ENTRIES = 10
"""A longer log may be only the latest page of one."""


def found_by_read(case: Case, case_state: CaseState, *, log_shows_fleet: bool) -> Restore | None:
    """What has become of the case that `case_state` remembers, if the desk no longer has it as it was left."""
    if not is_same_case(case_state.entry.row, case):
        return "another_case"
    if _is_below(case.version, least_version(case_state)):
        return "went_back"
    # People may have edited it since, so that its version has caught up.
    return "went_back" if case_state.status in WRITTEN and log_shows_fleet and _is_untouched(case) else None


def least_version(case_state: CaseState) -> int | None:
    return case_state.entry.row.version if case_state.least_version is None else case_state.least_version


def _is_untouched(case: Case) -> bool:
    """No agent has ever worked it, by all that the desk shows."""
    has_notes = any(each.by == "fleet" for each in case.comments)
    if has_notes or marks(case) or was_worked(case) or count_actions(case.log, "claim"):
        return False
    return case.state == "new" or 0 < len(case.log) < WHOLE_LOG_ENTRIES


def raises_doubt(row: Row, case_state: CaseState, now: float) -> bool:
    """Whether this row of a listing is hard to square with how the fleet left the case."""
    known = case_state.entry.row
    if not may_be_row_of(row, known):
        return True
    if row.version is not None and _is_below(row.version, least_version(case_state)):
        return True
    if row.state == "new" and known.state != "new":
        return True
    if _is_below(row.updated, known.updated or case_state.read_updated):
        return True
    # The fleet's writes left no mark on the date. Mostly they fell in the same second, so that read can wait.
    tied = row.version is None and row.updated is not None and row.updated == case_state.read_updated
    return tied and now - case_state.checked > TIE_SECONDS


def _is_below(value: float | None, least: float | None) -> bool:
    return value is not None and least is not None and value < least
