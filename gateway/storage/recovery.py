"""What a gateway that was killed left behind, and what has been kept long enough."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from gateway.policy.approvals import OPEN
from gateway.policy.controls import OVERRIDE_SECONDS
from gateway.storage.clock import Clock
from gateway.storage.db import Store
from gateway.storage.idempotency import Claim, Claims
from gateway.storage.journal import Archive
from shared.errors import SetupError

PRUNE_BATCH = 500


def recover(store: Store, claims: Claims, clock: Clock) -> list[Claim]:
    """Run by the folder's owner before it serves. Gives the claims that are newly unresolved."""
    stranded = []
    with store.transaction():
        _age_consents(store, clock)
        # Dated now, so that an override that was given while the fix still ran does not count as a ruling on it.
        store.run("UPDATE repairs SET state = 'unknown', ended = ? WHERE state = 'started'", clock.now())
        for claim in claims.in_state("running"):
            # A fix is in the ledger before it starts, so a repair that is not there as unknown left nothing in doubt.
            in_doubt = store.one("SELECT 1 FROM repairs WHERE invocation = ? AND state = 'unknown'", claim.id)
            if claim.kind == "agent" or in_doubt:
                claims.leave_unresolved(claim.id)
                stranded.append(claim)
            else:
                claims.give_back(claim.id)
        store.run("DELETE FROM claims WHERE state != 'settled' AND state = 'queued' AND delivery IS NULL")
    return stranded


def _age_consents(store: Store, clock: Clock) -> None:
    """Downtime that cannot be confirmed counts against consent alone: asking again is safe, and a late fix is not."""
    now = clock.now()
    if seconds := clock.downtime_in_doubt:
        # No earlier than now, or a fast date would also have the approval pruned.
        statement = f"UPDATE approvals SET expires = max(expires - ?, ?) WHERE {OPEN} AND expires > ?"
        store.run(statement, seconds, now, now)
        store.run("DELETE FROM overrides WHERE granted <= ?", now + seconds - OVERRIDE_SECONDS)
    clock.save()


def open_records(state_dir: Path) -> Archive:
    """For a command on the gateway's machine. With no gateway running, what the last one left is settled first."""
    if not (state_dir / "gateway").is_dir():
        raise SetupError(f"state_dir: no gateway has run on {state_dir}; run this where the gateway does")
    archive = Archive(Store(state_dir))
    if archive.store.take_ownership():
        recover(archive.store, Claims(archive), Clock(archive.store))
    return archive


async def prune(store: Store, clock: Clock, journals: Path, days: float) -> None:
    """In small steps, so that requests are served meanwhile. Whatever is unresolved or reconciled stays for good."""
    cutoff = clock.now() - days * 86_400
    for table, old in (
        ("claims", "created < ? AND state = 'settled'"),
        ("repairs", "ended < ? AND state != 'unknown' AND NOT unrecorded"),
        ("approvals", "expires < ?"),
        ("proofs", "at < ?"),
        ("overrides", "granted < ?"),
        ("cases", "seen < ?"),
    ):
        statement = f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE {old} LIMIT {PRUNE_BATCH})"
        while store.run(statement, cutoff).rowcount:
            await asyncio.sleep(0.01)
    # A file's own date never suffices. The claims are read last, so that they include a run that began meanwhile.
    old_files = await asyncio.to_thread(_files_before, journals, clock.earliest_date(cutoff))
    claimed = {row[0] for row in store.run("SELECT journal FROM claims WHERE journal IS NOT NULL")}
    await asyncio.to_thread(_remove, [path for path in old_files if _journal_of(path) not in claimed])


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
