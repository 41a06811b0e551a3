"""The report's ledger through `kleefleet backup` and `restore`, with real Redis servers."""

import io
import json
from itertools import count
from pathlib import Path

import pytest
from typer.testing import CliRunner

from console.cli.main import app
from console.local.own_redis import own_redis
from shared.runtime.listener import free_port
from shared.settings import Settings, load_settings
from shared.store.connection import connect
from shared.store.report import copies
from shared.store.report.entries import Asking, Closing, Handling, Reading, Reopening, Resolution
from shared.store.report.ledger import BATCH, Ledger


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch, need):
    need("redis-server")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KLEEFLEET_DESK_URL", "http://127.0.0.1:9")  # Neither command calls it.
    monkeypatch.setattr("shared.runtime.telemetry.configure_logs", lambda *_, **__: None)


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    with own_redis(Settings(state_dir=tmp_path / "elsewhere")) as settings:
        monkeypatch.setenv("KLEEFLEET_REDIS_URL", settings.redis.url.get_secret_value())
        yield Ledger(connect(settings))


def cli(*words):
    return CliRunner().invoke(app, words)


def fill(ledger):
    ledger.handled.add([Handling(name="1", at=10, ending="escalated", subject="Ratón\u2028roto\n", usd=0.25)])
    ledger.resolved.add([Resolution(name="2", at=20, runbook="impresora")])
    ledger.reopened.add([Reopening(name="2", at=30)])
    ledger.closed.add([Closing(name="3", at=40, seconds=60, group=2)])
    ledger.asked.add([Asking(name="a", at=50, outcome="denied", seconds=5)])
    ledger.note_reading("closed", Reading(complete_at=60, through=40))


def contents(ledger):
    return [book.between(0, 1e12) for book in ledger.books], ledger.readings()


def lose(ledger):
    connect(load_settings()).flushdb()
    assert ledger.began() is None


def test_a_restore_brings_back_every_record_and_a_second_one_changes_nothing(ledger):
    fill(ledger)
    before = contents(ledger)

    assert "5 records of the monthly report" in " ".join(cli("backup", "saved.tar.gz").stdout.split())
    lose(ledger)

    for _ in range(2):
        assert json.loads(cli("restore", "saved.tar.gz", "--json").stdout)["report_entries"] == 5
        assert contents(ledger) == before


def test_a_restore_keeps_what_came_later_and_each_case_in_its_first_month(ledger):
    fill(ledger)
    cli("backup", "saved.tar.gz")
    lose(ledger)
    ledger.handled.add([Handling(name="1", at=10, ending="resolved")])
    ledger.closed.add([Closing(name="3", at=900), Closing(name="4", at=901)])

    assert cli("restore", "saved.tar.gz").exit_code == 0

    assert ledger.handled.find(["1"])["1"].ending == "resolved"
    assert [[each.name for each in ledger.closed.between(*span)] for span in ((0, 100), (100, 1000))] == [["3"], ["4"]]


def test_a_copy_has_every_record_although_the_fleet_writes_between_its_batches(ledger):
    names, later = {str(number) for number in range(2 * BATCH + 1)}, count()
    ledger.closed.add(Closing(name=name, at=1) for name in names)

    class Interrupted(io.StringIO):
        def write(self, line):
            if (number := next(later)) % BATCH == 1:
                ledger.closed.add(Closing(name=f"later-{number}-{each}", at=2) for each in range(BATCH // 2))
                ledger.note_reading("closed", Reading(complete_at=2))
            return super().write(line)

    copies.write_copy(ledger, copy := Interrupted())
    lose(ledger)
    copies.merge_copy(ledger, io.StringIO(copy.getvalue()))

    assert {each.name for each in ledger.closed.between(1, 2)} == names
    assert ledger.reading("closed").complete_at is None  # It does not claim what it may have missed.


def test_the_redis_of_a_stopped_run_is_saved_and_is_restored_on_another_machine(monkeypatch):
    with own_redis(load_settings()) as settings:
        fill(ledger := Ledger(connect(settings)))
        before = contents(ledger)

    assert cli("backup", "saved.tar.gz").exit_code == 0
    monkeypatch.setenv("KLEEFLEET_STATE_DIR", "another")
    assert cli("restore", "saved.tar.gz").exit_code == 0

    with own_redis(load_settings()) as settings:
        assert contents(Ledger(connect(settings))) == before


def test_without_redis_each_command_says_what_it_did_not_do(ledger, monkeypatch):
    fill(ledger)
    (learned := Path(".kleefleet/learning/learned.npz")).parent.mkdir(parents=True)
    learned.write_text("first")
    cli("backup", "whole.tar.gz")
    learned.write_text("second")

    monkeypatch.setenv("KLEEFLEET_REDIS_URL", f"redis://127.0.0.1:{free_port()}")
    assert "lacks the monthly report's records" in str(cli("backup", "part.tar.gz").exception)
    assert "cannot be used" in str(cli("restore", "whole.tar.gz").exception)
    assert (Path("part.tar.gz").is_file(), learned.read_text()) == (True, "second")

    monkeypatch.delenv("KLEEFLEET_REDIS_URL")
    monkeypatch.delenv("KLEEFLEET_DESK_URL")
    for words in (("backup", "gateway.tar.gz"), ("restore", "whole.tar.gz")):
        assert "where the scheduler runs" in " ".join(cli(*words).stdout.split())
