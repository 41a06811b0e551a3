"""What a gateway that was killed left behind, and what has been kept long enough."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from gateway.policy.approvals import OPEN
from gateway.policy.controls import OVERRIDE_SECONDS
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from gateway.storage.idempotency import IdempotencyRecord, IdempotencyRecords
from gateway.storage.journal import JournalFolder
from shared.errors import SetupError

PRUNE_BATCH = 500


def recover(db: Database, records: IdempotencyRecords, clock: SteadyClock) -> list[IdempotencyRecord]:
    """Settles what the last gateway left, before this one serves. Gives the records that are newly unresolved."""
    stranded = []
    with db.transaction():
        _age_consents(db, clock)
        # Dated now, so that an override that was given while the fix still ran does not count as a ruling on it.
        db.run("UPDATE repairs SET state = 'unknown', ended = ? WHERE state = 'started'", clock.now())
        for record in records.in_state("running"):
            # A fix is in the ledger before it starts, so a repair that is not there as unknown left nothing in doubt.
            in_doubt = db.one("SELECT 1 FROM repairs WHERE invocation = ? AND state = 'unknown'", record.id)
            if record.kind == "agent" or in_doubt:
                records.leave_unresolved(record.id)
                stranded.append(record)
            else:
                records.give_back(record.id)
        db.run("DELETE FROM claims WHERE state != 'settled' AND state = 'queued' AND delivery IS NULL")
    return stranded


def _age_consents(db: Database, clock: SteadyClock) -> None:
    """Downtime that cannot be confirmed counts against consent alone: asking again is safe, and a late fix is not."""
    now = clock.now()
    if seconds := clock.downtime_in_doubt:
        # No earlier than now, or a fast date would also have the approval pruned.
        statement = f"UPDATE approvals SET expires = max(expires - ?, ?) WHERE {OPEN} AND expires > ?"
        db.run(statement, seconds, now, now)
        db.run("DELETE FROM overrides WHERE granted <= ?", now + seconds - OVERRIDE_SECONDS)
    clock.save()


def open_records(state_dir: Path) -> JournalFolder:
    """Opens the folder for a command on the gateway's machine. If none is running, it is recovered first."""
    if not (state_dir / "gateway").is_dir():
        raise SetupError(f"state_dir: no gateway has run on {state_dir}; run this where the gateway does")
    journals = JournalFolder(Database(state_dir))
    if journals.db.take_ownership():
        recover(journals.db, IdempotencyRecords(journals), SteadyClock(journals.db))
    return journals


async def prune(db: Database, clock: SteadyClock, folder: Path, days: float) -> None:
    """Removes old records in small steps, so that requests are served meanwhile. Unresolved or reconciled ones stay."""
    cutoff = clock.now() - days * 86_400
    for table, old in (
        ("claims", "created < ? AND state = 'settled'"),
        ("repairs", "ended < ? AND state != 'unknown' AND NOT unrecorded"),
        ("approvals", "expires < ?"),
        ("proofs", "at < ?"),
        ("overrides", "granted < ?"),
        ("cases", "seen < ?"),
        ("incidents", "changed < ?"),
        ("alert_repairs", "received < ? AND state = 'done'"),
        ("issued_passwords", "at < ?"),
        ("unclear", "at < ?"),
        ("picked_people", "at < ? AND case_number NOT IN (SELECT case_number FROM scheduled)"),
    ):
        statement = f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE {old} LIMIT {PRUNE_BATCH})"
        while db.run(statement, cutoff).rowcount:
            await asyncio.sleep(0.01)
    db.run("DELETE FROM incident_reports WHERE incident NOT IN (SELECT id FROM incidents)")
    db.run("DELETE FROM asked_plans WHERE approval NOT IN (SELECT id FROM approvals)")
    # A file's own date never suffices. The records are read last, so that they include a run that began meanwhile.
    old_files = await asyncio.to_thread(_files_before, folder, clock.earliest_date(cutoff))
    in_use = {row[0] for row in db.run("SELECT journal FROM claims WHERE journal IS NOT NULL")}
    for start in range(0, len(old_files), PRUNE_BATCH):
        unused = [path for path in old_files[start : start + PRUNE_BATCH] if _journal_of(path) not in in_use]
        await asyncio.to_thread(_remove, [path for path in unused if not _is_cited(db, path)])


def _is_cited(db: Database, path: Path) -> bool:
    """Tickets name the journals that the audit log does, so those last as long as their records."""
    return db.one("SELECT 1 FROM audit WHERE journal = ?", _journal_of(path)) is not None


def _journal_of(path: Path) -> str:
    """A tool's kept output is named after its journal."""
    return "".join(path.name.partition(".jsonl")[:2])


def _files_before(folder: Path, date: float) -> list[Path]:
    found = []
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.stat().st_mtime < date:
                    found.append(Path(entry))
    return found


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
