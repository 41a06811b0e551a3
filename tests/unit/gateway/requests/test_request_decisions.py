from dataclasses import replace
from datetime import date

import pytest

from gateway.repairs.decisions import RequestFacts, StartFacts
from gateway.repairs.ledger import Attempt
from gateway.requests.decisions import Need, PartFacts, may_unlock_unasked, need_of, outcome_of
from shared.gateway.schemas import RepairResult

FACTS = RequestFacts(case="mine", invocation="key", now=10_000, first_seen=5_000, cooldown_seconds=1_800)
START = StartFacts("allow", False, repairs_this_hour=0, most_per_hour=30, repairs_this_week=1, most_per_week=3)
MAY, JUNE = date(2027, 5, 1), date(2027, 6, 1)


def attempt(state, ended=6_000, case="other", reading="same"):
    return Attempt(1, "earlier", case, reading, state, ended, RepairResult(outcome="proved"))


@pytest.mark.parametrize(
    ("saw", "last", "ends", "need"),
    [
        ("faulty", None, (), Need.FIX),
        pytest.param("faulty", attempt("proved", 9_999), (), Need.FIX, id="no cooldown"),
        (None, None, (), Need.CLEAR_READING),
        ("healthy", None, (), Need.NOTHING),
        ("healthy", attempt("sent"), (), Need.PROOF),
        ("healthy", attempt("fixed"), (), Need.PROOF),
        pytest.param("healthy", attempt("proved"), (), Need.EARLIER_PROOF, id="done while this case waited"),
        pytest.param("healthy", attempt("proved", 4_000), (), Need.NOTHING, id="done before this case"),
        ("healthy", attempt("proved", 4_000, case="mine"), (), Need.EARLIER_PROOF),
        pytest.param("healthy", attempt("proved", reading="opposite"), (), Need.NOTHING, id="another change"),
        ("healthy", attempt("failed"), (), Need.NOTHING),
        ("faulty", attempt("unknown"), (), Need.RULING),
        ("healthy", None, (MAY, JUNE), Need.LATER_END),
        ("healthy", None, (MAY, None), Need.LATER_END),
        ("healthy", None, (MAY, MAY), Need.NOTHING),
        pytest.param("healthy", None, (JUNE, MAY), Need.NOTHING, id="an end is never brought forward"),
        pytest.param("healthy", None, (None, MAY), Need.NOTHING, id="the person had it before"),
    ],
)
def test_what_a_part_needs(saw, last, ends, need):
    assert need_of(PartFacts(saw, last, "same", *ends), FACTS) is need


def test_a_reopened_case_is_not_proved_by_its_old_proof():
    part = PartFacts("healthy", attempt("proved", case="mine"), "same")

    assert need_of(part, replace(FACTS, reopened_at=7_000)) is Need.NOTHING


@pytest.mark.parametrize(
    ("last", "facts", "start", "may"),
    [
        (None, {}, {}, True),
        (attempt("proved"), {}, {}, True),
        (attempt("proved", 9_000), {}, {}, False),
        (attempt("proved", 9_000), {"overridden_at": 9_500}, {}, False),
        (attempt("proved"), {}, {"repairs_this_week": 3}, False),
        (None, {}, {"repairs_this_hour": 30}, False),
        (None, {}, {"is_distrusted": True}, False),
        (None, {}, {"policy": "ask"}, False),
    ],
)
def test_when_ones_own_unlock_needs_nobody(last, facts, start, may):
    assert may_unlock_unasked(last, replace(FACTS, **facts), replace(START, **start)) is may


@pytest.mark.parametrize(
    ("states", "outcome"),
    [
        ("done already extended", "proved"),
        ("already already", "healthy"),
        ("done denied", "partial"),
        ("done refused", "partial"),
        ("done failed", "partial"),
        ("done inconclusive", "partial"),
        ("already denied", "refused"),
        ("failed denied", "failed"),
        ("inconclusive already", "inconclusive"),
        ("waiting denied already", "needs_approval"),
        ("approved denied", "scheduled"),
        ("missing refused", "faulty"),
        ("done unknown", "unknown"),
    ],
)
def test_a_requests_outcome(states, outcome):
    assert outcome_of(states.split()) == outcome
