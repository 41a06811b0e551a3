import asyncio
import threading

from gateway.errors import StorageDownError
from gateway.storage import syncs


def sync_together(*requests, cancel=None):
    async def ask():
        group = syncs.GroupSync()
        tasks = [asyncio.create_task(group.sync(*paths)) for paths in requests]
        await asyncio.sleep(0)
        if cancel is not None:
            tasks[cancel].cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    return asyncio.run(ask())


def test_runs_that_ask_together_have_each_file_synced_once(monkeypatch):
    synced = []
    monkeypatch.setattr(syncs, "fsync", synced.append)

    assert sync_together(["a", "log"], ["b", "log"]) == [None, None]
    assert sorted(synced) == ["a", "b", "log"]


def test_files_do_not_wait_for_each_other_on_a_slow_disk(monkeypatch):
    all_at_once = threading.Barrier(3)
    monkeypatch.setattr(syncs, "fsync", lambda _path: all_at_once.wait(60))

    assert sync_together(["a", "log"], ["b", "log"]) == [None, None]


def test_a_run_that_lost_its_journal_or_was_cancelled_stops_no_other(tmp_path):
    cancelled, lost, whole = sync_together([tmp_path], [tmp_path / "gone", tmp_path], [tmp_path], cancel=0)

    assert (type(cancelled), type(lost), whole) == (asyncio.CancelledError, StorageDownError, None)
