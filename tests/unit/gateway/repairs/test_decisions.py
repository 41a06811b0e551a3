"""A repair's decisions, by example. The last attempt always ended at ENDED, for case 1."""

from dataclasses import replace

import pytest

from gateway.repairs import decisions
from gateway.repairs.decisions import PROOF_SECONDS, ApprovalNeed, Conclusion, RequestFacts, Start, StartFacts
from gateway.repairs.ledger import Attempt, Target
from shared.gateway.schemas import Approval, Audit, ClearedFix, RepairResult, ToolRun

ENDED, COOLDOWN = 10_000, 600
BEFORE, AFTER, COOLED, AGED = ENDED - 10, ENDED + 10, ENDED + COOLDOWN, ENDED + PROOF_SECONDS + 1
TARGET = Target(probe="probe", fix="fix", reading="reading")
ROOM = StartFacts(
    "allow", is_distrusted=False, repairs_this_hour=0, most_per_hour=30, repairs_this_week=1, most_per_week=2
)


def tool_run(role, saw=None):
    return ToolRun(role=role, tool=role, args={}, ok=True, output="", saw=saw, at="")


PROOF = RepairResult(
    outcome="proved",
    steps=(tool_run("probe", "faulty"), tool_run("fix"), *[tool_run("probe", "healthy")] * 3),
    audit=Audit(run_id="", path="", public_key=""),
)


def attempt(state, **changes):
    return replace(Attempt(1, "earlier", "1", "reading", state, ENDED, PROOF), **changes)


def approval(status, *, created=BEFORE, decided=AFTER):
    return Approval(id="a", case="2", runbook="r", steps=(), status=status, created=created, expires=0, decided=decided)


def facts(**changes):
    return replace(RequestFacts("2", "key", now=ENDED + 60, first_seen=BEFORE, cooldown_seconds=COOLDOWN), **changes)


@pytest.mark.parametrize(
    ("state", "known", "is_barred"),
    [
        ("proved", {}, True),
        ("proved", {"now": COOLED}, False),
        ("failed", {"approval": approval("approved")}, False),
        ("failed", {"approval": approval("approved", decided=BEFORE)}, True),
        ("failed", {"approval": approval("denied")}, True),
        ("failed", {"overridden_at": AFTER}, False),
        ("failed", {"overridden_at": BEFORE}, True),
        ("unknown", {"now": AGED}, True),
        ("unknown", {"approval": approval("approved")}, True),
        ("unknown", {"overridden_at": AFTER}, False),
        ("ruled", {}, True),
        ("cleared", {}, False),
        ("proved", {"invocation": "earlier", "now": AGED, "overridden_at": AFTER}, True),
    ],
)
def test_what_bars_another_fix_and_what_lifts_the_bar(state, known, is_barred):
    assert decisions.is_barred(attempt(state), facts(**known)) is is_barred


@pytest.mark.parametrize(
    ("state", "case", "outcome"),
    [
        ("started", "2", "unknown"),
        ("unknown", "1", "unknown"),
        ("failed", "1", "failed"),
        ("failed", "2", "cooling"),
        ("relapsed", "1", "cooling"),
    ],
)
def test_what_a_barred_case_is_told(state, case, outcome):
    conclusion = decisions.barred_by(attempt(state), facts(case=case))

    assert (conclusion.outcome, conclusion.on) == (outcome, attempt(state))


@pytest.mark.parametrize(
    ("known", "start", "expected"),
    [
        ({}, {}, Start.ALLOWED),
        ({"now": AFTER}, {"policy": "deny"}, "cooling"),
        ({"approval": approval("approved")}, {"policy": "deny"}, Start.DENIED_BY_POLICY),
        ({"approval": approval("denied")}, {}, "refused"),
        ({}, {"policy": "ask"}, ApprovalNeed.POLICY),
        ({"approval": approval("pending")}, {"policy": "ask"}, ApprovalNeed.POLICY),
        ({}, {"policy": "ask", "is_distrusted": True}, ApprovalNeed.DISTRUST),
        ({}, {"repairs_this_hour": 29}, Start.ALLOWED),
        ({}, {"repairs_this_hour": 30}, ApprovalNeed.HOURLY_LIMIT),
        ({}, {"most_per_hour": 0}, ApprovalNeed.HOURLY_LIMIT),
        ({"overridden_at": AFTER}, {"repairs_this_hour": 30}, ApprovalNeed.HOURLY_LIMIT),
        ({}, {"repairs_this_week": 2, "policy": "ask"}, "recurring"),
        ({"overridden_at": BEFORE}, {"repairs_this_week": 2}, "recurring"),
        ({"overridden_at": AFTER}, {"repairs_this_week": 2}, Start.ALLOWED),
        (
            {"approval": approval("approved")},
            {"policy": "ask", "is_distrusted": True, "repairs_this_hour": 30, "repairs_this_week": 2},
            Start.ALLOWED,
        ),
    ],
)
def test_whether_a_fix_may_start(known, start, expected):
    decision = decisions.may_start(attempt("proved"), facts(**{"now": COOLED} | known), replace(ROOM, **start))

    assert (decision.outcome if isinstance(decision, Conclusion) else decision) == expected


@pytest.mark.parametrize(
    ("saw", "last", "known", "outcome"),
    [
        ("healthy", None, {}, "healthy"),
        ("healthy", attempt("proved"), {}, "proved"),
        ("healthy", attempt("proved"), {"first_seen": AFTER}, "healthy"),
        ("healthy", attempt("proved"), {"first_seen": ENDED - PROOF_SECONDS - 1}, "healthy"),
        ("healthy", attempt("proved"), {"first_seen": 0, "approval": approval("pending")}, "proved"),
        ("healthy", attempt("proved"), {"case": "1", "first_seen": 0}, "proved"),
        ("healthy", attempt("proved"), {"case": "1", "first_seen": 0, "now": AGED}, "healthy"),
        ("healthy", attempt("proved"), {"reopened_at": AFTER}, "healthy"),
        ("healthy", attempt("proved", reading="another fault"), {}, "healthy"),
        ("healthy", attempt("proved", result=RepairResult(outcome="proved")), {}, "healthy"),
        ("healthy", attempt("relapsed"), {}, "healthy"),
        ("healthy", attempt("failed"), {}, "healthy"),
        ("healthy", attempt("unknown"), {}, "unknown"),
        ("healthy", attempt("unknown"), {"first_seen": AFTER}, "healthy"),
        ("healthy", attempt("unknown"), {"case": "1", "first_seen": 0, "now": AGED}, "unknown"),
        (None, attempt("unknown"), {}, "unknown"),
        (None, attempt("proved"), {}, "inconclusive"),
    ],
)
def test_what_a_probe_that_shows_no_fault_means_for_the_case(saw, last, known, outcome):
    assert decisions.without_fault(saw, last, TARGET, facts(**known), probe_ok=True).outcome == outcome


@pytest.mark.parametrize(
    ("saw", "last", "now", "outcome"),
    [
        ("healthy", None, AFTER, "healthy"),
        ("healthy", attempt("proved"), AFTER, "healthy"),
        ("healthy", attempt("relapsed"), AFTER, "cooling"),
        ("healthy", attempt("failed"), AFTER, "cooling"),
        ("healthy", attempt("relapsed"), AGED, "healthy"),
        (None, attempt("proved"), AFTER, "inconclusive"),
    ],
)
def test_a_probe_alone_vouches_for_no_target_whose_fault_came_back(saw, last, now, outcome):
    assert decisions.probed_only(saw, last, now, probe_ok=True).outcome == outcome


@pytest.mark.parametrize(
    ("last", "now", "awaits"),
    [
        (attempt("fixed"), AFTER, True),
        (attempt("fixed"), AGED, False),
        (attempt("fixed", reading="another fault"), AFTER, False),
        (attempt("started"), AFTER, False),
    ],
)
def test_which_attempt_has_its_proof_resumed(last, now, awaits):
    assert decisions.awaits_proof(last, TARGET, now) is awaits


@pytest.mark.parametrize(
    ("boot", "age", "in_ledger", "is_foreign"),
    [("other", 5, [], True), ("this", 5, [], False), ("other", 5, ["key"], False), ("other", 20, [], False)],
)
def test_which_cleared_fix_is_another_gateways(boot, age, in_ledger, is_foreign):
    fix = ClearedFix(invocation="key", boot=boot, age=age)

    found = decisions.foreign_fix([fix], attempt("proved"), now=AFTER, boot="this", in_ledger=in_ledger)

    assert found == (fix if is_foreign else None)
