import pytest

from console.doctor import model as doctor
from console.doctor.report import DoctorReport
from console.operations.client import Fleet
from console.operations.health import read_health
from practice.model import CUT_OFF, MONTHLY_CAP, OVERLOADED, Account, fail, say, verdict
from shared.errors import RunFailedError, UnavailableError
from shared.settings import Settings
from shared.store.keys import MODEL_DOWN
from shared.verdict import Usage
from tests.eval.labelled import case

PLAIN = case("Impresora", "La IMP-0042 no imprime")


def time_passes(store, seconds):
    for moment in ("since", "until"):
        store.hincrbyfloat(MODEL_DOWN, moment, -seconds)


def test_cases_wait_out_a_short_outage_and_the_offline_engine_carries_a_long_one(model, new_judge, store, alerts):
    one, other = new_judge(), new_judge()
    model.default = OVERLOADED
    with pytest.raises(UnavailableError):
        one.judge(PLAIN, Usage())
    time_passes(store, 300)
    with pytest.raises(UnavailableError):
        one.check_ready()

    for _ in range(2):
        time_passes(store, 301)
        one.check_ready()
    other.check_ready()
    found, spent = other.judge(PLAIN, Usage())

    assert (found.kind, spent.calls) == ("repair", 0)
    assert ["until the model answers" in message for _, message in alerts.sent] == [True]

    model.default = verdict()
    time_passes(store, 60)
    one.check_ready()
    assert other.judge(PLAIN, Usage())[1].calls == 1


def test_a_monthly_cap_hands_over_to_the_offline_engine_at_once(model, new_judge, alerts, redis_url):
    judge, model.default = new_judge(), MONTHLY_CAP
    with pytest.raises(UnavailableError) as raised:
        judge.judge(PLAIN, Usage())

    judge.check_ready()
    assert judge.judge(PLAIN, Usage())[0].kind == "repair"
    assert raised.value.wait < 1
    [(_, message)] = alerts.sent
    assert "enforced_spend_limit_reached" in message
    assert MONTHLY_CAP.error in message
    health = read_health(Fleet(Settings(redis={"url": redis_url})))
    assert "model" not in health.halts
    assert "without_model" in [each.kind for each in health.warnings()]


@pytest.mark.parametrize("status", [400, 403])
def test_a_refusal_that_quotes_the_case_is_the_cases_own_and_is_not_repeated(model, new_judge, alerts, status):
    quoting = fail(status, error="Flagged: La IMP-0042, over my spend limit")
    model.default = lambda request: quoting if "IMP-0042" in request.text else say("pong")
    judge = new_judge()

    with pytest.raises(RunFailedError) as raised:
        judge.judge(PLAIN, Usage())

    judge.check_ready()
    assert "IMP-0042" not in str(raised.value)
    assert alerts.sent == []


def test_a_reply_that_broke_its_schema_is_asked_for_once_more_and_both_are_paid(model, new_judge):
    fix = verdict(decision="runbook", runbook="print", quote="no imprime", params={"code": "IMP-0042"})
    model.script.extend([say("", stop_reason="schema_enforcement_failed"), fix])

    found, spent = new_judge().judge(PLAIN, Usage())

    assert (found.kind, spent.calls) == ("repair", 2)


def diagnosis(**settings):
    report = DoctorReport()
    doctor.check(Settings(model=settings), report, call=True)
    [only] = report.checks
    return only.grade, f"{only.found} {only.remedy}"


def test_the_doctor_sends_the_workers_prompt_and_tool_and_quotes_the_provider(model):
    model.account = Account(workspace="wrkspc_01")

    grade, said = diagnosis()

    assert grade == "fail"
    assert "anthropic-workspace-id" in said
    assert "KLEEFLEET_MODEL_WORKSPACE" in said
    assert diagnosis(workspace="wrkspc_01")[0] == "ok"
    assert model.requests[-1].tools == ["record_verdict"]
    assert "You triage cases" in model.requests[-1].body["system"][0]["text"]


@pytest.mark.parametrize(
    ("answer", "grade", "advice"),
    [(MONTHLY_CAP, "fail", "Raise the limit"), (say("Hello"), "warn", "calls tools"), (CUT_OFF, "warn", "max_tokens")],
)
def test_the_doctor_does_not_pass_a_model_that_gives_no_verdict(model, answer, grade, advice):
    model.script.append(answer)

    found, said = diagnosis()

    assert found == grade
    assert advice in said
