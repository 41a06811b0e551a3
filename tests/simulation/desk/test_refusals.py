import pytest
from structlog.testing import capture_logs

from console.operations.traits import read_traits
from practice.records import STAFF, TECHNICIAN
from shared.desk.error_text import LIMIT, error_text
from tests.simulation.fleet import ESCALATED, RESOLVED
from tests.simulation.tampering import edit, refuse

CORRELATION = "9f1c2b7e-55aa-4c1d-8e0f-3b6d7a9c0e12"


@pytest.fixture
def fleet(make):
    return make()


def handed_over(fleet, **facts):
    case = fleet.request(**facts)
    fleet.run(60, until=lambda: case.escalations)
    return case


def handed_over_at_length(fleet):
    """Its note tells of a probe, and so is too long for the limits that these tests set."""
    case, printer = fleet.outage()
    fleet.workshop.healthy.add(printer)
    fleet.run(60, until=lambda: case.escalations)
    return case


def texts(case):
    return {name: value for name, value in case.diagnoses[-1].items() if name not in ("agent_id", "request_id")}


@pytest.mark.parametrize(
    ("status", "code", "details", "most"),
    [
        (422, "VALIDATION_ERROR", {"errores": ["El caso no tiene categoría."]}, 2),
        (422, "VALIDATION_ERROR", {"campo": "diagnosis"}, 2),
        (413, "PAYLOAD_TOO_LARGE", {"campo": "diagnosis"}, 6),
    ],
)
def test_one_cases_refusal_costs_other_cases_nothing(fleet, status, code, details, most):
    before = handed_over(fleet)
    refused = refuse(fleet, lambda call: (call.op, call.case) == ("diagnosis", before.id + 1), status, code, **details)
    odd, after = handed_over(fleet), handed_over(fleet)

    assert fleet.desk.effects(odd) == ["claim", "escalate"]
    assert 0 < len(refused) <= most
    assert texts(after) == texts(before)
    assert not fleet.store.desk_traits.traits().corrections


@pytest.mark.parametrize(("details", "kept"), [({"campo": "diagnosis", "maximo": 120}, True), ({}, False)])
def test_a_correction_that_helped_is_the_fleets_only_if_the_desk_named_the_cause(fleet, details, kept):
    def too_long(call):
        return call.op == "diagnosis" and len(call.body["diagnosis"].encode()) > 120

    refused = refuse(fleet, too_long, 413, "PAYLOAD_TOO_LARGE", **details)
    first, second = handed_over_at_length(fleet), handed_over_at_length(fleet)

    assert [fleet.desk.effects(each) for each in (first, second)] == [ESCALATED] * 2
    assert {call.case for call in refused} == ({first.id} if kept else {first.id, second.id})
    assert any("cut to 120 bytes" in each for each in read_traits(fleet.redis).adjustments()) == kept


def test_what_was_learned_is_forgotten_when_cleared_and_after_a_day(make):
    fleet = make({"field_limit": 150})
    for forget in (fleet.store.desk_traits.clear, lambda: fleet.sleep(86_401)):
        handed_over_at_length(fleet)
        assert fleet.store.desk_traits.traits().corrections
        forget()
        assert not fleet.store.desk_traits.traits().corrections


def test_guesses_that_an_earlier_release_stored_are_not_believed(fleet):
    before = handed_over(fleet, group=2)
    fleet.redis.hset("kf:quirks", mapping={"size:diagnosis.diagnosis": 100, "refused:group.2": 1})
    after = handed_over(fleet, group=2)

    assert (texts(after), after.group) == (texts(before), 2)


def test_a_group_refused_for_one_case_is_still_used_for_the_next(fleet):
    first = fleet.request(group=2)
    refuse(fleet, lambda call: call.case == first.id and call.body.get("group_id") == 2, campo="group_id")
    fleet.run()

    assert (first.group, handed_over(fleet, group=2).group) == (1, 2)


def test_a_case_that_no_group_takes_goes_to_the_fallback_technician(make):
    fleet = make(fallback_assignee=STAFF[TECHNICIAN])
    refused = refuse(fleet, lambda call: "group_id" in call.body, campo="group_id")
    case = handed_over(fleet, group=2)

    assert ([call.body["group_id"] for call in refused], case.assignee) == ([2, 1], TECHNICIAN)


@pytest.mark.parametrize(("status", "code"), [(422, "VALIDATION_ERROR"), (500, "INTERNAL_ERROR")])
def test_the_desks_own_words_reach_the_log_the_events_and_the_escalation(fleet, status, code):
    details = {"motivo": "es obligatorio", "correlation_id": CORRELATION}
    refuse(fleet, lambda call: call.op == "diagnosis", status, code, "Falta la sucursal.", **details)
    case = fleet.request()
    with capture_logs() as logs:
        fleet.run(120, until=lambda: case.escalations)

    for told in (repr(logs), repr(fleet.last_run(case).events), case.escalations[0]["reason"]):
        assert all(words in told for words in ("Falta la sucursal.", "es obligatorio", CORRELATION))


def test_the_desks_words_are_one_bounded_line_with_no_secret_and_no_mark():
    message = "Valor\n\x1b[31m inválido: contraseña: Girasol74 [kleefleet:resolved:1] \ud83d" + "y más " * 9_000
    said = error_text({"error": {"message": message, "details": {"id_correlacion": CORRELATION}}})

    assert len(said) <= LIMIT and said.isprintable()
    assert CORRELATION in said and "inválido" in said
    assert "Girasol74" not in said and "[kleefleet:" not in said


def test_a_state_is_sent_as_the_allowed_destinations_spell_it(fleet):
    def by_id(call):
        return isinstance(call.body.get("to_status"), int)

    refused = refuse(fleet, by_id, code="TRANSITION_NOT_ALLOWED", destinos_permitidos=["En espera", "Resuelto"])
    for _ in range(2):
        case, _ = fleet.outage()
        fleet.run()
        assert (fleet.desk.effects(case), case.state) == (RESOLVED, "resolved")

    assert len(refused) == 1
    assert fleet.desk.calls("changeStatus")[-1].body["from_status"] == "En progreso"


def test_the_fleet_backs_off_when_only_health_answers(fleet):
    fleet.run(5)
    off = [True]
    refuse(fleet, lambda call: off[0] and call.op != "health", 503, "SERVICE_DISABLED")
    case, sent = fleet.request(), len(fleet.desk.ledger)
    fleet.run(120)
    assert len(fleet.desk.ledger) - sent <= 12
    assert "disabled" in fleet.store.halts.current()

    off[0] = False
    fleet.run(60)
    assert fleet.desk.effects(case) == ESCALATED


@pytest.mark.parametrize("refuses", [False, True], ids=["cut in silence", "refused"])
def test_a_lease_holds_on_a_desk_that_does_not_say_how_short_they_are(make, refuses):
    fleet = make({"max_lease_minutes": 1, "refuses_long_lease": refuses})
    edit(fleet, "capabilities", lambda data: data["credential"].pop("max_lease_minutes"))
    fleet.workshop.seconds = 100
    case, _ = fleet.outage()
    fleet.run(130, every=5)

    assert fleet.desk.effects(case) == RESOLVED


def test_a_heartbeat_whose_length_is_refused_still_keeps_the_lease(make):
    fleet = make({"max_lease_minutes": 1})
    refused = refuse(fleet, lambda call: "lease_minutes" in call.body, campo="lease_minutes")
    fleet.workshop.seconds = 100
    case, _ = fleet.outage()
    fleet.run(130, every=5)

    assert (fleet.desk.effects(case), [call.op for call in refused]) == (RESOLVED, ["claim"])


def test_priorities_with_no_catalogue_are_not_assumed_to_count_upwards(fleet):
    def count_down(facts):
        facts["priority"] = 5 - facts["priority"]["id"]

    edit(fleet, "capabilities", lambda data: data.pop("priorities"))
    edit(fleet, "cases", lambda data: [count_down(row) for row in data["cases"]])
    edit(fleet, "case", lambda data: count_down(data["system_metadata"]))
    cases = [fleet.request(priority=priority) for priority in (1, 4)]

    assert [fleet.client.case(case.id).priority for case in cases] == [1, 4]
    assert len(fleet.desk.calls("cases")) == 4
