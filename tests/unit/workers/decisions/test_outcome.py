"""Which ending a judged case gets, and the writes of each, as tables of examples."""

import pytest

from shared.run.attempts import Terms
from shared.verdict import Briefing, Confirmed, Manipulation, Referral
from tests.unit.workers.examples import ANSWER, ASKED, DISPUTE, NOTE, PROOF, QUESTION, REPAIR, THANKS, case, result
from workers.decisions.disputes import before_own_fix, before_undated_fix, is_disputed
from workers.decisions.outcome import JudgedCase, Outcome, outcome
from workers.decisions.plans import plan

WAITED, NO_RUNBOOK = Terms(was_waiting=True), Referral(reason="no_runbook")
ADVICE, CONFIRMED = Briefing(asked="", advice="Pulse F5."), Confirmed(quote="Funcionó.")
BEFORE = before_own_fix(case())
OUTCOMES = [
    (JudgedCase(case(), REPAIR, repair=PROOF), "resolved proved"),
    (JudgedCase(case(comments=[THANKS]), REPAIR, repair=PROOF, before_fix=BEFORE), "resolved proved"),
    (JudgedCase(case(comments=[DISPUTE]), REPAIR, repair=PROOF, before_fix=BEFORE), "escalated disputed"),
    (JudgedCase(case(), REPAIR, repair=PROOF, relapsed=True), "escalated relapsed"),
    (JudgedCase(case(), REPAIR, repair=result("proved", "faulty", "fix", "healthy")), "escalated unknown"),
    (JudgedCase(case(), REPAIR), "escalated unknown"),
    (JudgedCase(case(), REPAIR, repair=result("healthy", "healthy")), "escalated healthy"),
    (JudgedCase(case(), REPAIR, repair=result("needs_approval", "faulty")), "approval needs_approval"),
    (JudgedCase(case(), REPAIR, repair=result("faulty", "faulty"), shadow=True), "resolved would_repair"),
    (JudgedCase(case(), REPAIR, repair=result("faulty", "faulty")), "escalated unknown"),
    (JudgedCase(case(), REPAIR, Terms(hand_over="reopened"), repair=PROOF), "escalated reopened"),
    (JudgedCase(case(abridged=True), REPAIR, repair=PROOF), "escalated abridged"),
    (JudgedCase(case(may_resolve=False), REPAIR), "escalated may_not_resolve"),
    (JudgedCase(case(comments=[NOTE]), REPAIR), "escalated technician_note"),
    (JudgedCase(case(comments=[NOTE]), QUESTION, Terms(waived=1)), "waiting question"),
    (JudgedCase(case(priority=4), QUESTION), "escalated urgent"),
    (JudgedCase(case(may_wait=False), QUESTION), "escalated may_not_wait"),
    (JudgedCase(case(comments=[ASKED]), QUESTION, WAITED), "waiting still_waiting"),
    (JudgedCase(case(comments=[ASKED, ANSWER]), QUESTION, WAITED), "escalated unclear_answer"),
    (JudgedCase(case(), Manipulation(where="subject"), Terms(hand_over="reopened")), "escalated manipulation"),
    (JudgedCase(case(), Referral(reason="danger")), "escalated danger"),
    (JudgedCase(case(public_allowed=True), NO_RUNBOOK, briefing=ADVICE), "waiting advice"),
    (JudgedCase(case(), NO_RUNBOOK, briefing=ADVICE), "escalated no_runbook"),
    (JudgedCase(case(comments=[ASKED, THANKS]), CONFIRMED, WAITED), "resolved confirmed"),
    (JudgedCase(case(comments=[THANKS]), CONFIRMED), "escalated no_runbook"),
]


@pytest.mark.parametrize(("facts", "expected"), OUTCOMES, ids=[expected for _, expected in OUTCOMES])
def test_outcome(facts, expected):
    assert " ".join(outcome(facts)) == expected


@pytest.mark.parametrize(
    ("facts", "terms", "disputed"),
    [
        ({}, Terms(), False),
        ({"comments": [DISPUTE]}, Terms(), True),
        ({"comments": [DISPUTE]}, Terms(waived=1), False),
        ({"comments": [ASKED, ANSWER]}, WAITED, False),
        ({"comments": [ASKED, ANSWER, DISPUTE]}, WAITED, True),
    ],
)
def test_a_fix_of_another_run_is_disputed_by_any_comment_not_known_to_be_harmless(facts, terms, disputed):
    assert is_disputed(case(**facts), before_undated_fix(case(**facts), terms)) == disputed


@pytest.mark.parametrize("edit", [{"description": "Sigue igual."}, {"attachments": ["a.png"]}, {"other_text": "No"}])
def test_any_edit_since_the_fix_disputes_it(edit):
    assert is_disputed(case(**edit), BEFORE)


class Texts:
    language = "es"
    marked = to_requester = waiting = approval = manipulation = staticmethod(lambda: "text")
    diagnosis = solution = staticmethod(lambda: {"summary": "text", "diagnosis": "text"})


@pytest.mark.parametrize(
    ("found", "writes"),
    [
        (Outcome("resolved", "proved"), "diagnosis solution changeStatus release"),
        (Outcome("resolved", "would_repair"), "diagnosis"),
        (Outcome("approval", "needs_approval"), "diagnosis requestApproval release"),
        (Outcome("escalated", "manipulation"), "comment escalate"),
        (Outcome("escalated", "failed"), "diagnosis escalate"),
        (Outcome("waiting", "advice"), "diagnosis comment changeStatus release"),
        (Outcome("waiting", "question"), "comment changeStatus release"),
        (Outcome("waiting", "still_waiting"), "changeStatus release"),
    ],
)
def test_plan(found, writes):
    assert [write.operation for write in plan(found, JudgedCase(case(), REPAIR), Texts())] == writes.split()


@pytest.mark.parametrize(("allowed", "kind"), [(True, "public"), (False, "internal")])
def test_a_question_is_public_only_where_that_is_allowed(allowed, kind):
    asked, *_ = plan(Outcome("waiting", "question"), JudgedCase(case(public_allowed=allowed), QUESTION), Texts())

    assert asked.type == kind
