"""What advice relies on, and so what any replacement for the offline rules has to keep."""

import pytest

from judgement.offline import intent

ARTICLE = "Escanear a doble cara\nPulse Opciones y elija 2 caras."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("¿Cómo puedo escanear a doble cara?", True),
        ("¿Cómo puedo escanear a doble cara? Además la impresora no imprime.", False),
        ("¿Cómo puedo escanear a doble cara? Necesito un monitor.", False),
        ("El escáner no funciona.", False),
    ],
)
def test_a_how_to_question_is_one_with_nothing_beside_it(text, expected):
    assert intent.is_only_how_to([text], ARTICLE) is expected


@pytest.mark.parametrize(
    ("reply", "worked", "adds_nothing", "satisfied"),
    [
        ("Ya funciona, gracias", True, True, True),
        ("Muchas gracias", False, True, True),
        ("Ya funciona, pero va lento", True, False, False),
        ("Sigue sin funcionar", False, False, False),
        ("", False, True, False),
    ],
)
def test_what_a_reply_says(reply, worked, adds_nothing, satisfied):
    found = intent.says_it_worked(reply), intent.adds_nothing(reply), intent.is_satisfied(reply)

    assert found == (worked, adds_nothing, satisfied)


@pytest.mark.parametrize(
    ("text", "expected"), [("No la reinicien", True), ("El monitor no enciende", True), ("Área de Compras", False)]
)
def test_a_plain_statement_is_a_fault_a_request_or_a_wish_to_wait(text, expected):
    assert intent.is_plain_statement(text) is expected
