"""What is remembered of a case after its run, and when it is looked at again, as tables of examples."""

import pytest

from shared.run.attempts import Attempts
from shared.run.conclusion import RunConclusion
from shared.run.lease import Lease
from shared.run.record import CaseState
from shared.settings import Settings
from tests.unit.workers.examples import ANSWER, NOW, case, run
from workers.decisions import gateway_wait
from workers.decisions.remembering import after_ending, after_retry, is_failed, look_at

SETTINGS = Settings(poll_seconds=10)


def ended(ending, lease="released", undone=False, **parts):
    return run(conclusion=RunConclusion(ending=ending, reason="why", undone=undone), lease=Lease(status=lease), **parts)


@pytest.mark.parametrize(
    ("finished", "assigned_away", "expected"),
    [
        (ended("resolved"), False, ("resolved", False, False)),
        (ended("resolved", undone=True), False, ("released", False, True)),
        (ended("resolved", "none", shadow=True), False, ("shadow", False, False)),
        (ended("escalated", "ended"), False, ("escalated", False, False)),
        (ended("escalated", "ended", attempts=Attempts(failures=3)), False, ("escalated", False, True)),
        (ended("escalated", "ended", attempts=Attempts(failures=1, hopeless=True)), False, ("escalated", False, True)),
        (ended("released"), False, ("released", False, False)),
        (ended("released"), True, ("left", False, False)),
        (ended("released", "ended"), False, ("left", True, False)),
    ],
)
def test_after_an_ending(finished, assigned_away, expected):
    remembered = after_ending(finished, case(), assigned_away=assigned_away, now=NOW)

    assert (remembered.status, remembered.holds_lease, is_failed(finished)) == expected


@pytest.mark.parametrize(
    ("lease", "held_before", "holds"),
    [("none", False, False), ("none", True, True), ("unsure", False, True), ("released", True, False)],
)
def test_a_retry_remembers_a_claim_that_may_stand_and_takes_no_comment_as_heard(lease, held_before, holds):
    finished = ended("retry", lease)
    earlier = CaseState(entry=finished.entry, status="retry", at=0, checked=0, holds_lease=held_before)

    remembered = after_retry(finished, case(comments=[ANSWER]), earlier, NOW)

    assert (remembered.holds_lease, remembered.comments) == (holds, 0)


@pytest.mark.parametrize(
    ("attempts", "seconds"),
    [
        (Attempts(failures=1), 30),
        (Attempts(failures=3), 30),
        (Attempts(failures=5), 120),
        (Attempts(failures=2, hopeless=True), 60),
        (Attempts(delays=3), 120),
        (Attempts(delays=99), 900),
        (Attempts(delays=99, awaits_runbook="printer"), 5),
    ],
)
def test_when_a_retry_comes(attempts, seconds):
    finished = ended("retry", attempts=attempts)

    assert look_at(finished, case(), after_retry(finished, case(), None, NOW), SETTINGS) == NOW + seconds


@pytest.mark.parametrize(
    ("polled", "read_ago", "waited", "skips"),
    [({}, 60, 60, True), ({"version": 2}, 60, 60, False), ({}, 400, 400, False), ({}, 60, 5 * 3600, False)],
)
def test_a_case_waits_for_the_gateway_unread_only_while_nothing_is_new(polled, read_ago, waited, skips):
    times = {"at": 0, "checked": NOW - read_ago, "awaits_gateway_since": NOW - waited}
    remembered = CaseState(entry=run().entry, status="retry", **times)

    assert gateway_wait.may_skip_read(case(**polled), remembered, NOW, SETTINGS) == skips
