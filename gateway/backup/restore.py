"""Restoring a backup. It cannot know what was used, run or revoked after it was made, so it trusts no open consent."""

import fcntl
import os
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from gateway.backup.archive import DATABASE, LEDGER, Manifest, unpack
from gateway.people.operators import Operators
from gateway.policy.approvals import OPEN
from gateway.policy.controls import Controls
from gateway.policy.holds import Holds
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from gateway.storage.journal import JournalFolder
from shared.errors import FleetError
from shared.frozen_model import FrozenModel
from shared.gateway.audit import AuditEntry

PARTS = ("gateway", "learning")


class Doubts(FrozenModel):
    """What was open in the backup, and is now closed or left to a person."""

    operators: tuple[str, ...] = ()
    """They are suspended."""
    approvals: tuple[str, ...] = ()
    """The cases and agents whose approval is void, with its links."""
    passwords: tuple[str, ...] = ()
    """The accounts whose new password had not been shown."""
    runs: tuple[str, ...] = ()
    """The invocations that were running or waiting to. None is run again."""


class Restored(FrozenModel):
    made: str
    doubts: Doubts | None
    """None if the backup has no gateway."""
    set_aside: Path | None
    """The folder with what was there before."""
    has_report: bool
    report_entries: int | None
    """How many of the monthly report's records were put back. None if there are none, or no Redis to put them in."""


def restore(source: IO[bytes], state_dir: Path, take_ledger: Callable[[Path], int | None] | None = None) -> Restored:
    """Nothing changes until the backup has been checked and made safe.

    `take_ledger` puts the monthly report's records back, and counts them. If it fails, no folder is touched.
    """
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        for lock in (state_dir / "run.lock", state_dir / "gateway" / "lock"):
            if lock.exists():
                _hold(stack.enter_context(lock.open("a")), state_dir)
        draft = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=state_dir, prefix=".restore-")))
        manifest = unpack(source, draft)
        doubts = _make_safe(draft, manifest) if DATABASE in manifest.files else None
        has_ledger = LEDGER in manifest.files
        entries = take_ledger(draft / LEDGER) if has_ledger and take_ledger else None
        os.sync()
        set_aside = _swap(draft, state_dir)
        os.sync()
    return Restored(
        made=manifest.made, doubts=doubts, set_aside=set_aside, has_report=has_ledger, report_entries=entries
    )


def _hold(lock: IO[str], state_dir: Path) -> None:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise FleetError(f"a gateway is running on {state_dir}; stop it first. Nothing was restored") from None


def _make_safe(draft: Path, manifest: Manifest) -> Doubts:
    db = Database(draft)
    try:
        journals = JournalFolder(db)
        with db.transaction():
            doubts = _close_what_was_open(db)
            Controls(db, SteadyClock(db), Holds(db, runbooks={}, zone=None)).pause()
            journals.log.add(AuditEntry(action="restore", detail=_audit_detail(manifest, doubts)))
    finally:
        db.close()
    return doubts


def _audit_detail(manifest: Manifest, doubts: Doubts) -> str:
    return (
        f"from a backup of {manifest.made}; later records are not in this log;"
        f" operators suspended: {len(doubts.operators)}, approvals made void: {len(doubts.approvals)},"
        f" passwords never shown: {len(doubts.passwords)}, runs left in doubt: {len(doubts.runs)}"
    )


def _close_what_was_open(db: Database) -> Doubts:
    def listed(statement: str) -> tuple[str, ...]:
        return tuple(row[0] for row in db.run(statement))

    unshown = "state IN ('expected', 'kept', 'offered')"
    unfinished = "state IN ('queued', 'running') AND kind != 'check'"
    doubts = Doubts(
        operators=tuple(person.name for person in Operators(db).suspend_all()),
        approvals=listed(f"SELECT coalesce(case_number, agent) FROM approvals WHERE {OPEN}"),
        passwords=listed(f"SELECT account FROM secrets WHERE {unshown}"),
        runs=listed(f"SELECT id FROM claims WHERE {unfinished}"),
    )
    for statement in (
        f"UPDATE approvals SET status = 'expired' WHERE {OPEN}",
        "UPDATE invitations SET state = 'withdrawn' WHERE state = 'open'",
        "DELETE FROM outbox",
        f"UPDATE secrets SET state = 'expired', sealed = NULL WHERE {unshown}",
        "DELETE FROM overrides",
        f"UPDATE claims SET state = 'unresolved', delivery = NULL WHERE {unfinished}",
        "UPDATE alert_repairs SET state = 'done'",
        "DELETE FROM tools",  # Their process ids are another time's, or another machine's.
    ):
        db.run(statement)
    return doubts


def _swap(draft: Path, state_dir: Path) -> Path | None:
    aside = None
    for part in (each for each in PARTS if (draft / each).is_dir()):
        if (state_dir / part).exists():
            stamp = f"before-restore-{datetime.now(UTC):%Y%m%d-%H%M%S}-"
            aside = aside or Path(tempfile.mkdtemp(dir=state_dir, prefix=stamp))
            (state_dir / part).rename(aside / part)
        (draft / part).rename(state_dir / part)
    return aside
