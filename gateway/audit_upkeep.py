"""Looking after the audit log: filling it from older journals, its retention, and checking it with its journals."""

import asyncio

from gateway.storage.audit.checking import LogCheck, check_log
from gateway.storage.audit.events import JournalReader
from gateway.storage.clock import SteadyClock
from gateway.storage.journal import JournalFolder
from gateway.storage.verification import read_public_key, verify

IMPORTED = "audit_imported"


async def keep_audit_log(journals: JournalFolder, clock: SteadyClock, days: float | None) -> None:
    """Call it before old journals are pruned, since those that the log cites are kept."""
    if not journals.db.fact(IMPORTED):
        await _import_journals(journals)
        journals.db.set_fact(IMPORTED, 1)
    if days:
        await journals.log.prune(clock.earliest_date(clock.now() - days * 86_400))


async def _import_journals(journals: JournalFolder) -> None:
    """Add the runs from before there was a log. What is there already is not added again."""
    earlier = "SELECT journal FROM claims WHERE kind != 'check' AND journal IS NOT NULL ORDER BY created"
    for (name,) in journals.db.run(earlier).fetchall():
        path, reader = journals.folder / name, JournalReader(name)
        if not path.is_file():
            continue
        for entry in (await asyncio.to_thread(verify, path, journals.public_key)).entries:
            ((event, facts),) = entry["event"].items()
            for found in reader.read(event, facts):
                journals.log.add(found.entry, once=found.once, at=entry["timestamp"])


def check_records(journals: JournalFolder, public_key: str) -> LogCheck:
    """Check the whole log, and every journal that it cites."""
    found, cited = check_log(journals.db, read_public_key(public_key))
    gone = [name for name in sorted(cited) if not (journals.folder / name).is_file()]
    altered = [
        f"journal {name}: {checked.problems[0]}"
        for name in sorted(cited.difference(gone))
        if (checked := verify(journals.folder / name, public_key, name.split(".")[1])).status == "invalid"
    ]
    status = "invalid" if altered or found.problems else "incomplete" if gone else "complete"
    problems = [*found.problems, *altered, *(f"journal {name} is missing" for name in gone)]
    return found.model_copy(update={"status": status, "problems": problems})
