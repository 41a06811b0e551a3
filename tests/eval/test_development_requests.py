"""The invented requests that the reader was tuned on. They show a step back, and say nothing about new wording."""

from collections import Counter
from pathlib import Path

from benchmarks.request_wording import Grade, grades

DEVELOPMENT = Path(__file__).with_name("requests") / "development.jsonl"


def test_nothing_wrong_goes_ahead_and_most_requests_need_no_technician():
    graded = grades(DEVELOPMENT)
    requests = Counter(grade for grade, ticket in graded if ticket["runbook"])

    harmful = (Grade.ACTED, Grade.WRONG_RUNBOOK, Grade.WRONG_VALUES)
    assert [(grade.name, ticket["body"]) for grade, ticket in graded if grade in harmful] == []
    assert requests[Grade.MISSED] <= 0.02 * requests.total()
    assert requests[Grade.RIGHT] >= 0.9 * requests.total()
