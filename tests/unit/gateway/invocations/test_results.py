import pytest

from gateway.invocations.results import Errored, PolicyDenial, Stop, termination_json


@pytest.mark.parametrize(
    ("termination", "on_the_wire"),
    [
        (Stop.COMPLETED, "Completed"),
        (Stop.TIMEOUT, "Timeout"),
        (Stop.MAX_ITERATIONS, "MaxIterations"),
        (Stop.MAX_TOKENS, "MaxTokens"),
        (Stop.UNCONFIRMED_EFFECTS, "UnconfirmedEffects"),
        (Errored("why"), {"Error": {"message": "why"}}),
        (PolicyDenial("why"), {"PolicyDenial": {"reason": "why"}}),
    ],
)
def test_a_termination_has_the_protocols_spelling(termination, on_the_wire):
    assert termination_json(termination) == on_the_wire
