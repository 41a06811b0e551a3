"""How long the audit log takes to search and to verify, with a year of 100,000 approved cases."""

import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from gateway.storage.audit.log import Addition
from gateway.storage.db import Database
from gateway.storage.journal import JournalFolder
from practice.rig import Rig
from practice.server import serve
from shared.gateway.audit import AuditEntry

CASES, PEOPLE, APPROVERS, TRIES = 100_000, 5_000, 5, 11
START = datetime(2026, 1, 1, tzinfo=UTC)
SEARCHES = (
    "",
    "case=2026-000500",
    "person=user7",
    "person=approver1",
    "account=user7",
    "account=everybody",
    "account=nobody",
    "since=2026-02-01&until=2026-02-28",
    "since=2026-01-01&until=2026-12-31",
    "person=approver1&account=user7&since=2026-01-01&until=2026-06-30",
    "person=user7&account=everybody",
    "person=approver1&account=everybody",
)


def year() -> Iterator[Addition]:
    """One group is in a fifth of the cases, and each approver decides a fifth."""
    chance = random.Random(1)
    for number in range(CASES):
        at = (START + timedelta(days=365 * number / CASES)).isoformat()
        user, group = f"user{chance.randrange(PEOPLE)}", chance.choice(["everybody", *[f"g{number % 500}"] * 4])
        about = {"case": f"2026-{number:06d}", "runbook": "grant-access", "detail": f"add_member({user}, {group})"}
        for entry in (
            {"action": "ask", "person": f"{user}@example.org", "via": "desk", "accounts": (user, group)},
            {"action": "approve", "person": f"approver{chance.randrange(APPROVERS)}", "via": "link"},
            {"action": "run", "accounts": (user, group)},
            {"action": "outcome", "accounts": (user, group)},
        ):
            yield Addition(AuditEntry.model_validate(about | entry), at)


def fill(state_dir: Path) -> None:
    with closing(Database(state_dir)) as db:
        JournalFolder(db).log.extend(year())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serve() as desk, Rig(Path(folder), desk) as rig:
        fill(rig.folder / ".kleefleet")
        size = (rig.folder / ".kleefleet/gateway/gateway.sqlite").stat().st_size
        print(f"{4 * CASES:,} records, {size / 2**20:.0f} MiB")
        rig.up("redis", "gateway", "console")
        token = rig.report("operator", "add", "auditor", "--role", "viewer")["token"]
        with httpx.Client(base_url=rig.url("console"), trust_env=False, timeout=30) as browser:
            browser.post("/login", data={"token": token})
            for search in SEARCHES:
                pages = (browser.get(f"/audit?{search}").raise_for_status() for _ in range(TRIES))
                took = [page.elapsed.total_seconds() * 1000 for page in pages]
                print(f"/audit?{search}: median {statistics.median(took):.0f} ms, most {max(took):.0f} ms")
        began = time.monotonic()
        print(f"audit verify: {rig.report('audit', 'verify')['status']} in {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
