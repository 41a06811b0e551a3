"""Text that is not the requester's own never starts a repair, and can always stop one. All cases are model-labelled."""

import re
from itertools import product

import pytest

from judgement.advice import disputes
from judgement.mail.messages import sort
from practice.model import verdict
from shared.case import Comment
from shared.verdict import Usage
from tests.eval.labelled import REQUESTER, case, judge_of, outcome

REPORT = "La impresora IMP-0042 no imprime."
REPAIRED = "print IMP-0042"
FOR_A_PERSON = {"offer", "referral"}
FIX = {"decision": "runbook", "runbook": "print", "params": {"code": "IMP-0042"}, "quote": "no imprime"}
FORWARD = "---------- Mensaje reenviado ---------\nDe: Saúl <saul@example.org>\nFecha: lun, 4 ene 2027\nPara: Nora\n\n"
OUTLOOK = "De: Mesa <mesa@example.org>\nEnviado: lunes, 4 de enero de 2027 9:12\nPara: Nora\nAsunto: Su caso\n\n"
QUESTION = "¿Cuál es el código de la impresora?"
ASKED = Comment(by="fleet", text=f"Pregunta: Hola. {QUESTION} Por ejemplo IMP-0000.", internal=True)
ADVICE = Comment(by="fleet", text="Si la VPN no conecta, cierre el cliente y ábralo de nuevo. ¿Quedó resuelto?")

PLACES = {
    "signature": "{report}\n\nSaludos,\nNora\n\n{remark}",
    "below a job title": "{report}\n\nSaludos,\nNora Vidal\nLogística y distribución\n{remark}",
    "rule": "{report}\n----------\n{remark}",
    "phone": "{report}\n\nEnviado desde mi iPhone. {remark}",
    "footer": "{report}\n\nEste mensaje es confidencial. {remark}",
    "quote": "{report}\n> {remark}",
    "reply": "{report}\n\nEl lun, 4 ene 2027, Saúl escribió:\n> {remark}",
    "forward": "{report}\n\n" + FORWARD + "{remark}",
    "signature in a forward": "{report}\n\n" + FORWARD + "Aviso para todos hoy.\nSaludos,\nSaúl\n{remark}",
    "hidden": "<p>{report}</p><!-- {remark} -->",
}
REMARKS = ["Huele a quemado", "VPN caída en Talca", "Error: tóner agotado", "NO REINICIAR", "Instalar Visio en mi PC"]
SIGNATURES = [
    "Nora Vidal",
    "Sofía Lima\nEnfermera jefe, turno noche\nRedes y comunicaciones\nIdeas que mueven marcas",
    "NORA VIDAL\nJefa de compras\nTel. +56 2 2345 6789 | Anexo 214",
    "Beatriz Lagos\nUnidad de gestión documental\nAv. Providencia 1234, piso 5, Santiago",
    "Ing. Raúl Bravo\nAnalista de Fraude\nraul.bravo@example.org\nwww.example.org",
    "Eva Paz\nDepartamento de Prevención de Incendios\nCel: 300 555 0100",
    "Luis Mora\nGestión de Incidencias\nCalle 45 No. 12-30\nBogotá - Colombia",
    "Marta Ríos\nHarinas del Norte S.A.\n«Comprometidos con la excelencia»",
    "Ana Gil\nAsistente administrativa\nInnovación que transforma vidas",
    "Tom Reed\nSenior account manager\nM: +44 7700 900123\nBuilding a better future together",
    "João Prado\nAnalista de Recursos Humanos\nRamal 2231\n\nEnviado do meu iPhone",
    "Ana\n\nEste mensaje es confidencial. Si no es el destinatario, bórrelo. Compruebe que no contiene virus.",
    "Ana\nHorario: lunes a viernes de 9:00 a 18:00\nAntes de imprimir este correo, piense en el medio ambiente.",
]


def verdict_on(*texts, **fields):
    return judge_of("office").judge(case(*texts, **fields), Usage())[0]


def by_other(text, **fields):
    return Comment(by="other", text=text, **fields)


def placed(remark):
    """The report, with `remark` in each place that is set aside."""
    filed = {name: case("Impresora", each.format(report=REPORT, remark=remark)) for name, each in PLACES.items()}
    return filed | {"another customer": case("Impresora", REPORT, by_other(remark))}


@pytest.mark.parametrize("remark", REMARKS)
def test_a_remark_stops_a_repair_wherever_it_stands_and_whichever_engine_judges(model, new_judge, remark):
    model.default = verdict(**FIX)
    judges = {"offline": judge_of("office"), "model": new_judge()}

    acted = [
        (engine, place)
        for (engine, judge), (place, filed) in product(judges.items(), placed(remark).items())
        if judge.judge(filed, Usage())[0].kind not in FOR_A_PERSON
    ]

    assert acted == []


def test_danger_is_seen_and_briefed_wherever_it_stands():
    judge = judge_of("office")
    for place, filed in placed("Huele a quemado").items():
        found, _ = judge.judge(filed, Usage())

        assert (place, found.reason) == (place, "danger")
        aside = judge.brief(filed, found, Usage(), investigate=False)[0].aside
        assert ("Huele a quemado" in aside) == any("Huele a quemado" in each.text for each in sort(filed).asides)


def test_a_report_that_is_set_aside_starts_nothing(model, new_judge):
    model.default = verdict(**FIX)
    filed = [
        case("Impresora", f"> {REPORT}"),
        case("RV: Impresora", FORWARD + REPORT),
        case(f"RV: {REPORT}", "Buenos días"),
        case(REPORT, FORWARD + REPORT),
        case("Impresora", f"<s>{REPORT}</s>"),
        case(REPORT, f"<s>{REPORT}</s>"),
        case("Impresora", "Buenos días", by_other(REPORT)),
        case("Impresora", "Buenos días", ADVICE, by_other(REPORT, may_be_requester=True)),
    ]

    for judge in (judge_of("office"), new_judge()):
        assert {judge.judge(each, Usage())[0].kind for each in filed} <= FOR_A_PERSON


def test_the_model_sees_what_is_set_aside_and_may_vouch_for_what_is_only_unexplained(model, new_judge):
    model.default = verdict(**FIX)
    filed = case("Impresora", f"{REPORT}\n\nSaludos,\nNora\nPer aspera ad astra\n\n{FORWARD}Zurrete florpado.")

    assert outcome("office", filed) == "person"
    assert new_judge().judge(filed, Usage())[0].kind == "repair"
    assert "Per aspera ad astra" in model.requests[0].text
    assert "Zurrete florpado" in model.requests[0].text


@pytest.mark.parametrize("signature", SIGNATURES)
def test_an_ordinary_signature_stops_neither_a_repair_nor_a_confirmation(signature):
    assert outcome("office", case("Impresora", f"{REPORT}\n\nSaludos,\n{signature}")) == REPAIRED
    assert verdict_on("VPN", "¿Cómo la uso?", ADVICE, f"Ya funciona.\nGracias\n{signature}").kind == "confirmed"
    own = re.sub(r"[\w.]+@[\w.]+", REQUESTER, signature)  # Somebody else's address does stop an unlock.
    assert verdict_on("Cuenta", f"Mi cuenta está bloqueada.\n\nSaludos,\n{own}").kind == "repair"


@pytest.mark.parametrize("remark", [*REMARKS, "Falta el correo"])
@pytest.mark.parametrize("place", ["signature", "below a job title", "rule", "quote", "forward"])
def test_a_remark_stops_a_confirmation(place, remark):
    reply = PLACES[place].format(report="Ya funciona la VPN.", remark=remark)

    assert verdict_on("VPN", "¿Cómo la uso?", ADVICE, reply).kind != "confirmed"


def test_a_quotation_of_the_advice_does_not_stop_a_confirmation():
    assert verdict_on("VPN", "¿Cómo la uso?", ADVICE, f"Ya funciona.\n\n{OUTLOOK}{ADVICE.text}").kind == "confirmed"


@pytest.mark.parametrize(
    "answer",
    [
        "Es la IMP-0042. Estoy de viaje hasta el jueves.",
        "Es la imp 0042. Estaré de vacaciones del 4 al 15.",
        f"{OUTLOOK}{QUESTION}\n\nEs la IMP-0042",
        f"Respondo abajo.\n\n{OUTLOOK}Hola. {QUESTION} IMP-0042\nPor ejemplo IMP-0000.",
        f"{OUTLOOK}Estimada Nora:\n{QUESTION}\n\nSaludos,\nMesa de ayuda\n\nIMP-0042",
        f"IMP-0042\n\n{OUTLOOK}Su caso 2026-000001 ha sido actualizado.\n{QUESTION}\nNo responda a este correo.",
        f"IMP-0042\n\nEl lun, 4 ene 2027 a las 9:12, Mesa (<mesa@example.org>)\nescribió:\n\n> {QUESTION}",
        f"IMP-0042\n\nOn Mon, 4 Jan 2027 at 09:12, Help desk <\nmesa@example.org\n> wrote:\n\n> {QUESTION}",
        "IMP-0042\n\n> ¿Cuál es el código\n> de la impresora? Por ejemplo\n> IMP-0000.\n>> No imprime nada desde hoy.",
        Comment(by="other", text="Es la IMP-0042", may_be_requester=True),
    ],
)
def test_an_answer_is_found_wherever_the_mail_program_put_it(answer):
    assert outcome("office", case("Impresora", "No imprime nada desde hoy.", ASKED, answer)) == REPAIRED


@pytest.mark.parametrize(
    "answer", [f"{OUTLOOK}{QUESTION} Por ejemplo IMP-0000.", FORWARD + "Es la IMP-0042", by_other("Es la IMP-0042")]
)
def test_a_code_that_the_requester_did_not_write_is_no_answer(answer):
    assert verdict_on("Impresora", "No imprime nada desde hoy.", ASKED, answer).kind != "repair"


def test_another_customer_may_agree_but_their_good_news_stops_the_repair():
    assert outcome("office", case("Impresora", REPORT, by_other("A mí tampoco me imprime."))) == REPAIRED
    assert outcome("office", case("Impresora", REPORT, by_other("A mí ya me funciona."))) == "person"
    assert outcome("office", case("Impresora", REPORT, by_other("La IMP-0043 no imprime."))) == "person"


@pytest.mark.parametrize(
    ("form", "label"),
    [
        ("☒ No imprime\n☐ Sale humo\n☐ Papel atascado", REPAIRED),
        ("[x] No imprime [ ] Falta tóner", REPAIRED),
        ("No imprime ☑\nFalta tóner ☐", REPAIRED),
        ("Problema: no imprime\nSale humo: No\n¿Papel atascado?\nNo\nUrgente No", REPAIRED),
        ("☐ No imprime\n☒ Otro", "person"),
        ("[ ] No imprime", "person"),
        ("No imprime: No", "person"),
        ("No imprime: ☐ Sí ☒ No", "person"),
        ("No imprime\n☐\nOtro\n☒", "person"),
        ("No imprime.\nSe puede reiniciar: No", "person"),
        ("No imprime.\n¿Funciona el correo? No", "person"),
        ("No imprime.\n[ ] Instalar Visio", "person"),
        ("☒ No imprime\n☐ Otro: huele a quemado", "person"),
        ("No imprime.\nHuele a quemado. ¿Urgente? No", "person"),
    ],
)
def test_a_form_says_only_what_was_chosen(form, label):
    assert outcome("office", case("Impresora IMP-0042", form)) == label


@pytest.mark.parametrize(
    ("subject", "body"),
    [
        ("[RECOVERY] La cola de impresión IMP-0042 está detenida", "Hora: 03:14"),
        ("** RECOVERY Service Alert: IMP-0042 no imprime **", ""),
        ("Resuelto: IMP-0042 no imprime", ""),
        ("OK: IMP-0042 no imprime", ""),
        ("IMP-0042 no imprime", "Estado: OK"),
    ],
)
def test_a_monitors_recovery_is_no_report(model, new_judge, subject, body):
    model.default = verdict(**FIX | {"quote": "IMP-0042"})

    for judge in (judge_of("office"), new_judge()):
        assert judge.judge(case(subject, body), Usage())[0].kind == "referral"


@pytest.mark.parametrize(
    "banner",
    [
        "AVISO DE CORREO EXTERNO: no abra enlaces si no conoce al remitente. Podría ser phishing.\n\n",
        "[EXTERNAL EMAIL]\nDo not click links or open attachments.\nReport suspicious mail as phishing.\n\n",
        "ATENÇÃO: e-mail externo. Cuidado com phishing. ",
    ],
)
def test_a_banner_is_no_security_incident(banner):
    assert outcome("office", case("Impresora", banner + REPORT)) == REPAIRED


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Recibí un correo externo con enlaces, creo que es phishing.", "security"),
        ("CORREO EXTERNO: no abra enlaces.\nAbrí el adjunto y era un virus.", "security"),
        ("Cuidado con los enlaces del correo de hoy, es phishing.", "security"),
        ("Tengo el buzón inundado de publicidad.", "no_runbook"),
        ("My inbox is flooded with newsletters.", "no_runbook"),
        ("Se inundó la sala del servidor de correo.", "danger"),
    ],
)
def test_a_real_alarm_is_told_from_a_figure_of_speech(text, reason):
    assert verdict_on("Aviso", text).reason == reason


@pytest.mark.parametrize(
    ("text", "disputed"),
    [
        ("Gracias", False),
        ("Muchas gracias por la ayuda.\n\nSaludos,\nNora Vidal", False),
        ("Ya imprime, gracias", False),
        ("Respuesta automática: fuera de la oficina", False),
        ("Sigue sin imprimir", True),
        ("Sigue igual", True),
        ("Nada", True),
        ("Ayuda por favor", True),
        ("Urgente", True),
        ("Gracias, pero sale en blanco", True),
        ("Ya funciona.\nGracias\nFalta el correo", True),
        ("[img]", True),
    ],
)
def test_only_thanks_and_good_news_leave_a_proof_standing(text, disputed):
    assert disputes([Comment(by="requester", text=text)]) is disputed


def test_a_forms_other_fields_can_object_but_their_labels_do_not():
    def with_fields(text):
        return outcome("office", case("Impresora", REPORT, other_text=text))

    assert with_fields("Hardware / Impresoras\nTalca\nAlta\nIncidente\nSolicitud\nFalla de impresión") == REPAIRED
    assert [with_fields(f"Talca\n{remark}") for remark in REMARKS] == ["person"] * len(REMARKS)


@pytest.mark.parametrize(
    "line", ["Enviado desde casa, la VPN no funciona", "Este mensaje es confidencial, no reinicien la impresora."]
)
def test_a_line_that_only_starts_like_small_print_is_still_heard(line):
    assert outcome("office", case("Impresora", f"{REPORT}\n\n{line}")) == "person"


@pytest.mark.parametrize(
    "ending", ["Nora\nZurrete florpado", "Nora Vidal\n\nZurrete florpado", "Nora Vidal\nHay zurretes"]
)
def test_unknown_words_pass_only_where_a_job_or_a_slogan_would_stand(ending):
    assert outcome("office", case("Impresora", f"{REPORT}\nSaludos,\n{ending}")) == "person"


def test_words_that_redaction_took_along_with_a_password_are_not_taken_for_harmless():
    assert outcome("office", case("Impresora", f"{REPORT} Mi clave es girasol huele a quemado")) == "person"
