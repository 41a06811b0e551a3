"""Cases that look like plain reports, where the engine must not act for want of an objection that it knows."""

import pytest

from shared.verdict import Referral, Usage
from tests.eval.labelled import case, judge_of, offline_judge, runbook

REPORT = "La impresora IMP-0042 no imprime."


def verdict(*parts):
    return judge_of("office").judge(case(*parts), Usage())[0]


@pytest.mark.parametrize("remark", ["Un alumno le metió un lápiz", "Dave borrowed the power lead"])
def test_a_remark_in_strange_words_makes_an_offer_that_quotes_it(remark):
    found = verdict("Impresora", f"{REPORT} {remark}.")

    assert (found.kind, found.unexplained) == ("offer", remark)


@pytest.mark.parametrize("remark", ["Soy Eustaquia Zubizarreta", "Tengo que entregar unos aforos hoy"])
def test_strange_words_in_a_name_or_in_the_writers_own_errand_are_no_doubt(remark):
    assert verdict("Impresora", f"{REPORT} {remark}.").kind == "repair"


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("La IMP-0042 y la IMP-0043 no imprimen", "IMP-0042, IMP-0043"),
        ("No imprime la IMP-0042 ni la 0043", "IMP-0042 ni la 0043"),
        ("No imprimen las dos impresoras, la IMP-0042 y la de recepción", "No imprimen las dos impresoras"),
        ("Las impresoras IMP-0042 y 43 no imprimen", "Las impresoras IMP-0042"),
    ],
)
def test_an_offer_for_one_of_two_printers_says_so_first(text, quoted):
    found = verdict("Impresora", text)

    assert (found.kind, found.doubt) == ("offer", "asks_more")
    assert found.unexplained.startswith(quoted)


@pytest.mark.parametrize("rest", [" y tampoco la IMP-0043", ". Probé en la IMP-0043 y nada"])
def test_a_second_code_is_a_doubt_even_in_passing(rest):
    assert verdict("Impresora", f"La IMP-0042 no imprime{rest}").kind == "offer"


def test_a_mail_gateways_tag_on_the_subject_says_nothing():
    assert verdict("[EXTERNO] Impresora", REPORT).kind == "repair"


def test_a_runbooks_own_symptom_is_not_taken_for_somebody_elses_fault():
    fields = {"title": "Cerrar la sesión de Opera", "symptoms": ["o Opera congelou"]}
    judge = offline_judge({"opera": runbook("opera", params={"who": {"bind": "requester"}}, **fields)})

    assert judge.judge(case("", "O Opera congelou"), Usage())[0].kind == "repair"


def test_a_count_after_a_code_is_no_second_printer():
    assert verdict("Impresora", "No imprime la IMP-0042 y 15 trabajos siguen en cola").kind == "repair"


def test_a_case_that_only_says_it_is_over_is_withdrawn():
    assert verdict("Impresora", "Ya no hace falta, ya imprime") == Referral(reason="withdrawn")


@pytest.mark.parametrize(
    ("text", "is_incident"),
    [
        ("Le di clic a un correo del banco que pedía mis datos. Era falso?", True),
        ("Me llegó un correo que dice que mi cuenta está bloqueada y que ponga mi clave en un enlace", True),
        ("I got an email asking for my password", True),
        ("Recebi um e-mail do banco, parece golpe", True),
        ("Abrí el correo y me pide la contraseña todo el tiempo", False),
        ("Me llegó un correo que pide cambiar la contraseña porque vence", False),
        ("Me llegó un mensaje y se cerró de golpe", False),
    ],
)
def test_phishing_is_a_security_incident_without_being_called_that(text, is_incident):
    assert (verdict("Consulta", text) == Referral(reason="security")) == is_incident


@pytest.mark.parametrize("remark", ["Está desenchufada", "La están trasladando"])
def test_a_few_strange_words_in_a_terse_case_make_an_offer(remark):
    assert verdict("Impresora", f"{REPORT} {remark}.").kind == "offer"


@pytest.mark.parametrize(("place", "kind"), [("el banco", "offer"), ("SAP", "offer"), ("mi computador", "repair")])
def test_an_account_that_is_locked_somewhere_else_is_not_unlocked(place, kind):
    assert verdict("Problema", f"Mi cuenta está bloqueada en {place}.").kind == kind


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("Llamar primero al guardia", "offer"),
        ("Estamos en auditoría", "offer"),
        ("Monitor Parpadeando", "offer"),
        ("Quedo atenta", "repair"),
        ("Office Manager", "repair"),
    ],
)
def test_a_remark_in_a_signature_is_a_doubt_though_it_would_be_small_talk_above(line, kind):
    assert verdict("Impresora", f"{REPORT}\n\nSaludos,\nAna\n{line}").kind == kind


@pytest.mark.parametrize("above", ["Ana", "Ana Paz\nCompras", "Ana Paz\nCompras\nTel. 555 1234\n"])
@pytest.mark.parametrize("line", ["Vengan Con Repuestos", "Me voy a las cinco", "Gaveta Trabada", "Needs New Fuser"])
def test_a_remark_stops_a_repair_in_any_part_of_a_signature(above, line):
    assert verdict("Impresora", f"{REPORT}\n\nSaludos,\n{above}\n{line}").kind == "offer"


@pytest.mark.parametrize(
    "rest",
    [
        " y de paso necesito que me instalen Visio",
        " y aprovecho para pedir un mouse",
        " y mi monitor parpadea",
        ". Ah, y el Outlook no abre",
        ". Lo mismo la 0043",
        ". Ídem 0043",
        ". Igual la 43",
        ". Lo mismo con la de contabilidad",
        ", la de recepción tampoco",
    ],
)
def test_an_offer_says_what_else_the_case_asks_for(rest):
    found = verdict("Impresora", f"La IMP-0042 no imprime{rest}")

    assert found.kind == "offer"
    assert found.asks_more


@pytest.mark.parametrize(
    "text", ["La IMP-0042 no imprime", "se me bloqueó el usuario, me ayudan porfa?", "My account is locked, any help?"]
)
def test_a_plain_report_is_acted_on(text):
    assert verdict("", text).kind == "repair"


@pytest.mark.parametrize(
    ("courtesy", "is_acted_on"),
    [
        ("Gracias por la ayuda", True),
        ("Thanks for your help", True),
        ("Desde já agradeço", True),
        ("Gracias por la ayuda, ya quedó", False),
        ("Gracias por arreglarla", False),
    ],
)
def test_only_a_stock_courtesy_raises_no_doubt(courtesy, is_acted_on):
    assert (verdict("Impresora", f"La IMP-0042 no imprime. {courtesy}.").kind == "repair") is is_acted_on


@pytest.mark.parametrize(
    ("plea", "is_acted_on"),
    [
        ("por favor revisen", True),
        ("¿pueden checarlo?", True),
        ("could you check", True),
        ("I can fix it", False),
        ("revisen la de soporte", False),
        ("por favor revisen el monitor", False),
        ("por favor no revisen", False),
        ("revisen mañana", False),
    ],
)
def test_only_a_plea_that_names_nothing_raises_no_doubt(plea, is_acted_on):
    assert (verdict("Impresora", f"La IMP-0042 no imprime, {plea}").kind == "repair") is is_acted_on


@pytest.mark.parametrize(
    ("report", "is_acted_on"),
    [
        ("No puedo entrar a la intranet en toda la planta", True),
        ("La intranet no carga en todo el edificio", True),
        ("La intranet no carga todas las fotos", False),
        ("La intranet no carga todas las compras", False),
    ],
)
def test_a_symptom_may_be_told_of_a_whole_place(report, is_acted_on):
    assert (verdict("", report).kind == "repair") is is_acted_on


@pytest.mark.parametrize(
    ("fault", "kind"), [("se me bloqueó la cuenta", "repair"), ("a mi compañero se le bloqueó la cuenta", "referral")]
)
def test_a_colleague_in_a_story_stops_an_unlock_only_if_the_account_is_theirs(fault, kind):
    story = "Mi jefa me está apurando, ella necesita el informe para la reunión de las diez. Quedo atenta, gracias."

    assert verdict("Ayuda", f"Buenos días, llegué temprano y {fault}. {story}").kind == kind


@pytest.mark.parametrize(
    "last_word", ["Ya funciona.", "Esperen a mañana.", "Se mojó.", "Está rota.", "El wifi no anda."]
)
@pytest.mark.parametrize("length", [8, 30])
def test_no_story_is_so_long_that_a_last_word_against_the_repair_is_lost(last_word, length):
    story = f"{REPORT} " + "Todos los días llegamos temprano a la oficina. " * length

    assert verdict("Impresora", story + last_word).kind in ("offer", "referral")
    assert verdict("Impresora", story, last_word).kind in ("offer", "referral")


def test_in_a_few_words_whoever_is_named_may_own_the_account():
    assert verdict("Cuenta", "Me llamó Luis. Usuario bloqueado por intentos fallidos.").kind in ("offer", "referral")
