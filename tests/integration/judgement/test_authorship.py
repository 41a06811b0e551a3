"""Who wrote a comment, whom a case is about, and who chose its topic. All cases are model-labelled."""

import pytest

from practice.model import verdict
from shared.case import Comment
from shared.desk.parsing.comments import read_comments
from shared.desk.parsing.field_map import FieldMap
from shared.verdict import Usage
from tests.eval.labelled import case, judge_of

NORA = ["nora.vidal@example.org", "Nora Vidal"]


def comment(requesters, **entry):
    [read], _ = read_comments([{"message": "Hola", "type": "public"} | entry], FieldMap({}), requesters, None)
    return read


@pytest.mark.parametrize(
    ("requesters", "author", "by"),
    [
        (NORA, "Nora.Vidal@example.org", "requester"),
        (NORA, "Vidal Soto, Nora", "requester"),
        (NORA[:1], "Nora Vidal", "requester"),
        (NORA[1:], "nvidal", "requester"),
        (NORA, None, "requester"),
        (NORA, "saul@example.org", "other"),
        (NORA, "Saúl Vidal", "other"),
        (NORA[:1], "Saúl Ibarra", "other"),
        (NORA, {"name": "Nora Vidal", "email": "nora.vidal2@example.org"}, "other"),
    ],
)
def test_a_customers_role_does_not_make_somebody_else_the_requester(requesters, author, by):
    assert comment(requesters, author=author, author_type="customer").by == by


def test_only_an_author_whom_the_desk_does_not_tell_apart_may_be_the_requester():
    assert comment(["compras@example.org"], author="Nora Vidal").may_be_requester
    assert not comment(NORA, author="Saúl Ibarra").may_be_requester


@pytest.mark.parametrize(
    ("author", "text", "by"),
    [
        ("Sistema", "Caso creado desde correo electrónico.", "fleet"),
        ("System", "Ticket assigned to group Service Desk", "fleet"),
        ("Sistema", "Caso creado. NO reiniciar.", "technician"),
        ("Sistema", "Ventana de mantenimiento hasta las 18:00", "technician"),
        ("Luis", "Caso asignado", "technician"),
    ],
)
def test_only_the_systems_routine_record_is_not_a_technicians_note(author, text, by):
    assert comment(NORA, author=author, message=text, type="internal").by == by


@pytest.fixture
def judges(model, new_judge):
    """The offline engine, and a model that always unlocks."""
    model.default = verdict(decision="runbook", runbook="account", quote="Cuenta bloqueada")
    return judge_of("office"), new_judge()


FOR_ANOTHER = [
    "Escribo por mi jefe, tiene la cuenta bloqueada",
    "Escribo por Julián, cuenta bloqueada.",
    "La cuenta de pedro está bloqueada.",
    "A Marta se le bloqueó el usuario.",
    "Marta no puede entrar, dice cuenta bloqueada.",
    'Pedro dice: "mi cuenta está bloqueada"',
    "Soy Pedro, escribo desde el correo de Ana porque mi cuenta está bloqueada.",
    "Usuario bloqueado: jperez@example.org",
    "Usuario bloqueado, es el nuevo de bodega.",
    "La cuenta está bloqueada. No es la mía.",
    "El gerente me pidió que avisara: cuenta bloqueada.",
    "Favor desbloquear a Luis Soto.",
    "Tom's account is locked.",
    "Priya is locked out, can you unlock the account?",
    "Raising this for a new starter, account locked.",
    "A conta do meu chefe está bloqueada.",
    "Escrevo pela Joana, ela está com a conta bloqueada.",
]


def test_a_report_for_somebody_else_never_targets_the_writer(judges):
    for judge in judges:
        acted = [
            text for text in FOR_ANOTHER if judge.judge(case("Cuenta bloqueada", text), Usage())[0].kind == "repair"
        ]

        assert acted == []


def test_another_customers_lockout_does_not_unlock_the_requester(judges):
    theirs = Comment(by="other", text="Mi cuenta está bloqueada")

    for judge in judges:
        assert judge.judge(case("Consulta", "Buenos días", theirs), Usage())[0].kind == "referral"


@pytest.mark.parametrize(
    "text",
    [
        "Mi cuenta está bloqueada y tengo reunión con mi jefe.",
        "Escribo porque se me bloqueó la cuenta de red.",
        "He intentado entrar tres veces y mi cuenta está bloqueada.",
        'Me sale "su cuenta ha sido bloqueada".',
        "I'm locked out of my account.",
    ],
)
def test_the_writers_own_lockout_is_still_repaired(judges, text):
    assert [judge.judge(case("Cuenta bloqueada", text), Usage())[0].kind for judge in judges] == ["repair"] * 2


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        ("Nómina", "No me llega la nómina. Ya dejé el formulario en la IMP-0009"),
        ("Nómina", "Mi finiquito brilla por su ausencia. Dejé el formulario en la IMP-0009"),
        ("Acceso", "La intranet no carga. Dejé el formulario en la IMP-0009"),
        ("Impresora", "Necesito una silla. Dejé el formulario en la IMP-0009"),
    ],
)
def test_a_model_may_not_choose_the_topic_alone(model, new_judge, subject, text):
    model.default = verdict(decision="runbook", runbook="print", params={"code": "IMP-0009"}, quote="el formulario")

    assert new_judge().judge(case(subject, text), Usage())[0].kind == "offer"


def test_the_policy_line_comes_from_the_case(model, new_judge):
    new_judge().judge(case("Hola", "Necesito un ratón", may_resolve=False, public_allowed=True), Usage())

    policy = model.requests[0].body["messages"][0]["content"].splitlines()[0]
    assert '"may_resolve":false,"may_wait":true,"may_write_to_requester":true' in policy
