"""A runbook that keeps failing, or whose cases keep coming back, goes back to needing approval."""

from collections.abc import Sequence
from itertools import accumulate

from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from shared.runtime.alerts import Alerts

FAILED_TARGETS = 10
LEAST_CASES = 10
MOST_CASES = 100


def too_many_reopened(newest_first: Sequence[bool]) -> tuple[int, int] | None:
    """The first run of ten or more latest cases of which over a fifth were reopened, as (reopened, cases)."""
    runs = enumerate(accumulate(map(int, newest_first)), 1)
    return next(((reopened, cases) for cases, reopened in runs if cases >= LEAST_CASES and reopened * 5 > cases), None)


class Trust:
    def __init__(self, db: Database, clock: SteadyClock, alerts: Alerts) -> None:
        self._db, self._clock, self._alerts = db, clock, alerts

    def distrusted(self) -> list[str]:
        return [row[0] for row in self._db.run("SELECT runbook FROM trust WHERE lost ORDER BY runbook")]

    def restore(self, runbook: str) -> None:
        """What went before is no longer counted."""
        self._db.run("INSERT OR REPLACE INTO trust VALUES (?, 0, ?)", runbook, self._clock.now())

    def note_proof(self, case: str, runbook: str) -> None:
        # A case that came back stays counted, however often it is proved afterwards.
        self._db.run(
            "INSERT INTO proofs VALUES (?, ?, ?, NULL) ON CONFLICT (case_number) DO UPDATE"
            " SET runbook = excluded.runbook, at = excluded.at WHERE reopened IS NULL",
            *(case, runbook, self._clock.now()),
        )
        self.review(runbook)

    def note_reopened(self, case: str) -> None:
        if row := self._db.one("SELECT runbook FROM proofs WHERE case_number = ?", case):
            self._db.run("UPDATE proofs SET reopened = ? WHERE case_number = ?", self._clock.now(), case)
            self.review(row[0])

    def reopened_at(self, case: str) -> float:
        row = self._db.one("SELECT reopened FROM proofs WHERE case_number = ?", case)
        return float(row[0] or 0) if row else 0

    def review(self, runbook: str) -> None:
        lost, since = self._db.one("SELECT lost, since FROM trust WHERE runbook = ?", runbook) or (False, 0)
        if not lost and (why := self._reason_to_distrust(runbook, since)):
            self._db.run("INSERT OR REPLACE INTO trust VALUES (?, 1, ?)", runbook, self._clock.now())
            advice = f"Its repairs need approval until you run `kleefleet trust {runbook}`."
            self._alerts.send("trust_lost", f"The runbook {runbook} {why}. {advice}")

    def _reason_to_distrust(self, runbook: str, since: float) -> str:
        failed: set[str] = set()
        # A crash makes many outcomes unknown at once, which says nothing of the runbook.
        for state, target in self._db.run(
            "SELECT state, probe FROM repairs WHERE runbook = ? AND started > ?"
            " AND state NOT IN ('unknown', 'ruled', 'cleared')"
            " ORDER BY started DESC LIMIT 200",
            *(runbook, since),
        ).fetchall():
            if state != "failed":
                break  # Also at one that still runs: failures end sooner than proofs, and would seem to be in a row.
            failed.add(target)
        if len(failed) >= FAILED_TARGETS:
            return f"has failed on {len(failed)} different targets in a row"
        statement = "SELECT reopened FROM proofs WHERE runbook = ? AND at > ? ORDER BY at DESC LIMIT ?"
        share = too_many_reopened([bool(row[0]) for row in self._db.run(statement, runbook, since, MOST_CASES)])
        return f"has had {share[0]} of its last {share[1]} cases reopened" if share else ""
