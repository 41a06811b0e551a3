"""What is done differently after each refusal, as a table of examples."""

import pytest

from shared.desk.capabilities import Capabilities
from shared.desk.errors import InvalidRequestError, PayloadTooLargeError
from shared.desk.parsing.field_map import FieldMap
from shared.run.writes import AddComment
from shared.traits import Correction
from workers.decisions.corrections import Refused, confirmed, correct, fitted

LONG = "x" * 900
TOO_LARGE, INVALID = PayloadTooLargeError, InvalidRequestError
EXAMPLES = [
    (TOO_LARGE, "diagnosis", {"summary": "a", "diagnosis": LONG}, None, [("shorten", "diagnosis", 600, False)]),
    (TOO_LARGE, "diagnosis", {"summary": LONG}, "summary", [("shorten", "summary", 600, True)]),
    (TOO_LARGE, "comment", {"message": "a"}, None, []),
    (INVALID, "diagnosis", {"summary": LONG}, "summary", [("shorten", "summary", 255, False)]),
    (INVALID, "diagnosis", {"summary": "a"}, "summary", []),
    (INVALID, "diagnosis", {"confidence": 0.5}, "confidence", [("omit", "confidence", "", True)]),
    (INVALID, "diagnosis", {"evidence": "a"}, "evidence", [("omit", "evidence", "", False)]),
    (INVALID, "escalate", {"group_id": 3}, "group_id", [("avoid_group", "3", "", False)]),
    (INVALID, "requestApproval", {"operation": "fix"}, "operation", [("note_instead", "fix", "", True)]),
    (INVALID, "requestApproval", {"operation": "fix"}, None, [("note_instead", "fix", "", False)]),
    (INVALID, "claim", {"lease_minutes": 5}, None, [("omit", "lease_minutes", "", False)]),
]


@pytest.mark.parametrize(("kind", "operation", "body", "named", "expected"), EXAMPLES)
def test_correct(kind, operation, body, named, expected):
    error = kind(operation, "REFUSED", {"field": named} if named else {}, "")

    found = correct(Refused(operation, body, error, FieldMap({}), Capabilities.model_construct()))

    assert [(each.remedy, each.about, each.value, each.general) for each in found] == expected


def limit(size, *, general=True):
    return Correction(remedy="shorten", operation="comment", about="message", value=size, general=general)


def test_a_shortened_note_keeps_its_mark():
    message = fitted(AddComment(message=f"{LONG} [kleefleet:waiting:1f]"), [limit(100)])["message"]

    assert len(message.encode()) == 100 and message.endswith("… [kleefleet:waiting:1f]")


@pytest.mark.parametrize(
    ("tried", "kept"), [(limit(100), True), (limit(1000), False), (limit(100, general=False), False)]
)
def test_the_fleet_keeps_only_a_correction_that_was_named_and_used(tried, kept):
    assert confirmed(AddComment(message=LONG), [tried]) == ([tried] if kept else [])
