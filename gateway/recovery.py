"""What a gateway that was killed left behind, and what has been kept long enough."""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path

from gateway.claims import Claim, Claims
from gateway.clock import Clock
from gateway.journal import Archive
from gateway.store import Store
from shared.errors import FixSetupError

PRUNE_BATCH = 500


def recover(store: Store, claims: Claims, clock: Clock) -> list[Claim]:
    """Run by the folder's owner before it serves. Gives the claims that are newly unresolved."""
    stranded = []
    with store.transaction():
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


def open_records(state_dir: Path) -> Archive:
    """For a command on the gateway's machine. With no gateway running, what the last one left is settled first."""
    if not (state_dir / "gateway").is_dir():
        raise FixSetupError(f"state_dir: no gateway has run on {state_dir}; run this where the gateway does")
    archive = Archive(Store(state_dir))
    if archive.store.take_ownership():
        recover(archive.store, Claims(archive), Clock(archive.store))
    return archive


async def prune(store: Store, journals: Path, days: float) -> None:
    """In small steps, so that requests are served meanwhile. Whatever is unresolved or reconciled stays for good."""
    cutoff = time.time() - days * 86_400
    for table, old in (
        ("claims", "created < ? AND state = 'settled'"),
        ("repairs", "ended < ? AND state != 'unknown'"),
        ("approvals", "expires < ?"),
        ("proofs", "at < ?"),
        ("overrides", "granted < ?"),
    ):
        statement = f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE {old} LIMIT {PRUNE_BATCH})"
        while store.run(statement, cutoff).rowcount:
            await asyncio.sleep(0.01)
    kept = {row[0] for row in store.run("SELECT journal FROM claims WHERE state != 'settled' AND journal IS NOT NULL")}
    await asyncio.to_thread(_remove_older, journals, cutoff, kept)


def _remove_older(folder: Path, cutoff: float, kept: set[str]) -> None:
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.stat().st_mtime < cutoff and "".join(entry.name.partition(".jsonl")[:2]) not in kept:
                    Path(entry).unlink()
