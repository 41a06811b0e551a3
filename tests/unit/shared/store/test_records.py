import json

import pytest

from shared.case import Case
from shared.frozen_model import FrozenModel
from shared.run.record import CaseState, Entry, Run
from shared.store import connection, migrations, records
from shared.store.cases.audit_log import Action
from shared.store.full_scan_record import FullScan
from shared.store.scheduling.polls import Watermark


class Plain(FrozenModel):
    size: int = 0


@pytest.mark.parametrize("model", [Entry, Run, CaseState, Action, FullScan, Watermark])
def test_a_records_format_counts_its_migrations(model):
    assert model.model_fields["format"].default == migrations.current_format(model)


@pytest.mark.parametrize(("record", "stored"), [(Plain(), '{"format":1}'), (Plain(size=2), '{"format":1,"size":2}')])
def test_what_is_written_always_says_its_format(record, stored):
    assert records.write(record, exclude_defaults=True) == stored
    assert records.parse(Plain, stored) == record


def test_a_full_scan_with_no_format_goes_on_where_it_was():
    scan = records.parse(FullScan, '{"began": 1, "names": [], "lane": 2, "leg": "all", "page": 7}')

    assert (scan.format, scan.filter_set, scan.phase, scan.page) == (2, 2, "all", 7)


def test_a_case_with_a_log_of_lines_is_migrated_and_then_read_as_it_was_written():
    case = records.parse(Case, json.dumps({"id": 1, "number": "1", "log": ["claim by agent-1", "comment"]}))

    assert len(case.log) == 2 and not any(isinstance(entry, str) for entry in case.log)
    assert records.parse(Case, records.write(case, exclude_defaults=True)) == case


@pytest.mark.parametrize(
    ("model", "stored", "later"),
    [
        (Plain, '{"format": 2}', True),
        (FullScan, '{"format": 3, "began": 1, "names": []}', True),
        (FullScan, '{"format": 2}', False),
        (Plain, '{"format": "2"}', False),
        (Plain, '{"format": 0}', False),
        (Case, '{"id": 1, "number": "1", "log": 7}', False),
        (Plain, "[]", False),
        (Plain, "[" * 1_000, False),
        (Plain, "", False),
    ],
)
def test_a_damaged_or_later_record_is_set_aside(model, stored, later):
    redis = connection.in_memory()

    assert records.read(redis, model, stored, 7) is None
    assert records.has_later_format(model, stored) is later
    assert [redis.get(each.key) for each in records.take_unreported(redis, 60)] == [stored]


@pytest.mark.parametrize(("stored", "number"), [("1.5", 1.5), (None, 0), ("", 0), ("{", 0), ("nan", 0), ("inf", 0)])
def test_what_is_no_number_reads_as_absent(stored, number):
    assert records.number(stored) == number
