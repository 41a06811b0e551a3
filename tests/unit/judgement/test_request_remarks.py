"""What is said beside a request decides whether it goes ahead."""

import pytest

from shared.verdict import Offer, Referral, Repair
from tests.unit.judgement.test_requests import verdict

GRANT = "Agreguen a Luis Vega a la carpeta Compras."
REMOVE = "Quiten a Luis Vega de la carpeta Compras."
LEAVER = "Desactiven la cuenta de Mario Paz."
JOINER = "Por favor creen el usuario de Camila Rojas."
RESET = "Olvidé mi contraseña, ¿me la restablecen?"


@pytest.mark.parametrize(
    ("request_", "remark"),
    [
        (GRANT, "Su jefa todavía lo está pensando."),
        (GRANT, "No a toda, solo a la subcarpeta de órdenes."),
        (GRANT, "Tiene que quedar como propietario."),
        (GRANT, "Si sale muy caro lo vemos."),
        (GRANT, "Luis no, Lucas."),
        (GRANT, "A Jorge habrá que bajarlo de ahí."),
        (REMOVE, "A partir de que entregue el puesto."),
        (LEAVER, "La fecha se puede mover."),
        (JOINER, "Con los mismos permisos que Eva."),
        (RESET, "Es con la que ficho."),
        ("Please add Joe Kim to the Sales group.", "Check with me before going ahead."),
        ("Podem desativar a conta do Rui Costa?", "O RH ainda está avaliando."),
    ],
)
def test_a_remark_that_amends_a_request_leaves_it_to_a_person(request_, remark):
    assert isinstance(verdict(request_), Repair)
    assert isinstance(verdict(f"{request_} {remark}"), Offer | Referral)


def test_a_condition_before_the_request_leaves_it_to_a_person():
    assert isinstance(verdict("Si el comité da el visto bueno, agreguen a Luis Vega al grupo VPN."), Offer | Referral)


@pytest.mark.parametrize(
    "remark",
    [
        "Si necesitan algún dato me avisan.",
        "Su jefa ya lo aprobó.",
        "Va a ver las órdenes con nosotros.",
        "Chairman of the Supervisory Board: Ben Ashby",
    ],
)
def test_a_courtesy_or_a_reason_changes_nothing(remark):
    found = verdict(f"{GRANT} {remark}")

    assert (found.kind, found.params, found.asks_more) == ("repair", verdict(GRANT).params, "")


def test_the_same_remark_backs_a_removal_and_calls_off_a_grant():
    assert isinstance(verdict(f"{REMOVE} Ya no la usa."), Repair)
    assert isinstance(verdict(f"{GRANT} Ya no la usa."), Offer | Referral)


def test_a_joiners_day_is_kept_from_a_sentence_that_also_says_other_things():
    assert verdict(f"{JOINER} Parte el 18 de enero y depende de Raúl Díaz.").params["on"] == "2027-01-18"
