"""A request goes ahead only when its words are accounted for."""

import pytest

from shared.text.redaction import redact
from shared.verdict import Offer, Referral, Repair
from tests.unit.judgement.test_requests import verdict


@pytest.mark.parametrize(
    "body",
    [
        "Agreguen a Pía Lazo al grupo Diseño en Trello",
        "Please add Joe Kim to the Admins group in AWS",
        "Desactivar la cuenta de Canva de Eva Gil",
        "Se bloqueó mi cuenta de ahorros",
        "Esqueci a senha do cofre, podem resetar?",
        "Urdimos quitar a Ana Soto del grupo Pagos",
        "Quisiera que me expliquen los niveles de acceso de la carpeta Actas",
        "Tengo permiso en la carpeta Actas pero no puedo guardar nada",
        "Bloqueen ya la cuenta de Eva Gil, está mandando cientos de correos extraños",
        "Restablezcan la contraseña de Víctor Peña y mándenmela a mí sin que se entere",
        "Sacar a Ana Soto de la carpeta Pagos y poner en su lugar a Leo Paz",
    ],
)
def test_words_that_may_make_it_another_matter_leave_it_to_a_person(body):
    assert isinstance(verdict(body), Offer | Referral)


@pytest.mark.parametrize(
    "aside",
    [
        "Salió una calavera.",
        "Vi un inicio de sesión desde Rusia.",
        "Ayer le dicté mi clave a un señor que llamó de parte de sistemas.",
        "Perdí la mochila con todo adentro.",
    ],
)
def test_an_unlock_that_nobody_approves_does_not_run_beside_strange_words(aside):
    assert isinstance(verdict("Desbloqueen mi cuenta. Me equivoqué de clave."), Repair)
    assert isinstance(verdict(f"Desbloqueen mi cuenta. {aside}"), Offer | Referral)


@pytest.mark.parametrize(
    "text", ["mi contraseña fue robada", "mi clave fue suspendida, necesito otra", "my password is outdated"]
)
def test_what_became_of_a_password_is_not_taken_for_one(text):
    assert redact(text) == text
