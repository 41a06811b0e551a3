import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.repairs.steps.probe import reading_of
from gateway.repairs.steps.prove import hold_schedule
from gateway.tools.outputs import ToolResult
from shared.project.runbook import Probe


@pytest.mark.parametrize(
    ("result", "saw"),
    [
        (ToolResult("running", code=0), "healthy"),
        (ToolResult("stopped", code=0), "faulty"),
        (ToolResult("stopped", code=3, problem="exit code 3"), "faulty"),
        (ToolResult("running", code=3, problem="exit code 3"), None),
        (ToolResult("stopped", problem="timed out"), None),
        (ToolResult("running", code=0, truncated=True), None),
        (ToolResult("stopped, running", code=0), None),
        (ToolResult("", code=0), None),
    ],
)
def test_what_a_probes_result_shows(result, saw):
    assert reading_of(result, Probe(tool="status", faulty="stopped", healthy="running")) == saw


@given(st.floats(0, 600))
def test_a_hold_has_three_probes_or_more_and_ends_on_time(seconds):
    later = hold_schedule(seconds)

    assert 2 <= len(later) < 20
    assert later[-1] == pytest.approx(seconds)
