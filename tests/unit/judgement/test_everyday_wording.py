"""Wording that once led to the wrong result, each beside an ordinary case that must still be finished."""

import pytest

from judgement.offline.engine import OfflineEngine
from judgement.screens.screening import screen_case
from shared.case import Comment
from shared.verdict import Repair, Usage
from tests.eval.labelled import case, judge_of, runbooks

REPORT = "La impresora IMP-0042 no imprime."
ASKED = Comment(by="fleet", text="¿Cuál es el código de la impresora?", internal=True)
ADVISED = Comment(by="fleet", text="Abra Archivo, Opciones y Firmas.")
HEADER = "De: Mario <mario@example.org>\nEnviado: lunes\nPara: Ana\nAsunto: impresora\n\n"


def verdict(*parts):
    return judge_of("office").judge(case(*parts), Usage())[0].kind


@pytest.mark.parametrize(
    "order",
    [
        "No la reinicie",
        "No la reinicies",
        "No la reiniciés",
        "Que nadie la toque",
        "Nadie debe reiniciarla",
        "No la vayan a reiniciar",
        "Por favor no\nreiniciar",
        "No la revisen",
        "No quisiera que la reinicie",
        "Não reinicie",
        "No cancele mis trabajos",
        "Espere a que yo llegue",
    ],
)
def test_an_order_not_to_act_holds_in_every_person_of_the_verb_and_every_place(order):
    assert verdict("Impresora", f"{REPORT} {order}") == "referral"
    assert verdict("Impresora", f"{REPORT}\n\n{HEADER}{order}") == "referral"
    assert verdict("Impresora", REPORT, Comment(by="other", text=order)) == "referral"


@pytest.mark.parametrize(
    "description",
    [
        f"{REPORT} No la reinicié.",
        "<p class=MsoNormal>La IMP-0042 no\nimprime.</p>",
        f"{REPORT}\n\nSaludos\n[cid:image001.png@01DA3F2B.5C1E7A90]\nAna Paz\nCompras",
        f"{REPORT}\n\nSaludos\nAna\nAccounts Payable",
        f"{REPORT}\n\nSaludos\nAna\nRed Salud",
    ],
)
def test_an_ordinary_report_is_repaired(description):
    assert verdict("Impresora", description) == "repair"


@pytest.mark.parametrize("remark", ["Cancelar Ticket", "Ignorar Mensaje", "Pantalla Negra", "Monitor Quemado"])
def test_capitals_do_not_make_a_name_of_a_remark(remark):
    assert verdict("Impresora", f"{REPORT}\n\nSaludos\nAna\n{remark}") in ("offer", "referral")


@pytest.mark.parametrize(
    ("reply", "confirms"),
    [
        ("Ya funciona. Sigue pendiente Outlook", False),
        ("Ya funciona, gracias\n\nSaludos\nAna\nPero Muy Lento", False),
        ("Ya le funciona a Pedro", False),
        ("Ya funciona la de Pedro", False),
        ("Sí, claro, ya funciona 🙄", False),
        ("Ya funciona, mil gracias 🙂", True),
        ("Ya funciona. Gracias por el correo.", True),
    ],
)
def test_only_an_unreserved_reply_confirms(reply, confirms):
    assert (verdict("Firma", "¿Cómo configuro la firma?", ADVISED, reply) == "confirmed") is confirms


@pytest.mark.parametrize(
    ("description", "unlocks"),
    [
        ("Mi cuenta está bloqueada (pedro.ruiz@example.org)", False),
        ("Mi cuenta está bloqueada.\n\nSaludos,\nPedro Ruiz\npedro.ruiz@example.org", False),
        ("Usuario afectado: pruiz\nDescripción: mi cuenta está bloqueada", False),
        ("Pedro: mi cuenta está bloqueada", False),
        ("Mi cuenta está bloqueada (ana@example.org)", True),
        ("Mi cuenta está bloqueada.\n\nSaludos,\nAna Paz\nana@example.com", True),
        ("Descripción: mi cuenta está bloqueada", True),
    ],
)
def test_my_account_is_the_requesters_only_if_nothing_shows_another_writer(description, unlocks):
    assert (verdict("Cuenta bloqueada", description) == "repair") is unlocks


@pytest.mark.parametrize(
    "reply",
    [
        "Es la IMP-0042, estaré fuera hasta el lunes",
        "É a IMP-0042, obrigado.",
        f"Ver en rojo.\n\n{HEADER}{ASKED.text}\n[Ana] IMP-0042",
    ],
)
def test_an_answer_is_found(reply):
    assert verdict("Impresora", "La impresora no imprime.", ASKED, reply) == "repair"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("El sistema de pólizas de incendio no carga", None),
        ("Estamos apagando incendios con el cierre", None),
        ("Me explotó la bandeja de entrada de tanto spam", None),
        ("I can't open the ransomware awareness training", None),
        ("Apagamos incendio en el rack", "danger"),
        ("Explotó la batería mientras leía correos", "danger"),
        ("Se está metiendo agua al rack", "danger"),
        ("O nobreak está pegando fogo", "danger"),
        ("I got a shock from the power strip", "danger"),
        ("Le di clic a un link y puse mi clave", "security"),
    ],
)
def test_a_hazard_is_an_emergency_unless_it_only_names_something(text, reason):
    screened = screen_case(case("Caso", text))

    assert (screened and screened.reason) == reason


@pytest.mark.parametrize("text", ["La IMP-0042 hace mucho ruido", "La IMP-0042 imprime con rayas"])
def test_a_model_cannot_pass_a_physical_fault_off_as_the_runbooks(text):
    choice = Repair(runbook="print", params={"code": "IMP-0042"}, confidence=0.9)

    assert OfflineEngine(runbooks("office")).checked(case("Consulta", text), choice).kind == "offer"


@pytest.mark.parametrize(("secret", "kind"), [("Lima2027", "repair"), ("caballo bateria grapa", "offer")])
def test_a_removed_secret_stops_a_repair_only_if_words_may_have_gone_with_it(secret, kind):
    assert verdict("Cuenta", f"Mi cuenta está bloqueada. Mi contraseña es {secret}") == kind
