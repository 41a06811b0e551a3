import io
import os
import sqlite3
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from gateway.audit_upkeep import check_records
from gateway.backup.archive import write_backup
from gateway.backup.restore import restore
from gateway.recovery import open_records
from shared.errors import FleetError
from shared.gateway.audit import AuditQuery
from shared.gateway.client import TokenRefusedError
from shared.gateway.operator_client import OperatorGateway
from shared.gateway.people import NewOperator
from shared.settings import load_settings

STATE = Path(".kleefleet")


def backed_up():
    write_backup(STATE, saved := io.BytesIO())
    return saved.getvalue()


def admin():
    return OperatorGateway(load_settings())


def test_a_restore_runs_no_fix_again_and_revives_no_approval_or_operator(rig):
    for name in ("IMP-1", "IMP-2", "DB-1"):
        rig.service(name)
    rig.service("IMP-2", "stopped", "broken")
    rig.write(".kleefleet/learning/learned.npz", "what was learned")
    rig.start()
    token = admin().add_operator(NewOperator(name="rita", role="approver"))
    assert rig.repair("1").is_proof
    approval = rig.repair("2", "DB-1", "database").approval
    rig.client.approve(approval)
    key, request = rig.open("3", "IMP-2")
    rig.ticket(key, request)

    saved = backed_up()
    assert rig.repair("2", "DB-1", "database").is_proof
    assert rig.finish(key, request).outcome == "failed"
    admin().remove_operator("rita")
    with pytest.raises(FleetError, match="stop it first"):
        restore(io.BytesIO(saved), STATE)
    rig.stop()
    rig.service("DB-1")
    done = restore(io.BytesIO(saved), STATE)
    rig.start()

    assert (done.doubts.operators, done.doubts.approvals, done.doubts.runs) == (("rita",), ("2",), (str(key),))
    assert (done.set_aside / "gateway/gateway.sqlite").is_file()
    assert Path(".kleefleet/learning/learned.npz").read_text() == "what was learned"
    assert rig.client.state().paused
    rig.client.resume()
    assert rig.repair("2", "DB-1", "database").outcome == "needs_approval"
    assert rig.finish(key, request).outcome == "unknown"
    assert [len(rig.restarts(name)) for name in ("IMP-1", "IMP-2", "DB-1")] == [1, 1, 1]
    with pytest.raises(TokenRefusedError):
        admin().acting_with(token).me()
    admin().confirm_operator("rita")
    assert admin().acting_with(token).me().name == "rita"
    assert "restore" in [each.action for each in admin().audit(AuditQuery())]
    with closing((journals := open_records(STATE)).db):
        assert check_records(journals, journals.public_key).status == "complete"


def test_backups_made_while_repairs_run_each_verify_and_hold_up_none(rig):
    names = [f"IMP-{number}" for number in range(12)]
    for name in names:
        rig.service(name)
    rig.start()
    backups = []

    with ThreadPoolExecutor(3) as pool:
        repairs = [pool.submit(rig.repair, name, name) for name in names]
        for repair in repairs[::2]:
            repair.result()
            backups.append(backed_up())

    assert all(repair.result().is_proof for repair in repairs)
    for number, saved in enumerate(backups):
        restore(io.BytesIO(saved), folder := Path(f"restored-{number}"))
        with closing((journals := open_records(folder)).db):
            assert check_records(journals, journals.public_key).status == "complete"
            assert journals.db.one("SELECT 1 FROM repairs")


def test_a_backup_holds_no_token_and_no_key_of_a_new_password(rig):
    rig.start()
    rig.write(".kleefleet/gateway/secrets/abc", "key")
    rig.write(".kleefleet/operator.token", "token")

    with tarfile.open(fileobj=io.BytesIO(backed_up())) as archive:
        assert archive.getnames() == ["gateway/gateway.sqlite", "gateway/audit-signing.key", "manifest.json"]


def repacked(saved, name, content):
    with (
        tarfile.open(fileobj=io.BytesIO(saved)) as old,
        tarfile.open(fileobj=(new := io.BytesIO()), mode="w:gz") as out,
    ):
        files = {each.name: old.extractfile(each).read() for each in old} | {name: content}
        for each, data in files.items():
            (member := tarfile.TarInfo(each)).size = len(data)
            out.addfile(member, io.BytesIO(data))
    return new.getvalue()


def test_a_damaged_or_foreign_file_changes_nothing(rig):
    rig.start().stop()
    saved, before = backed_up(), sorted(STATE.rglob("*"))

    for bad, cause in (
        (b"", "not a whole"),
        (saved[: len(saved) // 2], "not a whole"),
        (repacked(saved, "gateway/audit-signing.key", os.urandom(32)), "audit-signing.key is not as it was written"),
        (repacked(saved, "learning/../../stray", b""), "not a kleefleet backup"),
        (repacked(saved, "manifest.json", b'{"format": 2}'), "newer kleefleet"),
    ):
        with pytest.raises(FleetError, match=cause):
            restore(io.BytesIO(bad), STATE)

    assert sorted(STATE.rglob("*")) == before
    with closing(sqlite3.connect(STATE / "gateway/gateway.sqlite")) as db:
        assert not db.execute("SELECT * FROM pause").fetchall()
