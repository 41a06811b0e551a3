import asyncio
import json
import os
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import pytest

from gateway.audit_upkeep import keep_audit_log
from gateway.errors import StorageDownError
from gateway.invocations.lifecycle import Invocations
from gateway.recovery import prune
from gateway.storage import clock, syncs
from gateway.storage.db import Database
from gateway.storage.journal import JournalFolder
from gateway.storage.verification import verify
from practice.model import call
from shared.errors import SetupError, UnavailableError
from shared.gateway.schemas import Clearance
from tests.integration.gateway.rig import RESTART

JOURNALS = Path(".kleefleet/gateway/journals")


def test_a_journal_verifies_offline_and_every_kind_of_tampering_shows(rig, cli):
    rig.start().service("IMP-1")
    audit, other = rig.repair("1").audit, rig.repair("2").audit
    rig.stop()
    lines = Path(audit.path).read_bytes().splitlines(keepends=True)

    def code(lines, *more, key=audit.public_key):
        Path("copy.jsonl").write_bytes(b"".join(lines))
        return cli("audit", "verify", "copy.jsonl", "--public-key", key, *more).exit_code

    assert code(lines, "--run-id", audit.run_id) == 0
    assert code([line.replace(b"IMP-1", b"IMP-2") for line in lines]) == 1
    assert code(lines[:2] + lines[3:]) == code(lines[1:]) == code([lines[1], lines[0], *lines[2:]]) == 1
    assert code([*lines, Path(other.path).read_bytes()]) == code(lines, "--run-id", other.run_id) == 1
    assert code(lines, key="11" * 32) == 1
    assert code(lines[:-1]) == code([*lines, b'{"pay']) == code([]) == 2
    assert Path(audit.path).stat().st_mode & 0o777 == 0o600


def test_an_unsafe_journal_folder_gives_503_before_any_model_call(rig, model):
    rig.start()
    key = uuid4()
    JOURNALS.chmod(0o777)

    reply = rig.post(key=key)

    assert (reply.status_code, reply.headers["Idempotency-Key"], model.requests) == (503, str(key), [])
    assert rig.http.get(f"{rig.url}/readyz").status_code == 503
    JOURNALS.chmod(0o700)
    assert rig.post(key=key).status_code == 200


def test_no_effect_follows_once_the_journal_cannot_be_written(rig, model, alerts):
    def lose_the_journal(_request):
        next(JOURNALS.iterdir()).unlink()
        return call("restart", {"name": "IMP-1"})

    model.script.append(lose_the_journal)

    assert (rig.start().post().json()["status"], rig.restarts("IMP-1")) == ("unresolved", [])


def test_a_fix_whose_record_cannot_be_synced_is_not_run_and_not_held_against_its_target(rig, monkeypatch):
    real, failures, is_awaited = syncs.fsync, [], threading.Event()

    def fail_before_the_first_fix(path):
        if not failures and path.suffix == ".jsonl" and '"changes":true' in path.read_text():
            failures.append(rig.restarts("IMP-1"))
            is_awaited.wait(60)
            raise StorageDownError("no room")
        real(path)

    monkeypatch.setattr(syncs, "fsync", fail_before_the_first_fix)
    rig.start().service("IMP-1")
    key, request = uuid4(), rig.request("1")

    rig.client.start(key, Clearance(ticket=rig.ticket(key, request), seconds=60))
    # The sync fails only once a caller waits, since one that asked after the failure would never see it.
    pending = Invocations.pending
    monkeypatch.setattr(Invocations, "pending", lambda *args: is_awaited.set() or pending(*args))

    with pytest.raises(UnavailableError, match="unavailable"):
        rig.ask(key, request, wait=60)

    assert (failures, rig.finish(key, request).outcome, len(rig.restarts("IMP-1"))) == ([[]], "proved", 1)


def test_an_edited_result_is_not_replayed(rig, model):
    key = uuid4()
    rig.start().post(key=key)
    with closing(sqlite3.connect(".kleefleet/gateway/gateway.sqlite", isolation_level=None)) as db:
        db.execute("UPDATE claims SET result = ?", [json.dumps({"status": "completed"}).encode()])

    assert rig.post(key=key).status_code == 503


def test_a_lost_signing_key_or_a_newer_store_stops_start_up(rig):
    rig.start().repair("1")
    rig.stop()
    Path(".kleefleet/gateway/audit-signing.key").unlink()
    with pytest.raises(SetupError, match="restore it"):
        rig.start()

    os.environ["KLEEFLEET_STATE_DIR"] = "newer"
    Database(Path("newer")).run("PRAGMA user_version = 99")
    with pytest.raises(SetupError, match="newer kleefleet"):
        rig.start()


def test_retention_removes_settled_runs_with_their_evidence_and_keeps_unresolved_ones(rig, alerts, monkeypatch):
    rig.tool("status", 'cat "site/$1"', about="[tool.evidence]\ncapture = true")
    rig.tool("restart", RESTART, about="timeout_seconds = 0.2")
    rig.start().service("IMP-1", "stopped", "hold")
    unknown, _ = rig.repair("1"), rig.repair("2", "IMP-2")
    rig.stop()
    assert len(list(JOURNALS.iterdir())) == 4

    with closing(Database(Path(".kleefleet"))) as records, monkeypatch.context() as later:
        records_time = clock.SteadyClock(records)
        asyncio.run(prune(records, records_time, JOURNALS, 90))
        assert records.one("SELECT count(*) FROM claims")[0] == 2
        date, steady = time.time() + 91 * 86_400, clock.steady_seconds() + 91 * 86_400
        later.setattr(time, "time", lambda: date)
        later.setattr(clock, "steady_seconds", lambda: steady)
        asyncio.run(prune(records, records_time, JOURNALS, 90))
        assert records.one("SELECT count(*) FROM claims")[0] == 1
        assert len(list(JOURNALS.iterdir())) == 4  # The audit log still cites both.
        asyncio.run(keep_audit_log(JournalFolder(records), records_time, 90))
        asyncio.run(prune(records, records_time, JOURNALS, 90))

    assert [path.read_text() for path in JOURNALS.glob("*.out")] == ["stopped"]
    assert verify(Path(unknown.audit.path), unknown.audit.public_key).status == "incomplete"
    assert rig.start().repair("3").outcome == "unknown"
