"""Cases that look like plain reports, where the engine must not act for want of an objection that it knows."""

import pytest

from shared.verdict import Referral, Usage
from tests.eval.labelled import case, judge_of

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
