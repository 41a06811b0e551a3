import pytest

from tests.unit.workers.examples import result, run
from workers.gateway_io.fix_records import account, note_result, unwritten


@pytest.mark.parametrize(
    ("outcome", "fix_ok", "words"),
    [("failed", True, "run by the agent"), ("failed", False, "it failed"), ("unknown", False, "nobody knows")],
)
def test_a_fix_is_said_to_have_run_only_if_it_did(outcome, fix_ok, words):
    working = run()
    note_result(working, result(outcome, "faulty", "fix", fix_ok=fix_ok).model_copy(update={"fixed_in": "k"}))

    assert words in account("en", unwritten(working).values())
