import asyncio
import random
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from gateway.audit_upkeep import check_records, keep_audit_log
from gateway.storage.audit.log import seconds_of
from gateway.storage.audit.search import search
from gateway.storage.clock import SteadyClock
from gateway.storage.db import Database
from gateway.storage.journal import Journal, JournalFolder
from shared.gateway.audit import AuditEntry, AuditQuery

RELEASED = Path(__file__).parents[2] / "integration/upgrade/512afcf/state"
STORY = [
    ("2020-01-01", {"action": "ask", "person": "Luis.Vega@example.org", "case": "A", "accounts": ("luis",)}),
    ("2020-01-02", {"action": "ask", "person": "eva", "case": "B", "accounts": ("eva",)}),
    ("2020-01-03", {"action": "approve", "person": "marta", "case": "A"}),
    ("2020-01-04", {"action": "pause", "person": "marta"}),
]


@pytest.fixture
def journals(tmp_path):
    journals = JournalFolder(Database(tmp_path))
    for day, entry in STORY:
        journals.log.add(AuditEntry(**entry), at=f"{day}T12:00:00.000Z")
    yield journals
    journals.db.close()


def numbers(journals, **conditions):
    return [each.number for each in search(journals.db, AuditQuery(**conditions))]


def checked(journals):
    return check_records(journals, journals.public_key)


def test_each_condition_narrows_the_search(journals):
    days = {"since": seconds_of("2020-01-02T00:00Z"), "until": seconds_of("2020-01-04T00:00Z")}

    assert numbers(journals, case="A") == [3, 1]
    assert numbers(journals, person="luis.vega") == [1]
    assert numbers(journals, account="LUIS") == [3, 1]
    assert numbers(journals, account="luis", limit=1) == [3]  # It fills the page, so it is searched as a common one.
    assert numbers(journals, account="eva", limit=1) == [2]
    assert numbers(journals, person="marta", account="luis") == numbers(journals, person="marta", case="A") == [3]
    assert numbers(journals, **days) == [3, 2]
    assert numbers(journals, person="marta", **days) == [3]
    assert numbers(journals, before=4, limit=2) == [3, 2]
    assert numbers(journals, since=time.time()) == numbers(journals, person="%") == []


def test_a_period_finds_its_records_however_the_clock_has_jumped(journals):
    chance, start = random.Random(1), seconds_of("2021-01-01T00:00Z")
    times = {number: start + chance.randrange(30 * 24) * 3600 for number in range(len(STORY) + 1, 90)}
    for at in times.values():
        journals.log.add(AuditEntry(action="pause"), at=datetime.fromtimestamp(at, UTC).isoformat())

    for _ in range(100):
        since, until = sorted(start + chance.randrange(32 * 24) * 3600 for _ in range(2))
        within = [number for number, at in reversed(times.items()) if since <= at < until]
        assert numbers(journals, since=since, until=until) == within


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("UPDATE audit SET payload = CAST(replace(payload, 'marta', 'pedro') AS BLOB)", "record 3 is not signed"),
        ("UPDATE audit SET signature = zeroblob(64) WHERE number = 2", "record 2 is not signed"),
        ("UPDATE audit SET signature = 'text' WHERE number = 4", "record 4 is not signed"),
        ("UPDATE audit SET payload = CAST(replace(payload, 'pause', 'trust') AS BLOB)", "record 4 is not signed"),
        ("UPDATE audit SET payload = CAST(replace(payload, '2020-01-02', 'soon') AS BLOB)", "record 2 is not signed"),
        ("DELETE FROM audit WHERE number = 1", "record 2 does not follow"),
        ("DELETE FROM audit WHERE number = 3", "record 4 does not follow"),
        ("DELETE FROM audit WHERE number = 4", "the log ends at record 3"),
        ("DELETE FROM facts WHERE name = 'audit_end'", "was signed as ending at record 0"),
        ("UPDATE facts SET value = json_set(value, '$.number', 3) WHERE name = 'audit_end'", "end is not signed"),
        ("UPDATE audit SET case_number = 'C' WHERE number = 3", "record 3 is filed under other names"),
        ("DELETE FROM audit_names WHERE name = 'eva'", "record 2 is filed under other names"),
    ],
)
def test_any_edit_of_the_log_is_found(journals, statement, problem):
    assert checked(journals).status == "complete"

    journals.db.run(statement)

    assert checked(journals).status == "invalid"
    assert problem in checked(journals).problems[0]


def test_a_cited_journal_that_is_altered_or_gone_is_found(journals):
    journal = Journal(journals, "agent")
    journal.write("RepairRequested", case="C", runbook="printer", params={"service": "IMP-1"}, probe_only=False)

    journal.path.write_bytes(journal.path.read_bytes().replace(b"IMP-1", b"IMP-2"))
    assert checked(journals).status == "invalid"
    journal.path.unlink()
    assert checked(journals).status == "incomplete"


def test_records_are_kept_until_a_retention_is_set_and_what_is_left_still_verifies(journals):
    journals.log.add(AuditEntry(action="resume", person="marta"))
    clock = SteadyClock(journals.db)

    asyncio.run(keep_audit_log(journals, clock, None))
    assert numbers(journals) == [5, 4, 3, 2, 1]
    asyncio.run(keep_audit_log(journals, clock, 365))

    assert [each.action for each in search(journals.db, AuditQuery())] == ["prune", "resume"]
    assert checked(journals).status == "complete"


def test_the_runs_of_the_first_release_are_added_to_the_log(tmp_path):
    shutil.copytree(RELEASED, tmp_path / "state")
    journals = JournalFolder(Database(tmp_path / "state"))

    asyncio.run(keep_audit_log(journals, SteadyClock(journals.db), None))

    runs = [each for each in search(journals.db, AuditQuery()) if each.action == "run" and each.case]
    assert sorted(each.case for each in runs) == sorted(
        row[0] for row in journals.db.run("SELECT case_number FROM repairs")
    )
    assert runs and checked(journals).status == "complete"
    journals.db.close()
