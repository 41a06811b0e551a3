"""Every save of a run that the first release made, at every stage, opens whole as format 2."""

import gzip
import hashlib
import json
from pathlib import Path

import pytest

from shared.markers import MARK
from shared.run.record import CaseState, Run
from shared.run.writes import digest
from shared.store import records
from tests.unit.workers.examples import result
from tests.unit.workers.examples import run as new_run

STORED = Path(__file__).parents[3] / "integration/upgrade/512afcf/runs.jsonl.gz"


@pytest.fixture(scope="module")
def pairs():
    lines = gzip.decompress(STORED.read_bytes()).splitlines()
    return [(json.loads(line), records.parse(Run, line)) for line in lines]


def as_stored(writes):
    return [{"operation": each.operation, "fields": each.fields} for each in writes]


def test_each_keeps_its_facts(pairs):
    for old, run in pairs:
        shown = run.model_dump(mode="json")
        assert (shown["verdict"] or {}).pop("asks_more", "") == ""
        for name in ("id", "stage", "ending", "reason", "group", "engine", "verdict", "usage", "requests", "events"):
            assert shown[name] == old[name]
        assert (as_stored(run.plan), as_stored(run.written)) == (old["plan"], old["written"])
        assert (run.claimed, run.lease.is_released) == (old["claimed"] and not old["released"], old["released"])
        assert records.parse(Run, records.write(run)) == run


def test_a_pending_write_keeps_its_very_body(pairs):
    waiting = [(old["pending"], run.outbox.pending) for old, run in pairs if old["pending"]]

    assert len(waiting) > 10
    for old, pending in waiting:
        assert (pending.operation, json.dumps(pending.body)) == (old["write"]["operation"], json.dumps(old["body"]))


def test_a_note_keeps_its_digest_so_that_it_is_not_written_twice(pairs):
    for old, run in pairs:
        texts = [json.dumps(each, separators=(",", ":"), ensure_ascii=False) for each in old["plan"]]
        expected = [hashlib.sha256(MARK.sub("", text).encode()).hexdigest()[:12] for text in texts]

        assert [digest(write) for write in run.plan] == expected


def test_the_reason_for_a_hand_over_keeps_its_stored_name():
    stored = records.write(CaseState(entry=new_run().entry, status="retry", at=0, checked=0, hand_over="denied"))

    assert (json.loads(stored)["errand"], records.parse(CaseState, stored).hand_over) == ("denied", "denied")


def test_a_proof_of_one_healthy_probe_becomes_whole_only_by_two_more(pairs):
    repairs = next(run.repairs for _, run in pairs if run.repair and run.repair.outcome == "proved")
    repairs, seen = repairs.model_copy(), []
    for probe in ("faulty", "healthy", "healthy"):
        repairs.lengthen_proof(result(probe, probe))
        seen.append((repairs.has_short_proof, repairs.result.is_proof))

    assert seen == [(True, False), (True, False), (False, True)]
